package main

import (
	"errors"
	"math/rand/v2"

	"github.com/tickwire/tickwire"
	"github.com/tickwire/tickwire/ecs"
	"github.com/tickwire/tickwire/pvs"
	"github.com/tickwire/tickwire/replication"
	"github.com/tickwire/tickwire/replication/predict"
)

// serverConfig lets a pilot see a little further than the laser reaches, in chunks to suit that.
func serverConfig() tickwire.ServerConfig {
	return tickwire.ServerConfig{ViewRange: laserRange + 10, Replication: replication.SourceConfig{PVS: pvs.Config{ChunkSize: 20}}}
}

// A battle is what only the server decides: where ships start, and whom a laser hits.
type battle struct {
	random  *rand.Rand
	history *predict.History
	places  *ecs.Store[ecs.Transform3]
	ships   *ecs.Store[Ship]
}

func startBattle(srv *tickwire.Server, random *rand.Rand) error {
	w := srv.World()
	b := &battle{random, predict.NewHistory(w, predict.HistoryConfig{}), ecs.StoreOf[ecs.Transform3](w), ecs.StoreOf[Ship](w)}
	srv.OnJoin(func(s *tickwire.Session) {
		e := w.Spawn()
		b.ships.Set(e, Ship{Pilot: s.Name()})
		b.launch(e)
		s.Attach(e)
	})
	// A ship outlasts its session, for the final score. Without a transform, no laser finds it.
	srv.OnLeave(func(s *tickwire.Session, _ error) { b.places.Remove(s.Entity()) })
	return errors.Join(addFlight(w), w.AddSystem(ecs.System{Name: "lasers", Side: ecs.ServerSide, Run: b.fireLasers}))
}

// launch puts a ship, as good as new, somewhere in the field.
func (b *battle) launch(e ecs.Entity) {
	ship := b.ships.Mut(e)
	ship.Hull, ship.Velocity = fullHull, ecs.Vec3{}
	way := ecs.Vec3{X: b.random.NormFloat64(), Y: b.random.NormFloat64(), Z: b.random.NormFloat64()}
	b.places.Set(e, ecs.Transform3{Pos: way.Scale(fieldRadius / 2 / way.Len())})
}

func (b *battle) fireLasers(w *ecs.World) {
	for shooter := range predict.Inputs[Stick](w) {
		if b.ships.Get(shooter).FiredAt != w.Tick() {
			continue
		}
		target := b.firstInLine(shooter)
		if target.IsZero() {
			continue
		}
		b.ships.Mut(target).Hull--
		if b.ships.Get(target).Hull == 0 {
			b.ships.Mut(shooter).Kills++
			b.launch(target)
		}
	}
}

// firstInLine returns the nearest ship on a shooter's line of fire, or zero. It tests each where the shooter saw it, not where it is by now.
func (b *battle) firstInLine(shooter ecs.Entity) (first ecs.Entity) {
	gun, nearest := *b.places.Get(shooter), laserRange
	for e, seenAt := range b.history.InSphere(shooter, pvs.DefaultSpace(), gun.Pos, laserRange) {
		way := gun.Unapply(seenAt)
		if e != shooter && way.X > 0 && way.X < nearest && way.Cross(nose).Len() < shipRadius {
			first, nearest = e, way.X
		}
	}
	return first
}
