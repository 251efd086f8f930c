package game_test

import (
	"fmt"
	"log"

	"github.com/tickwire/tickwire/ecs"
	"github.com/tickwire/tickwire/examples/station/game"
	"github.com/tickwire/tickwire/replication"
)

func ExampleMove() {
	w := ecs.NewWorld()
	schema, err := replication.NewSchema(game.Register)
	if err != nil {
		log.Fatal(err)
	}
	if err := schema.Install(w); err != nil {
		log.Fatal(err)
	}
	station, err := game.New(w, 1)
	if err != nil {
		log.Fatal(err)
	}

	player := station.SpawnPlayer("Captain")
	for range game.TickRate {
		game.Move(w, player, game.Input{X: 1})
	}
	fmt.Printf("%.1f\n", w.WorldTransform(player).Pos)
	// Output: {5.0 0.5}
}
