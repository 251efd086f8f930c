package predict_test

import (
	"math"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/tickwire/tickwire"
	"github.com/tickwire/tickwire/ecs"
	"github.com/tickwire/tickwire/kit/simtest"
	"github.com/tickwire/tickwire/netchan/link"
	"github.com/tickwire/tickwire/replication/predict"
	"github.com/tickwire/tickwire/replication/predict/internal/flight"
)

const (
	degree = math.Pi / 180
	// A jump leaves at jumpSpeed, in units a tick, and slows by gravity on each tick.
	jumpSpeed, gravity = 0.3, 0.02
)

var (
	xAxis, yAxis, zAxis = ecs.Vec3{X: 1}, ecs.Vec3{Y: 1}, ecs.Vec3{Z: 1}
	// askew is a rotation that is on none of the wire's steps.
	askew   = ecs.AxisAngle(ecs.Vec3{X: 1, Y: 2, Z: -0.7}, 2.1)
	badLink = link.Conditions{Lag: lag, Loss: 5}
)

// newSpaceRig is newRig for the game of package flight, whose players have a Transform3.
func newSpaceRig(t testing.TB, seed uint64, conditions link.Conditions) *rig {
	sim, err := simtest.New(simtest.Config{Seed: seed, Server: tickwire.ServerConfig{ViewRange: 500}}, flight.Register)
	require.NoError(t, err)
	r := &rig{Sim: sim, t: t, server: sim.Server().World()}
	r.system(r.server, ecs.Shared, "fly", func() { fly(r.server) })
	sim.Server().OnJoin(func(s *tickwire.Session) {
		e := r.place3(ecs.Entity{}, ecs.Transform3{})
		ecs.StoreOf[flight.Body](r.server).Set(e, flight.Body{})
		s.Attach(e)
	})
	r.client = r.joinSpace(conditions)
	r.world, r.ship, r.ownsShip = r.client.World(), r.client.Session().Entity(), r.client.Entity()
	return r
}

func (r *rig) joinSpace(conditions link.Conditions) *simtest.Client {
	c, err := r.Join(tickwire.ClientConfig{Link: conditions})
	require.NoError(r.t, err)
	r.system(c.World(), ecs.Shared, "fly", func() { fly(c.World()) })
	require.NoError(r.t, r.Await(func() bool { return predict.StatsOf(c.World()).PredictedTicks > 60 }))
	return c
}

func fly(w *ecs.World) {
	for e, in := range predict.Inputs[flight.Control](w) {
		steer(w, e, in.Turn, in.Speed)
		bodies := ecs.StoreOf[flight.Body](w)
		if !in.Jump && bodies.Get(e).Climb == 0 {
			continue
		}
		t, body := ecs.StoreOf[ecs.Transform3](w).Mut(e), bodies.Mut(e)
		if body.Climb == 0 {
			body.Climb = jumpSpeed + gravity/2
		}
		body.Climb -= gravity
		t.Pos.Z += body.Climb
		if t.Pos.Z <= 0 {
			t.Pos.Z, body.Climb = 0, 0
		}
	}
}

// steer turns an entity about its own axes, and moves it the way that it then faces.
func steer(w *ecs.World, e ecs.Entity, turn ecs.Vec3, speed float64) {
	if turn == (ecs.Vec3{}) && speed == 0 {
		return
	}
	t := ecs.StoreOf[ecs.Transform3](w).Mut(e)
	t.Rot = t.Rot.Mul(ecs.AxisAngle(turn, turn.Len()))
	t.Pos = t.Apply(xAxis.Scale(speed))
}

func (r *rig) pilot(in flight.Control) { require.NoError(r.t, predict.SetInput(r.world, in)) }

// place3 is place in three dimensions.
func (r *rig) place3(e ecs.Entity, t ecs.Transform3) ecs.Entity {
	if e.IsZero() {
		e = r.server.Spawn()
	}
	ecs.StoreOf[ecs.Transform3](r.server).Set(e, t)
	return e
}

// bothSides adds a shared system that is given each world's handle for one of the server's entities.
func (r *rig) bothSides(e ecs.Entity, run func(w *ecs.World, e ecs.Entity)) {
	r.system(r.server, ecs.Shared, "both "+e.String(), func() { run(r.server, e) })
	r.system(r.world, ecs.Shared, "both "+e.String(), func() {
		if local := r.local(e); r.world.Alive(local) {
			run(r.world, local)
		}
	})
}

// film3 runs some ticks, and returns where one of the server's entities is drawn in each frame, at 120 a second.
func (r *rig) film3(view *predict.Interpolator, e ecs.Entity, ticks int) (frames []ecs.Transform3) {
	r.frames(ticks, func(now time.Time) { frames = append(frames, view.Transform3(r.local(e), now)) })
	return frames
}

// fastest returns the greatest move and turn between two frames, scaled to a tick.
func fastest(frames []ecs.Transform3) (speed, spin float64) {
	for i, to := range frames[1:] {
		speed, spin = max(speed, to.Pos.Sub(frames[i].Pos).Len()), max(spin, to.Rot.AngleTo(frames[i].Rot))
	}
	return speed * framesPerTick, spin * framesPerTick
}

func negated(q ecs.Quat) ecs.Quat { return ecs.Quat{X: -q.X, Y: -q.Y, Z: -q.Z, W: -q.W} }
