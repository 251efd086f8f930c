package frozen

import (
	"io/fs"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestASampleIsWrittenOnlyOnce(t *testing.T) {
	defer func(was bool) { *freeze = was }(*freeze)
	path := filepath.Join(t.TempDir(), "sample")
	*freeze = false
	assert.False(t, Wanted(path))
	*freeze = true
	assert.True(t, Wanted(path))

	require.NoError(t, Write(path, []byte("first\r\n")))
	assert.False(t, Wanted(path))
	assert.ErrorIs(t, Write(path, []byte("second\n")), fs.ErrExist)
	assert.Equal(t, "first\n", Text(t, path))
}
