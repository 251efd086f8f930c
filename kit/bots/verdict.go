package bots

import (
	"cmp"
	"errors"
	"fmt"
	"time"
)

// Fail marks the report as failed, for a reason of the caller's own, such as an error on the server's side.
func (r *Report) Fail(reason error) {
	r.Passed = false
	r.Failures = append(r.Failures, printable(reason.Error()))
}

// headline is the verdict in a word. A report that was stored without one has none.
func (r *Report) headline() string {
	switch {
	case r.Passed:
		return "Passed"
	case len(r.Failures) > 0:
		return "Failed"
	}
	return "No verdict"
}

var (
	errInterrupted = errors.New("the test was interrupted")
	errNoState     = errors.New("no state reached any bot during play")
)

// judge gives the report its verdict, and returns the error of [Run].
func (r *runner) judge(report *Report, thresholds []rule) error {
	report.Passed, report.Failures = true, []string{}
	switch {
	case r.panicked != nil:
		report.Fail(r.panicked)
		return r.panicked
	case report.Interrupted:
		report.Fail(errInterrupted)
		return nil
	case report.All.Joins == 0:
		err := fmt.Errorf("%w: %w", ErrNoneConnected, r.firstFailure)
		report.Fail(err)
		return err
	}

	serverLost, unverified, unmet := r.serverLost(report), r.unverified(report), report.applyThresholds(thresholds)
	for _, failure := range []error{serverLost, lostBots(report), r.unplayed(), unverified, unmet} {
		if failure != nil {
			report.Fail(failure)
		}
	}
	return joinOnOneLine(serverLost, unverified, unmet)
}

func (r *runner) serverLost(report *Report) error {
	switch {
	case r.silence.exceeded.Load():
		return fmt.Errorf("%w: no bot heard it for %v", ErrServerLost, r.silence.longestSilence().Round(100*time.Millisecond))
	case report.All.Connected == 0 && r.goodbye != nil:
		return fmt.Errorf("%w: %w", ErrServerLost, r.goodbye)
	}
	return nil
}

func lostBots(report *Report) error {
	lost := report.All.Failed + report.All.Dropped
	if lost == 0 {
		return nil
	}
	return fmt.Errorf("%d of %d bots failed or were dropped: %s", lost, report.All.Bots, report.Disconnects[0].Reason)
}

// unplayed finds bots that were connected and yet not in the game, which the figures would leave out.
func (r *runner) unplayed() error {
	if !r.total.hasSeenState() {
		return errNoState
	}
	unjoined := 0
	for _, b := range r.seats {
		if b != nil && !b.joined {
			unjoined++
		}
	}
	if unjoined > 0 {
		return fmt.Errorf("%d of %d bots connected, but never received their view", unjoined, len(r.own))
	}
	return nil
}

func (r *runner) unverified(report *Report) error {
	missing := report.Full.Bots - report.Full.Verified
	if r.cfg.Verify == nil || missing == 0 {
		return nil
	}
	cause := cmp.Or(r.firstFailure, errStillJoining)
	for _, b := range r.seats {
		if b != nil && b.verdict != nil {
			cause = fmt.Errorf("seat %d: %w", b.seat, b.verdict)
			break
		}
	}
	return fmt.Errorf("%d of %d bots %w: %w", missing, report.Full.Bots, ErrUnverified, cause)
}

// joinOnOneLine is [errors.Join] with semicolons in place of line breaks.
func joinOnOneLine(errs ...error) (joined error) {
	for _, err := range errs {
		switch {
		case joined == nil:
			joined = err
		case err != nil:
			joined = fmt.Errorf("%w; %w", joined, err)
		}
	}
	return joined
}
