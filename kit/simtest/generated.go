package simtest

import (
	"errors"
	"io/fs"
	"path/filepath"
	"reflect"
	"runtime"

	"github.com/tickwire/tickwire/codegen/stale"
	"github.com/tickwire/tickwire/replication"
)

// checkGenerated compares a generated Register function with the directives beside it. It passes
// a function that was written by hand, and a program that runs away from its source.
func checkGenerated(register func(*replication.Registry)) error {
	function := runtime.FuncForPC(reflect.ValueOf(register).Pointer())
	if function == nil {
		return nil
	}
	path, _ := function.FileLine(function.Entry())
	if filepath.Base(path) != "tickwire_gen.go" || !filepath.IsAbs(path) { // -trimpath leaves a relative path
		return nil
	}
	err := stale.Check(filepath.Dir(path))
	if errors.Is(err, fs.ErrNotExist) || errors.Is(err, fs.ErrPermission) {
		return nil
	}
	return err
}
