package replay_test

import (
	"bytes"
	"context"
	"fmt"
	"log"

	"github.com/tickwire/tickwire/ecs"
	"github.com/tickwire/tickwire/kit/simtest"
	"github.com/tickwire/tickwire/replication/replay"
)

func must(err error) {
	if err != nil {
		log.Fatal(err)
	}
}

func Example() {
	sim, err := simtest.New(simtest.Config{})
	must(err)
	var file bytes.Buffer
	recording, err := sim.Server().Record(&file)
	must(err)

	w := sim.Server().World()
	ball := w.Spawn()
	for range 100 {
		ecs.StoreOf[ecs.Transform](w).Set(ball, ecs.Transform{Pos: ecs.Vec2{X: float64(w.Tick()) / 2}})
		must(sim.Step())
	}
	must(recording.Close(context.Background()))

	player, err := replay.Open(bytes.NewReader(file.Bytes()))
	must(err)
	must(player.Seek(98))
	for player.Step() == nil {
		for _, t := range ecs.StoreOf[ecs.Transform](player.World()).All() {
			fmt.Println("tick", player.Tick(), "at", t.Pos.X)
		}
	}
	// Output:
	// tick 99 at 49.5
	// tick 100 at 50
}
