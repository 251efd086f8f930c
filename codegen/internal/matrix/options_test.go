package matrix

import (
	"math"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tickwire/tickwire/codegen/internal/matrix/foreign"
	"github.com/tickwire/tickwire/codegen/wire"
	"github.com/tickwire/tickwire/ecs"
	"github.com/tickwire/tickwire/internal/seam"
	"github.com/tickwire/tickwire/replication"
)

func TestOnlySyncedFieldsTravelAndFloatsAreRounded(t *testing.T) {
	red := tinted{foreign.Colour{R: 255}}
	server := &Options{
		Base:    foreign.Base{Health: 80, Regen: 1},
		Secret:  1234,
		Charge:  0.0712,
		Path:    []ecs.Vec2{{X: 1.1, Y: -2.9}},
		Title:   new("Captain"),
		Seen:    map[uint8]metres{7: 10},
		Detail:  Detail{tinted: red, Text: "a", Scratch: 1, hidden: 1},
		Details: []Detail{{Text: "b", Scratch: 1, hidden: 1}},
		Renamed: 1,
		private: -5,
	}
	client := &Options{Base: foreign.Base{Regen: 2}, Detail: Detail{Scratch: 2, hidden: 2}, Renamed: 2}
	options.send(t, server, client)
	assert.Equal(t, &Options{
		Base:    foreign.Base{Health: 80, Regen: 2},
		Secret:  1234,
		Charge:  0.07,
		Path:    []ecs.Vec2{{X: 1, Y: -3}},
		Title:   new("Captain"),
		Seen:    map[uint8]metres{7: 9},
		Detail:  Detail{tinted: red, Text: "a", Scratch: 2, hidden: 2},
		Details: []Detail{{Text: "b"}},
		Renamed: 2,
		private: -5,
	}, client)

	var state OptionsState
	server.GetState(&state)
	assert.Equal(t, []byte{7}, options.encode(t, &state)[OptionsChargeField])
}

func TestMaxIsAnErrorOnBothSides(t *testing.T) {
	atLimit := &Options{Title: new("12345678"), Path: make([]ecs.Vec2, 4), Details: []Detail{{Text: "12345678"}}}
	options.send(t, atLimit, new(Options))

	for _, c := range []struct {
		label  string
		field  replication.FieldOf[Options]
		server *Options
	}{
		{"Options.Title", OptionsTitleField, &Options{Title: new("123456789")}},
		{"Options.Path", OptionsPathField, &Options{Path: make([]ecs.Vec2, 5)}},
		{"Options.Seen", OptionsSeenField, &Options{Seen: map[uint8]metres{1: 0, 2: 0, 3: 0, 4: 0, 5: 0}}},
		{"Detail.Text", OptionsDetailsField, &Options{Details: []Detail{{Text: "123456789"}}}},
	} {
		var state OptionsState
		var w wire.Writer
		c.server.GetState(&state)
		options.write(&state, &w, int(c.field))
		var r wire.Reader
		r.Reset(w.Buf) // as if from a peer that ignores its own error
		options.read(new(OptionsState), &r, int(c.field))
		for _, err := range []error{w.Err(), r.Err()} {
			assert.ErrorIs(t, err, wire.ErrTooLong)
			assert.ErrorContains(t, err, c.label+": ")
		}
	}
}

func TestEqualValuesHaveEqualBytes(t *testing.T) {
	otherNaN := math.Float64frombits(0xfff8000000000123)
	assert.Equal(t,
		scalars.encode(t, &ScalarsState{Float64: math.NaN(), Bytes: nil}),
		scalars.encode(t, &ScalarsState{Float64: otherNaN, Float32: float32(math.Copysign(0, -1)), Bytes: []byte{}}))
	assert.Equal(t,
		collections.encode(t, &CollectionsState{}),
		collections.encode(t, &CollectionsState{Ints: []int32{}, Stock: map[string]int32{}}))
}

func TestANilPointerIsNotAPointerToNothing(t *testing.T) {
	var client References
	references.send(t, &References{Optional: &ecs.Entity{}, Twice: new(*ecs.Entity)}, &client)
	assert.Equal(t, &ecs.Entity{}, client.Optional)
	assert.Equal(t, new(*ecs.Entity), client.Twice)
}

func chain(levels int) Node {
	var root Node
	for node := &root; levels > 1; levels-- {
		node.Next = &Node{Value: int32(levels)}
		node = node.Next
	}
	return root
}

func TestRecursionStopsAtMaxDepth(t *testing.T) {
	var client Recursive
	recursive.send(t, &Recursive{Root: chain(wire.MaxDepth)}, &client)
	levels := 0
	for node := &client.Root; node != nil; node = node.Next {
		levels++
	}
	assert.Equal(t, wire.MaxDepth, levels)

	err := recursive.writeError(&Recursive{Root: chain(wire.MaxDepth + 1)})
	assert.ErrorIs(t, err, wire.ErrTooDeep)
	assert.ErrorContains(t, err, "Node.Next")

	var w wire.Writer
	for range wire.MaxDepth {
		w.Array(1)
	}
	w.Array(0)
	var r wire.Reader
	r.Reset(w.Buf)
	recursive.read(new(RecursiveState), &r, int(RecursiveForestField))
	assert.ErrorIs(t, r.Err(), wire.ErrTooDeep)
}

func TestACycleIsAnErrorAndNotAHang(t *testing.T) {
	node := &Node{}
	node.Next, node.ByName = node, map[string]*Node{"a": node, "b": node}
	assert.ErrorIs(t, recursive.writeError(&Recursive{Root: *node}), wire.ErrTooDeep)

	replies := make([]Thread, 2)
	replies[0].Replies, replies[1].Replies = replies, replies
	var w wire.Writer
	tickwireWriteThread(&Thread{replies}, &w, "Thread")
	assert.ErrorIs(t, w.Err(), wire.ErrTooDeep)
}

func TestFailingMarshallersNameTheField(t *testing.T) {
	err := custom.writeError(&Custom{Blob: foreign.NewBlob([]byte("poison"))})
	assert.ErrorIs(t, err, foreign.ErrPoison)
	assert.ErrorContains(t, err, "Custom.Blob")

	var w wire.Writer
	w.Bytes([]byte("panic"))
	var r wire.Reader
	r.Reset(w.Buf)
	custom.read(new(CustomState), &r, int(CustomBlobField))
	assert.ErrorIs(t, r.Err(), wire.ErrMalformed)
	assert.ErrorContains(t, r.Err(), "Custom.Blob")
}

func TestLerpSetsOnlyItsFields(t *testing.T) {
	from := MotionState{Speed: 2, Heading: 3, Pose: ecs.Transform{Angle: -3}, Aim: aim{Yaw: 0.5, Range: 1}, Fuel: 1}
	to := MotionState{
		Speed: 6, Heading: -3, Corners: [2]ecs.Vec2{1: {X: 4, Y: -8}},
		Pose: ecs.Transform{Pos: ecs.Vec2{X: 8}, Angle: 3}, Aim: aim{Yaw: 2*math.Pi - 0.5, Range: 2}, Fuel: 2,
	}
	got := MotionState{Aim: aim{Range: 9}, Fuel: 9}
	tickwireLerpMotionField(&got, &from, &to, 0.25)

	turn := (2*math.Pi - 6) / 4
	assert.Equal(t, metres(3), got.Speed)
	assert.InDelta(t, 3+turn, got.Heading, 1e-9)
	assert.Equal(t, [2]ecs.Vec2{1: {X: 1, Y: -2}}, got.Corners)
	assert.Equal(t, ecs.Vec2{X: 2}, got.Pose.Pos)
	assert.InDelta(t, -3-turn, got.Pose.Angle, 1e-9)
	assert.InDelta(t, 0.25, got.Aim.Yaw, 1e-6)
	assert.Equal(t, float32(9), got.Aim.Range)
	assert.Equal(t, 9.0, got.Fuel)
}

func TestAManualStateHonoursItsOptions(t *testing.T) {
	sent := RadarView{Blips: []ecs.Vec2{{X: 1.4}}, Sweep: 2, Jammed: true, Scratch: 1}
	var w wire.Writer
	var r wire.Reader
	var received RadarView
	for i := range int(RadarJammedField) + 1 {
		w.Reset()
		tickwireWriteRadarField(&sent, &w, i)
		r.Reset(w.Buf)
		tickwireReadRadarField(&received, &r, i)
		require.NoError(t, r.Err())
	}
	assert.Equal(t, RadarView{Blips: []ecs.Vec2{{X: 1.5}}, Sweep: 2, Jammed: true}, received)

	tickwireWriteRadarField(&RadarView{Blips: make([]ecs.Vec2, 5)}, &w, int(RadarBlipsField))
	assert.ErrorContains(t, w.Err(), "RadarView.Blips")
}

func TestEventsAndInputsAreArraysOfTheirFields(t *testing.T) {
	var w wire.Writer
	tickwireWriteSay(&Say{Text: "hi", To: []ecs.Entity{ecs.EntityAt(3, 1), {}}, Done: make(chan bool)}, &w)
	assert.Equal(t, `["hi", [[3, 1], nil]]`, wire.Format(w.Buf))

	w.Reset()
	tickwireWriteMove(&Move{Dir: ecs.Vec2{X: 0.7, Y: -1}, Jump: true}, &w)
	assert.Equal(t, `[[6, -8], true]`, wire.Format(w.Buf))
	var r wire.Reader
	var move Move
	r.Reset(w.Buf)
	tickwireReadMove(&move, &r)
	assert.Equal(t, Move{Dir: ecs.Vec2{X: 0.75, Y: -1}, Jump: true}, move)
}

func TestRegistration(t *testing.T) {
	schema, err := replication.NewSchema(Register)
	require.NoError(t, err)
	world := ecs.NewWorld()
	require.NoError(t, schema.Install(world))
	for _, event := range []string{
		`{"name":"chat.say","shape":"{Text string(max=8); To []entity}","toserver":true,"toclient":true}`,
		`{"name":"Spark","shape":"{}","toclient":true,"unreliable":true}`,
		`{"name":"Thread","shape":"#0={Replies []#0}","toclient":true}`,
	} {
		assert.Contains(t, string(seam.Of(schema).Manifest().JSON()), event)
	}
	for name, saved := range map[string]bool{"Scalars": true, "Brain": true, "options.v1": false, "Tracked": false} {
		component, ok := world.ComponentType(name)
		require.True(t, ok, name)
		assert.Equal(t, saved, component.Saved(), name)
	}
}

func TestCommandsAreRegisteredAndEncoded(t *testing.T) {
	schema, err := replication.NewSchema(Register)
	require.NoError(t, err)
	assert.Contains(t, string(seam.Of(schema).Manifest().JSON()),
		`"commands":[{"name":"Rest","shape":"{}"},{"name":"hand.throw","shape":"{Item entity; Aim {X float64(quant=0.5); Y float64(quant=0.5)}}"},`+
			`{"name":"weapon.fire","shape":"{From {X float64(quant=0.125); Y float64(quant=0.125); Z float64(quant=0.125)}; `+
			`Aim {X float64(quant=0.002); Y float64(quant=0.002); Z float64(quant=0.002); W float64(quant=0.002)}}"}]`)

	var w wire.Writer
	tickwireWriteThrow(&Throw{Item: ecs.EntityAt(3, 1), Aim: ecs.Vec2{X: 1.4}}, &w)
	assert.Equal(t, `[[3, 1], [3, 0]]`, wire.Format(w.Buf))
}
