package prediction

import "math"

// A Peak is the largest of the recent measurements of a delay, in ticks. It
// remembers each for between one and two periods. The zero value has none.
type Peak struct {
	newer, older float64
	since        float64 // when newer started to gather
	started      bool
}

// Add takes a measurement. Now and period are in ticks too.
func (p *Peak) Add(value, now, period float64) {
	switch {
	case !p.started || now-p.since >= 2*period:
		*p = Peak{newer: value, older: value, since: now, started: true}
	case now-p.since >= period:
		p.newer, p.older, p.since = value, p.newer, now
	default:
		p.newer = math.Max(p.newer, value)
	}
}

// Value reports false before the first measurement.
func (p *Peak) Value() (float64, bool) { return math.Max(p.newer, p.older), p.started }
