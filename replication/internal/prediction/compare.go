package prediction

import (
	"bytes"
	"fmt"
	"math"
	"slices"

	"github.com/vmihailenco/msgpack/v5/msgpcode"

	"github.com/tickwire/tickwire/codegen/wire"
	"github.com/tickwire/tickwire/ecs"
	"github.com/tickwire/tickwire/replication/internal/protocol"
	"github.com/tickwire/tickwire/replication/internal/schema"
)

// Misprediction is predict.Misprediction, which describes the fields.
type Misprediction struct {
	Tick              ecs.Tick
	Entity            ecs.Entity
	Component, Field  string
	Predicted, Server string
}

// A difference is the result of comparing a predicted state with the server's.
type difference struct {
	// needsReplay is set if the prediction must start again from the server's state.
	needsReplay bool
	// isMisprediction is set too, unless they differ only by what the wire's rounding had kept from the client, or in how they write a rotation.
	isMisprediction bool
	// undecided is set if a field was passed over until the server has said which entity a spawn is.
	undecided bool

	// These say where the misprediction is. For one in a component they hold the two encoded values.
	component, field  string
	predicted, server []byte
}

func mispredicted(component, field string) difference {
	return difference{needsReplay: true, isMisprediction: true, component: component, field: field}
}

// Tolerances, in steps of the wire.
const (
	// driftTolerance is how far an entity that is known exactly may be out before a replay. A residual is 256 times finer.
	driftTolerance = 1.0 / 256
	// exactTolerance is how far it may be out before that counts as a misprediction.
	exactTolerance = 1.0 / 16
	// coarseTolerance is half a step for the value that a prediction started from, and half for the one that it is compared with.
	coarseTolerance = 1 + exactTolerance
	// inexactTolerance is how far a prediction that started from rounded values may drift before it counts.
	inexactTolerance = 2
)

// compare finds the first misprediction in a predicted state, or else whether it needs a replay all the same.
func (c *Client) compare(t *track, predicted, server *state) difference {
	switch {
	case predicted.alive != server.alive:
		return mispredicted("alive", "")
	case !predicted.alive:
		return difference{}
	case predicted.parent != server.parent:
		return mispredicted("parent", "")
	case predicted.transform.shape != server.transform.shape:
		return mispredicted(transformName(max(predicted.transform.shape, server.transform.shape)), "")
	}
	pose := c.comparePose(t, &predicted.transform, &server.transform, c.driftFromFields(t, server))
	if pose.isMisprediction {
		return pose
	}
	var d difference
	if !bytes.Equal(predicted.components, server.components) {
		d = c.compareComponents(t, predicted, server)
	}
	// The first residuals to arrive make the prediction exact.
	refines := t.precise() && !t.exactFields && !bytes.Equal(predicted.residuals, server.residuals)
	d.needsReplay = d.needsReplay || pose.needsReplay || refines
	return d
}

// driftFromFields returns the steps by which a transform may have drifted because it was moved by a
// quantised field, such as a velocity, that the client knew only as the wire rounds it. It allows one a tick.
func (c *Client) driftFromFields(t *track, server *state) float64 {
	if t.exactFields || !t.moved || t.certain <= t.startedAt {
		return 0
	}
	for cursor := server.firstComponent(); cursor.number != noComponent; cursor.next() {
		if c.recorder.columns.All[cursor.number].Lossy() {
			return float64(t.certain - t.startedAt)
		}
	}
	return 0
}

// rotationStep counts as the wire's step for a 3D rotation, which is rounded by up to half of it.
const rotationStep = 2 * protocol.MaxRotationError

// transformName returns the name of the component that gives an entity a shape.
func transformName(shape protocol.Shape) string {
	if shape == protocol.Spatial {
		return "Transform3"
	}
	return "Transform"
}

// driftFromRotation returns the steps by which an entity may have drifted because it went the way that it
// faced, and the client knew its 3D rotation only as the wire rounds it, or as finely as it is compared.
func (c *Client) driftFromRotation(t *track, predicted *anyTransform) float64 {
	if !t.wasSpatial || t.exactPose && t.rounded {
		return 0
	}
	angle := protocol.MaxRotationError
	if t.exactPose {
		angle = driftTolerance * rotationStep
	}
	return angle * predicted.pos.Sub(t.history.at(t.startedAt).transform.pos).Len() / c.recorder.columns.Wire.PositionStep
}

func (c *Client) comparePose(t *track, predicted, server *anyTransform, drift float64) difference {
	replayPast, countPast := coarseTolerance, float64(inexactTolerance)
	if t.precise() && (t.moved || t.exactPose) {
		replayPast = driftTolerance
		if t.rounded {
			replayPast = driftTolerance / 2 // both sides are on the fine steps
		}
		if t.exactPose {
			countPast = exactTolerance
		}
	}
	countPast += drift
	offset := predicted.pos.Sub(server.pos)
	distance := max(math.Abs(offset.X), math.Abs(offset.Y), math.Abs(offset.Z)) / c.recorder.columns.Wire.PositionStep
	turn, turnStep, turnField := predicted.angleTo(server), angleStep, "Angle"
	if server.shape == protocol.Spatial {
		turnStep, turnField = rotationStep, "Rot"
	}
	countTurnPast := countPast * turnStep
	if t.wasSpatial { // an angle that was made from a rotation is known no better than that
		countTurnPast = countPast * rotationStep
	}
	// These are written so that a NaN differs.
	switch {
	case !(distance <= countPast) && !(distance <= countPast+c.driftFromRotation(t, predicted)):
		return mispredicted(transformName(server.shape), "Pos")
	case !(turn <= countTurnPast):
		return mispredicted(transformName(server.shape), turnField)
	}
	return difference{needsReplay: distance > replayPast || turn > replayPast*turnStep}
}

// compareComponents compares field by field. It passes over what the server's
// build lacks, and what only an owner is sent, unless the client is the owner.
func (c *Client) compareComponents(t *track, predicted, server *state) (d difference) {
	owns := c.receiver.Owns(t.entity)
	for a, b := predicted.firstComponent(), server.firstComponent(); min(a.number, b.number) != noComponent; {
		number := min(a.number, b.number)
		column := &c.recorder.columns.All[number]
		switch typ := column.Wire(); {
		case typ == nil || typ.OwnerOnly && !owns:
		case column.ID() == c.predicted.ID() || column.ID() == c.recorder.fines.ID():
			// No shared system gives or takes these, and the transform has been judged already.
			d.needsReplay = d.needsReplay || a.number != b.number || !bytes.Equal(a.fields, b.fields)
		case a.number != b.number:
			d = mispredicted(typ.Name, "")
			d.predicted, d.server = presence(a.number == number), presence(b.number == number)
			return d
		case !bytes.Equal(a.fields, b.fields):
			fields := compareFields(column, a.fields, b.fields, owns, t.exactFields)
			ours := a.fields
			if fields.isMisprediction && slices.ContainsFunc(c.tracks.all, c.awaitsName) {
				ours = c.alignSpawns(column, ours, b.fields)
				fields, d.undecided = compareFields(column, ours, b.fields, owns, t.exactFields), true
			}
			d.needsReplay = d.needsReplay || fields.needsReplay
			if fields.isMisprediction && column.HasQuats() {
				fields = compareFields(column, c.recorder.alignRotations(column, ours, b.fields), b.fields, owns, t.exactFields)
			}
			if fields.isMisprediction {
				return fields
			}
		}
		if a.number == number {
			a.next()
		}
		if b.number == number {
			b.next()
		}
	}
	return d
}

func presence(has bool) []byte {
	if has {
		return []byte(schema.Present)
	}
	return []byte(schema.Absent)
}

func compareFields(column *schema.Column, predicted, server []byte, owns, exact bool) (d difference) {
	for i, f := range column.Type.Fields {
		a, b, place := cutValue(&predicted), cutValue(&server), column.WireField(i)
		if bytes.Equal(a, b) || place < 0 || column.Wire().Fields[place].OwnerOnly && !owns {
			continue
		}
		a, b = column.Shared(i, a, b)
		if bytes.Equal(a, b) {
			continue
		}
		d.needsReplay = true
		if exact || !column.IsQuantised(i) || !withinRounding(a, b) {
			d = mispredicted(column.Type.Name, f.Name)
			d.predicted, d.server = a, b
			return d
		}
	}
	return d
}

// cutValue takes the first value off some encoded fields, or all of them if it is malformed.
func cutValue(fields *[]byte) []byte {
	size, err := wire.Size(*fields)
	if err != nil {
		size = len(*fields)
	}
	value := (*fields)[:size]
	*fields = (*fields)[size:]
	return value
}

// withinRounding reports whether two encoded values differ only in integers that are within inexactTolerance of each other.
func withinRounding(a, b []byte) bool {
	for len(a) > 0 && len(b) > 0 {
		x, y := a[:tokenSize(a)], b[:tokenSize(b)]
		a, b = a[len(x):], b[len(y):]
		if !bytes.Equal(x, y) && !(math.Abs(integerOf(x)-integerOf(y)) <= inexactTolerance) {
			return false
		}
	}
	return len(a) == len(b)
}

// integerOf returns the integer that a token holds, or NaN.
func integerOf(token []byte) float64 {
	if tag := token[0]; !msgpcode.IsFixedNum(tag) && (tag < msgpcode.Uint8 || tag > msgpcode.Int64) {
		return math.NaN()
	}
	var r wire.Reader
	r.Reset(token)
	return float64(r.Int())
}

// describe puts a misprediction into words, if anyone is listening.
func (c *Client) describe(t *track, tick ecs.Tick, d difference) Misprediction {
	m := Misprediction{Tick: tick, Entity: t.entity, Component: d.component, Field: d.field}
	if len(c.OnMisprediction) > 0 {
		m.Predicted, m.Server = d.format(d.predicted, t.history.at(tick)), d.format(d.server, c.authorityOf(t))
	}
	return m
}

// format returns one side's value: an encoded one if there is one, or else a part of its state.
func (d difference) format(encoded []byte, s *state) string {
	switch {
	case encoded != nil:
		return wire.Format(encoded)
	case d.field == "Pos" && s.transform.shape == protocol.Spatial:
		return fmt.Sprint(s.transform.pos)
	case d.field == "Pos":
		return fmt.Sprint(s.transform.flat().Pos)
	case d.field == "Angle":
		return fmt.Sprint(s.transform.flat().Angle)
	case d.field == "Rot":
		return fmt.Sprint(s.transform.turn)
	case d.component == "Transform":
		return fmt.Sprint(s.transform.shape == protocol.Flat)
	case d.component == "Transform3":
		return fmt.Sprint(s.transform.shape == protocol.Spatial)
	case d.component == "parent":
		return s.parent.String()
	}
	return fmt.Sprint(s.alive)
}

// warnAfter is how many corrections it takes to suspect that the client lacks the shared systems.
const warnAfter = 30

// reportMispredictions counts this tick's mispredictions as one, and tells the game of each.
func (c *Client) reportMispredictions() {
	if len(c.mispredictions) == 0 {
		return
	}
	c.Stats.MispredictedTicks++
	for _, listener := range c.OnMisprediction {
		for _, m := range c.mispredictions {
			listener(m)
		}
	}
	// It is only a warning, since a game may mean to act on its inputs on the server alone.
	if c.everSet && !c.everRead && !c.warned && c.Stats.MispredictedTicks >= warnAfter {
		c.warned = true
		c.host.Log.Warn("this client sets inputs, but none of its systems uses predict.Inputs, so each move waits " +
			"for the server's correction: add the shared systems to the client's world too")
	}
}
