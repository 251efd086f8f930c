package inspect

import (
	"slices"
	"time"

	"github.com/tickwire/tickwire"
	"github.com/tickwire/tickwire/events"
	"github.com/tickwire/tickwire/replication"
)

const (
	samplesPerSecond = 2
	maxSamples       = 60 * samplesPerSecond
)

// A sample is a run of ticks. Times are milliseconds in the mean tick, and bytes are to a second of ticks.
type sample struct {
	Number  uint64  `json:"number"`
	Ticks   int     `json:"ticks"`
	Seconds float64 `json:"seconds"` // of real time
	Slowest float64 `json:"slowest"`

	Phases     series `json:"phases"`
	Systems    series `json:"systems"`
	Components series `json:"components"`
	Events     series `json:"events"`
}

type series map[string]float64

// A profile measures ticks, and keeps the last minute of samples.
//
// A tick's phases are known only once it is over, so each is entered at the end of the next.
type profile struct {
	server *tickwire.Server
	tally  *replication.Tally

	systemStart     time.Time
	current, waited spending
	started         bool

	open    sample // holds sums until it is closed
	opened  time.Time
	counted map[counter]uint64 // the totals when it was opened
	samples []sample
}

// spending is the part of a tick's time that the server doesn't measure itself.
type spending struct {
	systems   map[string]time.Duration
	inspector time.Duration
}

type counter struct {
	name  string
	event bool
}

func newProfile(srv *tickwire.Server) *profile {
	p := &profile{server: srv, tally: srv.Source().NewTally(), counted: map[counter]uint64{}}
	p.current.systems, p.waited.systems = map[string]time.Duration{}, map[string]time.Duration{}
	return p
}

func (p *profile) close() { p.tally.Close() }

func (p *profile) startSystem() { p.systemStart = time.Now() }

func (p *profile) finishSystem(name string) { p.current.systems[name] += time.Since(p.systemStart) }

// chargeInspector takes out of the phase "receive" the time that a request spent in it.
func (p *profile) chargeInspector(d time.Duration) { p.current.inspector += d }

func (p *profile) endTick() {
	if p.started {
		p.enterPreviousTick()
	} else {
		p.started = true
		p.openSample()
		p.countBytes()
		p.openSample()
	}
	p.current, p.waited = p.waited, p.current
	clear(p.current.systems)
	p.current.inspector = 0
	if p.open.Ticks >= max(p.server.TickRate()/samplesPerSecond, 1) {
		p.closeSample()
		p.openSample()
	}
}

func (p *profile) enterPreviousTick() {
	stats, s := p.server.Stats(), &p.open
	s.Ticks++
	s.Slowest = max(s.Slowest, milliseconds(stats.Receive+stats.Simulate+stats.Send))
	s.Phases["receive"] += max(stats.Receive-p.waited.inspector, 0).Seconds()
	s.Phases["simulate"] += stats.Simulate.Seconds()
	s.Phases["send"] += stats.Send.Seconds()
	s.Phases["inspector"] += p.waited.inspector.Seconds()
	for name, took := range p.waited.systems {
		s.Systems[name] += took.Seconds()
	}
}

func (p *profile) openSample() {
	p.open = sample{Phases: series{}, Systems: series{}, Components: series{}, Events: series{}}
	p.opened = time.Now()
}

// countBytes gives the open sample the bytes since the last count.
func (p *profile) countBytes() {
	enter := func(into series, c counter, total uint64) {
		if grown := total - p.counted[c]; grown > 0 {
			into[c.name], p.counted[c] = float64(grown), total
		}
	}
	for name, bytes := range p.tally.Components() {
		enter(p.open.Components, counter{name: name}, bytes)
	}
	enter(p.open.Components, counter{name: "(framing)"}, p.tally.Framing())
	for name, traffic := range events.TrafficOf(p.server.Bus()) {
		enter(p.open.Events, counter{name + " out", true}, traffic.SentBytes)
		enter(p.open.Events, counter{name + " in", true}, traffic.ReceivedBytes)
	}
}

func (p *profile) closeSample() {
	p.countBytes()
	s, ticks := p.open, float64(p.open.Ticks)
	s.Phases.scale(1000 / ticks)
	s.Systems.scale(1000 / ticks)
	s.Components.scale(float64(p.server.TickRate()) / ticks)
	s.Events.scale(float64(p.server.TickRate()) / ticks)
	s.Number, s.Seconds = 1, time.Since(p.opened).Seconds()
	if n := len(p.samples); n > 0 {
		s.Number = p.samples[n-1].Number + 1
	}
	p.samples = append(slices.Delete(p.samples, 0, max(len(p.samples)+1-maxSamples, 0)), s)
}

func (s series) scale(by float64) {
	for name := range s {
		s[name] *= by
	}
}

// samplesAfter shares the samples' maps, which never change once they are closed.
func (p *profile) samplesAfter(number uint64) []sample {
	return slices.DeleteFunc(slices.Clone(p.samples), func(s sample) bool { return s.Number <= number })
}
