package prediction

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/tickwire/tickwire/codegen/wire"
	"github.com/tickwire/tickwire/ecs"
	"github.com/tickwire/tickwire/internal/bridge"
	"github.com/tickwire/tickwire/pvs"
)

// A Server gives each player one input on each tick.
type Server struct {
	TickRate int
	// Spare tells which input types there are, and takes what is decoded only to check it.
	Spare Inputs
	// AfterTick is called once a tick's state is final.
	AfterTick []func()

	world     *ecs.World
	types     bridge.Types
	predicted *ecs.Store[bridge.Predicted] // nil if there are no input types
	players   []*Player                    // in order of joining
	byView    map[*pvs.View]*Player
	idle      []byte // the zero inputs
	maxRepeat ecs.Tick

	reader wire.Reader
	writer wire.Writer
	frames []frame
}

// A Player is one client's inputs. A nil one, as in a game that has none, takes nothing.
type Player struct {
	// Inputs are those of the tick in progress.
	Inputs Inputs

	server *Server
	view   *pvs.View
	send   func(receipt []byte)
	entity ecs.Entity
	out    bool

	waiting []frame // by tick
	current frame
	fresh   ecs.Tick // when current was first applied
	spawns  uint32   // in this tick

	receipt     [receiptLen]byte
	slowest     uint16 // the delay, in subticks and with an unknown offset, of the message in receipt
	hasReceipt  bool
	nextReceipt ecs.Tick
}

// receiptTicks is the time between receipts.
const receiptTicks = 4

// NewServer makes a world, which has a replication source, the server's.
func NewServer(w *ecs.World, tickRate int) *Server {
	s := &Server{TickRate: tickRate, world: w, types: bridge.Of(w).Types}
	if s.Spare = s.types.NewInputs(); len(s.Spare) > 0 {
		s.predicted, s.byView, s.idle = ecs.StoreOf[bridge.Predicted](w), map[*pvs.View]*Player{}, s.Spare.encode()
		s.maxRepeat = ecs.Tick(math.Ceil(Ticks(MaxRepeat, tickRate)))
	}
	Of(w).Server = s
	return s
}

// Join adds a client, or returns nil if the game has no inputs. Send must not keep its argument.
func (s *Server) Join(view *pvs.View, send func(receipt []byte)) *Player {
	if s.predicted == nil {
		return nil
	}
	p := &Player{Inputs: s.types.NewInputs(), server: s, view: view, send: send, waiting: make([]frame, windowOf(s.TickRate))}
	s.players, s.byView[view] = append(s.players, p), p
	return p
}

// Leave removes the player.
func (p *Player) Leave() {
	if p == nil {
		return
	}
	p.Attach(ecs.Entity{})
	p.server.players = slices.DeleteFunc(p.server.players, func(o *Player) bool { return o == p })
	delete(p.server.byView, p.view)
}

// Attach names the entity that the inputs are for, in place of any other.
func (p *Player) Attach(e ecs.Entity) {
	if p == nil {
		return
	}
	s := p.server
	if mark := s.predicted.Get(p.entity); mark != nil && mark.Born == 0 && !s.attached(p.entity, p) {
		s.predicted.Remove(p.entity)
	}
	if p.entity = e; !s.predicted.Has(e) {
		s.predicted.Set(e, bridge.Predicted{})
	}
}

func (s *Server) attached(e ecs.Entity, besides *Player) bool {
	return slices.ContainsFunc(s.players, func(p *Player) bool { return p != besides && p.entity == e })
}

// SetPlaying says whether the inputs count.
func (p *Player) SetPlaying(playing bool) {
	if p != nil {
		p.out = !playing
	}
}

// Receive takes a client's message, before the systems of a tick. No client of this build causes an error.
func (p *Player) Receive(message []byte) error {
	if p == nil {
		return errors.New("this game has no inputs")
	}
	if len(message) < stampLen {
		return errMalformed
	}
	s := p.server
	now, window := s.world.Tick(), ecs.Tick(len(p.waiting))
	var err error
	if s.frames, err = parseFrames(s.frames[:0], message[stampLen:]); err != nil {
		return err
	}
	for i := range s.frames {
		f := &s.frames[i]
		slot := &p.waiting[f.tick%window]
		if f.tick < now {
			slot = &p.current // too late for its own tick, but better to repeat than an older one
		}
		if f.tick <= p.current.tick || f.tick >= now && f.tick-now >= window || slot.tick == f.tick && bytes.Equal(slot.inputs, f.inputs) {
			continue
		}
		if err := s.check(f.inputs); err != nil {
			return fmt.Errorf("the input of tick %d: %w", f.tick, err)
		}
		if slot.set(f); slot == &p.current {
			p.fresh = now
		}
	}

	if delay := uint16(now)*subticks - binary.LittleEndian.Uint16(message); !p.hasReceipt || int16(delay-p.slowest) > 0 {
		p.slowest, p.hasReceipt = delay, true
		copy(p.receipt[:], message[:stampLen])
		binary.LittleEndian.PutUint32(p.receipt[stampLen:], uint32(now))
	}
	return nil
}

// check looks at the floats as they are once decoded, since a finite one can overflow a narrower field.
func (s *Server) check(inputs []byte) error {
	if err := s.Spare.decode(&s.reader, inputs); err != nil {
		return err
	}
	s.writer.Reset()
	for _, value := range s.Spare {
		value.Write(&s.writer)
	}
	if zeroNonFinite(s.writer.Buf) {
		return errNotFinite
	}
	return s.writer.Err()
}

// Begin picks each player's input for the tick, and sends the receipts that are due.
func (s *Server) Begin() {
	now := s.world.Tick()
	for _, p := range s.players {
		if f := &p.waiting[now%ecs.Tick(len(p.waiting))]; f.tick == now {
			p.current.set(f)
			p.fresh = now
		}
		inputs := p.current.inputs
		if inputs == nil || now-p.fresh > s.maxRepeat {
			inputs = s.idle
		}
		_ = p.Inputs.decode(&s.reader, inputs) // they were checked when they came
		p.spawns = 0

		if p.hasReceipt && now >= p.nextReceipt {
			p.send(p.receipt[:])
			p.hasReceipt, p.nextReceipt = false, now+receiptTicks
		}
	}
}

// End follows the systems. It rounds the predicted entities, as their clients do, so that both go on from the same values.
func (s *Server) End() {
	if s.predicted != nil {
		for e := range s.predicted.All() {
			s.types.Round(e)
		}
	}
	for _, f := range s.AfterTick {
		f()
	}
}

// Players yields those who are in the game and have an entity.
func (s *Server) Players(yield func(ecs.Entity, Inputs) bool) {
	for _, p := range s.players {
		if !p.out && s.world.Alive(p.entity) && !s.world.IsPaused(p.entity) && !yield(p.entity, p.Inputs) {
			return
		}
	}
}

func (s *Server) ownerOf(e ecs.Entity) *Player { return s.byView[pvs.IndexOf(s.world).Owner(e)] }

// Spawn makes a predicted entity that belongs to by's owner, if it has one. The prototype may be nil.
func (s *Server) Spawn(by ecs.Entity, proto *ecs.Prototype) ecs.Entity {
	e, mark := spawnFrom(s.world, proto), bridge.Predicted{Born: s.world.Tick()}
	if p := s.ownerOf(by); p != nil {
		mark.Serial = p.spawns
		p.spawns++
		p.view.Own(e, true)
	}
	ecs.StoreOf[bridge.Predicted](s.world).Set(e, mark)
	return e
}

// ViewDelay returns how many ticks ago lies the state of target that viewer's
// owner was looking at. It is zero if there is no owner, or it predicts target.
func (s *Server) ViewDelay(viewer, target ecs.Entity) float64 {
	p := s.ownerOf(viewer)
	if p == nil || s.predicted.Has(target) && s.ownerOf(target) == p {
		return 0
	}
	return float64(p.current.viewDelay) / subticks
}
