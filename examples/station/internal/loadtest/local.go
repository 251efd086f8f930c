package loadtest

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"runtime"
	"slices"

	"github.com/tickwire/tickwire"
	"github.com/tickwire/tickwire/examples/station/game"
	"github.com/tickwire/tickwire/examples/station/internal/host"
	"github.com/tickwire/tickwire/kit/bots"
)

// A Server describes the server that [RunLocal] starts.
type Server struct {
	// Host describes the game. RunLocal supplies its Server and its Seed.
	Host host.Config
	// OnStart, if set, is called before the server's first tick, and stop once the server has closed.
	OnStart func(*tickwire.Server) (stop func(), err error)
}

// RunLocal runs a server and the bots in this process, over UDP on loopback. When play is over, it compares
// every bot's world with the server's. It prints the result, and returns an error unless the test has passed.
func RunLocal(ctx context.Context, cfg Config, server Server) error {
	if err := cfg.checkPage(); err != nil {
		return err
	}
	result, err := hostAndPlay(ctx, cfg.botsConfig(), server)
	if result.Report == nil {
		return cfg.failToStart(err)
	}
	if err != nil {
		result.Report.Fail(err)
	}
	return cfg.publish(result, result.Report)
}

// localResult is what RunLocal prints.
type localResult struct {
	MapEntities   int        `json:"map_entities"`
	MapTiles      int        `json:"map_tiles"`
	MapCentroid   [2]float64 `json:"map_centroid"`
	BotsConverged int        `json:"bots_converged"`
	TickHz        float64    `json:"tick_hz"`
	TickMsP50     float64    `json:"tick_ms_p50"`
	TickMsP99     float64    `json:"tick_ms_p99"`
	predictionResult
	botsResult
}

func (r localResult) String() string {
	text := fmt.Sprintf("%v\nThe server held a map of %d entities and %d tiles at %.1f ticks a second; a tick took %.2f ms at the median and %.2f at p99.\n",
		r.Report, r.MapEntities, r.MapTiles, r.TickHz, r.TickMsP50, r.TickMsP99)
	text += r.summary()
	if r.Report.Interrupted {
		return text + "No bot was compared with it.\n"
	}
	return text + fmt.Sprintf("%d of %d full bots converged: each holds exactly its view of the server's world.\n", r.BotsConverged, r.Report.Full.Bots)
}

// hostAndPlay starts the server, and lets the bots play on it. If there is a report, the error is one that its verdict doesn't cover.
func hostAndPlay(ctx context.Context, cfg bots.Config, server Server) (localResult, error) {
	serverCfg := tickwire.ServerConfig{Addr: "127.0.0.1:0", Logger: cfg.Client.Logger}
	serverCfg.Net.MaxPeers = bots.MaxBots
	// Each side gets half of the cores, so that bots that can't keep up don't hold the server back.
	half := max(runtime.GOMAXPROCS(0)/2, 1)
	serverCfg.Replication.Workers, cfg.Workers = half, half
	server.Host.Server, server.Host.Seed = serverCfg, cfg.Seed
	h, err := host.Open(server.Host)
	if err != nil {
		return localResult{}, err
	}
	h.Station.WelcomeGuests(h.Server)
	if server.OnStart != nil {
		stop, err := server.OnStart(h.Server)
		if err != nil {
			return localResult{}, h.Abort(err)
		}
		defer stop()
	}
	cfg.Client.Addr, cfg.Verify = h.Server.Addr().String(), compareWith(h)

	finishRecording, err := h.Record()
	if err != nil {
		return localResult{}, h.Abort(err)
	}
	result, err := play(ctx, h, cfg)
	return result, errors.Join(err, finishRecording())
}

// play runs the server for as long as a load test takes, and closes it.
// If there is a report, it has the bots' failures, and the error is the server's.
func play(ctx context.Context, h *host.Host, cfg bots.Config) (localResult, error) {
	ticks, err := measureTicks(h.Server, cfg.Duration)
	if err != nil {
		return localResult{}, h.Abort(err)
	}
	var prediction predictionCounter
	prediction.watch(&cfg)
	// After an interrupt the server runs on until the bots have left. If the server fails, the bots stop at once.
	serverCtx, stopServer := context.WithCancel(context.WithoutCancel(ctx))
	botsCtx, stopBots := context.WithCancel(ctx)
	served := make(chan error)
	go func() {
		err := h.Server.Run(serverCtx)
		stopBots()
		served <- err
	}()
	report, err := bots.Run(botsCtx, cfg, game.Register)
	stopServer()
	serverErr := <-served
	if report == nil {
		return localResult{}, cmp.Or(serverErr, err)
	}
	return localResult{
		MapEntities: len(h.Map.Positions), MapTiles: game.CountTiles(h.Server.World()), MapCentroid: h.Map.Centroid(),
		BotsConverged: report.Full.Verified,
		TickHz:        ticks.rate(), TickMsP50: ticks.percentile(50), TickMsP99: ticks.percentile(99),
		predictionResult: prediction.result(), botsResult: newBotsResult(report),
	}, serverErr
}

var errNoSession = errors.New("the server has no session for it")

// compareWith returns a [bots.Config.Verify] that holds the world still, and checks which entities each bot has, and every field of each.
func compareWith(h *host.Host) func(context.Context, []*bots.Bot) []error {
	return func(ctx context.Context, all []*bots.Bot) []error {
		verdicts := make([]error, len(all))
		err := h.Server.Do(ctx, func() {
			h.Station.HoldStill(true)
			for i, b := range all {
				verdicts[i] = errNoSession
				if session := h.Server.Session(b.Client().ID()); session != nil {
					verdicts[i] = session.Compare(b.Client())
				}
			}
		})
		if err != nil {
			return slices.Repeat([]error{err}, len(all))
		}
		return verdicts
	}
}
