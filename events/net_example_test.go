package events_test

import (
	"fmt"
	"log"
	"time"

	"github.com/tickwire/tickwire"
	"github.com/tickwire/tickwire/events"
	"github.com/tickwire/tickwire/internal/testgame"
	"github.com/tickwire/tickwire/kit/simtest"
)

// A client speaks, and the server tells everyone who said what. The game declares
//
//	//tickwire:event toserver
//	type Say struct{ Text string }
//
//	//tickwire:event toclient
//	type Notice struct{ Text string }
func ExampleReceive() {
	check := func(err error) {
		if err != nil {
			log.Fatal(err)
		}
	}
	sim, err := simtest.New(simtest.Config{}, testgame.Register)
	check(err)

	server := sim.Server().Bus()
	events.Receive(server, func(from events.SessionID, say *testgame.Say) {
		notice := testgame.Notice{Text: fmt.Sprintf("session %d says %q", from, say.Text)}
		check(events.Send(server, events.Everyone(), notice))
	})

	client, err := sim.Join(tickwire.ClientConfig{})
	check(err)
	client.OnConnect(func() {
		check(events.SendToServer(client.Bus(), testgame.Say{Text: "hello"}))
	})
	events.Receive(client.Bus(), func(_ events.SessionID, notice *testgame.Notice) {
		fmt.Println(notice.Text)
	})

	check(sim.Run(time.Second))
	// Output: session 1 says "hello"
}
