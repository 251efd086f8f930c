// Package frozen reads and writes the samples that tests keep of what a release stored.
package frozen

import (
	"errors"
	"flag"
	"io/fs"
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

var freeze = flag.Bool("freeze", false, "write the frozen samples that do not exist yet")

// Wanted reports whether a test should write a sample: it was run with -freeze, and there is no such file.
func Wanted(path string) bool {
	_, err := os.Lstat(path)
	return *freeze && errors.Is(err, fs.ErrNotExist)
}

// Write creates a sample. If the file exists, Write leaves it alone and returns an error that matches [fs.ErrExist].
func Write(path string, data []byte) error {
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
	if err != nil {
		return err
	}
	_, err = file.Write(data)
	return errors.Join(err, file.Close())
}

// Text returns a sample that is text, without the carriage returns that a checkout on Windows may have added.
func Text(t testing.TB, path string) string {
	t.Helper()
	text, err := os.ReadFile(path)
	require.NoError(t, err)
	return strings.ReplaceAll(string(text), "\r", "")
}
