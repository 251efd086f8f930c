package predict_test

import (
	"fmt"
	"log"
	"time"

	"github.com/tickwire/tickwire"
	"github.com/tickwire/tickwire/codegen/wire"
	"github.com/tickwire/tickwire/ecs"
	"github.com/tickwire/tickwire/kit/simtest"
	"github.com/tickwire/tickwire/netchan/link"
	"github.com/tickwire/tickwire/replication"
	"github.com/tickwire/tickwire/replication/predict"
)

type Walk struct{ Forward bool }

// Register is what go generate writes when Walk is marked //tickwire:input.
func Register(r *replication.Registry) {
	replication.RegisterInput(r, replication.Input[Walk]{
		Name: "Walk", Shape: "bool",
		Write: func(in *Walk, w *wire.Writer) { w.Bool(in.Forward) },
		Read:  func(in *Walk, r *wire.Reader) { in.Forward = r.Bool() },
	})
}

func walk(w *ecs.World) {
	for player, in := range predict.Inputs[Walk](w) {
		if in.Forward {
			ecs.StoreOf[ecs.Transform](w).Mut(player).Pos.X++
		}
	}
}

func must(err error) {
	if err != nil {
		log.Fatal(err)
	}
}

func Example() {
	sim, err := simtest.New(simtest.Config{}, Register)
	must(err)
	client, err := sim.Join(tickwire.ClientConfig{Link: link.Conditions{Lag: 150 * time.Millisecond}})
	must(err)
	server, local := sim.Server().World(), client.World()
	for _, w := range []*ecs.World{server, local} {
		must(w.AddSystem(ecs.System{Name: "walk", Run: walk}))
	}
	player := server.Spawn()
	ecs.StoreOf[ecs.Transform](server).Set(player, ecs.Transform{})
	sim.Server().OnJoin(func(s *tickwire.Session) { s.Attach(player) })
	must(sim.Run(2 * time.Second))

	report := func() {
		fmt.Println("client", local.WorldTransform(client.Entity()).Pos.X, "server", server.WorldTransform(player).Pos.X)
	}
	must(predict.SetInput(local, Walk{Forward: true}))
	must(sim.Step())
	report()
	must(predict.SetInput(local, Walk{}))
	must(sim.Run(time.Second))
	report()
	// Output:
	// client 1 server 0
	// client 1 server 1
}
