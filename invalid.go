package tickwire

import (
	"fmt"

	"github.com/tickwire/tickwire/netchan"
)

// invalidf returns the error for a bad setting or argument, which matches [netchan.ErrInvalid].
func invalidf(format string, args ...any) error {
	return fmt.Errorf("tickwire: %w: %w", netchan.ErrInvalid, fmt.Errorf(format, args...))
}
