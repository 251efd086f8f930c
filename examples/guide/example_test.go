package guide_test

import (
	"fmt"
	"log"
	"time"

	"github.com/tickwire/tickwire"
	"github.com/tickwire/tickwire/ecs"
	"github.com/tickwire/tickwire/events"
	"github.com/tickwire/tickwire/examples/guide"
	"github.com/tickwire/tickwire/kit/simtest"
	"github.com/tickwire/tickwire/replication"
)

// The server changes a card and dirties it. Both clients follow, and only the owner has the PIN.
func ExampleIDCard() {
	sim, err := simtest.New(simtest.Config{}, guide.Register)
	check(err)
	owner, stranger := join(sim, "owner"), join(sim, "stranger")

	world := sim.Server().World()
	cards := ecs.StoreOf[guide.IDCard](world)
	card := world.Spawn()
	cards.Set(card, guide.IDCard{FullName: "Player One", JobTitle: "Janitor", PIN: 4711, Issued: sim.Now()})
	owner.Session().View().Own(card, true)
	check(sim.Converge())

	events.SubscribeOn(stranger.Bus(), func(_ ecs.Entity, c *guide.IDCard, applied *replication.StateApplied[guide.IDCard]) {
		if applied.Changed(guide.IDCardJobTitleField) {
			fmt.Println("the stranger notices a new", c.JobTitle)
		}
	})
	cards.Get(card).JobTitle = "Captain"
	cards.Dirty(card)
	check(sim.Converge())

	for _, client := range sim.Clients() {
		for _, c := range ecs.StoreOf[guide.IDCard](client.World()).All() {
			fmt.Printf("%s: %s, %s, PIN %d, dated %t\n", client.Session().Name(), c.FullName, c.JobTitle, c.PIN, !c.Issued.IsZero())
		}
	}
	// Output:
	// the stranger notices a new Captain
	// owner: Player One, Captain, PIN 4711, dated false
	// stranger: Player One, Captain, PIN 0, dated false
}

// Welding a vent on the server silences it on the client, which never learns that it is a vent.
func ExampleAmbientSound() {
	sim, err := simtest.New(simtest.Config{}, guide.Register)
	check(err)
	world := sim.Server().World()
	guide.AddAmbience(world)

	client := join(sim, "listener")
	guide.AddAmbience(client.World())
	events.SubscribeOn(client.Bus(), func(_ ecs.Entity, sound *guide.AmbientSound, _ *replication.StateApplied[guide.AmbientSound]) {
		fmt.Printf("%+v\n", *sound)
	})

	vent := world.Spawn()
	ecs.StoreOf[guide.Vent](world).Set(vent, guide.Vent{})
	ecs.StoreOf[guide.AmbientSound](world).Set(vent, guide.AmbientSound{Enabled: true, Clip: "hiss.ogg", Volume: 0.5})
	check(sim.Converge())

	events.RaiseOn(sim.Server().Bus(), vent, guide.Weld{})
	check(sim.Run(time.Second))
	fmt.Println("vents on the client:", ecs.StoreOf[guide.Vent](client.World()).Len())
	// Output:
	// {Enabled:true Clip:hiss.ogg Volume:0.5}
	// {Enabled:false Clip: Volume:0}
	// vents on the client: 0
}

// A player may write only in their own channel, and never under another name. An admin may write in any.
func ExampleAdminHelp() {
	sim, err := simtest.New(simtest.Config{}, guide.Register)
	check(err)
	guide.RelayAdminHelp(sim.Server())

	player, prankster, admin := join(sim, "player"), join(sim, "prankster"), join(sim, "admin")
	tickwire.Data[guide.Rights](admin.Session()).Admin = true
	for _, client := range sim.Clients() {
		events.Receive(client.Bus(), func(_ events.SessionID, line *guide.AdminHelp) {
			fmt.Printf("%s reads <%s> %s\n", client.Session().Name(), line.Sender, line.Text)
		})
	}
	say := func(client *simtest.Client, line guide.AdminHelp) {
		check(events.SendToServer(client.Bus(), line))
		check(sim.Run(time.Second))
	}

	say(player, guide.AdminHelp{Channel: player.ID(), Text: "I am stuck in a wall."})
	say(prankster, guide.AdminHelp{Channel: player.ID(), Sender: "admin", Text: "Stay there."})
	say(admin, guide.AdminHelp{Channel: player.ID(), Text: "On my way."})
	say(prankster, guide.AdminHelp{Channel: prankster.ID(), Sender: "player", Text: "Please ban me."})
	// Output:
	// player reads <player> I am stuck in a wall.
	// admin reads <player> I am stuck in a wall.
	// player reads <admin> On my way.
	// admin reads <admin> On my way.
	// prankster reads <prankster> Please ban me.
	// admin reads <prankster> Please ban me.
}

// join adds a client, and waits until it has a session.
func join(sim *simtest.Sim, name string) *simtest.Client {
	var cfg tickwire.ClientConfig
	cfg.Net.Name = name
	client, err := sim.Join(cfg)
	check(err)
	check(sim.Await(func() bool { return client.Connected() && client.Session() != nil }))
	return client
}

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}
