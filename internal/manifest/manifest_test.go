package manifest_test

import (
	"encoding/json"
	"flag"
	"os"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tickwire/tickwire/ecs"
	"github.com/tickwire/tickwire/internal/manifest"
	"github.com/tickwire/tickwire/kit/login"
	"github.com/tickwire/tickwire/replication"
)

var freeze = flag.Bool("freeze", false, "write the sample of the kit's types")

// A game that uses the kit has the kit's types in its replays.
func TestTheKitsTypesStillDecodeWhatWasRecorded(t *testing.T) {
	const path = "testdata/kit-v1.json"
	schema, err := replication.NewSchema(login.Register)
	require.NoError(t, err)
	w := ecs.NewWorld()
	require.NoError(t, schema.Install(w))
	build := ecs.Singleton[manifest.Installed[*replication.Schema]](w).Manifest
	if *freeze {
		text, err := json.MarshalIndent(build, "", "\t")
		require.NoError(t, err)
		require.NoError(t, os.WriteFile(path, append(text, '\n'), 0o666))
	}

	text, err := os.ReadFile(path)
	require.NoError(t, err)
	var recorded manifest.Manifest
	require.NoError(t, json.Unmarshal(text, &recorded))
	require.NotEmpty(t, recorded.Events)
	assert.Empty(t, manifest.Obstacles(recorded, build), "users' replays would no longer play: add a new type instead")
}

func TestEachObstacleIsNamed(t *testing.T) {
	game := func() manifest.Manifest {
		return manifest.Manifest{
			Components: []manifest.Component{{Name: "Door", Fields: []manifest.Field{{Name: "Open", Shape: "bool"}, {Name: "Code", Shape: "int8"}}}},
			Events:     []manifest.Event{{Name: "Bang", Shape: "{}", ToClient: true}, {Name: "Knock", Shape: "{}", ToServer: true}},
			Inputs:     []manifest.Input{{Name: "Move", Shape: "{}"}},
		}
	}
	type M = manifest.Manifest
	for want, change := range map[string]func(*M){
		`component "Door" is gone`:                               func(m *M) { m.Components = nil },
		`component "Door" has gained or lost owner or perclient`: func(m *M) { m.Components[0].Owner = true },
		`component "Door" has lost the field "Code"`:             func(m *M) { m.Components[0].Fields = m.Components[0].Fields[:1] },
		`component "Door" field "Code" was "int8" and is "time"`: func(m *M) { m.Components[0].Fields[1].Shape = "time" },
		`component "Door" field "Code" has gained or lost owner`: func(m *M) { m.Components[0].Fields[1].Owner = true },
		`component "Door" has its fields in another order`:       func(m *M) { slices.Reverse(m.Components[0].Fields) },
		`event "Bang" is no longer sent to clients`:              func(m *M) { m.Events[0].ToClient = false },
		`event "Bang" was "{}" and is "{Loud bool}"`:             func(m *M) { m.Events[0].Shape = "{Loud bool}" },
		`event "Bang" has become unreliable`:                     func(m *M) { m.Events[0].Unreliable = true },
		`component "Door" has gained the field "\x1b"`: func(m *M) {
			m.Components[0].Fields = append(m.Components[0].Fields, manifest.Field{Name: "\x1b"})
		},
	} {
		build := game()
		change(&build)
		assert.Equal(t, []string{want}, manifest.Obstacles(game(), build))
	}

	build := game()
	build.PositionStep, build.Inputs, build.Events = 2, nil, build.Events[:1]
	build.Components = append(build.Components, manifest.Component{Name: "Lamp"})
	assert.Empty(t, manifest.Obstacles(game(), build))
}
