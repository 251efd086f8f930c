package schema_test

import (
	"encoding/json"
	"flag"
	"os"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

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
	assert.Empty(t, schema.Obstacles(recorded, build), "users' replays would no longer play: add a new type instead")
}

func TestEachObstacleIsNamed(t *testing.T) {
	game := func() schema.Manifest {
		return schema.Manifest{
			Components: []schema.ComponentInfo{{Name: "Door", Fields: []schema.FieldInfo{{Name: "Open", Shape: "bool"}, {Name: "Code", Shape: "int8"}}}},
			Events:     []schema.EventInfo{{Name: "Bang", Shape: "{}", ToClient: true}, {Name: "Knock", Shape: "{}", ToServer: true}},
			Inputs:     []schema.InputInfo{{Name: "Move", Shape: "{}"}},
		}
	}
	type M = schema.Manifest
	for want, change := range map[string]func(*M){
		`component "Door" is gone`:                               func(m *M) { m.Components = nil },
		`component "Door" has gained or lost owner or perclient`: func(m *M) { m.Components[0].OwnerOnly = true },
		`component "Door" has lost the field "Code"`:             func(m *M) { m.Components[0].Fields = m.Components[0].Fields[:1] },
		`component "Door" field "Code" was "int8" and is "time"`: func(m *M) { m.Components[0].Fields[1].Shape = "time" },
		`component "Door" field "Code" has gained or lost owner`: func(m *M) { m.Components[0].Fields[1].OwnerOnly = true },
		`component "Door" has its fields in another order`:       func(m *M) { slices.Reverse(m.Components[0].Fields) },
		`event "Bang" is no longer sent to clients`:              func(m *M) { m.Events[0].ToClient = false },
		`event "Bang" was "{}" and is "{Loud bool}"`:             func(m *M) { m.Events[0].Shape = "{Loud bool}" },
		`event "Bang" has become unreliable`:                     func(m *M) { m.Events[0].Unreliable = true },
		`component "Door" has gained the field "\x1b"`: func(m *M) {
			m.Components[0].Fields = append(m.Components[0].Fields, schema.FieldInfo{Name: "\x1b"})
		},
	} {
		build := game()
		change(&build)
		assert.Equal(t, []string{want}, schema.Obstacles(game(), build))
	}

	build := game()
	build.PositionStep, build.Inputs, build.Events = 2, nil, build.Events[:1]
	build.Components = append(build.Components, schema.ComponentInfo{Name: "Lamp"})
	assert.Empty(t, schema.Obstacles(game(), build))
}
