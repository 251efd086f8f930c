package main

import (
	"bytes"
	"fmt"
	"math"
)

// The plot's size, and the frame of its axes, in pixels.
const (
	plotWidth, plotHeight = 680, 360
	frameLeft, frameRight = 60, 520
	frameTop, frameBottom = 44, 310
)

// A logAxis maps values to pixels.
type logAxis struct{ lo, hi, from, to float64 }

func (a logAxis) at(v float64) float64 {
	return a.from + (a.to-a.from)*math.Log(v/a.lo)/math.Log(a.hi/a.lo)
}

type canvas struct{ bytes.Buffer }

func (c *canvas) text(x, y float64, anchor, colour, text string) {
	fmt.Fprintf(c, `<text x="%.0f" y="%.0f" text-anchor="%s" fill="%s">%s</text>`+"\n", x, y, anchor, colour, text)
}

func (c *canvas) rule(y float64, style string) {
	fmt.Fprintf(c, `<path d="M%d %.0fH%d" %s/>`+"\n", frameLeft, y, frameRight, style)
}

// plot draws a curve of two or more points as SVG, with both axes logarithmic.
func (c *curve) plot() []byte {
	const ink, budget = "#444", 1000.0 / tickRate
	first, last := c.Points[0], c.Points[len(c.Points)-1]
	lo, hi := budget, budget
	for _, p := range c.Points {
		lo, hi = min(lo, p.MsPerTick, p.BaselineMsPerTick), max(hi, p.MsPerTick, p.BaselineMsPerTick)
	}
	x := logAxis{float64(first.Clients), float64(last.Clients), frameLeft + 16, frameRight - 16}
	y := logAxis{lo / 1.5, hi * 1.5, frameBottom, frameTop}

	var out canvas
	fmt.Fprintf(&out, `<svg xmlns="http://www.w3.org/2000/svg" width="%d" height="%d" font-family="sans-serif" font-size="13">`+"\n", plotWidth, plotHeight)
	out.WriteString(`<rect width="100%" height="100%" fill="#fff"/>` + "\n")
	out.text(frameLeft, 26, "start", ink, "Milliseconds for one tick of the field, on one core")
	for ms := math.Pow(10, math.Ceil(math.Log10(y.lo))); ms <= y.hi; ms *= 10 {
		out.rule(y.at(ms), `stroke="#ddd"`)
		out.text(frameLeft-8, y.at(ms)+4, "end", ink, fmt.Sprintf("%.3g", ms))
	}
	out.rule(y.at(budget), `stroke="#888" stroke-dasharray="4 4"`)
	out.text(frameRight+6, y.at(budget)+4, "start", ink, fmt.Sprintf("%d ticks a second", tickRate))
	for _, p := range c.Points {
		out.text(x.at(float64(p.Clients)), frameBottom+16, "middle", ink, fmt.Sprint(p.Clients))
	}
	out.text((frameLeft+frameRight)/2, frameBottom+38, "middle", ink, "clients")

	series := func(name, colour string, ms func(point) float64) {
		var corners bytes.Buffer
		for _, p := range c.Points {
			px, py := x.at(float64(p.Clients)), y.at(ms(p))
			fmt.Fprintf(&corners, "%.0f,%.0f ", px, py)
			fmt.Fprintf(&out, `<circle cx="%.0f" cy="%.0f" r="4" fill="%s"/>`+"\n", px, py, colour)
		}
		fmt.Fprintf(&out, `<polyline points="%s" fill="none" stroke="%s" stroke-width="2"/>`+"\n", &corners, colour)
		out.text(frameRight+6, y.at(ms(last))+4, "start", colour, name)
	}
	series("Robust-style baseline", "#b4500f", func(p point) float64 { return p.BaselineMsPerTick })
	series("Tickwire", "#1a63c4", func(p point) float64 { return p.MsPerTick })
	out.WriteString("</svg>\n")
	return out.Bytes()
}
