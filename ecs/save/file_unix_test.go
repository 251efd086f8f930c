//go:build unix

package save_test

import (
	"bytes"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tickwire/tickwire/ecs/save"
)

func TestWriteFileKeepsLinksAndPermissions(t *testing.T) {
	dir := t.TempDir()
	name, link := filepath.Join(dir, "station.save"), filepath.Join(dir, "latest")
	require.NoError(t, save.WriteFile(name, saveOf(t, Lamp{1})))
	require.NoError(t, os.Chmod(name, 0o640))
	require.NoError(t, os.Symlink(name, link))

	data := saveOf(t, Lamp{2})
	require.NoError(t, save.WriteFile(link, data))
	got, err := save.ReadFile(name)
	require.NoError(t, err)
	require.Equal(t, data, got)
	info, err := os.Stat(name)
	require.NoError(t, err)
	require.Equal(t, fs.FileMode(0o640), info.Mode().Perm())
}

func TestReadersNeverSeeHalfASave(t *testing.T) {
	name := filepath.Join(t.TempDir(), "station.save")
	saves := [][]byte{saveOf(t, strings.Repeat("a", 1<<20)), saveOf(t, strings.Repeat("b", 1<<19))}
	require.NoError(t, save.WriteFile(name, saves[0]))
	done := make(chan struct{})
	go func() {
		defer close(done)
		for i := range 10 {
			assert.NoError(t, save.WriteFile(name, saves[i%2]))
		}
	}()
	for writing := true; writing; {
		select {
		case <-done:
			writing = false
		default:
		}
		got, err := os.ReadFile(name)
		assert.NoError(t, err)
		assert.True(t, bytes.Equal(got, saves[0]) || bytes.Equal(got, saves[1]))
	}
}
