// Package usage marks the errors that are mistakes on the command line, and turns any error into an exit code.
package usage

import (
	"errors"
	"fmt"
	"io"
	"net"
	"strings"

	"github.com/tickwire/tickwire/kit/bots"
)

type mistakeError struct{ error }

// Errorf is [fmt.Errorf] for a mistake on the command line.
func Errorf(format string, args ...any) error { return mistakeError{fmt.Errorf(format, args...)} }

// Is reports whether the command line caused an error. Besides the errors of [Errorf],
// that is true of a malformed address, and of a load test whose settings make no sense.
func Is(err error) bool {
	return errors.As(err, new(mistakeError)) || errors.As(err, new(net.InvalidAddrError)) || errors.Is(err, bots.ErrConfig)
}

// Report prints an error on one line, and returns the exit code for it:
// 0 if it is nil, 2 if it is a mistake on the command line, and 1 otherwise.
func Report(stderr io.Writer, err error) (exitCode int) {
	if err == nil {
		return 0
	}
	fmt.Fprintln(stderr, "station:", strings.ReplaceAll(err.Error(), "\n", "; "))
	if Is(err) {
		return 2
	}
	return 1
}
