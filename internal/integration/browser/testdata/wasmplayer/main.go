// Command wasmplayer is the Go client as a page runs it. It plays at the URL in the global "server", and keeps what it sees in "seen".
package main

import (
	"bytes"
	"context"
	"log"
	"syscall/js"
	"time"

	"github.com/tickwire/tickwire"
	"github.com/tickwire/tickwire/ecs"
	"github.com/tickwire/tickwire/events"
	"github.com/tickwire/tickwire/internal/testgame"
	"github.com/tickwire/tickwire/internal/testwalk"
	"github.com/tickwire/tickwire/kit/web"
	"github.com/tickwire/tickwire/netchan"
	"github.com/tickwire/tickwire/replication/predict"
)

func must(err error) {
	if err != nil {
		js.Global().Set("failure", err.Error())
		log.Fatal(err)
	}
}

func main() {
	page := js.Global()
	// The longest token makes the handshake use large datagrams from the start.
	cfg := tickwire.ClientConfig{Token: bytes.Repeat([]byte("t"), tickwire.MaxToken)}
	cfg.Net.Name, cfg.Net.ConnectTimeout = page.Get("player").String(), 2*time.Minute
	dialer := web.Dialer{FallBackAfter: time.Duration(page.Get("fallBackAfter").Int()) * time.Second}
	client, err := dialer.NewClient(page.Get("server").String(), cfg, testwalk.Register, testgame.Register)
	must(err)

	seen := page.Get("seen")
	events.Receive(client.Bus(), func(_ events.SessionID, n *testgame.Notice) { seen.Get("chat").Call("push", n.Text) })
	client.OnRaw(func(e netchan.Event) { must(client.Transport().Send(e.Opcode, e.Data)) })
	must(client.World().AddSystem(ecs.System{Name: "page", Side: ecs.ClientSide, Run: func(w *ecs.World) {
		must(predict.SetInput(w, testwalk.Walk{Way: ecs.Vec2{X: page.Get("speed").Float()}}))
		if line := page.Get("toSay").Call("shift"); line.Truthy() {
			must(events.SendToServer(client.Bus(), testgame.Say{Text: line.String()}))
		}
		places := map[string]any{}
		for e, body := range ecs.StoreOf[testgame.Body](w).All() {
			places[body.Name] = ecs.StoreOf[ecs.Transform](w).Get(e).Pos.X
		}
		seen.Set("x", places)
		seen.Set("carrier", string(client.Carrier()))
		seen.Set("predicted", ecs.StoreOf[predict.Predicted](w).Has(client.Entity()))
	}}))
	must(testwalk.Setup(client.World()))

	if !page.Get("byFrames").Bool() {
		must(client.Run(context.Background()))
	}
	var frame js.Func
	frame = js.FuncOf(func(js.Value, []js.Value) any {
		must(client.Frame(time.Now()))
		return page.Call("requestAnimationFrame", frame)
	})
	page.Call("requestAnimationFrame", frame)
	select {}
}
