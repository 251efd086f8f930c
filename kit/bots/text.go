package bots

import (
	"fmt"
	"io"
	"os"
	"strconv"
	"strings"
	"time"
	"unicode"

	"golang.org/x/term"
)

// String returns the report as its verdict and a few small tables, for a terminal.
func (r *Report) String() string {
	var out strings.Builder
	fmt.Fprintln(&out, r.headline())
	for _, failure := range r.Failures {
		fmt.Fprintf(&out, "  - %s\n", failure)
	}
	if r.Segment != nil {
		fmt.Fprintf(&out, "\n%s\n", r.Segment.note())
	}
	fmt.Fprintf(&out, "\n%d of %d bots connected after %.1f s; they saw %.1f server ticks a second.\n",
		r.All.Connected, r.All.Bots, r.Seconds, r.ServerTickHz)
	const row = "  %-20s %9s %9s %9s %9s %9s\n"
	for _, table := range r.tables() {
		fmt.Fprintf(&out, "\n%s: %s\n", table.Title, table.Counts)
		if len(table.Rows) > 0 {
			fmt.Fprintf(&out, row, "", "mean", "p50", "p95", "p99", "max")
		}
		for _, m := range table.Rows {
			fmt.Fprintf(&out, row, m.Title, short(m.Mean), short(m.P50), short(m.P95), short(m.P99), short(m.Max))
		}
	}
	if len(r.Disconnects) > 0 {
		out.WriteString("\nDisconnects\n")
	}
	for _, d := range r.Disconnects {
		fmt.Fprintf(&out, "  %5d  %s\n", d.Count, d.Reason)
	}
	if len(r.Thresholds) > 0 {
		out.WriteString("\nThresholds\n")
	}
	for _, t := range r.Thresholds {
		mark := "FAIL"
		if t.Met {
			mark = "ok"
		}
		fmt.Fprintf(&out, "  %-5s %s (it %s)\n", mark, t.Rule, t.outcome())
	}
	fmt.Fprintf(&out, "\n%s\n", r.Runner.summary())
	return out.String()
}

// A table is one kind of bot, as the text and the page show it.
type table struct {
	Title, Counts string
	Rows          []tableRow
}

type tableRow struct {
	Title string
	Distribution
}

func (r *Report) tables() []table {
	var tables []table
	add := func(title string, g *Group) {
		if g.Bots == 0 {
			return
		}
		t := table{Title: title, Counts: fmt.Sprintf("%d of %d connected, %d failed, %d dropped, %d churned; %s bytes a tick each",
			g.Connected, g.Bots, g.Failed, g.Dropped, g.Churned, short(g.BytesPerTick))}
		for m := range metricCount {
			if d := g.metric(m); d.Count > 0 {
				_, title := m.describe()
				t.Rows = append(t.Rows, tableRow{title, *d})
			}
		}
		tables = append(tables, t)
	}
	add("Full bots", &r.Full)
	add("Light bots", &r.Light)
	return tables
}

// short keeps a decimal only where it says something.
func short(v float64) string {
	if v >= 100 {
		return strconv.FormatFloat(v, 'f', 0, 64)
	}
	return strconv.FormatFloat(v, 'f', 1, 64)
}

// printable keeps another program's text from moving a terminal's cursor.
func printable(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsPrint(r) {
			return r
		}
		return ' '
	}, text)
}

// progress writes the live figures.
type progress struct {
	out io.Writer
	// terminal is out's descriptor if lines can be redrawn there, and otherwise -1.
	terminal int
	drawn    int // the width of the line that is showing
}

func newProgress(out io.Writer) *progress {
	p := &progress{out: out, terminal: -1}
	if file, ok := out.(*os.File); ok && term.IsTerminal(int(file.Fd())) {
		p.terminal = int(file.Fd())
	}
	return p
}

func (p *progress) print(s Sample, duration time.Duration, seats int) {
	if p.out == nil {
		return
	}
	line := fmt.Sprintf("%.0f/%.0f s  %d/%d bots  %.1f Hz  rtt %.0f ms  loss %.1f%%  %.0f B/tick  bots late %.0f ms",
		s.Seconds, duration.Seconds(), s.Connected, seats, s.ServerTickHz, s.RTTMs.P50, s.LossPct, s.BytesPerTick, s.TickLateMs.P95)
	if p.terminal < 0 {
		fmt.Fprintln(p.out, line)
		return
	}
	// A line that wrapped could not be redrawn.
	if width, _, err := term.GetSize(p.terminal); err == nil && width > 0 && len(line) >= width {
		line = line[:width-1]
	}
	fmt.Fprintf(p.out, "\r%-*s", p.drawn, line)
	p.drawn = len(line)
}

func (p *progress) clear() {
	if p.drawn > 0 {
		fmt.Fprintf(p.out, "\r%*s\r", p.drawn+len("^C"), "") // the terminal echoes an interrupt
	}
}
