package main

import (
	"errors"
	"math/rand/v2"

	"github.com/tickwire/tickwire"
	"github.com/tickwire/tickwire/ecs"
	"github.com/tickwire/tickwire/replication/predict"
)

// A referee decides what only the server may: who is hit, who scores, and where they respawn.
type referee struct {
	random   *rand.Rand
	history  *predict.History
	places   *ecs.Store[ecs.Transform]
	fighters *ecs.Store[Fighter]
	scores   *ecs.Store[Score]
}

// host sets the game up on a server.
func host(srv *tickwire.Server, random *rand.Rand) error {
	w := srv.World()
	r := &referee{
		random:   random,
		history:  predict.NewHistory(w, predict.HistoryConfig{}),
		places:   ecs.StoreOf[ecs.Transform](w),
		fighters: ecs.StoreOf[Fighter](w),
		scores:   ecs.StoreOf[Score](w),
	}
	srv.OnJoin(func(s *tickwire.Session) {
		player, score := w.Spawn(), w.Spawn()
		r.scores.Set(score, Score{Name: s.Name()})
		r.fighters.Set(player, Fighter{Score: score})
		ecs.StoreOf[Gun](w).Set(player, Gun{Ammo: magazine})
		r.respawn(player)
		s.Attach(player)
	})
	srv.OnLeave(func(s *tickwire.Session, _ error) {
		w.Delete(r.fighters.Get(s.Entity()).Score)
		w.Delete(s.Entity())
	})
	return errors.Join(addShared(w), w.AddSystem(ecs.System{Name: "hit", Side: ecs.ServerSide, Run: r.judge}))
}

// judge tests each bullet against the fighters where its shooter sees them, not where they are by now.
func (r *referee) judge(w *ecs.World) {
	for e, bullet := range ecs.StoreOf[Bullet](w).All() {
		for target := range r.history.InRadius(bullet.Shooter, ecs.Entity{}, r.places.Get(e).Pos, radius) {
			if target != bullet.Shooter && r.fighters.Has(target) {
				r.wound(target, bullet.Shooter)
				w.Delete(e)
				break
			}
		}
	}
}

func (r *referee) wound(target, shooter ecs.Entity) {
	victim := r.fighters.Mut(target)
	victim.Health--
	if victim.Health > 0 {
		return
	}
	r.scores.Mut(victim.Score).Deaths++
	if killer := r.fighters.Get(shooter); killer != nil { // a bullet can outlast its shooter's session
		r.scores.Mut(killer.Score).Kills++
	}
	r.respawn(target)
}

func (r *referee) respawn(player ecs.Entity) {
	r.fighters.Mut(player).Health = fullHealth
	anywhere := ecs.Vec2{X: 2*r.random.Float64() - 1, Y: 2*r.random.Float64() - 1}
	r.places.Set(player, ecs.Transform{Pos: anywhere.Scale(wall)})
}
