package save_test

import (
	"io/fs"
	"os"
	"path/filepath"
	"testing"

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
