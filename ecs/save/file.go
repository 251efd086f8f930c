package save

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
)

// Read reads r to its end and returns the save that it held, having checked it for damage. The error for bad data
// matches [ErrDamaged], [ErrVersion] or [ErrLimit]. To write a save to a stream, write its bytes.
func Read(r io.Reader) ([]byte, error) {
	data, err := io.ReadAll(io.LimitReader(r, MaxBytes+1))
	if err != nil {
		return nil, err
	}
	if _, err := unseal(data); err != nil {
		return nil, err
	}
	return data, nil
}

// ReadFile is Read on the named file. For a file that does not exist, the
// error matches fs.ErrNotExist.
func ReadFile(name string) ([]byte, error) {
	f, err := os.Open(name)
	if err != nil {
		return nil, err
	}
	data, err := Read(f)
	err = errors.Join(err, f.Close())
	if err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	return data, nil
}

// WriteFile replaces the named file with a save, and returns once it is on disk. Whenever the process or the machine
// stops, the file holds either the old save or the new one. Data that is not a valid save is refused, with the same
// errors as in [Read].
//
// A new file is readable by its owner alone; a replaced one keeps its permissions, and a symbolic link is followed.
// WriteFile does not touch the world, so it may run on any goroutine.
func WriteFile(name string, data []byte) error {
	_, err := unseal(data)
	if err == nil {
		err = replace(name, data)
	}
	if err != nil {
		return fmt.Errorf("saving %s: %w", name, err)
	}
	return nil
}

func replace(name string, data []byte) error {
	if target, err := filepath.EvalSymlinks(name); err == nil {
		name = target
	}
	mode := fs.FileMode(0o600)
	if old, err := os.Stat(name); err == nil {
		if !old.Mode().IsRegular() {
			return errors.New("not a regular file")
		}
		mode = old.Mode().Perm()
	}

	// Beside the target, because a rename is atomic only within one file system.
	dir := filepath.Dir(name)
	temp, err := os.CreateTemp(dir, "."+filepath.Base(name)+".*.tmp")
	if err != nil {
		return err
	}
	err = errors.Join(fill(temp, data, mode), temp.Close())
	if err == nil {
		err = os.Rename(temp.Name(), name)
	}
	if err != nil {
		return errors.Join(err, os.Remove(temp.Name()))
	}
	return syncDir(dir)
}

func fill(f *os.File, data []byte, mode fs.FileMode) error {
	if _, err := f.Write(data); err != nil {
		return err
	}
	if err := f.Chmod(mode); err != nil {
		return err
	}
	return f.Sync()
}

// syncDir makes a rename durable. Windows cannot sync a directory.
func syncDir(name string) error {
	if runtime.GOOS == "windows" {
		return nil
	}
	dir, err := os.Open(name)
	if err != nil {
		return err
	}
	return errors.Join(dir.Sync(), dir.Close())
}
