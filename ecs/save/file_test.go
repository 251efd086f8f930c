package save_test

import (
	"bytes"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tickwire/tickwire/ecs/save"
)

func TestWriteFile(t *testing.T) {
	dir := t.TempDir()
	name := filepath.Join(dir, "station.save")
	_, err := save.ReadFile(name)
	require.ErrorIs(t, err, fs.ErrNotExist)

	first, second := saveOf(t, Lamp{1}), saveOf(t, Lamp{2})
	require.NoError(t, save.WriteFile(name, first))
	require.NoError(t, save.WriteFile(name, second))
	require.ErrorIs(t, save.WriteFile(name, first[1:]), save.ErrDamaged)
	require.ErrorIs(t, save.WriteFile(filepath.Join(dir, "missing", "x"), first), fs.ErrNotExist)
	require.ErrorContains(t, save.WriteFile(dir, first), "not a regular file")

	got, err := save.ReadFile(name)
	require.NoError(t, err)
	require.Equal(t, second, got)
	left, err := os.ReadDir(dir)
	require.NoError(t, err)
	require.Len(t, left, 1)
}

func TestWriteFileKeepsLinksAndPermissions(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("Windows has no permission bits, and its links need a privilege")
	}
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
	if runtime.GOOS == "windows" {
		t.Skip("Windows does not replace a file that is open")
	}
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
