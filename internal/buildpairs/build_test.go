package buildpairs

import (
	"iter"
	"maps"
	"math"
	"slices"

	"github.com/tickwire/tickwire"
	"github.com/tickwire/tickwire/codegen/wire"
	"github.com/tickwire/tickwire/ecs"
	"github.com/tickwire/tickwire/events"
	"github.com/tickwire/tickwire/replication"
	"github.com/tickwire/tickwire/replication/predict"
)

// This file makes a random build, and registers it as generated code would.

type role int

const (
	componentRole role = iota
	eventRole
	requestRole
	inputRole
	commandRole
	roles
)

// A declared is one of a build's types.
type declared struct {
	name       string
	role       role
	typ, reply *node
	owner      bool
	// carrier has its Go type, which is another in each build, as after a rename under name=.
	carrier carrier
}

// A build is one release of a random game. Every release has the body, the steering input and the log.
type build struct {
	types       []declared
	body, steer *node
	step        float64
}

// logName is that of a component with a long slice, which travels in fragments and changes by edits.
const logName = "Log"

func (b *build) find(name string) *declared {
	if i := slices.IndexFunc(b.types, func(t declared) bool { return t.name == name }); i >= 0 {
		return &b.types[i]
	}
	return nil
}

func (b *build) all(r role) []declared {
	return slices.DeleteFunc(slices.Clone(b.types), func(t declared) bool { return t.role != r })
}

func (d *designer) declare(r role) declared {
	depth := 2
	if r == inputRole || r == commandRole {
		depth = 1 // they have less room
	}
	return declared{name: d.name(), role: r, typ: d.record(depth), reply: d.record(1), owner: d.oneIn(5)}
}

func (d *designer) firstBuild() *build {
	b := &build{steer: d.body(), step: 1.0 / 64}
	b.body = d.body()
	line := d.record(1)
	line.members = append(line.members, d.member(0))
	b.types = []declared{{name: logName, typ: &node{kind: structKind, members: []member{{name: driving, typ: &node{kind: sliceKind, elem: line}}}}}}
	for _, r := range []role{componentRole, componentRole, componentRole, eventRole, eventRole, requestRole, inputRole, commandRole, commandRole} {
		b.types = append(b.types, d.declare(r))
	}
	d.assignCarriers(b)
	return b
}

func (d *designer) nextBuild(old *build) *build {
	b := &build{body: d.changeBody(old.body), step: pick(d.Rand, old.step, old.step, 0.01, 0.25)}
	b.steer = d.changeBody(old.steer)
	for _, t := range old.types {
		if d.oneIn(6) && t.name != logName {
			continue
		}
		if !d.oneIn(4) {
			t.typ, t.reply, t.owner = d.changeAny(t.typ), d.changeAny(t.reply), t.owner != d.oneIn(8)
		}
		b.types = append(b.types, t)
	}
	for range d.IntN(5) {
		b.types = append(b.types, d.declare(role(d.IntN(int(roles)))))
	}
	d.assignCarriers(b)
	return b
}

func (d *designer) assignCarriers(b *build) {
	all := carriers()
	for i, place := range d.Perm(len(all))[:len(b.types)] {
		b.types[i].carrier = all[place]
	}
}

func (b *build) register(r *replication.Registry) {
	replication.PositionStep(b.step)(r)
	for _, t := range b.types {
		t.carrier.register(r, t)
	}
	replication.RegisterComponent(r, replication.Component[body, body]{
		Name: "Body", Fields: fieldsOf(b.body),
		GetState: func(c, s *body) { *s = *c }, HandleState: func(c, s *body) { *c = *s },
		Write: func(s *body, w *wire.Writer, i int) { s.write(w, b.body.members[i].typ) },
		Read:  func(s *body, r *wire.Reader, i int) { s.read(r, b.body.members[i].typ) },
	})
	write, read := func(s *body, w *wire.Writer) { s.write(w, b.steer) }, func(s *body, r *wire.Reader) { s.read(r, b.steer) }
	replication.RegisterInput(r, replication.Input[body]{Name: "Steer", Shape: b.steer.shape(), Write: write, Read: read})
	replication.RegisterCommand(r, replication.Command[body]{Name: "Shove", Shape: b.steer.shape(), Write: write, Read: read})
}

func fieldsOf(n *node) (fields []replication.Field) {
	for _, m := range n.members {
		fields = append(fields, replication.Field{Name: m.name, Shape: m.typ.shape(), OwnerOnly: m.owner})
	}
	return fields
}

// A body holds its numbers by value, as it must for the server to round it on each tick.
type body struct{ numbers [bodySlots]float64 }

func (b *body) write(w *wire.Writer, n *node) {
	if n.kind != structKind {
		n.writeNumber(w, b.numbers[n.slot])
		return
	}
	w.Array(len(n.members))
	for _, m := range n.members {
		b.write(w, m.typ)
	}
}

func (b *body) read(r *wire.Reader, n *node) {
	if n.kind != structKind {
		b.numbers[n.slot] = n.readNumber(r)
		return
	}
	r.Array(len(n.members))
	for _, m := range n.members {
		b.read(r, m.typ)
	}
}

func (b *body) sum() (sum float64) {
	for _, v := range b.numbers {
		sum += v
	}
	return sum
}

// addSystem adds the shared system. It changes every number that this build's body has, by every number of this build's
// input. A player is rounded on each tick, and the crate, which anyone may shove, is predicted from its residuals.
func (b *build) addSystem(w *ecs.World, crate func() ecs.Entity) error {
	bodies, transforms, numbers := ecs.StoreOf[body](w), ecs.StoreOf[ecs.Transform](w), b.body.numbers()
	push := func(e ecs.Entity, by float64) {
		state := bodies.Mut(e)
		for _, n := range numbers {
			if v := &state.numbers[n.slot]; n.kind == floatKind {
				*v = float64(*v*math.Ln2) + float64(by*(math.Pi+float64(n.slot))/29)
			} else {
				*v = math.Mod(*v+1, 100)
			}
		}
		move := func(at *float64) { *at = min(max(*at+state.numbers[0]/4, -4), 4) }
		if t := transforms.Mut(e); t != nil {
			move(&t.Pos.X)
		} else {
			move(&ecs.StoreOf[ecs.Transform3](w).Mut(e).Pos.Z)
		}
	}
	return w.AddSystem(ecs.System{Name: "push", Run: func(w *ecs.World) {
		for e, in := range predict.Inputs[body](w) {
			if by := in.sum(); by != 0 && bodies.Has(e) {
				push(e, by)
			}
		}
		for _, shove := range predict.Commands[body](w) {
			if bodies.Has(crate()) {
				push(crate(), shove.sum())
			}
		}
	}})
}

// A carrier does for a declared type whatever needs its Go type.
type carrier interface {
	register(r *replication.Registry, t declared)
	get(w *ecs.World, e ecs.Entity) (value, bool)
	set(w *ecs.World, e ecs.Entity, v value)
	remove(w *ecs.World, e ecs.Entity)
	provide(p *ecs.Prototype, v value)
	send(b *events.Bus, to events.Audience, v value) error
	sendToServer(b *events.Bus, v value) error
	receive(b *events.Bus, handler func(events.SessionID, value))
	ask(b *events.Bus, to events.SessionID, v value, done func(value, error))
	answer(b *events.Bus, handler func(events.SessionID, value) value)
	setInput(w *ecs.World, v value) error
	inputs(w *ecs.World) iter.Seq2[ecs.Entity, value]
	issue(w *ecs.World, v value) error
	commands(w *ecs.World) iter.Seq2[ecs.Entity, value]
	shares(s *tickwire.Session, c *tickwire.Client, fields ...string) (onServer, onClient bool)
}

func carriers() []carrier {
	return []carrier{
		typed[[0]bool]{}, typed[[1]bool]{}, typed[[2]bool]{}, typed[[3]bool]{}, typed[[4]bool]{}, typed[[5]bool]{}, typed[[6]bool]{},
		typed[[7]bool]{}, typed[[8]bool]{}, typed[[9]bool]{}, typed[[10]bool]{}, typed[[11]bool]{}, typed[[12]bool]{}, typed[[13]bool]{},
	}
}

// A typed is a Go type that holds a value. K only makes it a type of its own.
type typed[K any] struct{ v *value }

type reply struct{ v value }

func (typed[K]) TickwireReply(*reply) {}

func (t *typed[K]) value() value {
	if t.v == nil {
		return value{}
	}
	return *t.v
}

func (typed[K]) register(r *replication.Registry, t declared) {
	write := func(s *typed[K], w *wire.Writer) { t.typ.write(w, s.value()) }
	read := func(s *typed[K], r *wire.Reader) { s.v = new(t.typ.read(r)) }
	event := events.Codec[typed[K]]{Name: t.name, Shape: t.typ.shape(), ToServer: true, ToClient: true, MaxBytes: events.MaxReliableBytes, Write: write, Read: read}
	switch t.role {
	case componentRole:
		replication.RegisterComponent(r, replication.Component[typed[K], typed[K]]{
			Name: t.name, OwnerOnly: t.owner, Fields: fieldsOf(t.typ),
			GetState: func(c, s *typed[K]) { *s = *c }, HandleState: func(c, s *typed[K]) { *c = *s },
			Write: func(s *typed[K], w *wire.Writer, i int) {
				t.typ.members[i].typ.write(w, s.value().fields[t.typ.members[i].name])
			},
			Read: func(s *typed[K], r *wire.Reader, i int) {
				s.v = new(s.value().with(t.typ.members[i].name, t.typ.members[i].typ.read(r)))
			},
		})
	case requestRole:
		event.ReplyShape, event.Reply = t.reply.shape(), events.Codec[reply]{
			Write: func(s *reply, w *wire.Writer) { t.reply.write(w, s.v) },
			Read:  func(s *reply, r *wire.Reader) { s.v = t.reply.read(r) },
		}
		replication.RegisterEvent(r, event)
	case eventRole:
		replication.RegisterEvent(r, event)
	case inputRole:
		replication.RegisterInput(r, replication.Input[typed[K]]{Name: t.name, Shape: t.typ.shape(), Write: write, Read: read})
	default:
		replication.RegisterCommand(r, replication.Command[typed[K]]{Name: t.name, Shape: t.typ.shape(), Write: write, Read: read})
	}
}

func (typed[K]) get(w *ecs.World, e ecs.Entity) (value, bool) {
	if c := ecs.StoreOf[typed[K]](w).Get(e); c != nil {
		return c.value(), true
	}
	return value{}, false
}

func (typed[K]) set(w *ecs.World, e ecs.Entity, v value) {
	ecs.StoreOf[typed[K]](w).Set(e, typed[K]{&v})
}
func (typed[K]) remove(w *ecs.World, e ecs.Entity)    { ecs.StoreOf[typed[K]](w).Remove(e) }
func (typed[K]) provide(p *ecs.Prototype, v value)    { ecs.Provide(p, typed[K]{&v}) }
func (typed[K]) setInput(w *ecs.World, v value) error { return predict.SetInput(w, typed[K]{&v}) }
func (typed[K]) issue(w *ecs.World, v value) error    { return predict.Issue(w, typed[K]{&v}) }

func (typed[K]) send(b *events.Bus, to events.Audience, v value) error {
	return events.Send(b, to, typed[K]{&v})
}

func (typed[K]) sendToServer(b *events.Bus, v value) error {
	return events.SendToServer(b, typed[K]{&v})
}

func (typed[K]) receive(b *events.Bus, handler func(events.SessionID, value)) {
	events.Receive(b, func(from events.SessionID, e *typed[K]) { handler(from, e.value()) })
}

func (typed[K]) ask(b *events.Bus, to events.SessionID, v value, done func(value, error)) {
	hear := func(r *reply, err error) {
		if err != nil {
			r = &reply{}
		}
		done(r.v, err)
	}
	if to == events.Server {
		events.Ask(b, typed[K]{&v}, hear, events.Timeout(events.MaxTimeout))
	} else {
		events.AskClient(b, to, typed[K]{&v}, hear, events.Timeout(events.MaxTimeout))
	}
}

func (typed[K]) answer(b *events.Bus, handler func(events.SessionID, value) value) {
	events.Answer(b, func(from events.SessionID, q *typed[K]) (reply, error) { return reply{handler(from, q.value())}, nil })
}

func (typed[K]) inputs(w *ecs.World) iter.Seq2[ecs.Entity, value] {
	all := map[ecs.Entity]value{}
	for e, in := range predict.Inputs[typed[K]](w) {
		all[e] = in.value()
	}
	return maps.All(all)
}

func (typed[K]) commands(w *ecs.World) iter.Seq2[ecs.Entity, value] {
	return func(yield func(ecs.Entity, value) bool) {
		for e, c := range predict.Commands[typed[K]](w) {
			if !yield(e, c.value()) {
				return
			}
		}
	}
}

func (typed[K]) shares(s *tickwire.Session, c *tickwire.Client, fields ...string) (onServer, onClient bool) {
	return tickwire.Shares[typed[K]](s, fields...), tickwire.Shares[typed[K]](c, fields...)
}
