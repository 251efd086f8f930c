package bots

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"
)

// This file checks a report that has been through a file.

// maxFigure is past any real count or measurement, and keeps the sum of all segments from overflowing.
const maxFigure = 1 << 50

var errImplausible = errors.New("a figure is out of range")

func plausible(figures ...float64) bool {
	return !slices.ContainsFunc(figures, func(v float64) bool { return !(math.Abs(v) <= maxFigure) })
}

func (r *Report) check() error {
	if r == nil || r.Version == 0 {
		return errors.New("it is not the report of a load test")
	}
	if r.Version != reportVersion {
		return fmt.Errorf("it is of version %d, and this build reads version %d", r.Version, reportVersion)
	}
	err := r.checkFigures()
	if err == nil && r.Segment != nil {
		err = r.checkSegment()
	}
	if err != nil {
		return fmt.Errorf("it is damaged: %w", err)
	}
	return nil
}

func (r *Report) checkFigures() error {
	if r.Passed != (len(r.Failures) == 0) {
		return errors.New("its verdict disagrees with its failures")
	}
	ok := len(r.Timeline) <= maxSamples && len(r.Disconnects) <= maxReasons &&
		plausible(r.Seconds, r.ServerTickHz, r.ServerSilenceMs, r.Runner.BusyPct)
	for _, s := range r.Timeline {
		ok = ok && plausible(s.Seconds, float64(s.Connected), s.ServerTickHz, s.BytesPerTick, s.LossPct)
		for _, d := range []Distribution{s.RTTMs, s.StateAgeMs, s.InputAckMs, s.TickLateMs} {
			ok = ok && plausible(d.P50, d.P95, d.P99)
		}
	}
	if !ok {
		return errImplausible
	}
	return nil
}

func (r *Report) checkSegment() error {
	record := &r.Segment.record
	share, p := record.Share, record.Plan
	if err := cmp.Or(share.check(), share.checkSeats(p.Bots, p.Light), record.Full.check(), record.Light.check(), record.TickLate.check()); err != nil {
		return err
	}
	if _, err := parseThresholds(record.Thresholds); err != nil {
		return err
	}
	if r.All.Bots != share.dealt(p.Bots) || r.Full.Bots != share.dealt(p.Bots-p.Light) {
		return fmt.Errorf("its %d bots are not segment %v of %d", r.All.Bots, share, p.Bots)
	}
	if r.Runner.Workers < 1 || r.Runner.Workers > r.All.Bots {
		return errImplausible
	}
	// The figures say again what the histograms hold, so damage to either shows.
	if again := mergeGroups([]*Report{r}); again.All != r.All || again.Full != r.Full || again.Light != r.Light {
		return errors.New("its figures disagree with its histograms")
	}
	if len(record.Timeline) != len(r.Timeline) {
		return errors.New("its timeline disagrees with its histograms")
	}
	previous := 0
	for _, c := range record.Timeline {
		if err := cmp.Or(c.All.check(), c.TickLate.check()); err != nil {
			return err
		}
		if c.Second <= previous {
			return errors.New("its timeline is out of order")
		}
		previous = c.Second
	}
	return nil
}
