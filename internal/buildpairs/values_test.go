package buildpairs

import (
	"fmt"
	"maps"
	"math"
	"math/big"
	"math/rand/v2"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/tickwire/tickwire/codegen/wire"
	"github.com/tickwire/tickwire/ecs"
)

// This file has the values of random types, their codec, and the model of what another build makes of them.
// The model works on values, and knows nothing of shapes' texts, plans or bytes.

// A value is of some node. The zero value is the zero of each. It never changes once it has been made.
type value struct {
	flag   bool
	whole  *big.Int
	float  float64
	text   string
	entity ecs.Entity
	// items are the elements of a slice or an array, what a pointer points at, or the values of a map, beside its keys.
	items, keys []value
	fields      map[string]value
}

func (v value) integer() *big.Int {
	if v.whole == nil {
		return new(big.Int)
	}
	return v.whole
}

func (v value) item(i int) value {
	if i < len(v.items) {
		return v.items[i]
	}
	return value{}
}

// bounds returns the least and the greatest value of an integer type.
func (n *node) bounds() (least, greatest *big.Int) {
	one := big.NewInt(1)
	if n.kind == uintKind {
		return new(big.Int), new(big.Int).Sub(new(big.Int).Lsh(one, uint(n.bits)), one)
	}
	half := new(big.Int).Lsh(one, uint(n.bits-1))
	return new(big.Int).Neg(half), half.Sub(half, one)
}

// A filler makes random values, which name some of its entities.
type filler struct {
	*rand.Rand
	entities []ecs.Entity
}

func (f filler) length(n *node) int {
	length := pick(f.Rand, 0, 1, 2, 3, 6)
	if n.max != 0 {
		return min(length, n.max)
	}
	return length
}

func (f filler) value(n *node) (v value) {
	switch n.kind {
	case boolKind:
		v.flag = f.IntN(2) == 0
	case intKind, uintKind:
		least, greatest := n.bounds()
		small := big.NewInt(f.Int64N(100))
		v.whole = pick(f.Rand, least, greatest, small, small, small, small, new(big.Int).Rsh(greatest, f.UintN(uint(n.bits))))
	case floatKind:
		v.float = float64(f.IntN(1<<16)-1<<15) / 1024
	case stringKind:
		for range f.length(n) {
			if longer := v.text + pick(f.Rand, "a", "é", "語"); n.max == 0 || len(longer) <= n.max {
				v.text = longer
			}
		}
	case entityKind:
		v.entity = pick(f.Rand, f.entities...)
	case sliceKind:
		v.items = f.values(n.elem, f.length(n))
	case arrayKind:
		v.items = f.values(n.elem, arrayLen)
	case pointerKind:
		v.items = f.values(n.elem, f.IntN(2))
	case mapKind:
		for _, key := range f.values(n.key, f.length(n)) {
			if !slices.ContainsFunc(v.keys, func(k value) bool { return k.whole.Cmp(key.whole) == 0 }) {
				v.keys, v.items = append(v.keys, key), append(v.items, f.value(n.elem))
			}
		}
	case structKind:
		v.fields = map[string]value{}
		for _, m := range n.members {
			v.fields[m.name] = f.value(m.typ)
		}
	}
	return v
}

func (f filler) values(n *node, count int) (all []value) {
	for range count {
		all = append(all, f.value(n))
	}
	return all
}

// with returns a struct with another value in one field.
func (v value) with(name string, field value) value {
	fields := map[string]value{}
	maps.Copy(fields, v.fields)
	fields[name] = field
	return value{fields: fields}
}

func (n *node) nillable() bool { return n.kind == pointerKind || n.kind == entityKind }

// write does as generated code would.
func (n *node) write(w *wire.Writer, v value) {
	if n.max != 0 {
		w.Limit(len(v.items)+len(v.text), n.max, "field")
	}
	switch n.kind {
	case boolKind:
		w.Bool(v.flag)
	case intKind:
		w.Int(v.integer().Int64())
	case uintKind:
		w.Uint(v.integer().Uint64())
	case floatKind:
		n.writeNumber(w, v.float)
	case stringKind:
		w.String(v.text)
	case entityKind:
		w.Entity(v.entity)
	case sliceKind:
		w.Array(len(v.items))
		for _, item := range v.items {
			n.elem.write(w, item)
		}
	case arrayKind:
		w.Array(arrayLen)
		for i := range arrayLen {
			n.elem.write(w, v.item(i))
		}
	case pointerKind:
		if len(v.items) == 0 {
			w.Nil()
			return
		}
		if n.elem.nillable() {
			w.Array(1)
		}
		n.elem.write(w, v.items[0])
	case mapKind:
		w.BeginMap(len(v.keys))
		for i, key := range v.keys {
			w.Entry()
			n.key.write(w, key)
			n.elem.write(w, v.items[i])
		}
		w.EndMap(len(v.keys))
	case structKind:
		w.Array(len(n.members))
		for _, m := range n.members {
			m.typ.write(w, v.fields[m.name])
		}
	}
}

func (n *node) writeNumber(w *wire.Writer, v float64) {
	if n.step != 0 {
		w.Quant(v, n.step)
	} else {
		w.Float(v)
	}
}

func (n *node) readNumber(r *wire.Reader) float64 {
	if n.step != 0 {
		return r.Quant(n.step)
	}
	return r.Float()
}

// read is as strict as generated code.
func (n *node) read(r *wire.Reader) (v value) {
	if n.max != 0 {
		r.Limit(n.max, "field")
	}
	switch n.kind {
	case boolKind:
		v.flag = r.Bool()
	case intKind, uintKind:
		v.whole = n.readInteger(r)
	case floatKind:
		v.float = n.readNumber(r)
	case stringKind:
		wire.ReadString(r, &v.text)
	case entityKind:
		v.entity = r.Entity()
	case sliceKind:
		wire.ReadSlice(r, &v.items, 1)
	case arrayKind:
		r.Array(arrayLen)
		v.items = make([]value, arrayLen)
	case pointerKind:
		if r.Nil() {
			return v
		}
		if n.elem.nillable() {
			r.Array(1)
		}
		v.items = make([]value, 1)
	case mapKind:
		for range wire.ReadMap(r, new(map[int]int), 2) {
			v.keys, v.items = append(v.keys, n.key.read(r)), append(v.items, n.elem.read(r))
		}
		return v
	case structKind:
		r.Array(len(n.members))
		v.fields = map[string]value{}
		for _, m := range n.members {
			v.fields[m.name] = m.typ.read(r)
		}
	}
	for i := range v.items {
		v.items[i] = n.elem.read(r)
	}
	return v
}

func (n *node) readInteger(r *wire.Reader) *big.Int {
	var whole *big.Int
	if n.kind == intKind {
		whole = big.NewInt(r.Int())
	} else {
		whole = new(big.Int).SetUint64(r.Uint())
	}
	if least, greatest := n.bounds(); whole.Cmp(least) < 0 || whole.Cmp(greatest) > 0 {
		r.Array(-1) // which fails the reader
	}
	return whole
}

// describe returns a text that is equal for equal values. Name says what to call an entity.
func (n *node) describe(v value, name func(ecs.Entity) ecs.Entity) string {
	var parts []string
	switch n.kind {
	case structKind:
		for _, m := range n.members {
			parts = append(parts, m.name+":"+m.typ.describe(v.fields[m.name], name))
		}
	case mapKind:
		for i, key := range v.keys {
			parts = append(parts, key.integer().String()+":"+n.elem.describe(v.items[i], name))
		}
		slices.Sort(parts)
	case arrayKind:
		parts = []string{n.elem.describe(v.item(0), name), n.elem.describe(v.item(1), name)}
	case sliceKind, pointerKind:
		for _, item := range v.items {
			parts = append(parts, n.elem.describe(item, name))
		}
	case entityKind:
		return name(v.entity).String()
	case boolKind:
		return fmt.Sprint(v.flag)
	case stringKind:
		return fmt.Sprintf("%q", v.text)
	case floatKind:
		return fmt.Sprint(v.float + 0) // which turns -0 into 0
	case intKind, uintKind:
		return v.integer().String()
	}
	return "[" + strings.Join(parts, " ") + "]"
}

// A model says what arrives of a value that is sent from one build to another.
type model struct {
	// toServer is set if the receiver is the server, which rounds to its own step as well.
	toServer bool
	// misfit is set once something has not fitted the receiver.
	misfit bool
}

func roundTo(v, step float64) float64 {
	if step == 0 {
		return v
	}
	return math.RoundToEven(v/step) * step
}

func (m *model) arrives(v value, from, to *node) (got value) {
	switch to.kind {
	case intKind, uintKind:
		least, greatest := to.bounds()
		three := []*big.Int{least, v.integer(), greatest}
		slices.SortFunc(three, (*big.Int).Cmp)
		got.whole = three[1]
		m.misfit = m.misfit || got.whole.Cmp(v.integer()) != 0
	case floatKind:
		got.float = roundTo(v.float, from.step)
		if m.toServer {
			got.float = roundTo(got.float, to.step)
		}
	case stringKind:
		got.text = v.text
		for to.max != 0 && len(got.text) > to.max {
			_, size := utf8.DecodeLastRuneInString(got.text)
			got.text, m.misfit = got.text[:len(got.text)-size], true
		}
	case sliceKind, arrayKind, pointerKind:
		for i, item := range v.items {
			if to.max != 0 && i >= to.max {
				m.misfit = true
				break
			}
			got.items = append(got.items, m.arrives(item, from.elem, to.elem))
		}
	case mapKind:
		return m.entries(v, from, to)
	case structKind:
		got.fields = map[string]value{}
		for _, field := range to.members {
			if sent := from.member(field.name); sent != nil {
				got.fields[field.name] = m.arrives(v.fields[field.name], sent.typ, field.typ)
			}
		}
	default:
		return v
	}
	return got
}

// entries keeps those whose keys fit, and of too many the first on the wire: the keys from 0 up, and then the negative ones.
func (m *model) entries(v value, from, to *node) (got value) {
	order := make([]int, len(v.keys))
	encoded := make([]string, len(v.keys))
	for i, key := range v.keys {
		var w wire.Writer
		from.key.write(&w, key)
		order[i], encoded[i] = i, string(w.Buf)
	}
	slices.SortFunc(order, func(a, b int) int { return strings.Compare(encoded[a], encoded[b]) })
	for _, i := range order {
		var ofKey model
		ofKey.arrives(v.keys[i], from.key, to.key)
		if ofKey.misfit || to.max != 0 && len(got.keys) == to.max {
			m.misfit = true
			continue
		}
		got.keys, got.items = append(got.keys, v.keys[i]), append(got.items, m.arrives(v.items[i], from.elem, to.elem))
	}
	return got
}
