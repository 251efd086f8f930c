package replication_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tickwire/tickwire/codegen/wire"
	"github.com/tickwire/tickwire/ecs"
	"github.com/tickwire/tickwire/events"
	"github.com/tickwire/tickwire/internal/testgame"
	"github.com/tickwire/tickwire/replication"
)

type lamp struct{}

func lampWith(name string, field replication.Field) func(*replication.Registry) {
	return func(r *replication.Registry) {
		replication.RegisterComponent(r, replication.Component[lamp, lamp]{
			Name: name, Fields: []replication.Field{field},
			Write: func(_ *lamp, w *wire.Writer, _ int) { w.Nil() },
		})
	}
}

func hashOf(t *testing.T, register ...func(*replication.Registry)) uint64 {
	t.Helper()
	schema, err := replication.NewSchema(register...)
	require.NoError(t, err)
	return schema.Hash()
}

func TestSchemaHashCoversOnlyWhatIsNetworked(t *testing.T) {
	on := replication.Field{Name: "On", Shape: "bool"}
	base := hashOf(t, testgame.Register, lampWith("Lamp", on))
	local := func(r *replication.Registry) { replication.RegisterLocal[int](r, "Local", ecs.TypeOptions{}) }
	assert.Equal(t, base, hashOf(t, lampWith("Lamp", on), local, testgame.Register, testgame.Register))

	for name, other := range map[string][]func(*replication.Registry){
		"missing":    nil,
		"renamed":    {lampWith("Light", on)},
		"field name": {lampWith("Lamp", replication.Field{Name: "Lit", Shape: "bool"})},
		"field type": {lampWith("Lamp", replication.Field{Name: "On", Shape: "int64"})},
		"owner":      {lampWith("Lamp", replication.Field{Name: "On", Shape: "bool", OwnerOnly: true})},
		"step":       {lampWith("Lamp", on), replication.PositionStep(0.01)},
		"event": {lampWith("Lamp", on), func(r *replication.Registry) {
			replication.RegisterEvent(r, events.Codec[lamp]{Name: "Flick"})
		}},
	} {
		assert.NotEqual(t, base, hashOf(t, append(other, testgame.Register)...), name)
	}
}

func TestSchemaRefusesClashesAndBadSteps(t *testing.T) {
	_, err := replication.NewSchema(testgame.Register, lampWith("Body", replication.Field{}))
	assert.ErrorContains(t, err, `two components are named "Body", testgame.Body and replication_test.lamp`)
	_, err = replication.NewSchema(replication.PositionStep(0))
	assert.ErrorContains(t, err, "position step is 0")
}

func TestFilterIsRefusedTooLateOrOnALocalType(t *testing.T) {
	r := audited(t)
	assert.ErrorContains(t, replication.Filter(r.source, func(events.SessionID, ecs.Entity, *lamp) bool { return true }), "not a networked")
	r.step(1)
	assert.ErrorContains(t, replication.Filter(r.source, func(events.SessionID, ecs.Entity, *testgame.Body) bool { return true }), "first tick")
}
