// Dogfight is a space battle without the drawing: ships that turn on every axis, predicted flight, and lag-compensated lasers.
// Bots fly it over UDP, and it prints the load test's report and each pilot's kills.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"os/signal"
	"strings"
	"time"

	"github.com/tickwire/tickwire"
	"github.com/tickwire/tickwire/ecs"
	"github.com/tickwire/tickwire/kit/bots"
)

func main() {
	swarm := bots.Config{Progress: os.Stderr}
	flag.IntVar(&swarm.Bots, "bots", 12, "how many ships fly")
	flag.DurationVar(&swarm.Duration, "duration", 10*time.Second, "the length of the battle")
	flag.DurationVar(&swarm.Client.Link.Lag, "lag", 150*time.Millisecond, "added to each round trip")
	flag.Float64Var(&swarm.Client.Link.Loss, "loss", 5, "the `percentage` of packets lost in each direction")
	flag.Parse()
	if flag.NArg() > 0 || swarm.Bots < 1 || swarm.Duration <= 0 {
		fmt.Fprintln(os.Stderr, "dogfight: want only flags, with -bots and -duration above zero; see dogfight -h")
		os.Exit(2)
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	err := run(ctx, swarm, os.Stdout)
	stop()
	if err != nil {
		fmt.Fprintln(os.Stderr, "dogfight:", err)
		os.Exit(1)
	}
}

func run(ctx context.Context, swarm bots.Config, out io.Writer) error {
	cfg := serverConfig()
	cfg.Addr = "127.0.0.1:0"
	srv, err := tickwire.NewServer(cfg, Register)
	if err != nil {
		return err
	}
	if err := startBattle(srv, rand.New(rand.NewPCG(swarm.Seed, 0))); err != nil {
		return errors.Join(err, srv.Close("the battle could not start"))
	}
	serving, stopServing := context.WithCancel(context.WithoutCancel(ctx))
	served := make(chan error)
	go func() { served <- srv.Run(serving) }()

	swarm.Client.Addr, swarm.Play = srv.Addr().String(), newPilot
	report, err := bots.Run(ctx, swarm, Register)
	stopServing()
	if serveErr := <-served; serveErr != nil || report == nil {
		return errors.Join(err, serveErr)
	}
	fmt.Fprintln(out, report)
	for _, ship := range ecs.StoreOf[Ship](srv.World()).All() {
		fmt.Fprintf(out, "%-10s %3d kills\n", ship.Pilot, ship.Kills)
	}
	if !report.Passed {
		return errors.New(strings.Join(report.Failures, "; "))
	}
	return nil
}
