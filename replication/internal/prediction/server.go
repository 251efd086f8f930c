package prediction

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/tickwire/tickwire/codegen/wire"
	"github.com/tickwire/tickwire/ecs"
	"github.com/tickwire/tickwire/internal/driver"
	"github.com/tickwire/tickwire/internal/prefetch"
	"github.com/tickwire/tickwire/internal/seam"
	"github.com/tickwire/tickwire/pvs"
	"github.com/tickwire/tickwire/replication/internal/schema"
	"github.com/tickwire/tickwire/replication/internal/sender"
)

// A Server gives each player one input on each tick.
type Server struct {
	TickRate int
	Columns  *schema.Columns
	// Spare tells which input types there are, and takes what is decoded only to check it.
	Spare Inputs
	// AfterTick is called once a tick's state is final.
	AfterTick []func()

	world     *ecs.World
	types     *schema.Schema
	sender    *sender.Sender
	recorder  recorder
	readOrder readOrder
	predicted *ecs.Store[schema.Predicted] // nil in a game that predicts nothing
	players   []*Player                    // in order of joining
	byView    map[*pvs.View]*Player
	idle      []byte // the zero inputs
	maxRepeat ecs.Tick
	window    ecs.Tick // how far ahead an input or a command may be
	time      timekeeper
	commands  commandTypes
	// commanding lists the players who have a command in this tick.
	commanding []*Player
	exact      exactValues

	// codec is how the server and its players read inputs and commands.
	codec  seam.Codec
	reader wire.Reader
	writer wire.Writer
	frames []frame
}

// A Player is one client's inputs, commands, spawns and queries.
type Player struct {
	// Inputs are those of the tick in progress.
	Inputs Inputs

	server *Server
	view   *pvs.View
	client *sender.Client
	timing *receiptSender
	entity ecs.Entity
	out    bool
	// reader resolves the aliases of this client's spawns.
	reader wire.Reader

	waiting []frame // by tick
	// inputBytes is where the waiting inputs lie side by side, unless they are long.
	inputBytes []byte
	current    frame
	fresh      ecs.Tick // when current was first applied

	spawns   serverSpawns
	commands playerCommands
	queries  playerQueries
}

// usualInputBytes is the room that each waiting input starts with.
const usualInputBytes = 8

// noInputs is the player of a game that has no inputs and no commands.
type noInputs struct {
	server *Server
	timing *receiptSender
}

var errNoInputs = errors.New("this game has no inputs")

func (noInputs) Receive([]byte) error                  { return errNoInputs }
func (noInputs) ReceiveCommands([]byte) error          { return errNoInputs }
func (noInputs) ReceiveQuery([]byte) error             { return errNoInputs }
func (noInputs) AppendReport(dst []byte, _ int) []byte { return dst }
func (noInputs) Resolve(e ecs.Entity) ecs.Entity       { return e }
func (noInputs) AddTo(*prefetch.Duplex)                {}
func (noInputs) Attach(ecs.Entity)                     {}
func (noInputs) SetPlaying(bool)                       {}
func (noInputs) CommandsActed() uint32                 { return 0 }
func (p noInputs) Leave()                              { p.server.time.leave(p.timing) }

// NewServer makes the columns' world a server's.
func NewServer(columns *schema.Columns, clients *sender.Sender, tickRate int) *Server {
	w := columns.World
	s := &Server{
		TickRate: tickRate, Columns: columns, world: w, types: columns.Schema, sender: clients,
		Spare: newInputs(columns.Schema), time: newTimekeeper(tickRate),
	}
	if s.types.Predicts() {
		s.recorder, s.commands = newRecorder(columns), newCommandTypes(s.types)
		s.window, s.exact.byIndex = windowOf(tickRate), map[uint32]answer{}
		s.predicted, s.byView, s.idle = ecs.StoreOf[schema.Predicted](w), map[*pvs.View]*Player{}, s.Spare.encode()
		s.maxRepeat = repeatTicks(tickRate)
	}
	Of(w).Server = s
	return s
}

// Join adds a client. Send must not keep its argument.
func (s *Server) Join(view *pvs.View, send func(receipt []byte)) driver.Player {
	client := s.sender.ClientOf(view)
	if s.predicted == nil {
		return noInputs{s, s.time.join(send, client.Shed)}
	}
	p := &Player{Inputs: newInputs(s.types), server: s, view: view, client: client, timing: s.time.join(send, client.Shed), waiting: make([]frame, s.window)}
	p.inputBytes = make([]byte, len(p.waiting)*usualInputBytes)
	for n := range p.waiting {
		p.waiting[n].inputs = slices.Clip(p.inputBytes[n*usualInputBytes:][:usualInputBytes])[:0]
	}
	p.reader.MapEntity = p.Resolve
	seam.Set(&p.reader, s.codec)
	s.players, s.byView[view] = append(s.players, p), p
	return p
}

// AddTo adds what a message of inputs, and a report, will touch.
func (p *Player) AddTo(footprints *prefetch.Duplex) {
	in := &footprints.In
	prefetch.Add(in, p)
	prefetch.Add(in, p.timing)
	prefetch.AddSlice(in, p.waiting)
	prefetch.AddSlice(in, p.inputBytes)
	prefetch.Add(&footprints.Out, &p.queries)
}

// Leave removes the player.
func (p *Player) Leave() {
	p.Attach(ecs.Entity{})
	p.server.players = slices.DeleteFunc(p.server.players, func(o *Player) bool { return o == p })
	delete(p.server.byView, p.view)
	p.server.time.leave(p.timing)
}

// attachedSerial tells the Predicted component that attaching gave an entity from one that the game or a spawn did.
const attachedSerial = 1

// Attach names the entity that the inputs are for, in place of any other. The entity has
// the Predicted component from then on. Detaching takes that away, unless the game has set one.
func (p *Player) Attach(e ecs.Entity) {
	predicted := p.server.predicted
	if mark := predicted.Get(p.entity); e != p.entity && mark != nil && spawnIDOf(*mark) == (spawnID{serial: attachedSerial}) {
		predicted.Remove(p.entity)
	}
	p.entity = e
	if !predicted.Has(e) {
		predicted.Set(e, schema.Predicted{Serial: attachedSerial})
	}
}

// SetPlaying says whether the inputs count.
func (p *Player) SetPlaying(playing bool) {
	p.out = !playing
}

// Receive takes a client's message, before the systems of a tick. No client of this build causes an error.
func (p *Player) Receive(message []byte) error {
	if len(message) < stampLen {
		return errMalformed
	}
	s := p.server
	now, window := s.world.Tick(), ecs.Tick(len(p.waiting))
	var err error
	s.frames, err = parseFrames(s.frames[:0], message[stampLen:])
	if err != nil {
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
		if err := s.checkValues(s.Spare, f.inputs); err != nil {
			return fmt.Errorf("the input of tick %d: %w", f.tick, err)
		}
		slot.set(f)
		if slot == &p.current {
			p.fresh = now
		}
	}
	p.timing.onMessage(binary.LittleEndian.Uint16(message))
	return nil
}

// checkValues says whether inputs or a command decode, to finite values. It looks at
// the floats as they are once decoded, since a finite one can overflow a narrower field.
func (s *Server) checkValues(scratch Inputs, data []byte) error {
	if err := scratch.decode(&s.reader, data); err != nil {
		return err
	}
	s.writer.Reset()
	for _, value := range scratch {
		value.Write(&s.writer)
	}
	if zeroNonFinite(s.writer.Buf) {
		return errNotFinite
	}
	return s.writer.Err()
}

// BeginTick picks each player's input and commands for the tick, and sends the receipts that are due.
func (s *Server) BeginTick(at time.Time) {
	now := s.world.Tick()
	s.time.beginTick(now, at)
	s.commanding = s.commanding[:0]
	s.readOrder.beginTick(len(s.commands.types))
	for _, p := range s.players {
		if f := &p.waiting[now%ecs.Tick(len(p.waiting))]; f.tick == now {
			p.current.set(f)
			p.fresh = now
		}
		inputs := p.current.inputs
		if inputs == nil || now-p.fresh > s.maxRepeat {
			inputs = s.idle
		}
		_ = p.Inputs.decode(&p.reader, inputs) // they were checked when they came
		p.spawns.spawnNamer = spawnNamer{}
		hasCommands := p.pickCommands()
		if hasCommands {
			s.commanding = append(s.commanding, p)
		}
	}
}

// EndTick rounds the predicted entities after the systems, as their clients do, so that both go on from the same values.
func (s *Server) EndTick() {
	if s.predicted != nil {
		for e := range s.predicted.All() {
			s.recorder.round(e)
		}
		s.recorder.removeStaleFines()
		s.measureQueried()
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

// ViewDelay returns how many ticks ago lies the state of a part of target that viewer's
// owner was looking at. It is zero if there is no owner, or it predicts that part.
func (s *Server) ViewDelay(viewer, target ecs.Entity, part Parts) float64 {
	p := s.ownerOf(viewer)
	if p == nil || s.predicted.Has(target) && s.ownerOf(target) == p || p.predicts(target, part) {
		return 0
	}
	delay := float64(p.current.viewDelay) / subticks
	if s.world.Alive(target) && s.ownerOf(target) != p {
		delay += float64(p.client.Lag(target.Index()))
	}
	return delay
}

// LongestLag bounds what an entity's lower rate adds to its ViewDelay.
func (s *Server) LongestLag() float64 { return float64(s.sender.LongestLag()) }
