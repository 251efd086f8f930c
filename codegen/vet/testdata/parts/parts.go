// Package parts declares the components that the other packages use.
package parts

import (
	"maps"
	"slices"

	"example.com/game/mathx"
	"github.com/tickwire/tickwire/ecs"
	"github.com/tickwire/tickwire/replication"
)

//tickwire:component
type Health struct {
	HP      int         `net:"sync"`
	Shield  mathx.Gauge `net:"sync"`
	LastHit ecs.Tick
	Log     []string
}

func (h *Health) Hurt(n int)         { h.HP -= n }
func (h *Health) Kill()              { h.Hurt(h.HP) }
func (h *Health) Dead() bool         { return h.HP <= 0 }
func (h *Health) Stamp(now ecs.Tick) { h.LastHit = now }

func (h Health) After(n int) Health {
	h.Hurt(n)
	return h
}

//tickwire:component
type Door struct {
	Open   bool `net:"sync"`
	Bolted bool `net:"sync, owner"`
	Timer  int
}

type Item struct {
	Name  string
	Count int
	Seen  bool `net:"-"`
	shown int
}

//tickwire:component
type Bag struct {
	Items  []Item           `net:"sync"`
	Coins  map[string]int   `net:"sync"`
	Belt   [4]Item          `net:"sync"`
	Held   *Item            `net:"sync"`
	ByName map[string]*Item `net:"sync"`
	Scores []int            `net:"sync"`
	Flags  Bits             `net:"sync"`
	Index  map[string]int
}

func (b *Bag) Find(name string) *Item {
	for i := range b.Items {
		if b.Items[i].Name == name {
			return &b.Items[i]
		}
	}
	return nil
}

func (b *Bag) Show() { b.Items[0].shown++ }

func (b Bag) Pay(coin string) { b.Coins[coin]-- }

func (b *Bag) Clone() *Bag {
	c := *b
	c.Items, c.Coins = slices.Clone(b.Items), maps.Clone(b.Coins)
	return &c
}

func (b *Bag) Unshare() { b.Items = slices.Clone(b.Items) }

// Bits marshals itself, so its unexported field is sent.
type Bits struct{ word byte }

func (b *Bits) Set(i int)                      { b.word |= 1 << i }
func (b Bits) MarshalBinary() ([]byte, error)  { return []byte{b.word}, nil }
func (b *Bits) UnmarshalBinary(p []byte) error { b.word = p[0]; return nil }

type Powered struct {
	On    bool `net:"sync"`
	Drawn int
}

func (p *Powered) Toggle() { p.On = !p.On }

//tickwire:component
type Lamp struct {
	Powered
	Colour string `net:"sync"`
}

//tickwire:component
type Brain struct {
	Goal   ecs.Vec2
	Target *Health
}

// Unmarked has a tag but no directive, so nothing of it is sent.
type Unmarked struct {
	N int `net:"sync"`
}

//tickwire:component state=Blips
type Radar struct {
	Range  float64
	Sweeps int
}

type Blips struct{ Range float64 }

func FillBlips(_ ecs.Entity, r *Radar, get *replication.ComponentGetState[Blips]) {
	get.State.Range = r.Range
}

type Hit struct {
	Damage int
	By     ecs.Entity
	Victim *Health
}

//tickwire:event toclient
type Flash struct{ At ecs.Entity }

//tickwire:event toserver
type Use struct{ Target ecs.Entity }

//tickwire:input
type Control struct {
	Walk ecs.Vec2
	Fire bool
}

//tickwire:command
type Throw struct{ Force float64 }
