package bots

import (
	_ "embed" // for the page's template
	"fmt"
	"html/template"
	"io"
	"math"
	"strconv"
	"strings"
)

//go:embed report.html
var pageTemplate string

// WriteHTML writes the report as one page with plots. It has no script, and loads nothing else.
func (r *Report) WriteHTML(w io.Writer) error {
	page, err := template.New("report").Funcs(template.FuncMap{"short": short, "outcome": Threshold.outcome}).Parse(pageTemplate)
	if err != nil {
		return err
	}
	note := ""
	if r.Segment != nil {
		note = r.Segment.note()
	}
	return page.Execute(w, struct {
		*Report
		Headline, SegmentNote, RunnerSummary string
		Tables                               []table
		Plots                                []plot
	}{r, r.headline(), note, r.Runner.summary(), r.tables(), r.plots()})
}

// The area inside a plot's axes, in the units of the page's SVG.
const (
	plotLeft, plotWidth = 44, 306
	plotTop, plotHeight = 10, 130
)

type plot struct {
	Title          string
	Lines          []line
	XTicks, YTicks []tick
}

type line struct {
	Name   string
	Points string
}

type tick struct {
	At    float64
	Label string
}

// A series reads one figure from a sample, and reports false if that second had none.
type series struct {
	name string
	read func(*Sample) (float64, bool)
}

func single(read func(*Sample) float64) []series {
	return []series{{"", func(s *Sample) (float64, bool) { return read(s), true }}}
}

func percentiles(read func(*Sample) Distribution) []series {
	return []series{
		{"p50", func(s *Sample) (float64, bool) { return read(s).P50, read(s).Count > 0 }},
		{"p95", func(s *Sample) (float64, bool) { return read(s).P95, read(s).Count > 0 }},
		{"p99", func(s *Sample) (float64, bool) { return read(s).P99, read(s).Count > 0 }},
	}
}

func (r *Report) plots() []plot {
	var plots []plot
	add := func(title string, all []series) {
		if p, ok := r.plot(title, all); ok {
			plots = append(plots, p)
		}
	}
	add("Bots connected", single(func(s *Sample) float64 { return float64(s.Connected) }))
	add("Server ticks a second", single(func(s *Sample) float64 { return s.ServerTickHz }))
	add("Bytes to each bot, a tick", single(func(s *Sample) float64 { return s.BytesPerTick }))
	add("Loss, %", single(func(s *Sample) float64 { return s.LossPct }))
	add("Round trip, ms", percentiles(func(s *Sample) Distribution { return s.RTTMs }))
	add("Age of state, ms", percentiles(func(s *Sample) Distribution { return s.StateAgeMs }))
	add("Input to ack, ms", percentiles(func(s *Sample) Distribution { return s.InputAckMs }))
	add("Bots' own lateness, ms", percentiles(func(s *Sample) Distribution { return s.TickLateMs }))
	return plots
}

// plot reports false if there is nothing to draw.
func (r *Report) plot(title string, all []series) (plot, bool) {
	highest, found := 0.0, false
	for _, s := range all {
		for i := range r.Timeline {
			if v, ok := s.read(&r.Timeline[i]); ok {
				highest, found = max(highest, v), true
			}
		}
	}
	if !found {
		return plot{}, false
	}
	seconds, yStep := max(r.Timeline[len(r.Timeline)-1].Seconds, 1), roundStep(max(highest, 1))
	top := yStep * math.Ceil(max(highest, 1)/yStep)
	x := func(v float64) float64 { return rounded(plotLeft + plotWidth*v/seconds) }
	y := func(v float64) float64 { return rounded(plotTop + plotHeight*(1-v/top)) }

	p := plot{Title: title, XTicks: ticks(seconds, roundStep(seconds), x), YTicks: ticks(top, yStep, y)}
	for _, s := range all {
		var points strings.Builder
		for i := range r.Timeline {
			if v, ok := s.read(&r.Timeline[i]); ok {
				fmt.Fprintf(&points, "%g,%g ", x(r.Timeline[i].Seconds), y(v))
			}
		}
		p.Lines = append(p.Lines, line{s.name, points.String()})
	}
	return p, true
}

// roundStep returns 1, 2 or 5 times a power of ten, such that at most five steps cover span.
func roundStep(span float64) float64 {
	power := math.Pow(10, math.Floor(math.Log10(span/5)))
	for _, factor := range []float64{1, 2, 5} {
		if 5*factor*power >= span {
			return factor * power
		}
	}
	return 10 * power
}

func ticks(end, step float64, place func(float64) float64) []tick {
	var out []tick
	for i := range int(end/step+1e-9) + 1 {
		v := rounded(float64(i) * step)
		out = append(out, tick{place(v), strconv.FormatFloat(v, 'f', -1, 64)})
	}
	return out
}
