package save_test

import (
	"fmt"
	"log"

	"github.com/tickwire/tickwire/ecs"
	"github.com/tickwire/tickwire/ecs/save"
)

func ExampleSubtree() {
	type Hands struct{ Holding ecs.Entity }
	w := ecs.NewWorld()
	if err := ecs.Register[Hands](w, "Hands", ecs.TypeOptions{Save: true}); err != nil {
		log.Fatal(err)
	}
	hands := ecs.StoreOf[Hands](w)
	player, torch := w.Spawn(), w.Spawn()
	hands.Set(player, Hands{Holding: torch})
	if err := w.SetParent(torch, player); err != nil {
		log.Fatal(err)
	}

	// The player leaves, and returns with new handles.
	data, err := save.Subtree(w, player)
	if err != nil {
		log.Fatal(err)
	}
	w.Delete(player)
	loaded, err := save.Load(w, data, save.Options{})
	if err != nil {
		log.Fatal(err)
	}

	player = loaded.Roots[0]
	fmt.Println(w.Len(), w.Parent(hands.Get(player).Holding) == player)
	// Output: 2 true
}

func ExampleLoad() {
	type OldLamp struct{ Watts, Flicker int }
	old := ecs.NewWorld()
	if err := ecs.Register[OldLamp](old, "Lamp", ecs.TypeOptions{Save: true}); err != nil {
		log.Fatal(err)
	}
	ecs.StoreOf[OldLamp](old).Set(old.Spawn(), OldLamp{Watts: 40, Flicker: 2})
	data, err := save.World(old)
	if err != nil {
		log.Fatal(err)
	}

	// A later build has dropped one field, added one and widened another.
	type Lamp struct {
		Broken bool
		Watts  float64
	}
	w := ecs.NewWorld()
	if err := ecs.Register[Lamp](w, "Lamp", ecs.TypeOptions{Save: true}); err != nil {
		log.Fatal(err)
	}
	loaded, err := save.Load(w, data, save.Options{})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("%+v\n", *ecs.StoreOf[Lamp](w).Get(loaded.Roots[0]))
	fmt.Printf("%+v\n", loaded.Skipped)
	// Output:
	// {Broken:false Watts:40}
	// [{Path:Lamp.Flicker Count:1}]
}
