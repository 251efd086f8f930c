package prediction

import (
	"encoding/binary"
	"reflect"
	"testing"
	"time"
	"unsafe"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tickwire/tickwire/codegen/wire"
	"github.com/tickwire/tickwire/ecs"
	"github.com/tickwire/tickwire/internal/seam"
	"github.com/tickwire/tickwire/pvs"
	"github.com/tickwire/tickwire/replication/internal/schema"
	"github.com/tickwire/tickwire/replication/internal/sender"
	"github.com/tickwire/tickwire/replication/internal/snapshot"
)

func inputType[I any](write func(*I, *wire.Writer), read func(*I, *wire.Reader)) *schema.Input {
	return &schema.Input{
		GoType: reflect.TypeFor[I](),
		Write:  func(in *schema.Opaque, w *wire.Writer) { write((*I)(unsafe.Pointer(in)), w) },
		Read:   func(in *schema.Opaque, r *wire.Reader) { read((*I)(unsafe.Pointer(in)), r) },
	}
}

// newPlayer returns a player whose input is one number, on a server at tick 100.
func newPlayer(t testing.TB) *Player {
	number := inputType(func(n *int, w *wire.Writer) { w.Int(int64(*n)) }, func(n *int, r *wire.Reader) { wire.ReadInt(r, n) })
	types, err := schema.New(schema.Types{Inputs: []*schema.Input{number}, PositionStep: schema.DefaultPositionStep})
	require.NoError(t, err)
	w := ecs.NewWorld()
	columns, err := types.Bind(w)
	require.NoError(t, err)
	for w.Tick() < 100 {
		w.EndTick()
	}
	index, err := pvs.NewIndex(w, pvs.Config{})
	require.NoError(t, err)
	clients, client := sender.New(snapshot.New(columns, seam.Of(index), false), seam.Of(index), 1, sender.Far{Interval: 1}), &sender.Client{}
	require.NoError(t, clients.Join(client, sender.Config{}))
	return NewServer(columns, clients, 30).Join(client.View(), func([]byte) {}).(*Player)
}

// message holds small numbers, from the newest tick back.
func message(newest ecs.Tick, numbers ...byte) []byte {
	b := binary.LittleEndian.AppendUint32([]byte{0, 0}, uint32(newest))
	var last *frame
	for _, n := range numbers {
		f := &frame{viewDelay: 130, inputs: []byte{n}}
		b, last = f.append(b, last), f
	}
	return b
}

// run returns the input of each of some ticks.
func run(p *Player, ticks int) []int {
	var applied []int
	for range ticks {
		p.server.BeginTick(time.Time{})
		input, _ := Find[int](p.Inputs)
		applied = append(applied, *input)
		p.server.world.EndTick()
	}
	return applied
}

func TestTheBytesOfAMessage(t *testing.T) {
	b := message(102, 7, 7, 5)
	require.Equal(t, []byte{0, 0, 102, 0, 0, 0, 0x82, 1, 1, 7, 0x82, 1, 0, 0x82, 1, 1, 5}, b)
	whole := map[int]bool{2: true, 6: true, 10: true, 13: true}
	for n := range b {
		assert.Equal(t, whole[n], newPlayer(t).Receive(b[:n]) == nil, "cut to %d bytes", n)
	}
	assert.Error(t, newPlayer(t).Receive(message(110, make([]byte, redundancy+1)...)))
}

func TestEachInputIsAppliedOnItsOwnTick(t *testing.T) {
	p := newPlayer(t)
	require.NoError(t, p.Receive(message(105, 6, 5)))
	require.NoError(t, p.Receive(message(102, 3, 2)))
	assert.Equal(t, []int{0, 2, 3, 3, 5, 6, 6, 6, 6, 6, 6, 6, 6, 6, 0}, run(p, 15))
}

func TestALateInputIsRepeatedUnlessANewerOneHasBeenApplied(t *testing.T) {
	p := newPlayer(t)
	require.NoError(t, p.Receive(message(98, 2, 1)))
	require.NoError(t, p.Receive(message(101, 4)))
	assert.Equal(t, []int{2, 4}, run(p, 2))
	require.NoError(t, p.Receive(message(100, 3)))
	assert.Equal(t, []int{4}, run(p, 1))
}

func TestAnInputTooFarAheadIsIgnored(t *testing.T) {
	p := newPlayer(t)
	require.NoError(t, p.Receive(message(100+minWindow, 9)))
	assert.NotContains(t, run(p, 2*minWindow), 9)
}

func FuzzReceive(f *testing.F) {
	f.Add(message(102, 7, 7, 5))
	f.Add(message(48, 0x82)) // late, and not a number
	f.Add(message(101, 0x82))
	f.Fuzz(func(t *testing.T, b []byte) {
		p := newPlayer(t)
		_ = p.Receive(b)
		for range 4 {
			run(p, 1)
			require.NoError(t, p.reader.Err(), "an input that was taken decodes")
		}
	})
}
