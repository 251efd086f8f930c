package matrix

import (
	"math"
	"math/big"
	"math/rand/v2"
	"net/netip"
	"reflect"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/tickwire/tickwire/codegen/internal/matrix/foreign"
	"github.com/tickwire/tickwire/codegen/wire"
	"github.com/tickwire/tickwire/ecs"
)

// codec is the generated code of one component.
type codec[T, S any] struct {
	get, handle func(*T, *S)
	write       func(*S, *wire.Writer, int)
	read        func(*S, *wire.Reader, int)
}

var (
	scalars     = codec[Scalars, ScalarsState]{(*Scalars).GetState, (*Scalars).HandleState, tickwireWriteScalarsField, tickwireReadScalarsField}
	named       = codec[Named, NamedState]{(*Named).GetState, (*Named).HandleState, tickwireWriteNamedField, tickwireReadNamedField}
	collections = codec[Collections, CollectionsState]{(*Collections).GetState, (*Collections).HandleState, tickwireWriteCollectionsField, tickwireReadCollectionsField}
	references  = codec[References, ReferencesState]{(*References).GetState, (*References).HandleState, tickwireWriteReferencesField, tickwireReadReferencesField}
	recursive   = codec[Recursive, RecursiveState]{(*Recursive).GetState, (*Recursive).HandleState, tickwireWriteRecursiveField, tickwireReadRecursiveField}
	custom      = codec[Custom, CustomState]{(*Custom).GetState, (*Custom).HandleState, tickwireWriteCustomField, tickwireReadCustomField}
	options     = codec[Options, OptionsState]{(*Options).GetState, (*Options).HandleState, tickwireWriteOptionsField, tickwireReadOptionsField}
)

func (codec[T, S]) fields() int { return reflect.TypeFor[S]().NumField() }

// encode returns each field of a state.
func (c codec[T, S]) encode(t testing.TB, state *S) [][]byte {
	fields := make([][]byte, c.fields())
	for i := range fields {
		var w wire.Writer
		c.write(state, &w, i)
		require.NoError(t, w.Err())
		require.NoError(t, wire.Check(w.Buf))
		fields[i] = w.Buf
	}
	return fields
}

func (c codec[T, S]) decode(t testing.TB, state *S, field int, data []byte) {
	var r wire.Reader
	r.Reset(data)
	c.read(state, &r, field)
	require.NoError(t, r.Err())
	require.Zero(t, r.Len())
}

// send takes a component the whole way from a server to a client.
func (c codec[T, S]) send(t testing.TB, server, client *T) {
	var sent, received S
	c.get(server, &sent)
	for i, data := range c.encode(t, &sent) {
		c.decode(t, &received, i, data)
	}
	c.handle(client, &received)
}

// writeError returns what a server is told about a component.
func (c codec[T, S]) writeError(server *T) error {
	var state S
	var w wire.Writer
	c.get(server, &state)
	for i := range c.fields() {
		c.write(&state, &w, i)
	}
	return w.Err()
}

// filler makes random values of the kind that a trip leaves equal: empty slices are nil, maps are
// not, and times are in UTC.
type filler struct {
	*rand.Rand
	entity func(ecs.Entity) ecs.Entity
}

func newFiller(seed uint64) filler {
	return filler{rand.New(rand.NewPCG(seed, 1)), func(e ecs.Entity) ecs.Entity { return e }}
}

func random[T any](f filler) *T {
	v := new(T)
	f.fill(reflect.ValueOf(v).Elem(), 0)
	return v
}

// bits returns a number of any magnitude, so that every width of encoding comes up.
func (f filler) bits() uint64 { return f.Uint64() >> f.IntN(64) }

func (f filler) signed() int64 { return int64(f.bits()) ^ -f.Int64N(2) }

func (f filler) float() float64 {
	return []float64{0, float64(f.signed()), f.NormFloat64(), math.Inf(-1), 0.5}[f.IntN(5)]
}

func (f filler) bytes() []byte {
	var b []byte
	for range []int{0, 3, 31, 32, 300}[f.IntN(5)] {
		b = append(b, byte(f.Uint32()))
	}
	return b
}

func (f filler) length(depth int) int {
	switch {
	case depth > 5:
		return 0
	case depth == 1 && f.IntN(8) == 0:
		return 17
	}
	return f.IntN(3)
}

func (f filler) special(v reflect.Value) (any, bool) {
	switch v.Interface().(type) {
	case ecs.Entity, target:
		if f.IntN(4) == 0 {
			return ecs.Entity{}, true
		}
		return f.entity(ecs.EntityAt(uint32(f.bits()%(1<<20)), 1+f.Uint32N(300))), true
	case time.Time, stamp:
		return time.Unix(f.signed()>>24, f.Int64N(2)*f.Int64N(1e9)).UTC(), true
	case foreign.Blob:
		return foreign.NewBlob(append(f.bytes(), 1)), true
	case foreign.Words:
		return []foreign.Words{{}, foreign.NewWords("a", string(f.bytes()))}[f.IntN(2)], true
	case foreign.Span:
		return foreign.NewSpan(f.IntN(1000), -f.IntN(1000)), true
	case netip.Addr:
		return netip.AddrFrom4([4]byte{192, 0, 2, byte(f.Uint32())}), true
	case big.Int:
		return *new(big.Int).SetBytes(append(f.bytes(), 1)), true
	}
	return nil, false
}

func (f filler) fill(v reflect.Value, depth int) {
	if value, ok := f.special(v); ok {
		v.Set(reflect.ValueOf(value).Convert(v.Type()))
		return
	}
	switch kind := v.Kind(); {
	case kind == reflect.Bool:
		v.SetBool(f.IntN(2) == 0)
	case v.CanInt():
		v.SetInt(f.signed())
	case v.CanUint():
		v.SetUint(f.bits())
	case v.CanFloat():
		v.SetFloat(f.float())
	case v.CanComplex():
		v.SetComplex(complex(f.float(), f.float()))
	case kind == reflect.String:
		v.SetString(string(f.bytes()))
	case kind == reflect.Pointer && f.length(depth) > 0:
		v.Set(reflect.New(v.Type().Elem()))
		f.fill(v.Elem(), depth+1)
	case kind == reflect.Slice:
		for range f.length(depth) {
			v.Set(reflect.Append(v, f.make(v.Type().Elem(), depth+1)))
		}
	case kind == reflect.Array:
		for i := range v.Len() {
			f.fill(v.Index(i), depth+1)
		}
	case kind == reflect.Map:
		v.Set(reflect.MakeMap(v.Type()))
		for range f.length(depth) {
			v.SetMapIndex(f.make(v.Type().Key(), depth+1), f.make(v.Type().Elem(), depth+1))
		}
	case kind == reflect.Struct:
		for _, field := range v.Fields() {
			if field.CanSet() {
				f.fill(field, depth+1)
			}
		}
	}
}

func (f filler) make(t reflect.Type, depth int) reflect.Value {
	v := reflect.New(t).Elem()
	f.fill(v, depth)
	return v
}

// memoryOf returns the addresses of the mutable memory that a value refers to.
func memoryOf(value any) map[uintptr]bool {
	found := map[uintptr]bool{}
	var visit func(v reflect.Value)
	visit = func(v reflect.Value) {
		if t := v.Type(); t.Size() == 0 || t == reflect.TypeFor[netip.Addr]() {
			return
		}
		switch v.Kind() {
		case reflect.Pointer:
			if !v.IsNil() {
				found[v.Pointer()] = true
				visit(v.Elem())
			}
		case reflect.Map:
			if !v.IsNil() {
				found[v.Pointer()] = true
			}
			for _, elem := range v.Seq2() {
				visit(elem)
			}
		case reflect.Slice, reflect.Array:
			for _, elem := range v.Seq2() {
				if v.Kind() == reflect.Slice && elem.Type().Size() > 0 {
					found[v.Pointer()] = true
				}
				visit(elem)
			}
		case reflect.Struct:
			for _, field := range v.Fields() {
				visit(field)
			}
		}
	}
	visit(reflect.ValueOf(value))
	return found
}

func requireDisjoint(t *testing.T, a, b any, seed uint64) {
	inA := memoryOf(a)
	for address := range memoryOf(b) {
		require.False(t, inA[address], "%T and %T share memory, seed %d", a, b, seed)
	}
}
