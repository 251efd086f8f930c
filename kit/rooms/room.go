package rooms

import (
	"context"
	"maps"
	"net/netip"
	"time"

	"github.com/tickwire/tickwire"
	"github.com/tickwire/tickwire/netchan"
)

// A Room is one server of a [Host], from when it is asked for until it has closed. A later room of the same name is another Room.
type Room struct {
	host *Host
	name string

	// The rest is guarded by the host's lock.
	spec   Spec
	state  roomState
	server *tickwire.Server // nil until Open has returned
	branch *netchan.Branch
	// madeFor is the source of the client that asked for the room, if the room counts towards RoomsPerAddress.
	madeFor     netip.Prefix
	evicted     bool
	opensAt     time.Duration // the earliest, on the host's clock
	openContext context.Context
	cancelOpen  context.CancelFunc
	onClose     []func(error)
	err         error // why it could not be opened, or failed

	seats []*seat
	// waiting lists the clients that have a seat, and whose requests wait for the room to open.
	waiting []*occupant
	// emptySince is the last time that any seat was taken, on the host's clock.
	emptySince time.Duration
	stop       stopRequest

	// busy is set while a goroutine has the room, or it is queued for one, and busyFor is for how long one has had it.
	busy, started bool
	busyFor       time.Duration
	slow          bool // its last tick was
	interval      time.Duration
	due           time.Time
	stats         tickwire.ServerStats
}

type roomState uint8

const (
	// asked is a room whose Open has yet to be called, opening one whose Open is running, and opened one whose Open has just returned.
	asked roomState = iota
	opening
	opened
	running
	// closing is a room that has given up its name, and is saying goodbye or running its close hooks.
	closing
	closed
)

// Info describes a room at one moment.
type Info struct {
	Spec
	// Taken counts the seats that are occupied, held by a client that is being admitted, or reserved. Reserved counts
	// only the reserved seats.
	Taken, Reserved int
	// Opening is set until the room's server ticks. Its seats can already be reserved.
	Opening bool
	// Draining is set if the room or its host accepts no new clients. It is also set while a tick of the room has been
	// running for two seconds.
	Draining bool
	// Stats is as of the room's last tick.
	Stats tickwire.ServerStats
}

// Name returns the room's name.
func (r *Room) Name() string { return r.name }

// Host returns the host that the room is on.
func (r *Room) Host() *Host { return r.host }

// Info describes the room. In [Config.Open], its Spec is what was asked for.
func (r *Room) Info() Info {
	r.host.mu.Lock()
	defer r.host.mu.Unlock()
	return r.info()
}

func (r *Room) info() Info {
	info := Info{Spec: r.spec, Taken: len(r.seats), Reserved: r.reserved(), Opening: r.state < running, Draining: r.isDraining() || r.isStalled(), Stats: r.stats}
	info.Tags = maps.Clone(info.Tags)
	return info
}

// Server returns the room's server, or nil until [Config.Open] has returned it. Other goroutines reach it through [tickwire.Server.Do].
func (r *Room) Server() *tickwire.Server {
	r.host.mu.Lock()
	defer r.host.mu.Unlock()
	return r.server
}

// SetTags replaces the room's tags, as when a match begins. The error is [ErrInvalid].
func (r *Room) SetTags(tags map[string]string) error {
	if err := checkTags(tags); err != nil {
		return err
	}
	r.host.mu.Lock()
	defer r.host.mu.Unlock()
	r.spec.Tags = maps.Clone(tags)
	return nil
}

// OnClose adds a hook for when the room's server has closed, or could not be made. Add it in [Config.Open], and use it to save the world
// and to release what Open acquired. Hooks run in the reverse of the order in which they were added, and before another room of
// this name opens. They may block. The error is nil unless the room failed.
func (r *Room) OnClose(hook func(err error)) {
	r.host.mu.Lock()
	defer r.host.mu.Unlock()
	r.onClose = append(r.onClose, hook)
}

// Err returns why the room failed, or nil. It returns [ErrStuck] once the host has abandoned the room. The
// [Room.OnClose] hooks of such a room may never run.
func (r *Room) Err() error {
	r.host.mu.Lock()
	defer r.host.mu.Unlock()
	return r.err
}

// Close ends the room as [tickwire.Server.Shutdown] does, in its next tick. Its name is free at once. It does not wait.
func (r *Room) Close(reason string) {
	r.host.mu.Lock()
	defer r.host.mu.Unlock()
	r.requestStop(stopRequest{stopGracefully, reason})
}

func (r *Room) listed() bool { return r.host.byName[r.name] == r }

func (r *Room) isDraining() bool {
	return r.host.draining || r.server != nil && r.server.Draining()
}

// isStalled reports whether a tick has been running for so long that no more seats should be promised.
func (r *Room) isStalled() bool { return r.state == running && r.busyFor >= stalledAfter }

func (r *Room) tickable() bool { return (r.state == running || r.state == closing) && !r.busy }
