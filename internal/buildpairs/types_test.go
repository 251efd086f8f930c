package buildpairs

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
)

// This file makes random wire types, and changes them as a game's next release might.

type kind int

const (
	boolKind kind = iota
	intKind
	uintKind
	floatKind
	stringKind
	entityKind
	sliceKind
	arrayKind
	mapKind
	pointerKind
	structKind
)

// A node is a wire type. It never changes once a build has it.
type node struct {
	kind      kind
	bits, max int
	step      float64
	key, elem *node
	members   []member
	// slot is the place of a number in a body.
	slot int
}

type member struct {
	name  string
	typ   *node
	owner bool
}

const arrayLen = 2

func (n *node) member(name string) *member {
	if i := slices.IndexFunc(n.members, func(m member) bool { return m.name == name }); i >= 0 {
		return &n.members[i]
	}
	return nil
}

// shape is the text that the generator would write.
func (n *node) shape() string {
	text := map[kind]string{boolKind: "bool", stringKind: "string", entityKind: "entity"}[n.kind]
	switch n.kind {
	case intKind:
		text = fmt.Sprint("int", n.bits)
	case uintKind:
		text = fmt.Sprint("uint", n.bits)
	case floatKind:
		text = fmt.Sprint("float", n.bits)
	case sliceKind:
		text = "[]" + n.elem.shape()
	case arrayKind:
		text = fmt.Sprintf("[%d]%s", arrayLen, n.elem.shape())
	case mapKind:
		text = "map[" + n.key.shape() + "]" + n.elem.shape()
	case pointerKind:
		text = "*" + n.elem.shape()
	case structKind:
		var members []string
		for _, m := range n.members {
			members = append(members, m.name+" "+m.typ.shape())
		}
		text = "{" + strings.Join(members, "; ") + "}"
	default:
	}
	if n.step != 0 {
		text += fmt.Sprintf("(quant=%g)", n.step)
	}
	if n.max != 0 {
		text += fmt.Sprintf("(max=%d)", n.max)
	}
	return text
}

// A designer makes types and changes them.
type designer struct {
	*rand.Rand
	names, slots int
}

func pick[T any](r *rand.Rand, from ...T) T { return from[r.IntN(len(from))] }

func (d *designer) oneIn(n int) bool { return d.IntN(n) == 0 }

// name returns a new name, which may sort anywhere.
func (d *designer) name() string {
	d.names++
	return fmt.Sprintf("%c%d", 'A'+d.IntN(26), d.names)
}

// These steps are powers of two, so that the model's arithmetic is exact.
func (d *designer) step() float64 { return pick(d.Rand, 0, 1.0/64, 0.25, 2) }
func (d *designer) width() int    { return pick(d.Rand, 8, 16, 32, 64) }
func (d *designer) limit() int    { return pick(d.Rand, 0, 2, 5, 40) }

func (d *designer) typ(depth int) *node {
	n := &node{kind: kind(d.IntN(int(entityKind) + 1))}
	if depth > 0 && d.oneIn(2) {
		n.kind = pick(d.Rand, sliceKind, arrayKind, mapKind, pointerKind, structKind, structKind)
	}
	switch n.kind {
	case intKind, uintKind:
		n.bits = d.width()
	case floatKind:
		n.bits, n.step = pick(d.Rand, 32, 64), d.step()
	case sliceKind, arrayKind, pointerKind:
		n.elem = d.typ(depth - 1)
	case mapKind:
		n.key, n.elem = &node{kind: intKind, bits: d.width()}, d.typ(depth-1)
	case structKind:
		return d.record(depth - 1)
	default:
	}
	return n
}

func (n *node) hasLength() bool {
	return n.kind == stringKind || n.kind == sliceKind || n.kind == mapKind
}

func (d *designer) member(depth int) member {
	m := member{name: d.name(), typ: d.typ(depth), owner: d.oneIn(4)}
	if m.typ.hasLength() {
		m.typ.max = d.limit()
	}
	return m
}

func (d *designer) record(depth int) *node {
	n := &node{kind: structKind}
	for range d.IntN(5) {
		n.members = append(n.members, d.member(depth))
	}
	return n
}

// change returns the next release of a type. NewMember makes the fields that it gains, and reports false if there can be no more.
func (d *designer) change(old *node, newMember func() (member, bool), newStep func() float64) *node {
	if old == nil {
		return nil
	}
	n := new(*old)
	n.key, n.elem, n.members = d.change(old.key, newMember, newStep), d.change(old.elem, newMember, newStep), nil
	switch {
	case (n.kind == intKind || n.kind == uintKind) && d.oneIn(3):
		n.kind, n.bits = pick(d.Rand, intKind, n.kind), d.width()
	case n.kind == floatKind && d.oneIn(2):
		n.step = newStep()
	}
	for _, m := range old.members {
		if d.oneIn(6) && m.name != driving {
			continue
		}
		m.typ = d.change(m.typ, newMember, newStep)
		if m.typ.hasLength() && d.oneIn(3) {
			m.typ.max = d.limit()
		}
		m.owner = m.owner != (d.oneIn(6) && m.name != driving)
		n.members = append(n.members, m)
	}
	for n.kind == structKind && d.oneIn(3) {
		if m, ok := newMember(); ok {
			n.members = append(n.members, m)
		}
	}
	if d.oneIn(3) {
		d.Shuffle(len(n.members), func(i, j int) { n.members[i], n.members[j] = n.members[j], n.members[i] })
	}
	return n
}

func (d *designer) changeAny(old *node) *node {
	return d.change(old, func() (member, bool) { return d.member(1), true }, d.step)
}

// A body is a struct of numbers that the shared systems work on. Every build has the field that is named driving, in slot 0.
const (
	driving   = "Speed"
	bodySlots = 24
)

// These steps are not powers of two, nor multiples of each other.
func (d *designer) bodyStep() float64 { return pick(d.Rand, 0, 0.001, 0.007, 0.01, 0.05) }

func (d *designer) bodyMember() (member, bool) {
	if d.slots >= bodySlots-1 {
		return member{}, false
	}
	m := member{name: d.name(), owner: d.oneIn(5), typ: &node{kind: structKind}}
	if d.oneIn(4) {
		for range 2 {
			if inner, ok := d.bodyMember(); ok {
				m.typ.members = append(m.typ.members, inner)
			}
		}
		return m, true
	}
	d.slots++
	m.typ = &node{kind: floatKind, bits: 64, step: d.bodyStep(), slot: d.slots}
	if d.oneIn(4) {
		m.typ = &node{kind: intKind, bits: d.width(), slot: d.slots}
	}
	return m, true
}

func (d *designer) body() *node {
	d.slots = 0
	n := &node{kind: structKind, members: []member{{name: driving, typ: &node{kind: floatKind, bits: 64, step: d.bodyStep()}}}}
	for range d.IntN(4) {
		if m, ok := d.bodyMember(); ok {
			n.members = append(n.members, m)
		}
	}
	return n
}

func (d *designer) changeBody(old *node) *node {
	numbers := old.numbers()
	d.slots = numbers[len(numbers)-1].slot
	return d.change(old, d.bodyMember, d.bodyStep)
}

// numbers returns the numbers of a body, in order of slot.
func (n *node) numbers() []*node {
	if n.kind != structKind {
		return []*node{n}
	}
	var all []*node
	for _, m := range n.members {
		all = append(all, m.typ.numbers()...)
	}
	slices.SortFunc(all, func(a, b *node) int { return a.slot - b.slot })
	return all
}
