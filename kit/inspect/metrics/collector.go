package metrics

import (
	"context"
	"net/http"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promhttp"

	"github.com/tickwire/tickwire"
	"github.com/tickwire/tickwire/ecs"
	"github.com/tickwire/tickwire/events"
)

// patience is how long a scrape waits for a tick. After that it has only the histograms, and tickwire_up is 0.
const patience = 3 * time.Second

// maxScrapes bounds the scrapes that [Handler] serves at once.
const maxScrapes = 8

// Handler serves a server's metrics, with those of Go and of the process. It does no authentication; see
// inspect.Inspector.Guard.
func Handler(srv *tickwire.Server) http.Handler { return handlerOf(NewCollector(srv)) }

func handlerOf(c prometheus.Collector) http.Handler {
	registry := prometheus.NewRegistry()
	registry.MustRegister(c, collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	return promhttp.HandlerFor(registry, promhttp.HandlerOpts{MaxRequestsInFlight: maxScrapes})
}

// histograms has the times of ticks. The rooms of a host share one.
type histograms struct {
	ticks  prometheus.Histogram
	phases *prometheus.HistogramVec
}

func newHistograms() histograms {
	buckets := prometheus.ExponentialBuckets(0.000125, 2, 13) // to half a second
	return histograms{
		ticks: prometheus.NewHistogram(prometheus.HistogramOpts{
			Name: "tickwire_tick_seconds", Help: "The time that a tick took.", Buckets: buckets,
		}),
		phases: prometheus.NewHistogramVec(prometheus.HistogramOpts{
			Name: "tickwire_tick_phase_seconds", Help: "The time that a phase of a tick took.", Buckets: buckets,
		}, []string{"phase"}),
	}
}

type collector struct {
	server *tickwire.Server
	histograms

	// These belong to the tick's goroutine.
	departed traffic
	leaves   map[string]uint64 // by reason
}

// NewCollector is for a registry of your own. To hold several servers, give each a label with
// [prometheus.WrapRegistererWith]. Each tick then adds to four histograms; all else is read at a scrape.
func NewCollector(srv *tickwire.Server) prometheus.Collector {
	return newCollector(srv, newHistograms())
}

func newCollector(srv *tickwire.Server, times histograms) *collector {
	c := &collector{server: srv, histograms: times, leaves: map[string]uint64{}}
	receive, simulate, send := c.phases.WithLabelValues("receive"), c.phases.WithLabelValues("simulate"), c.phases.WithLabelValues("send")
	srv.World().Observe(ecs.Hooks{TickEnding: func() {
		// These are the figures of the tick before, since this one is not over.
		if last := srv.Stats(); last.Ticks > 0 {
			c.ticks.Observe((last.Receive + last.Simulate + last.Send).Seconds())
			receive.Observe(last.Receive.Seconds())
			simulate.Observe(last.Simulate.Seconds())
			send.Observe(last.Send.Seconds())
		}
	}})
	srv.OnLeave(func(s *tickwire.Session, reason error) {
		c.departed.add(s)
		c.leaves[labelOf(reason)]++
	})
	return c
}

func (c *collector) Describe(out chan<- *prometheus.Desc) { describeServer(c.histograms, out) }

// describeServer takes the names from an empty snapshot, since the server may not be ticking yet.
func describeServer(times histograms, out chan<- *prometheus.Desc) {
	times.ticks.Describe(out)
	times.phases.Describe(out)
	empty := snapshot{drops: map[string]uint64{"": 0}, events: map[string]events.Traffic{"": {}}}
	empty.report(func(m prometheus.Metric) { out <- m.Desc() })
}

func (c *collector) Collect(out chan<- prometheus.Metric) {
	ctx, cancel := context.WithTimeout(context.Background(), patience)
	defer cancel()
	var s snapshot
	if err := c.server.Do(ctx, func() { s = c.snapshot() }); err != nil {
		out <- up(0)
	} else {
		s.report(func(m prometheus.Metric) { out <- m })
	}
	c.ticks.Collect(out)
	c.phases.Collect(out)
}
