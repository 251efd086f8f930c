package replay

import (
	"cmp"
	"encoding/binary"
	"fmt"
	"io"
	"time"

	"github.com/tickwire/tickwire/ecs"
	"github.com/tickwire/tickwire/events"
	"github.com/tickwire/tickwire/internal/replayfile"
	"github.com/tickwire/tickwire/internal/seam"
	"github.com/tickwire/tickwire/replication"
)

// A Player plays a recording into a world, which receives the same as a client's world would: entities, replication's
// events and network events. It runs no systems. It belongs to one goroutine, and has its file to itself.
type Player struct {
	file    *file
	world   *ecs.World
	bus     *events.Bus
	replica *replication.Replica
	network *events.Network

	tick     ecs.Tick
	attached ecs.Entity // by the server's name
	next     int        // the block after that of items
	items    []byte     // that have yet to be played
	// failed is why the world is not that of tick. A seek clears it.
	failed error
}

// Open returns a player with an empty world, just before the first tick. Pass it the game's Register functions. They
// may come from a different build than the one that recorded the file; types are mapped by name. The error for a file
// that can't be played matches [ErrFormat], [ErrVersion], [ErrCorrupt] or [ErrSchema].
func Open(r io.ReadSeeker, register ...func(*replication.Registry)) (*Player, error) {
	f, err := scan(r)
	if err != nil {
		return nil, err
	}
	w := ecs.NewWorld()
	schema, err := schemaFor(f.types, register)
	if err != nil {
		return nil, err
	}
	p := &Player{file: f, world: w, bus: events.BusOf(w), tick: max(f.info.First, 1) - 1}
	p.replica, err = replication.NewReplica(w, schema)
	if err != nil {
		return nil, err
	}
	seam.Of(p.replica).AdaptTo(schema)
	seam.Of(p.replica).KeepDeleted()
	p.network = events.Connect(p.bus, schema.Events(), events.Link{
		Deliver: func([]events.SessionID, []byte, bool) error { return events.ErrNoNetwork },
		Now:     func() time.Time { return f.info.Started },
		ToLocal: seam.Of(p.replica).LocalInEvent, ToRemote: p.replica.Remote,
	})
	seam.Of(p.bus).AdaptToReplay(seam.Of(schema).Mapping())
	return p, nil
}

// Info describes the recording.
func (p *Player) Info() Info { return p.file.info }

// World returns the world, which is the same one after a seek.
func (p *Player) World() *ecs.World { return p.world }

// Bus returns the world's events.
func (p *Player) Bus() *events.Bus { return p.bus }

// Replica returns the world's replica, which knows the server's handles for entities.
func (p *Player) Replica() *replication.Replica { return p.replica }

// Tick returns the server's tick that the world shows.
func (p *Player) Tick() ecs.Tick { return p.tick }

// Entity returns the recorded client's attached entity, or zero if there is none.
func (p *Player) Entity() ecs.Entity {
	if e := p.replica.Local(p.attached); p.world.Alive(e) {
		return e
	}
	return ecs.Entity{}
}

// Step plays the next tick. After the last it returns [io.EOF]. After any other error, call [Player.Seek] to continue.
func (p *Player) Step() error {
	if p.failed == nil && p.tick >= p.file.info.Last {
		return io.EOF
	}
	return p.protect(func() error { return p.playTo(p.tick+1, true) })
}

// Seek restores the world to its state after the given tick, which must be from Info.First to Info.Last. It raises no
// network events. Unless that tick is only a little way ahead, every entity leaves and enters with a new handle.
func (p *Player) Seek(tick ecs.Tick) error {
	if info := p.file.info; tick < info.First || tick > info.Last || tick == 0 {
		return fmt.Errorf("replay: can't seek to tick %d: the recording has ticks %d to %d", tick, info.First, info.Last)
	}
	checkpoint := -1
	for i, b := range p.file.blocks {
		if b.Kind == replayfile.Checkpoint && b.Last <= tick {
			checkpoint = i
		}
	}
	restart := p.failed != nil || tick < p.tick || checkpoint >= 0 && p.file.blocks[checkpoint].Last > p.tick
	p.failed = nil
	return p.protect(func() error {
		if restart {
			if err := p.restart(checkpoint); err != nil {
				return err
			}
		}
		return p.playTo(tick, false)
	})
}

// protect runs f as one tick of the world.
func (p *Player) protect(f func() error) error {
	if p.failed != nil {
		return p.failed
	}
	var err error
	panicked := p.world.Protect("replay", func() {
		p.world.EndTick() // at the start, so that the caller can still ask what changed
		err = cmp.Or(f(), p.bus.Flush())
	})
	err = cmp.Or(panicked, err)
	if err != nil {
		p.failed = fmt.Errorf("replay: %w", err)
	}
	return p.failed
}

// restart goes to a checkpoint block, or to the start if that is -1.
func (p *Player) restart(checkpoint int) (err error) {
	p.next, p.items, p.attached = checkpoint+1, nil, ecs.Entity{}
	if checkpoint < 0 {
		return seam.Of(p.replica).LoadCheckpoint(nil)
	}
	p.items, err = p.file.read(p.file.blocks[checkpoint])
	return err
}

func (p *Player) playTo(tick ecs.Tick, withEvents bool) (err error) {
	for {
		if len(p.items) == 0 {
			blocks := p.file.blocks
			for p.next < len(blocks) && blocks[p.next].Kind != replayfile.Ticks {
				p.next++
			}
			if p.next == len(blocks) || blocks[p.next].First > tick {
				break
			}
			if !withEvents {
				p.world.EndTick() // a long seek would otherwise keep all that it deleted
			}
			p.items, err = p.file.read(blocks[p.next])
			if err != nil {
				return err
			}
			p.next++
			continue
		}
		it, rest, _ := replayfile.CutItem(p.items)
		if it.Tick > tick {
			break
		}
		p.items = rest
		// What was deleted stays for the events of its tick, which come after the state.
		if newest, _ := seam.Of(p.replica).Newest(); it.Kind != replayfile.Event && it.Tick != newest {
			seam.Of(p.replica).FinishDeletions()
		}
		if err := p.play(it, withEvents); err != nil {
			return fmt.Errorf("%w: at tick %d: %w", ErrCorrupt, it.Tick, err)
		}
	}
	seam.Of(p.replica).FinishDeletions()
	p.tick = tick
	return nil
}

func (p *Player) play(it replayfile.Item, withEvents bool) (err error) {
	switch {
	case it.Kind == replayfile.State:
		err = seam.Of(p.replica).Follow(it.Data)
	case it.Kind == replayfile.Snapshot:
		err = seam.Of(p.replica).LoadCheckpoint(it.Data)
	case it.Kind == replayfile.Attach && len(it.Data) == 8:
		p.attached = ecs.EntityAt(binary.LittleEndian.Uint32(it.Data), binary.LittleEndian.Uint32(it.Data[4:]))
	case it.Kind != replayfile.Event:
		err = fmt.Errorf("an item of kind %d", it.Kind)
	case withEvents:
		_, err = p.network.Dispatch(events.Server, true, it.Data)
	}
	return err
}
