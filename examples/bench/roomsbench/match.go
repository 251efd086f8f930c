package roomsbench

import (
	"context"
	"math/rand/v2"
	"strconv"
	"sync/atomic"

	"github.com/tickwire/tickwire"
	"github.com/tickwire/tickwire/ecs"
	"github.com/tickwire/tickwire/kit/rooms"
	"github.com/tickwire/tickwire/replication/predict"
)

//go:generate go tool tickwire-gen

// Steer is what a player does.
//
//tickwire:input
type Steer struct{ Way ecs.Vec2 }

// Body is what each entity has besides its transform.
//
//tickwire:component
type Body struct {
	Health int32  `net:"sync"`
	Name   string `net:"sync"`
}

const (
	tickRate = 30
	// A match has props entities besides its players, on a square that each player sees all of. The first movingProps move on every tick.
	props, movingProps = 100, 10
	side               = 15.0
	stride             = 0.2
	// turnTicks is how long a player keeps to one way, on average.
	turnTicks = 15
)

// A game opens matches. Its props stand still once it is over, so that the clients can be verified.
type game struct{ over atomic.Bool }

func (g *game) open(_ context.Context, _ *rooms.Room, cfg tickwire.ServerConfig) (*tickwire.Server, error) {
	srv, err := tickwire.NewServer(cfg, Register)
	if err != nil {
		return nil, err
	}
	w, dice := srv.World(), rand.New(rand.NewPCG(1, 1))
	transforms := ecs.StoreOf[ecs.Transform](w)
	spawn := func(name string) ecs.Entity {
		e := w.Spawn()
		transforms.Set(e, ecs.Transform{Pos: ecs.Vec2{X: dice.Float64() * side, Y: dice.Float64() * side}})
		ecs.StoreOf[Body](w).Set(e, Body{Health: 100, Name: name})
		return e
	}
	var movers []ecs.Entity
	for i := range props {
		if e := spawn("prop-" + strconv.Itoa(i)); i < movingProps {
			movers = append(movers, e)
		}
	}
	srv.OnJoin(func(s *tickwire.Session) { s.Attach(spawn(s.Name())) })
	srv.OnLeave(func(s *tickwire.Session, _ error) { w.Delete(s.Entity()) })
	err = w.AddSystem(ecs.System{Name: "props", Run: func(*ecs.World) {
		if !g.over.Load() {
			for _, e := range movers {
				move(transforms.Mut(e), randomWay(dice))
			}
		}
	}})
	if err != nil {
		return srv, err
	}
	return srv, addWalking(w)
}

// addWalking adds the system that the server and the clients share.
func addWalking(w *ecs.World) error {
	return w.AddSystem(ecs.System{Name: "walk", Run: func(w *ecs.World) {
		for player, in := range predict.Inputs[Steer](w) {
			if in.Way != (ecs.Vec2{}) {
				move(ecs.StoreOf[ecs.Transform](w).Mut(player), in.Way)
			}
		}
	}})
}

func move(t *ecs.Transform, way ecs.Vec2) {
	t.Pos = ecs.Vec2{X: min(max(t.Pos.X+way.X, 0), side), Y: min(max(t.Pos.Y+way.Y, 0), side)}
}

func randomWay(dice *rand.Rand) ecs.Vec2 {
	return ecs.Vec2{X: (2*dice.Float64() - 1) * stride, Y: (2*dice.Float64() - 1) * stride}
}

// wander is a player's part of a tick.
func wander(w *ecs.World, dice *rand.Rand) error {
	if dice.IntN(turnTicks) != 0 {
		return nil
	}
	return predict.SetInput(w, Steer{randomWay(dice)})
}

// roomOf returns the name of the room of a client, by its number.
func (o Options) roomOf(client int) string { return "match-" + strconv.Itoa(client/o.Clients) }
