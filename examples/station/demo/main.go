// Demo runs the station's server and 100 bots for 10 seconds, and then compares every bot's world with the server's.
//
// The command station does the same when it is given no arguments. But that also links two databases, QUIC,
// Prometheus and a terminal library, so its first build takes much longer. Use it for everything else.
package main

import (
	"context"
	"io"
	"os"
	"os/signal"
	"syscall"
	"time"

	"github.com/tickwire/tickwire/examples/station/internal/loadtest"
	"github.com/tickwire/tickwire/examples/station/internal/usage"
	"github.com/tickwire/tickwire/kit/bots"
)

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	context.AfterFunc(ctx, stop) // so that a second Ctrl-C ends the process at once
	os.Exit(usage.Report(os.Stderr, run(ctx, os.Args[1:], loadtest.DefaultDuration, os.Stdout, os.Stderr)))
}

func run(ctx context.Context, args []string, duration time.Duration, stdout, stderr io.Writer) error {
	if len(args) > 0 {
		return usage.Errorf("the demo takes no arguments; for flags and commands, see go run ./examples/station -h")
	}
	return loadtest.RunLocal(ctx, loadtest.Config{
		Bots:   bots.Config{Bots: loadtest.DefaultBots, Duration: duration, Seed: loadtest.DefaultSeed},
		Stdout: stdout, Stderr: stderr,
	}, loadtest.Server{})
}
