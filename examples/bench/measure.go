package main

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"math/rand/v2"
	"runtime"
	"slices"
	"time"

	"github.com/tickwire/tickwire/ecs"
	"github.com/tickwire/tickwire/events"
	"github.com/tickwire/tickwire/netchan"
	"github.com/tickwire/tickwire/replication"
)

const (
	warmUpTicks     = 150
	decodingClients = 4
	// Ours and the baseline take turns, a round at a time, so that a change in the machine's speed falls on both.
	roundTicks         = 30
	baselineRoundTicks = 6
	// settleTicks is how long the clients get to equal the server once the world stands still.
	settleTicks = 60 * tickRate
)

type result struct {
	Entities int `json:"entities"`
	Clients  int `json:"clients"`
	Workers  int `json:"workers"`
	// Times and AllocsPerTick are medians.
	MsPerTick          float64 `json:"ms_per_tick"`
	MsPerTickP99       float64 `json:"ms_per_tick_p99"`
	BaselineMsPerTick  float64 `json:"baseline_ms_per_tick,omitempty"`
	BytesPerClientTick float64 `json:"bytes_per_client_tick"`
	BytesPerMove       float64 `json:"bytes_per_move,omitempty"`
	AllocsPerTick      float64 `json:"allocs_per_tick"`
	AllocsPerTickMean  float64 `json:"allocs_per_tick_mean"`
	// PeakRate is the most that any client was sent in any second, with IP and UDP headers.
	PeakRate        int `json:"peak_bytes_per_second"`
	MemoryPerClient int `json:"server_bytes_per_client"`
	// RefreshTicks is the longest that any client went between two versions of a mover.
	RefreshTicks    int `json:"refresh_ticks_max,omitempty"`
	VerifiedClients int `json:"verified_clients"`
}

func (r *result) print(w io.Writer) {
	fmt.Fprintf(w, "%d entities, %d clients, %d worker(s)\n", r.Entities, r.Clients, r.Workers)
	fmt.Fprintf(w, "tick         %.3f ms (99th percentile %.3f), %.0f allocations (mean %.1f)\n", r.MsPerTick, r.MsPerTickP99, r.AllocsPerTick, r.AllocsPerTickMean)
	if r.BaselineMsPerTick > 0 {
		fmt.Fprintf(w, "baseline     %.3f ms, %.1f times as long\n", r.BaselineMsPerTick, r.BaselineMsPerTick/r.MsPerTick)
	}
	fmt.Fprintf(w, "per client   %.0f bytes a tick; at most %d in a second; %d KiB on the server\n", r.BytesPerClientTick, r.PeakRate, r.MemoryPerClient>>10)
	if r.BytesPerMove > 0 {
		fmt.Fprintf(w, "a move       %.2f bytes\n", r.BytesPerMove)
	}
	if r.RefreshTicks > 0 {
		fmt.Fprintf(w, "refresh      every mover, for every client, at least every %d tick(s)\n", r.RefreshTicks)
	}
	fmt.Fprintf(w, "verified     %d clients equal the server\n", r.VerifiedClients)
}

// A trial is one run of a workload.
type trial struct {
	*scene
	world   *ecs.World
	source  *replication.Source
	clients []*client
	batches []batch
	dice    *rand.Rand
	loss    float64
	ticks   int

	times, allocs, baselineTimes []float64
	bytes                        int64
}

func (w workload) start(o options) (*trial, error) {
	schema, err := replication.NewSchema(w.register)
	if err != nil {
		return nil, err
	}
	t := &trial{world: ecs.NewWorld(), dice: rand.New(rand.NewPCG(2, 2)), loss: o.loss}
	t.source, err = replication.NewSource(t.world, schema, replication.SourceConfig{Workers: o.workers, PVS: w.chunks})
	if err != nil {
		return nil, err
	}
	t.scene, err = w.build(t.world, o)
	if err != nil {
		return nil, err
	}
	t.batches = make([]batch, t.source.Workers())
	for i, player := range t.players {
		c, err := newClient(schema, t.batches, i < decodingClients || w.everyoneDecodes, lagTicks(o.lag))
		if err != nil {
			return nil, err
		}
		c.peer, err = t.source.Join(replication.PeerConfig{Session: events.SessionID(i + 1), Send: c.send, Overhead: sealedFraming + netchan.UDPOverhead})
		if err != nil {
			return nil, err
		}
		c.peer.SetRate(float64(clientRate)/tickRate, 1)
		c.peer.View().Own(player, true)
		if err := c.peer.View().AddViewer(player, t.reach); err != nil {
			return nil, err
		}
		t.clients = append(t.clients, c)
	}
	return t, nil
}

// serverTick is all that is timed.
func (t *trial) serverTick() error {
	for _, c := range t.clients {
		if ack := *c.ack(t.ticks); len(ack) > 0 {
			if err := c.peer.Acknowledge(ack); err != nil {
				return err
			}
		}
	}
	t.play()
	for i := range t.batches {
		b := &t.batches[i]
		b.data, b.packets = b.data[:0], b.packets[:0]
	}
	return t.source.EndTick()
}

func (t *trial) tick() error {
	t.plan()
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	start := time.Now()
	err := t.serverTick()
	elapsed := time.Since(start)
	runtime.ReadMemStats(&after)
	if err != nil {
		return err
	}
	t.times, t.allocs = append(t.times, milliseconds(elapsed)), append(t.allocs, float64(after.Mallocs-before.Mallocs))

	for _, c := range t.clients {
		sent, err := c.receive(t.ticks, t.dice, t.loss)
		if err != nil {
			return err
		}
		t.bytes += int64(sent)
	}
	t.ticks++
	return nil
}

func (t *trial) baselineRound() error {
	for i := 0; i < baselineRoundTicks && t.baseline != nil; i++ {
		elapsed, err := t.baseline()
		if err != nil {
			return err
		}
		t.baselineTimes = append(t.baselineTimes, milliseconds(elapsed))
	}
	return nil
}

func (w workload) measure(ctx context.Context, o options) (*result, error) {
	t, err := w.start(o)
	if err != nil {
		return nil, err
	}
	r := &result{Entities: t.world.Len(), Clients: o.clients, Workers: o.workers}
	for tick := -warmUpTicks; tick < o.ticks && err == nil; tick++ {
		if tick == 0 {
			t.times, t.allocs, t.baselineTimes, t.bytes = nil, nil, nil, 0
			for _, c := range t.clients {
				if w.weighsMoves && c.decodes {
					c.scales = newScales(c.world)
				}
			}
		}
		if tick%roundTicks == 0 {
			err = t.baselineRound()
		}
		err = cmp.Or(err, ctx.Err(), t.tick())
		for _, c := range t.clients {
			r.PeakRate = max(r.PeakRate, c.rate())
			if tick >= 0 && w.everyoneDecodes {
				r.RefreshTicks = max(r.RefreshTicks, c.staleness(t.world.Tick()-1)+1)
			}
		}
	}
	if err != nil {
		return nil, err
	}
	r.MsPerTick, r.MsPerTickP99, r.BaselineMsPerTick = quantile(t.times, 0.5), quantile(t.times, 0.99), quantile(t.baselineTimes, 0.5)
	r.AllocsPerTick, r.BytesPerClientTick = quantile(t.allocs, 0.5), float64(t.bytes)/float64(o.ticks*o.clients)
	r.BytesPerMove = bytesPerMove(t.clients)
	for _, n := range t.allocs {
		r.AllocsPerTickMean += n / float64(o.ticks)
	}
	r.VerifiedClients, err = t.verify()
	if err != nil {
		return nil, err
	}
	r.MemoryPerClient = t.memoryPerClient()
	return r, nil
}

// verify holds the world still, on the same bad network, until the decoding clients equal the server.
func (t *trial) verify() (verified int, err error) {
	t.plan, t.play = func() {}, func() {}
	for waited := 0; verified < len(t.clients) && t.clients[verified].decodes; {
		c := t.clients[verified]
		difference := c.peer.Compare(c.replica)
		if difference == nil {
			verified++
			continue
		}
		waited++
		if waited > settleTicks {
			return 0, fmt.Errorf("client %d: %w", verified+1, difference)
		}
		if err := t.tick(); err != nil {
			return 0, err
		}
	}
	return verified, nil
}

// memoryPerClient is what the server's heap shrinks by when the clients leave. It ends the trial.
func (t *trial) memoryPerClient() int {
	heap := func() int64 {
		var stats runtime.MemStats
		runtime.GC()
		runtime.ReadMemStats(&stats)
		return int64(stats.HeapAlloc)
	}
	with := heap()
	for _, c := range t.clients {
		c.peer.Close()
		c.peer = nil
	}
	freed := with - heap()
	return int(freed) / len(t.clients)
}

func milliseconds(d time.Duration) float64 { return float64(d) / float64(time.Millisecond) }

func quantile(samples []float64, q float64) float64 {
	if len(samples) == 0 {
		return 0
	}
	return slices.Sorted(slices.Values(samples))[int(q*float64(len(samples)))]
}
