package schema_test

import (
	"encoding/json"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tickwire/tickwire/internal/frozen"
	"github.com/tickwire/tickwire/internal/manifest"
	"github.com/tickwire/tickwire/internal/seam"
	"github.com/tickwire/tickwire/kit/login"
	"github.com/tickwire/tickwire/kit/tiles"
	"github.com/tickwire/tickwire/replication"
	"github.com/tickwire/tickwire/replication/internal/schema"
)

// A game that uses the kit has the kit's types in its replays. Each release has a sample of them.
func TestTheKitsTypesStillDecodeWhatWasRecorded(t *testing.T) {
	const newest = "testdata/kit-v2.json"
	kit, err := replication.NewSchema(login.Register, tiles.Register, registerPrediction)
	require.NoError(t, err)
	build := seam.Of(kit).Manifest()
	if frozen.Wanted(newest) {
		text, err := json.MarshalIndent(build, "", "\t")
		require.NoError(t, err)
		require.NoError(t, frozen.Write(newest, append(text, '\n')))
	}

	for _, path := range []string{"testdata/kit-v1.json", newest} {
		var recorded schema.Manifest
		require.NoError(t, json.Unmarshal([]byte(frozen.Text(t, path)), &recorded))
		require.NotEmpty(t, recorded.Events)
		for _, change := range manifest.Compare(recorded, build) {
			isNewType := change.Field == "" && change.What == "was added"
			assert.True(t, isNewType, "%s: users' replays would no longer play as they did, so add a new type instead: %v", path, change)
		}
	}
}

// registerPrediction adds an input, which brings in the components that Tickwire sends for prediction.
func registerPrediction(r *replication.Registry) {
	replication.RegisterInput(r, replication.Input[struct{}]{Name: "Idle", Shape: "{}"})
}
