package replay

import (
	"errors"
	"fmt"
	"strings"

	"github.com/tickwire/tickwire/ecs"
	"github.com/tickwire/tickwire/internal/manifest"
	"github.com/tickwire/tickwire/replication"
)

// ErrSchema means that a component, or an event to clients, has changed or gone since the
// file was recorded. The error's text names each, with the fields that differ.
var ErrSchema = errors.New("the game's networked types have changed since the recording")

// maxListed is how many differences an error names. The rest are counted.
const maxListed = 20

// schemaFor returns a schema of the game's types that numbers them as the recording did.
func schemaFor(recorded manifest.Manifest, w *ecs.World, register []func(*replication.Registry)) (*replication.Schema, error) {
	schema, err := replication.NewSchema(register...)
	if err != nil {
		return nil, err
	}
	if err := schema.Install(w); err != nil {
		return nil, err
	}
	build := ecs.Singleton[manifest.Installed[*replication.Schema]](w)
	if recorded.Protocol != build.Manifest.Protocol {
		return nil, fmt.Errorf("replay: %w: its state is in protocol %d, and this build reads protocol %d",
			ErrVersion, recorded.Protocol, build.Manifest.Protocol)
	}
	if found := manifest.Obstacles(recorded, build.Manifest); len(found) > 0 {
		if more := len(found) - maxListed; more > 0 {
			found = append(found[:maxListed], fmt.Sprintf("and %d more", more))
		}
		return nil, fmt.Errorf("replay: %w: %s", ErrSchema, strings.Join(found, "; "))
	}
	if !recorded.Sorted() {
		return nil, fmt.Errorf("replay: %w: its types are repeated or out of order", ErrCorrupt)
	}
	if schema, err = build.Narrow(recorded); err != nil {
		return nil, fmt.Errorf("replay: %w: %w", ErrCorrupt, err)
	}
	return schema, nil
}
