// Arena is a top-down shooter without the drawing: predicted movement and projectiles,
// lag-compensated hits, a scoreboard that all can see, and ammunition that only its owner sees.
// It plays a match between bots over UDP, and prints the load test's report and the leaders.
// With -matches it runs a lobby and two hosts, and the bots find small matches through the lobby.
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
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/tickwire/tickwire"
	"github.com/tickwire/tickwire/ecs"
	"github.com/tickwire/tickwire/kit/bots"
)

func main() {
	cfg := bots.Config{Progress: os.Stderr}
	flag.IntVar(&cfg.Bots, "bots", 16, "how many play")
	flag.DurationVar(&cfg.Duration, "duration", 10*time.Second, "the length of the match")
	flag.DurationVar(&cfg.Client.Link.Lag, "lag", 100*time.Millisecond, "added to each round trip")
	flag.Float64Var(&cfg.Client.Link.Loss, "loss", 2, "the `percentage` of packets lost in each direction")
	many := flag.Bool("matches", false, "play matches of four, on two hosts behind a lobby")
	flag.Parse()
	if flag.NArg() > 0 || cfg.Bots < 1 || cfg.Duration <= 0 {
		fmt.Fprintln(os.Stderr, "arena: it takes only flags, and -bots and -duration must be above zero; see arena -h")
		os.Exit(2)
	}

	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	start := match
	if *many {
		start = matches
	}
	if err := start(ctx, cfg, os.Stdout); err != nil {
		fmt.Fprintln(os.Stderr, "arena:", err)
		if errors.Is(err, bots.ErrConfig) {
			os.Exit(2)
		}
		os.Exit(1)
	}
}

// newServer makes the server of one match. Each player's last score is added to board.
func newServer(cfg tickwire.ServerConfig, seed uint64, board *[]Score) (*tickwire.Server, error) {
	srv, err := tickwire.NewServer(cfg, Register)
	if err != nil {
		return nil, err
	}
	srv.OnLeave(func(s *tickwire.Session, _ error) { // this hook comes before the one that deletes the score
		row := ecs.StoreOf[Fighter](srv.World()).Get(s.Entity()).Score
		*board = append(*board, *ecs.StoreOf[Score](srv.World()).Get(row))
	})
	if err := host(srv, rand.New(rand.NewPCG(seed, 0))); err != nil {
		return nil, errors.Join(err, srv.Close("the game could not start"))
	}
	return srv, nil
}

func match(ctx context.Context, cfg bots.Config, out io.Writer) error {
	var board []Score
	srv, err := newServer(tickwire.ServerConfig{Addr: "127.0.0.1:0"}, cfg.Seed, &board)
	if err != nil {
		return err
	}
	cfg.Client.Addr = srv.Addr().String()
	err = runBots(ctx, cfg, out, srv.Run)
	printLeaders(out, board)
	return err
}

// runBots runs some servers for as long as the bots play, and prints the report.
func runBots(ctx context.Context, cfg bots.Config, out io.Writer, servers ...func(context.Context) error) error {
	serving, stop := context.WithCancel(context.WithoutCancel(ctx))
	stopped := make(chan error)
	for _, run := range servers {
		go func() { stopped <- run(serving) }()
	}
	cfg.Play = play
	report, err := bots.Run(ctx, cfg, Register)
	stop()
	var serverErr error
	for range servers {
		serverErr = errors.Join(serverErr, <-stopped)
	}
	if report == nil {
		return errors.Join(err, serverErr)
	}
	if serverErr != nil {
		report.Fail(serverErr)
	}

	fmt.Fprintln(out, report)
	if !report.Passed {
		return errors.New(strings.Join(report.Failures, "; "))
	}
	return nil
}

func printLeaders(out io.Writer, board []Score) {
	slices.SortStableFunc(board, func(a, b Score) int { return b.Kills - a.Kills })
	for _, row := range board[:min(len(board), 10)] {
		fmt.Fprintf(out, "%-10s %3d kills %3d deaths\n", row.Name, row.Kills, row.Deaths)
	}
}
