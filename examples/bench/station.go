package main

import (
	"math/rand/v2"

	"github.com/tickwire/tickwire/ecs"
	"github.com/tickwire/tickwire/ecs/prototype"
	"github.com/tickwire/tickwire/examples/station/game"
)

var stationWorkload = workload{register: game.Register, clients: 250, takesMap: true, build: buildStation}

func buildStation(w *ecs.World, o options) (*scene, error) {
	station, err := game.New(w, 1)
	if err != nil {
		return nil, err
	}
	plan := game.GenerateMap(1)
	if o.mapFile != "" {
		plan, err = prototype.ReadMapFile(o.mapFile)
		if err != nil {
			return nil, err
		}
	}
	if err := station.LoadMap(plan); err != nil {
		return nil, err
	}

	s := &scene{reach: game.ViewRange}
	for i := range o.clients {
		s.players = append(s.players, station.SpawnPlayer(mobName(i)))
	}
	dice, transforms := rand.New(rand.NewPCG(1, 1)), ecs.StoreOf[ecs.Transform](w)
	inputs, was := make([]game.Input, o.clients), make([]ecs.Vec2, o.clients)
	s.plan = func() {
		// A player turns when it has met a wall, and otherwise every few seconds.
		for i, player := range s.players {
			at := transforms.Get(player).Pos
			if at == was[i] || dice.IntN(3*tickRate) == 0 {
				inputs[i] = game.Input{X: int8(dice.IntN(3) - 1), Y: int8(dice.IntN(3) - 1)}
			}
			was[i] = at
		}
	}
	s.play = func() {
		for i, player := range s.players {
			game.Move(w, player, inputs[i])
		}
		if err := w.RunSystems(ecs.ServerSide); err != nil {
			panic(err) // it is a panic already
		}
	}
	return s, nil
}
