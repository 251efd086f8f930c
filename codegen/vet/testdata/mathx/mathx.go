// Package mathx is a library that knows nothing of Tickwire.
package mathx

import "math/rand/v2"

func Clamp[T int | float64](v *T, lo, hi T) { *v = min(max(*v, lo), hi) }

func Fill[S ~[]E, E any](s S, v E) {
	for i := range s {
		s[i] = v
	}
}

func Sum(s []int) (total int) {
	for _, v := range s {
		total += v
	}
	return total
}

type Gauge struct {
	Level, Limit float64
	Cached       float64 `net:"-"`
	reads        int     `net:"-"`
}

func (g *Gauge) Add(v float64) { g.Level = min(g.Level+v, g.Limit) }

func (g *Gauge) Share() float64 {
	g.reads++
	g.Cached = g.Level / g.Limit
	return g.Cached
}

func (g Gauge) Plus(v float64) Gauge {
	g.Add(v)
	return g
}

func Roll(sides int) int { return 1 + rand.IntN(sides) }
