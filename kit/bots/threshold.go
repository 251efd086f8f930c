package bots

import (
	"errors"
	"fmt"
	"math"
	"strconv"
	"strings"
)

// A Threshold is one of [Config.Thresholds], with what became of it.
type Threshold struct {
	Rule  string  `json:"rule"`
	Value float64 `json:"value"`
	// Measured is false if there were no values to judge, which is a failure.
	Measured bool `json:"measured"`
	Met      bool `json:"met"`
}

func (t Threshold) outcome() string {
	if !t.Measured {
		return "was not measured"
	}
	return "was " + strconv.FormatFloat(t.Value, 'f', -1, 64)
}

type rule struct {
	text, name string
	holds      func(value float64) bool
}

func parseThresholds(texts []string) ([]rule, error) {
	rules := make([]rule, len(texts))
	for i, text := range texts {
		var err error
		rules[i], err = parseThreshold(text)
		if err != nil {
			return nil, fmt.Errorf("threshold %q: %w", text, err)
		}
	}
	return rules, nil
}

func parseThreshold(text string) (rule, error) {
	const operators = "<>=!"
	at := strings.IndexAny(text, operators)
	if at < 0 {
		return rule{}, errors.New(`want a name, a comparison and a number, such as "rtt_ms.p95 < 150"`)
	}
	number := strings.TrimLeft(text[at:], operators)
	operator := text[at : len(text)-len(number)]
	limit, err := strconv.ParseFloat(strings.TrimSpace(number), 64)
	if err != nil || math.IsNaN(limit) {
		return rule{}, fmt.Errorf("%q is not a number", strings.TrimSpace(number))
	}
	r := rule{text: strings.TrimSpace(text), name: strings.TrimSpace(text[:at])}
	if _, _, err := new(Report).figure(r.name); err != nil {
		return rule{}, err
	}
	r.holds = map[string]func(float64) bool{
		"<":  func(v float64) bool { return v < limit },
		"<=": func(v float64) bool { return v <= limit },
		">":  func(v float64) bool { return v > limit },
		">=": func(v float64) bool { return v >= limit },
		"==": func(v float64) bool { return v == limit },
		"!=": func(v float64) bool { return v != limit },
	}[operator]
	if r.holds == nil {
		return rule{}, fmt.Errorf("unknown comparison %q; want <, <=, >, >=, == or !=", operator)
	}
	return r, nil
}

// figure looks up a name of the form [full.|light.]KEY[.STATISTIC].
func (r *Report) figure(name string) (value float64, measured bool, err error) {
	if name == "server_tick_hz" {
		return r.ServerTickHz, r.ServerTickHz > 0, nil
	}
	if name == "server_silence_ms" {
		return r.ServerSilenceMs, r.ServerSilenceMs > 0 || r.ServerTickHz > 0, nil
	}
	g := &r.All
	if rest, ok := strings.CutPrefix(name, "full."); ok {
		g, name = &r.Full, rest
	} else if rest, ok := strings.CutPrefix(name, "light."); ok {
		g, name = &r.Light, rest
	}
	if name == "bytes_per_tick" {
		return g.BytesPerTick, g.BytesPerTick > 0, nil
	}
	counts := map[string]int{
		"bots": g.Bots, "connected": g.Connected, "verified": g.Verified,
		"joins": g.Joins, "failed": g.Failed, "churned": g.Churned, "dropped": g.Dropped,
	}
	if count, ok := counts[name]; ok {
		return float64(count), g.Bots > 0, nil
	}

	wanted, statistic, _ := strings.Cut(name, ".")
	known := "server_tick_hz, server_silence_ms, connected, verified, joins, failed, churned, dropped, bytes_per_tick"
	for m := range metricCount {
		key, _ := m.describe()
		if key == wanted {
			value, measured, err = g.metric(m).statistic(statistic)
			return value, measured && g.Bots > 0, err
		}
		known += ", " + key + ".STATISTIC"
	}
	return 0, false, fmt.Errorf("unknown figure %q; want one of %s", name, known)
}

func (d *Distribution) statistic(name string) (value float64, measured bool, err error) {
	value, ok := map[string]float64{
		"count": float64(d.Count), "mean": d.Mean, "min": d.Min, "max": d.Max,
		"p50": d.P50, "p90": d.P90, "p95": d.P95, "p99": d.P99,
	}[name]
	if !ok {
		return 0, false, fmt.Errorf("unknown statistic %q; want count, mean, min, p50, p90, p95, p99 or max", name)
	}
	return value, d.Count > 0 || name == "count", nil
}

// applyThresholds fills in the report's thresholds, and names those that were not met.
func (r *Report) applyThresholds(rules []rule) error {
	var unmet []string
	for _, rule := range rules {
		t := Threshold{Rule: rule.text}
		t.Value, t.Measured, _ = r.figure(rule.name) // parsing has checked the name
		t.Met = t.Measured && rule.holds(t.Value)
		if !t.Met {
			unmet = append(unmet, fmt.Sprintf("%s (it %s)", t.Rule, t.outcome()))
		}
		r.Thresholds = append(r.Thresholds, t)
	}
	if len(unmet) > 0 {
		return fmt.Errorf("%w: %s", ErrThreshold, strings.Join(unmet, ", "))
	}
	return nil
}
