package replay

import (
	"errors"
	"fmt"
	"strings"

	"github.com/tickwire/tickwire/internal/seam"
	"github.com/tickwire/tickwire/replication"
	"github.com/tickwire/tickwire/replication/internal/schema"
)

// ErrSchema means that a component, or an event to clients, has changed or gone since the
// file was recorded. The error's text names each, with the fields that differ.
var ErrSchema = errors.New("the game's networked types have changed since the recording")

// maxListed is how many differences an error names. The rest are counted.
const maxListed = 20

// schemaFor returns a schema of the game's types that numbers them as the recording did.
func schemaFor(recorded schema.Manifest, register []func(*replication.Registry)) (*replication.Schema, error) {
	game, err := replication.NewSchema(register...)
	if err != nil {
		return nil, err
	}
	build := seam.Of(game).Manifest()
	if recorded.Protocol != build.Protocol {
		return nil, fmt.Errorf("replay: %w: its state is in protocol %d, and this build reads protocol %d",
			ErrVersion, recorded.Protocol, build.Protocol)
	}
	if found := schema.Obstacles(recorded, build); len(found) > 0 {
		if more := len(found) - maxListed; more > 0 {
			found = append(found[:maxListed], fmt.Sprintf("and %d more", more))
		}
		return nil, fmt.Errorf("replay: %w: %s", ErrSchema, strings.Join(found, "; "))
	}
	if !recorded.Sorted() {
		return nil, fmt.Errorf("replay: %w: its types are repeated or out of order", ErrCorrupt)
	}
	narrowed, err := seam.Of(game).Narrow(recorded)
	if err != nil {
		return nil, fmt.Errorf("replay: %w: %w", ErrCorrupt, err)
	}
	return narrowed, nil
}
