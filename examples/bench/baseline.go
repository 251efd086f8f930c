package main

import (
	"bytes"
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/vmihailenco/msgpack/v5"
)

// The baseline replicates the field as Robust Toolbox does: on every tick it walks
// each client's whole view, gathers what has changed since the tick that the
// client acknowledged, and serialises that for the client alone.
//
// It is as kind to that design as we know how to be: plain arrays in place of an
// ECS, a flat table of what each client has seen, no loss, and no allocation of its own.
type baseline struct {
	walk    *walk
	mobs    []plainMob
	changed []int32 // the tick, by mob
	across  int     // chunks in a row
	chunks  [][]int32
	clients []baselineClient
	now     int32
	ackAge  int32

	visible []int32
	state   gameState
	buffer  bytes.Buffer
	encoder *msgpack.Encoder
	mirror  map[int32]movedMob // what the first client has decoded
}

const (
	chunkSize        = 8
	maxBaselineSlots = 1 << 27
)

type plainMob struct {
	ID          int32
	X, Y, Angle float32
	Health      int32
	Name        string
}

type movedMob struct {
	ID   int32
	X, Y float32
}

type gameState struct {
	Entered []plainMob
	Moved   []movedMob
	Left    []int32
}

type baselineClient struct {
	sightings []sighting // by mob
	visible   []int32
	payload   []byte
}

type sighting struct{ first, last int32 }

func newBaseline(walk *walk, lag int) *baseline {
	b := &baseline{
		walk: walk, changed: make([]int32, len(walk.at)), across: int(math.Ceil(walk.side / chunkSize)),
		clients: make([]baselineClient, walk.fixed), now: 1, ackAge: int32(max(lag, 1)), mirror: map[int32]movedMob{},
	}
	b.encoder = msgpack.NewEncoder(&b.buffer)
	b.encoder.UseArrayEncodedStructs(true)
	b.encoder.UseCompactInts(true)
	b.chunks = make([][]int32, b.across*b.across)
	for i, at := range walk.at {
		mob := plainMob{int32(i), float32(at.X), float32(at.Y), float32(walk.angles[i]), 100, mobName(i)}
		b.mobs = append(b.mobs, mob)
		b.chunks[b.chunkOf(&mob)] = append(b.chunks[b.chunkOf(&mob)], mob.ID)
	}
	for i := range b.clients {
		b.clients[i].sightings = make([]sighting, len(b.mobs))
	}
	return b
}

func (b *baseline) column(v float32) int    { return min(max(int(v), 0)/chunkSize, b.across-1) }
func (b *baseline) chunkOf(m *plainMob) int { return b.column(m.Y)*b.across + b.column(m.X) }

func (b *baseline) tick() (time.Duration, error) {
	b.walk.plan()
	b.now++
	start := time.Now()
	for _, s := range b.walk.steps {
		b.move(s)
	}
	for i := range b.clients {
		if err := b.serve(&b.clients[i], &b.mobs[i]); err != nil {
			return 0, err
		}
	}
	return time.Since(start), b.verify()
}

func (b *baseline) move(s step) {
	mob := &b.mobs[s.mob]
	from := b.chunkOf(mob)
	mob.X, mob.Y, b.changed[s.mob] = float32(s.to.X), float32(s.to.Y), b.now
	to := b.chunkOf(mob)
	if to == from {
		return
	}
	members := b.chunks[from]
	members[slices.Index(members, s.mob)] = members[len(members)-1]
	b.chunks[from], b.chunks[to] = members[:len(members)-1], append(b.chunks[to], s.mob)
}

func (b *baseline) serve(c *baselineClient, eye *plainMob) error {
	now, acked := b.now, b.now-b.ackAge
	entered, moved, left, visible := b.state.Entered[:0], b.state.Moved[:0], b.state.Left[:0], b.visible[:0]
	west, east := b.column(eye.X-fieldReach), b.column(eye.X+fieldReach)
	for row := b.column(eye.Y - fieldReach); row <= b.column(eye.Y+fieldReach); row++ {
		for _, members := range b.chunks[row*b.across+west : row*b.across+east+1] {
			visible = append(visible, members...)
		}
	}
	for _, id := range visible {
		seen := &c.sightings[id]
		if seen.last != now-1 {
			seen.first = now
		}
		seen.last = now
		if seen.first > acked {
			entered = append(entered, b.mobs[id])
		} else if b.changed[id] > acked {
			moved = append(moved, movedMob{id, b.mobs[id].X, b.mobs[id].Y})
		}
	}
	for _, id := range c.visible {
		if c.sightings[id].last != now {
			left = append(left, id)
		}
	}
	b.state, b.visible, c.visible = gameState{entered, moved, left}, c.visible, visible

	b.buffer.Reset()
	err := b.encoder.Encode(&b.state)
	c.payload = append(c.payload[:0], b.buffer.Bytes()...)
	return err
}

// verify decodes the first client's payload, so that the baseline can't be fast by being wrong.
func (b *baseline) verify() error {
	var state gameState
	if err := msgpack.Unmarshal(b.clients[0].payload, &state); err != nil {
		return err
	}
	for _, mob := range state.Entered {
		b.mirror[mob.ID] = movedMob{mob.ID, mob.X, mob.Y}
	}
	for _, mob := range state.Moved {
		b.mirror[mob.ID] = mob
	}
	for _, id := range state.Left {
		delete(b.mirror, id)
	}
	for _, id := range b.clients[0].visible {
		if mob := &b.mobs[id]; b.mirror[id] != (movedMob{id, mob.X, mob.Y}) || len(b.mirror) != len(b.clients[0].visible) {
			return fmt.Errorf("the baseline's client differs from its server, at mob %d", id)
		}
	}
	return nil
}
