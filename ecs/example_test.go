package ecs_test

import (
	"fmt"
	"log"

	"github.com/tickwire/tickwire/ecs"
)

func Example() {
	w := ecs.NewWorld()
	ball := w.Spawn()
	ecs.StoreOf[Position](w).Set(ball, Position{})
	ecs.StoreOf[Velocity](w).Set(ball, Velocity{X: 2})

	movers := ecs.NewQuery2[Position, Velocity](w)
	err := w.AddSystem(ecs.System{Name: "move", Run: func(*ecs.World) {
		for _, row := range movers.All() {
			row.MutA().X += row.B().X
		}
	}})
	if err != nil {
		log.Fatal(err)
	}
	for range 3 {
		if err := w.RunSystems(ecs.ServerSide); err != nil {
			log.Fatal(err)
		}
		w.EndTick()
	}
	fmt.Println(*ecs.StoreOf[Position](w).Get(ball))
	// Output: {6 0}
}

func ExampleChangedSince() {
	w := ecs.NewWorld()
	healths := ecs.StoreOf[Health](w)
	var since ecs.Tick
	hurt := ecs.NewQuery1[Health](w, ecs.ChangedSince[Health](&since))

	cat, dog := w.Spawn(), w.Spawn()
	healths.Set(cat, Health{9})
	healths.Set(dog, Health{20})
	w.EndTick()

	since = w.Tick()
	healths.Mut(cat).Points--
	w.EndTick()
	for e, row := range hurt.All() {
		fmt.Println(e == cat, row.A().Points)
	}
	// Output: true 8
}

func ExampleWorld_SpawnFrom() {
	crate := ecs.NewPrototype("crate")
	ecs.Provide(crate, ecs.Transform{Pos: ecs.Vec2{X: 1}})

	w := ecs.NewWorld()
	ship, cargo := w.Spawn(), w.SpawnFrom(crate)
	if err := w.SetParent(cargo, ship); err != nil {
		log.Fatal(err)
	}
	ecs.StoreOf[ecs.Transform](w).Mut(ship).Pos.Y = 50
	fmt.Println(w.PrototypeOf(cargo).Name(), w.WorldTransform(cargo).Pos)
	// Output: crate {1 50}
}
