package events_test

import (
	"errors"
	"fmt"
	"log"
	"time"

	"github.com/tickwire/tickwire"
	"github.com/tickwire/tickwire/events"
	"github.com/tickwire/tickwire/internal/testshop"
	"github.com/tickwire/tickwire/kit/simtest"
)

func must(err error) {
	if err != nil {
		log.Fatal(err)
	}
}

// A client buys two things, and one of them is refused. The game declares
//
//	//tickwire:event toserver reply=Receipt
//	type Buy struct{ Note string }
//
//	type Receipt struct{ Price int }
func ExampleAsk() {
	sim, err := simtest.New(simtest.Config{}, testshop.Register)
	must(err)
	events.Answer(sim.Server().Bus(), func(_ events.SessionID, buy *testshop.Buy) (testshop.Receipt, error) {
		if buy.Note == "dragon" {
			return testshop.Receipt{}, testshop.ErrSoldOut
		}
		return testshop.Receipt{Price: 12}, nil
	})

	client, err := sim.Join(tickwire.ClientConfig{})
	must(err)
	must(sim.Await(client.Connected))
	for _, ware := range []string{"sword", "dragon"} {
		events.Ask(client.Bus(), testshop.Buy{Note: ware}, func(receipt *testshop.Receipt, err error) {
			switch {
			case errors.Is(err, testshop.ErrSoldOut):
				fmt.Println("no", ware, "today")
			case err != nil:
				fmt.Println(err)
			default:
				fmt.Println("the", ware, "cost", receipt.Price)
			}
		})
	}
	must(sim.Run(time.Second))
	// Output:
	// the sword cost 12
	// no dragon today
}

// The handler goes to a database on a goroutine of its own, and the ticks go on meanwhile.
func ExampleAnswerLater() {
	charge := func(ware string) (testshop.Receipt, error) { return testshop.Receipt{Price: len(ware)}, nil }

	sim, err := simtest.New(simtest.Config{}, testshop.Register)
	must(err)
	events.AnswerLater(sim.Server().Bus(), func(_ events.SessionID, buy *testshop.Buy, respond func(testshop.Receipt, error)) {
		go func() { respond(charge(buy.Note)) }()
	})

	client, err := sim.Join(tickwire.ClientConfig{})
	must(err)
	must(sim.Await(client.Connected))
	heard := false
	events.Ask(client.Bus(), testshop.Buy{Note: "shield"}, func(receipt *testshop.Receipt, err error) {
		must(err)
		fmt.Println("it cost", receipt.Price)
		heard = true
	}, events.Timeout(events.MaxTimeout))
	for !heard {
		must(sim.Step())
		time.Sleep(time.Millisecond) // or simulated time would run far ahead of the goroutine
	}
	// Output: it cost 6
}

// The server makes each player an offer, and this one's client never responds.
func ExampleAskClient() {
	sim, err := simtest.New(simtest.Config{}, testshop.Register)
	must(err)
	server := sim.Server()
	server.OnJoin(func(s *tickwire.Session) {
		events.AskClient(server.Bus(), s.ID(), testshop.Offer{}, func(_ *testshop.Choice, err error) {
			fmt.Println(errors.Is(err, events.ErrTimeout), err)
		}, events.Timeout(2*time.Second))
	})

	client, err := sim.Join(tickwire.ClientConfig{})
	must(err)
	events.AnswerLater(client.Bus(), func(events.SessionID, *testshop.Offer, func(testshop.Choice, error)) {})
	must(sim.Run(3 * time.Second))
	// Output: true events: asking testshop.Offer: no reply within the timeout of 2s
}
