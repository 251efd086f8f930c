package main

import (
	"context"
	"flag"
	"fmt"
	"io"

	"github.com/tickwire/tickwire/examples/bench/roomsbench"
)

type roomsReport struct{ *roomsbench.Result }

func (r roomsReport) print(w io.Writer) { r.Print(w) }

func roomsBenchmark(flags *flag.FlagSet) func(context.Context) (report, error) {
	var o roomsbench.Options
	flags.IntVar(&o.Rooms, "rooms", 50, "number of rooms")
	flags.IntVar(&o.Clients, "clients", 8, "number of clients in each room")
	flags.IntVar(&o.Ticks, "ticks", 300, "ticks to measure, after the warm-up")
	udp := flags.Bool("udp", false, "run on the real clock, with bots on loopback, and measure the tick rate")
	return func(ctx context.Context) (report, error) {
		if o.Rooms < 1 || o.Clients < 1 || o.Rooms > maxClients/o.Clients {
			return nil, fmt.Errorf("%w: -rooms and -clients must be at least 1, and make at most %d clients in all", errUsage, maxClients)
		}
		if o.Ticks < 1 {
			return nil, fmt.Errorf("%w: -ticks must be at least 1", errUsage)
		}
		measure := roomsbench.Simulate
		if *udp {
			measure = roomsbench.OverUDP
		}
		result, err := measure(ctx, o)
		return roomsReport{result}, err
	}
}
