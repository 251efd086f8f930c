package bots

import (
	"encoding/json"
	"errors"
	"fmt"
	"time"
)

// SegmentData is what the report of a segment holds for [Merge]: which test it is part
// of, and the histograms behind its figures. It marshals as JSON, and is otherwise opaque.
type SegmentData struct{ record segmentRecord }

// MarshalJSON implements [json.Marshaler].
func (d SegmentData) MarshalJSON() ([]byte, error) { return json.Marshal(d.record) }

// UnmarshalJSON implements [json.Unmarshaler]. It is Merge that checks the values.
func (d *SegmentData) UnmarshalJSON(data []byte) error { return json.Unmarshal(data, &d.record) }

func (d *SegmentData) note() string {
	return fmt.Sprintf("This is segment %v of a test of %d bots. Thresholds are judged when `tickwire report` merges the segments.",
		d.record.Share, d.record.Plan.Bots)
}

// A segmentRecord has only what can't be had exactly from the rest of its report.
type segmentRecord struct {
	Share      Segment  `json:"share"`
	Plan       plan     `json:"plan"`
	Thresholds []string `json:"thresholds"`

	Full     groupCounts     `json:"full"`
	Light    groupCounts     `json:"light"`
	TickLate packedHistogram `json:"tick_late_ms"`
	Overdue  uint64          `json:"overdue"`
	// Timeline has an entry for each sample of the report's.
	Timeline []sampleCounts `json:"timeline"`
}

// A plan is what the segments of one test have in common, besides their number and the seed.
type plan struct {
	StartAt      time.Time     `json:"start_at,omitzero"`
	Bots         int           `json:"bots"`
	Light        int           `json:"light"`
	Duration     time.Duration `json:"duration_ns"`
	RampUp       time.Duration `json:"ramp_up_ns"`
	ChurnEvery   time.Duration `json:"churn_every_ns"`
	ChurnPercent float64       `json:"churn_pct"`
}

// groupCounts is [counters] in JSON, but for the counts of bots, which its [Group] has.
type groupCounts struct {
	Histograms  map[string]packedHistogram `json:"histograms,omitempty"` // by the metric's key; none is empty
	Bytes       uint64                     `json:"bytes"`
	ServerTicks uint64                     `json:"server_ticks"`
	Packets     uint64                     `json:"packets"`
	Lost        uint64                     `json:"lost"`
}

// sampleCounts is what lies behind a [Sample].
type sampleCounts struct {
	Second   int             `json:"second"`
	All      groupCounts     `json:"all"`
	TickLate packedHistogram `json:"tick_late_ms"`
}

// segmentData returns nil unless the run is a segment.
func (r *runner) segmentData() *SegmentData {
	c := r.cfg
	if !c.Segment.isSet() {
		return nil
	}
	return &SegmentData{segmentRecord{
		Share: c.Segment, Thresholds: append([]string{}, c.Thresholds...),
		Plan: plan{c.StartAt.UTC(), c.Bots, c.Light, c.Duration, c.RampUp, c.Churn.Every, c.Churn.Percent},
		Full: r.total.full.counts(), Light: r.total.light.counts(),
		TickLate: r.total.lateness.packed(), Overdue: r.total.overdue, Timeline: r.timeline.counts,
	}}
}

func (t *counters) counts() groupCounts {
	c := groupCounts{Histograms: map[string]packedHistogram{}, Bytes: t.bytes, ServerTicks: t.serverTicks, Packets: t.packets, Lost: t.lost}
	for m := range metricCount {
		if key, _ := m.describe(); t.metrics[m].count > 0 {
			c.Histograms[key] = t.metrics[m].packed()
		}
	}
	return c
}

func (l *totals) sampleCounts(second int) sampleCounts {
	both := l.full
	both.merge(&l.light)
	for m := range metricCount {
		if m != roundTrip && m != stateAge && m != inputAck { // a Sample shows no others
			both.metrics[m] = histogram{}
		}
	}
	return sampleCounts{Second: second, All: both.counts(), TickLate: l.lateness.packed()}
}

func (t *counters) addCounts(c groupCounts) {
	for m := range metricCount {
		key, _ := m.describe()
		t.metrics[m].addPacked(c.Histograms[key])
	}
	t.bytes += c.Bytes
	t.serverTicks += c.ServerTicks
	t.packets += c.Packets
	t.lost += c.Lost
}

// A packedHistogram is a [histogram] without its empty buckets. Their numbering is part of the report's format.
type packedHistogram struct {
	Count uint64  `json:"count"`
	Sum   float64 `json:"sum"`
	Min   float64 `json:"min"`
	Max   float64 `json:"max"`
	// Buckets holds pairs of a bucket's number and its count, in order.
	Buckets [][2]uint64 `json:"buckets,omitempty"`
}

func (h *histogram) packed() packedHistogram {
	p := packedHistogram{Count: h.count, Sum: h.sum, Min: h.min, Max: h.max}
	for i, n := range &h.buckets {
		if n > 0 {
			p.Buckets = append(p.Buckets, [2]uint64{uint64(i), n})
		}
	}
	return p
}

// addPacked is merge for a histogram that has passed its check.
func (h *histogram) addPacked(p packedHistogram) {
	if p.Count == 0 {
		return
	}
	if h.count == 0 {
		h.min, h.max = p.Min, p.Max
	}
	h.min, h.max = min(h.min, p.Min), max(h.max, p.Max)
	h.count += p.Count
	h.sum += p.Sum
	for _, bucket := range p.Buckets {
		h.buckets[bucket[0]] += bucket[1]
	}
}

var errBadHistogram = errors.New("a histogram does not add up")

func (p packedHistogram) check() error {
	var total, next uint64
	for _, bucket := range p.Buckets {
		number, count := bucket[0], bucket[1]
		if number < next || number >= uint64(len(histogram{}.buckets)) || count > maxFigure {
			return errBadHistogram
		}
		total, next = total+count, number+1
	}
	if total != p.Count || total > maxFigure || p.Min > p.Max || !plausible(p.Min, p.Max, p.Sum/max(1, float64(p.Count))) {
		return errBadHistogram
	}
	return nil
}

func (c groupCounts) check() error {
	for _, h := range c.Histograms {
		if err := h.check(); err != nil {
			return err
		}
	}
	if max(c.Bytes, c.ServerTicks, c.Packets, c.Lost) > maxFigure {
		return errImplausible
	}
	return nil
}
