package bots

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"
)

// ErrSegments means that the reports given to [Merge] are not the segments of one whole test, each once.
var ErrSegments = errors.New("not one whole test")

// Merge combines the reports of a test's segments, in any order, and checks their thresholds against the result. Its
// counts and percentiles are those that one process would have given for the same measurements. A report that is not a
// segment's is returned as it is, if it comes alone.
//
// There is always a report, and [Report.Passed] is the verdict. The error is [ErrSegments], after which the report
// covers the segments that could be used, or [ErrThreshold]. A segment that has failed fails the test without an error.
func Merge(reports ...*Report) (*Report, error) {
	if len(reports) == 1 && reports[0].check() == nil && reports[0].Segment == nil {
		return reports[0].madePrintable(), nil
	}
	segments, problems := gather(reports)
	whole := mergeFigures(segments)
	whole.Passed, whole.Failures = true, []string{}
	for _, problem := range problems {
		whole.Fail(problem)
	}
	var rules []string
	for _, s := range segments {
		for _, failure := range s.Failures {
			whole.Fail(fmt.Errorf("segment %v: %s", s.Segment.record.Share, failure))
		}
		for _, text := range s.Segment.record.Thresholds {
			if !slices.ContainsFunc(rules, func(known string) bool { return withoutSpaces(known) == withoutSpaces(text) }) {
				rules = append(rules, printable(text))
			}
		}
	}
	if len(problems) > 0 {
		return whole, fmt.Errorf("%w: %w", ErrSegments, joinOnOneLine(problems...))
	}
	if whole.Interrupted {
		return whole, nil
	}
	thresholds, _ := parseThresholds(rules) // each segment's have been checked
	unmet := whole.applyThresholds(thresholds)
	if unmet != nil {
		whole.Fail(unmet)
	}
	return whole, unmet
}

func withoutSpaces(text string) string { return strings.Join(strings.Fields(text), "") }

// madePrintable returns a copy of a report from a file, whose texts are safe to print.
func (r *Report) madePrintable() *Report {
	safe := *r
	safe.Failures, safe.Disconnects, safe.Thresholds = slices.Clone(r.Failures), slices.Clone(r.Disconnects), slices.Clone(r.Thresholds)
	for i, failure := range r.Failures {
		safe.Failures[i] = printable(failure)
	}
	for i, d := range r.Disconnects {
		safe.Disconnects[i].Reason = printable(d.Reason)
	}
	for i, t := range r.Thresholds {
		safe.Thresholds[i].Rule = printable(t.Rule)
	}
	return &safe
}

// gather returns the segments that can be merged, in order, and what is wrong with the set.
func gather(reports []*Report) (segments []*Report, problems []error) {
	var first *Report
	byIndex := map[int]*Report{}
	for i, r := range reports {
		if err := r.check(); err != nil {
			problems = append(problems, fmt.Errorf("input %d of %d: %w", i+1, len(reports), err))
			continue
		}
		if r.Segment == nil {
			problems = append(problems, fmt.Errorf("input %d of %d is that of a whole test, and not of a segment", i+1, len(reports)))
			continue
		}
		if first == nil {
			first = r
		}
		share := r.Segment.record.Share
		if difference := differenceInPlan(r, first); difference != "" {
			problems = append(problems, fmt.Errorf("segment %v is from another test than segment %v: %s", share, first.Segment.record.Share, difference))
		} else if byIndex[share.Index] != nil {
			problems = append(problems, fmt.Errorf("segment %v is repeated", share))
		} else {
			byIndex[share.Index] = r
		}
	}
	if first == nil {
		return nil, append(problems, errors.New("there is no segment to merge"))
	}

	var missing []string
	for share := (Segment{1, first.Segment.record.Share.Count}); share.Index <= share.Count; share.Index++ {
		if r := byIndex[share.Index]; r != nil {
			segments = append(segments, r)
		} else {
			missing = append(missing, share.String())
		}
	}
	if len(missing) == 1 {
		problems = append(problems, fmt.Errorf("segment %s is missing", missing[0]))
	} else if len(missing) > 1 {
		problems = append(problems, fmt.Errorf("segments %s are missing", strings.Join(missing, ", ")))
	}
	return segments, append(problems, lateStarts(segments)...)
}

// differenceInPlan describes the first way in which two segments are not of one test, or returns "".
func differenceInPlan(r, other *Report) string {
	describe := func(r *Report) [][2]string {
		p, start := r.Segment.record.Plan, "not set"
		if !p.StartAt.IsZero() {
			start = p.StartAt.UTC().Format(time.RFC3339Nano)
		}
		return [][2]string{
			{"number of segments", fmt.Sprint(r.Segment.record.Share.Count)},
			{"start", start},
			{"number of bots", fmt.Sprint(p.Bots)},
			{"number of light bots", fmt.Sprint(p.Light)},
			{"duration", p.Duration.String()},
			{"ramp-up", p.RampUp.String()},
			{"churn", fmt.Sprintf("%v%% every %v", p.ChurnPercent, p.ChurnEvery)},
			{"seed", fmt.Sprint(r.Seed)},
		}
	}
	want := describe(other)
	for i, got := range describe(r) {
		if got != want[i] {
			return fmt.Sprintf("its %s is %s, and the other's is %s", got[0], got[1], want[i][1])
		}
	}
	return ""
}

// lateStarts finds the segments that did not play at the same time as the rest.
func lateStarts(segments []*Report) (problems []error) {
	start, what := segments[0].Segment.record.Plan.StartAt, "the agreed time"
	if start.IsZero() {
		start, what = earliestStart(segments), "the first; give them all one time to start at"
	}
	for _, s := range segments {
		if late := s.Started.Sub(start); late > maxStartDelay {
			problems = append(problems, fmt.Errorf("segment %v started late, %v after %s", s.Segment.record.Share, late.Round(100*time.Millisecond), what))
		}
	}
	return problems
}

func earliestStart(segments []*Report) time.Time {
	return slices.MinFunc(segments, func(a, b *Report) int { return a.Started.Compare(b.Started) }).Started
}

// mergeFigures returns all of the merged report but its verdict.
func mergeFigures(segments []*Report) *Report {
	whole := mergeGroups(segments)
	whole.Version, whole.Thresholds, whole.Timeline = reportVersion, []Threshold{}, mergeTimelines(segments)
	reasons := reasonCounts{}
	var tickRate weightedMean
	for _, s := range segments {
		whole.Started, whole.Seed = earliestStart(segments), s.Seed
		whole.Seconds, whole.Interrupted = max(whole.Seconds, s.Seconds), whole.Interrupted || s.Interrupted
		whole.ServerSilenceMs = max(whole.ServerSilenceMs, s.ServerSilenceMs)
		if s.ServerTickHz > 0 { // or else it was not measured
			tickRate.add(s.ServerTickHz, s.All.Bots)
		}
		for _, d := range s.Disconnects {
			reasons.add(printable(d.Reason), d.Count)
		}
	}
	whole.ServerTickHz, whole.Disconnects, whole.Runner = tickRate.value(), reasons.sorted(), mergeRunners(segments)
	return whole
}

// mergeGroups returns a report with only its three groups.
func mergeGroups(segments []*Report) *Report {
	var total totals
	for _, s := range segments {
		total.full.addCounts(s.Segment.record.Full)
		total.light.addCounts(s.Segment.record.Light)
	}
	whole := &Report{All: total.all(), Full: total.full.group(), Light: total.light.group()}
	for _, s := range segments {
		whole.Full.addBots(&s.Full)
		whole.Light.addBots(&s.Light)
	}
	whole.All.addBots(&whole.Full)
	whole.All.addBots(&whole.Light)
	return whole
}

func (g *Group) addBots(other *Group) {
	g.Bots += other.Bots
	g.Connected += other.Connected
	g.Verified += other.Verified
	g.Joins += other.Joins
	g.Failed += other.Failed
	g.Churned += other.Churned
	g.Dropped += other.Dropped
}

func mergeRunners(segments []*Report) Runner {
	var whole Runner
	var lateness histogram
	var busy weightedMean
	overdue := 0.0
	for _, s := range segments {
		whole.Workers += s.Runner.Workers
		whole.Bottleneck = whole.Bottleneck || s.Runner.Bottleneck // one slow machine spoils the percentiles
		busy.add(s.Runner.BusyPct, s.Runner.Workers)
		lateness.addPacked(s.Segment.record.TickLate)
		overdue += float64(s.Segment.record.Overdue)
	}
	whole.BusyPct, whole.TickLateMs = busy.value(), lateness.distribution()
	whole.OverduePct = rounded(100 * overdue / float64(max(lateness.count, 1)))
	return whole
}

// mergeTimelines has a sample for each second that all the segments which were still playing have one for.
func mergeTimelines(segments []*Report) []Sample {
	seconds := map[int]bool{}
	for _, s := range segments {
		for _, c := range s.Segment.record.Timeline {
			seconds[c.Second] = true
		}
	}
	samples := []Sample{}
	for _, second := range slices.Sorted(maps.Keys(seconds)) {
		if s, complete := mergeSamples(segments, second); complete {
			samples = append(samples, s)
		}
	}
	for len(samples) > maxSamples {
		samples = everyOther(samples)
	}
	return samples
}

func mergeSamples(segments []*Report, second int) (merged Sample, complete bool) {
	var total totals
	var tickRate weightedMean
	seconds, connected := 0.0, 0
	for _, s := range segments {
		counts := s.Segment.record.Timeline
		at, found := slices.BinarySearchFunc(counts, second, func(c sampleCounts, second int) int { return c.Second - second })
		if at == len(counts) {
			continue
		}
		if !found {
			return Sample{}, false
		}
		total.full.addCounts(counts[at].All)
		total.lateness.addPacked(counts[at].TickLate)
		sample := s.Timeline[at]
		seconds, connected = max(seconds, sample.Seconds), connected+sample.Connected
		tickRate.add(sample.ServerTickHz, max(sample.Connected, 0))
	}
	return total.sample(seconds, connected, tickRate.value()), true
}

type weightedMean struct{ sum, weight float64 }

func (m *weightedMean) add(v float64, weight int) {
	m.sum += v * float64(weight)
	m.weight += float64(weight)
}

func (m *weightedMean) value() float64 { return rounded(m.sum / max(m.weight, 1)) }
