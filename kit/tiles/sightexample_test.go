package tiles_test

import (
	"errors"
	"fmt"
	"log"
	"time"

	"github.com/tickwire/tickwire"
	"github.com/tickwire/tickwire/ecs"
	"github.com/tickwire/tickwire/kit/simtest"
	"github.com/tickwire/tickwire/kit/tiles"
)

type Gate struct{ Open bool }

func ExampleNewSight() {
	must := func(err error) {
		if err != nil {
			log.Fatal(err)
		}
	}
	sim, err := simtest.New(simtest.Config{}, tiles.Register)
	must(err)
	server, world := sim.Server(), sim.Server().World()
	spawn := func(x float64) ecs.Entity {
		e := world.Spawn()
		ecs.StoreOf[ecs.Transform](world).Set(e, ecs.Transform{Pos: ecs.Vec2{X: x, Y: 0.5}})
		return e
	}

	// A long wall with a gate in it stands between the player and a thief.
	ground := tiles.Of[Ground](world)
	for y := 1; y < 40; y++ {
		layer := ground.Layer(ecs.Entity{}, "ground")
		must(errors.Join(layer.Set(tiles.Cell{Y: y}, Rock), layer.Set(tiles.Cell{Y: -y}, Rock)))
	}
	player, gate, thief := spawn(-5), spawn(0.5), spawn(6)
	ecs.StoreOf[Gate](world).Set(gate, Gate{})
	ecs.StoreOf[tiles.Concealed](world).Set(thief, tiles.Concealed{Radius: 0.4})
	server.OnJoin(func(session *tickwire.Session) { session.Attach(player) })

	walls := ground.Walls(func(_ string, material Material) bool { return material == Rock })
	sight, err := tiles.NewSight(server, tiles.SightConfig{Opaque: walls, Solid: walls, Speed: 3, DoorReach: 1})
	must(err)
	tiles.AddDoors(sight, func(gate *Gate) (shut, locked bool) { return !gate.Open, false })

	client, err := sim.Join(tickwire.ClientConfig{})
	must(err)
	must(sim.Run(2 * time.Second))
	fmt.Println(client.Session().View().Why(thief))

	ecs.StoreOf[Gate](world).Mut(gate).Open = true
	must(sim.Step())
	fmt.Println(client.Session().View().Why(thief))
	// Output:
	// hidden from this view
	// in range
}
