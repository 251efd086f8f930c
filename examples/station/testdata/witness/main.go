// Command witness is a bot that prints whom it sees move, and what it hears. It paces to and fro, and says hello.
// The browser tests run it natively over UDP, and as WebAssembly by a URL. Its arguments are the server and its name.
package main

import (
	"context"
	"fmt"
	"log"
	"os"
	"strings"
	"time"

	"github.com/tickwire/tickwire"
	"github.com/tickwire/tickwire/ecs"
	"github.com/tickwire/tickwire/events"
	"github.com/tickwire/tickwire/examples/station/game"
	"github.com/tickwire/tickwire/kit/web"
)

func must(err error) {
	if err != nil {
		log.Fatal(err)
	}
}

func main() {
	var cfg tickwire.ClientConfig
	var err error
	cfg.Net.Name, cfg.Net.ConnectTimeout = os.Args[2], time.Minute
	if server := os.Args[1]; strings.Contains(server, "://") {
		cfg, err = web.Dialer{}.Configure(server, cfg)
		must(err)
	} else {
		cfg.Addr = server
	}
	client, err := tickwire.NewClient(cfg, game.Register)
	must(err)

	printed := map[string]bool{}
	report := func(line string) {
		if !printed[line] {
			printed[line] = true
			fmt.Println(line)
		}
	}
	events.Receive(client.Bus(), func(_ events.SessionID, said *game.Said) { report(said.Name + " said " + said.Text) })

	firstSeen, ticks := map[ecs.Entity]ecs.Vec2{}, 0
	must(client.World().AddSystem(ecs.System{Name: "witness", Side: ecs.ClientSide, Run: func(w *ecs.World) {
		if client.Entity().IsZero() {
			return
		}
		ticks++
		game.SendInput(w, game.Input{X: int8(ticks/10%2*2 - 1)})
		if ticks%game.TickRate == 0 {
			must(events.SendToServer(client.Bus(), game.Say{Text: "hello"}))
		}
		for e, player := range ecs.StoreOf[game.Player](w).All() {
			_, pos := game.Ground(w, e)
			if first, ok := firstSeen[e]; !ok {
				firstSeen[e] = pos
			} else if pos.Sub(first).Len() > 0.5 {
				report(player.Name + " moved")
			}
		}
	}}))
	must(game.Predict(client.World(), "witness"))
	must(client.Run(context.Background()))
}
