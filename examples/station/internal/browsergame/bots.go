package browsergame

import (
	"context"
	"log/slog"
	"math/rand/v2"
	"net/netip"
	"strings"
	"sync"

	"github.com/tickwire/tickwire"
	"github.com/tickwire/tickwire/examples/station/game"
)

// botNames are given out in turn. The page knows a bot by the suffix.
const (
	botNames  = "Ada Bashir Cleo Dmitri Esi Farid Greta Hana Ivo Juno Kofi Lena Mateo Noor Otto Priya Quinn Rosa Sven Tala Uma Viktor Wen Yara"
	botSuffix = " (bot)"
)

// startBots runs the bots that keep a browser's player company. They are ordinary clients on UDP,
// and leave when ctx ends or stop is called.
func startBots(ctx context.Context, server netip.AddrPort, count int, seed uint64, log *slog.Logger) (stop func()) {
	ctx, cancel := context.WithCancel(ctx)
	names := strings.Fields(botNames)
	var playing sync.WaitGroup
	for i := range count {
		cfg := tickwire.ClientConfig{Addr: server.String(), Logger: log}
		cfg.Net.Name = names[i%len(names)] + botSuffix
		playing.Go(func() {
			if err := runBot(ctx, cfg, rand.New(rand.NewPCG(seed, uint64(i)))); err != nil && ctx.Err() == nil {
				log.Warn("a bot has left", "name", cfg.Net.Name, "error", err)
			}
		})
	}
	return func() {
		cancel()
		playing.Wait()
	}
}

func runBot(ctx context.Context, cfg tickwire.ClientConfig, random *rand.Rand) error {
	client, err := tickwire.NewClient(cfg, game.Register)
	if err != nil {
		return err
	}
	if err := game.Loiter(client, random); err != nil {
		_ = client.Close() // it has not connected yet
		return err
	}
	return client.Run(ctx)
}
