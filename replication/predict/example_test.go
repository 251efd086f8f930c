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

// Use is a command, and RegisterUse is what go generate writes when it is marked //tickwire:command.
type Use struct{ Target ecs.Entity }

func RegisterUse(r *replication.Registry) {
	replication.RegisterCommand(r, replication.Command[Use]{
		Name: "Use", Shape: "entity",
		Write: func(use *Use, w *wire.Writer) { w.Entity(use.Target) },
		Read:  func(use *Use, r *wire.Reader) { use.Target = r.Entity() },
	})
}

func pickUp(w *ecs.World) {
	for player, use := range predict.Commands[Use](w) {
		if w.Alive(use.Target) && w.Parent(use.Target).IsZero() {
			_ = w.SetParent(use.Target, player) // a player can't pick itself up
		}
	}
}

func ExampleIssue() {
	sim, err := simtest.New(simtest.Config{}, RegisterUse)
	must(err)
	client, err := sim.Join(tickwire.ClientConfig{Link: link.Conditions{Lag: 150 * time.Millisecond}})
	must(err)
	server, local := sim.Server().World(), client.World()
	for _, w := range []*ecs.World{server, local} {
		must(w.AddSystem(ecs.System{Name: "pick up", Run: pickUp}))
	}
	player, crowbar := server.Spawn(), server.Spawn()
	ecs.StoreOf[ecs.Transform](server).Set(player, ecs.Transform{})
	ecs.StoreOf[ecs.Transform](server).Set(crowbar, ecs.Transform{})
	sim.Server().OnJoin(func(s *tickwire.Session) { s.Attach(player) })
	must(sim.Run(2 * time.Second))

	seen := client.Replica().Local(crowbar)
	report := func() {
		fmt.Println("held on the client:", local.Parent(seen) == client.Entity(), "on the server:", server.Parent(crowbar) == player)
	}
	must(predict.Issue(local, Use{Target: seen}))
	must(sim.Step())
	report()
	must(sim.Run(time.Second))
	report()
	fmt.Println("corrections:", predict.StatsOf(local).MispredictedTicks)
	// Output:
	// held on the client: true on the server: false
	// held on the client: true on the server: true
	// corrections: 0
}

func ExampleInterpolator() {
	sim, err := simtest.New(simtest.Config{}, Register)
	must(err)
	client, err := sim.Join(tickwire.ClientConfig{})
	must(err)
	view := predict.NewInterpolator(client.World(), predict.InterpolatorConfig{})

	server := sim.Server().World()
	tram, transforms := server.Spawn(), ecs.StoreOf[ecs.Transform](server)
	transforms.Set(tram, ecs.Transform{})
	must(server.AddSystem(ecs.System{Name: "tram", Run: func(w *ecs.World) { transforms.Mut(tram).Pos.X = float64(w.Tick()) }}))
	sim.Server().OnJoin(func(s *tickwire.Session) { s.View().SeeAll(true) })
	must(sim.Run(2 * time.Second))

	fmt.Println("the newest state is of tick", client.Replica().Tick())
	for frame := range time.Duration(3) {
		now := sim.Now().Add(frame * time.Second / 120)
		fmt.Printf("tick %.2f: x = %.2f\n", view.Tick(now), view.Transform(client.Replica().Local(tram), now).Pos.X)
	}
	// Output:
	// the newest state is of tick 61
	// tick 59.00: x = 59.00
	// tick 59.25: x = 59.25
	// tick 59.50: x = 59.50
}
