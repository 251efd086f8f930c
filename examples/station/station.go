package main

import (
	"cmp"
	"context"
	"errors"
	"flag"
	"fmt"
	"runtime"
	"slices"

	"github.com/tickwire/tickwire"
	"github.com/tickwire/tickwire/examples/station/game"
	"github.com/tickwire/tickwire/kit/bots"
)

type stationFlags struct {
	host      hostFlags
	swarm     swarmFlags
	inspector inspectorFlags
}

func stationCommand(flags *flag.FlagSet) action {
	f := &stationFlags{}
	f.host.declare(flags)
	f.swarm.declare(flags)
	f.inspector.declare(flags)
	return f.run
}

type stationResult struct {
	MapEntities   int        `json:"map_entities"`
	MapTiles      int        `json:"map_tiles"`
	MapCentroid   [2]float64 `json:"map_centroid"`
	BotsConverged int        `json:"bots_converged"`
	TickHz        float64    `json:"tick_hz"`
	TickMsP50     float64    `json:"tick_ms_p50"`
	TickMsP99     float64    `json:"tick_ms_p99"`
	predictionResult
	swarmResult
}

func (r stationResult) String() string {
	text := fmt.Sprintf("%v\nThe server held a map of %d entities and %d tiles at %.1f ticks a second; a tick took %.2f ms at the median and %.2f at p99.\n",
		r.Report, r.MapEntities, r.MapTiles, r.TickHz, r.TickMsP50, r.TickMsP99)
	text += r.summary()
	if r.Report.Interrupted {
		return text + "No bot was compared with it.\n"
	}
	return text + fmt.Sprintf("%d of %d full bots converged: each holds exactly its view of the server's world.\n", r.BotsConverged, r.Report.Full.Bots)
}

func (f *stationFlags) run(ctx context.Context, env environment) error {
	cfg, err := f.swarm.config(env)
	if err != nil {
		return err
	}
	result, err := f.play(ctx, cfg, env)
	if result.Report == nil {
		return f.swarm.abandon(err)
	}
	if err != nil {
		result.Report.Fail(err)
	}
	return f.swarm.publish(env, result, result.Report)
}

// play hosts the game for the bots. If there is a report, the error is one that its verdict doesn't cover.
func (f *stationFlags) play(ctx context.Context, cfg bots.Config, env environment) (stationResult, error) {
	serverCfg := tickwire.ServerConfig{Addr: "127.0.0.1:0", Logger: env.logger()}
	serverCfg.Net.MaxPeers = bots.MaxBots
	// Half of the cores each, so that bots that can't keep up don't hold the server back.
	half := max(runtime.GOMAXPROCS(0)/2, 1)
	serverCfg.Replication.Workers, cfg.Workers = half, half
	h, err := f.host.open(serverCfg, cfg.Seed)
	if err != nil {
		return stationResult{}, err
	}
	h.station.WelcomeGuests(h.server)
	stopInspector, err := f.inspector.start(h.server, env)
	if err != nil {
		return stationResult{}, err
	}
	defer stopInspector()
	cfg.Client.Addr, cfg.Verify = h.server.Addr().String(), h.compare

	finishRecording, err := h.record(f.host.recordFile)
	if err != nil {
		return stationResult{}, errors.Join(err, h.server.Close("the server could not start"))
	}
	result, err := h.playWith(ctx, cfg)
	return result, errors.Join(err, finishRecording())
}

// playWith runs the server for as long as a load test takes, and closes it.
// If there is a report, it has the bots' failures, and the error is the server's.
func (h *host) playWith(ctx context.Context, cfg bots.Config) (stationResult, error) {
	meter, err := newTickMeter(h.server, cfg.Duration)
	if err != nil {
		return stationResult{}, errors.Join(err, h.server.Close("the server could not start"))
	}
	var prediction predictionMeter
	prediction.watch(&cfg)
	// The server outlives an interrupt, so that the bots leave first; they don't outlive its failure.
	serverCtx, stopServer := context.WithCancel(context.WithoutCancel(ctx))
	botsCtx, stopBots := context.WithCancel(ctx)
	served := make(chan error)
	go func() {
		err := h.server.Run(serverCtx)
		stopBots()
		served <- err
	}()
	report, err := bots.Run(botsCtx, cfg, game.Register)
	stopServer()
	serverErr := <-served
	if report == nil {
		return stationResult{}, cmp.Or(serverErr, err)
	}
	return stationResult{
		MapEntities: len(h.layout.positions), MapTiles: game.CountTiles(h.server.World()), MapCentroid: h.layout.centroid(), BotsConverged: report.Full.Verified,
		TickHz: meter.rate(), TickMsP50: meter.percentile(50), TickMsP99: meter.percentile(99),
		predictionResult: prediction.result(), swarmResult: newSwarmResult(report),
	}, serverErr
}

var errNoSession = errors.New("the server has no session for it")

// compare holds the world still, and checks which entities each bot has, and every field of each.
func (h *host) compare(ctx context.Context, swarm []*bots.Bot) []error {
	verdicts := make([]error, len(swarm))
	err := h.server.Do(ctx, func() {
		h.station.HoldStill(true)
		for i, b := range swarm {
			verdicts[i] = errNoSession
			if session := h.server.Session(b.Client().ID()); session != nil {
				verdicts[i] = session.Compare(b.Client())
			}
		}
	})
	if err != nil {
		return slices.Repeat([]error{err}, len(swarm))
	}
	return verdicts
}
