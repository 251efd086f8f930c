package oracle

import (
	"slices"
	"time"

	"github.com/tickwire/tickwire/replication/predict"
)

// This file checks guarantee 10: no correction without a cause.

var (
	faithfulTick          = situation{"a tick of play has no cause for a correction", 15}
	faithfulTickAfterLoss = situation{"such a tick follows a lost packet", 2}
	faithfulTickChoked    = situation{"such a tick finds the budget spent", 1}
	corrected             = situation{"a client is corrected", 5}
)

type correctionCheck struct {
	// causeless is set from the start of a faithful round, for its one player, until an input or a command is late.
	causeless    bool
	mispredicted uint64
	choked       uint64
	reports      []predict.Misprediction // of this tick
}

func (c *client) watchCorrections() {
	predict.OnMisprediction(c.world, func(report predict.Misprediction) {
		c.corrections.reports = append(c.corrections.reports, report)
		c.drawing.corrected[report.Entity] = true
	})
}

// noteLateness compares the client's step with the tick that the server has just run.
// A difference is a cause only if the network is to blame for it.
func (c *client) noteLateness(step *stepLog) {
	differs := step.input != c.applied.input || step.lastCommand != c.applied.lastCommand
	if differs && !step.flight.complete() {
		c.corrections.causeless = false
	}
	c.match.meet(&commandLate, c.applied.lastCommand > step.lastCommand)
}

func (c *client) checkCorrections() {
	check, m := &c.corrections, c.match
	count := predict.StatsOf(c.world).MispredictedTicks
	rose := count > check.mispredicted
	m.meet(&corrected, rose)
	if rose != (len(check.reports) > 0) {
		c.fail(noIdleCorrection, "the count of mispredictions rose by %d, with %d reports", count-check.mispredicted, len(check.reports))
	}
	if check.causeless {
		if slices.ContainsFunc(check.reports, func(r predict.Misprediction) bool { return r.Tick >= m.round.from }) {
			c.fail(noIdleCorrection, "it is corrected: %v", check.reports)
		}
		choked, playing := c.session.Peer().Stats().Choked, m.round.covers(m.server.tick)
		m.meet(&faithfulTick, playing)
		m.meet(&faithfulTickAfterLoss, playing && m.now.Sub(c.route.lastFault) < 200*time.Millisecond)
		m.meet(&faithfulTickChoked, playing && choked > check.choked)
		m.meet(&faithfulTickPaced, playing && m.pacing != pacing{})
		check.choked = choked
	}
	check.mispredicted, check.reports = count, check.reports[:0]
}
