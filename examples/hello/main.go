// Hello is the smallest whole Tickwire program: a server counts, and a client
// prints the count as it arrives over UDP.
package main

import (
	"context"
	"fmt"
	"log"

	"github.com/tickwire/tickwire"
	"github.com/tickwire/tickwire/ecs"
	"github.com/tickwire/tickwire/events"
	"github.com/tickwire/tickwire/replication"
)

//go:generate go tool tickwire-gen

// Greeting is what the client is sent. The generator writes its codec, and Register.
//
//tickwire:component
type Greeting struct {
	Text  string `net:"sync"`
	Count int    `net:"sync"`
}

func main() {
	srv, err := tickwire.NewServer(tickwire.ServerConfig{Addr: "127.0.0.1:0"}, Register)
	check(err)
	greetings := ecs.StoreOf[Greeting](srv.World())
	srv.OnJoin(func(s *tickwire.Session) {
		greetings.Set(srv.World().Spawn(), Greeting{Text: "hello, " + s.Name()})
	})
	check(srv.World().AddSystem(ecs.System{Name: "count", Run: func(w *ecs.World) {
		for e := range greetings.All() {
			if w.Tick()%10 == 0 {
				greetings.Mut(e).Count++ // Mut marks it dirty
			}
		}
	}}))

	ctx, stop := context.WithCancel(context.Background())
	defer stop()
	go func() { check(srv.Run(ctx)) }()

	cfg := tickwire.ClientConfig{Addr: srv.Addr().String()}
	cfg.Net.Name = "world"
	client, err := tickwire.NewClient(cfg, Register)
	check(err)
	events.SubscribeOn(client.Bus(), func(_ ecs.Entity, g *Greeting, _ *replication.StateApplied[Greeting]) {
		fmt.Println(g.Text, g.Count)
		if g.Count >= 3 {
			check(client.Close())
		}
	})
	check(client.Run(ctx))
}

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}
