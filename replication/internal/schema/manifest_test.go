package schema_test

import (
	"encoding/json"
	"flag"
	"os"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tickwire/tickwire/internal/manifest"
	"github.com/tickwire/tickwire/internal/seam"
	"github.com/tickwire/tickwire/kit/login"
	"github.com/tickwire/tickwire/replication"
	"github.com/tickwire/tickwire/replication/internal/schema"
)

var freeze = flag.Bool("freeze", false, "write the sample of the kit's types")

// A game that uses the kit has the kit's types in its replays.
func TestTheKitsTypesStillDecodeWhatWasRecorded(t *testing.T) {
	const path = "testdata/kit-v1.json"
	kit, err := replication.NewSchema(login.Register)
	require.NoError(t, err)
	build := seam.Of(kit).Manifest()
	if *freeze {
		text, err := json.MarshalIndent(build, "", "\t")
		require.NoError(t, err)
		require.NoError(t, os.WriteFile(path, append(text, '\n'), 0o666))
	}

	text, err := os.ReadFile(path)
	require.NoError(t, err)
	var recorded schema.Manifest
	require.NoError(t, json.Unmarshal(text, &recorded))
	require.NotEmpty(t, recorded.Events)
	for _, change := range manifest.Compare(recorded, build) {
		isNewType := change.Field == "" && change.What == "was added"
		assert.True(t, isNewType, "users' replays would no longer play as they did, so add a new type instead: %v", change)
	}
}
