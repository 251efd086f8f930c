package replay

import (
	"errors"
	"fmt"

	"github.com/tickwire/tickwire/internal/manifest"
	"github.com/tickwire/tickwire/internal/seam"
	"github.com/tickwire/tickwire/internal/transcode"
	"github.com/tickwire/tickwire/replication"
)

// ErrSchema means that a component, or an event to clients, has changed since the file
// was recorded in a way that can't be mapped. The error's text names each, with its fields.
var ErrSchema = errors.New("the game's networked types have changed since the recording")

// schemaFor returns a schema of the game's types that is adapted to those of the recording.
func schemaFor(recorded manifest.Manifest, register []func(*replication.Registry)) (*replication.Schema, error) {
	game, err := replication.NewSchema(register...)
	if err != nil {
		return nil, err
	}
	build := seam.Of(game).Manifest()
	if recorded.Protocol != build.Protocol {
		return nil, fmt.Errorf("replay: %w: its state is in protocol %d, and this build reads protocol %d",
			ErrVersion, recorded.Protocol, build.Protocol)
	}
	if err := recorded.Check(); err != nil {
		return nil, fmt.Errorf("replay: %w: %w", ErrCorrupt, err)
	}
	adapted, err := seam.Of(game).AdaptAs(build.Received(), recorded.Recordable())
	switch {
	case errors.Is(err, transcode.ErrUnmappable):
		return nil, fmt.Errorf("replay: %w, and %w", ErrSchema, err)
	case err != nil:
		return nil, fmt.Errorf("replay: %w: %w", ErrCorrupt, err)
	}
	return adapted, nil
}
