package netchan_test

import (
	"bytes"
	"encoding/binary"
	"flag"
	"fmt"
	"math/rand/v2"
	"net/netip"
	"reflect"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/tickwire/tickwire/internal/testsize"
	"github.com/tickwire/tickwire/netchan"
	"github.com/tickwire/tickwire/netchan/link"
)

var seeds = flag.Int("seeds", testsize.Choose(3, 12), "how many seeds the window's property test runs")

const opControl = netchan.FirstOpcode + 2

// footprint returns the bytes of memory that a value holds on to, by walking it. It leaves out interfaces and functions.
func footprint(v reflect.Value, seen map[uintptr]bool) (size int) {
	switch v.Kind() {
	case reflect.Pointer:
		if v.IsNil() || seen[v.Pointer()] || v.Type() == reflect.TypeFor[*time.Location]() {
			return 0
		}
		seen[v.Pointer()] = true
		return int(v.Type().Elem().Size()) + footprint(v.Elem(), seen)
	case reflect.Struct:
		for i := range v.NumField() {
			size += footprint(v.Field(i), seen)
		}
	case reflect.Slice, reflect.Array:
		if v.Kind() == reflect.Slice {
			size = v.Cap() * int(v.Type().Elem().Size())
		}
		for i := 0; v.Type().Elem().Kind() != reflect.Uint8 && i < v.Len(); i++ {
			size += footprint(v.Index(i), seen)
		}
	default:
	}
	return size
}

func weigh(c *netchan.Conn) int { return footprint(reflect.ValueOf(c.Channel()), map[uintptr]bool{}) }

// A promise is the model of one direction: plain lists of what was accepted for sending and has yet to arrive.
type promise struct {
	t        *testing.T
	from     *netchan.Conn
	to       *journal
	messages map[netchan.Opcode][][]byte
	files    []promisedFile

	named, numbered, newest uint32
}

type promisedFile struct {
	name     string
	data     []byte
	canceled bool
}

const modelMaxFile = 150_000

func (p *promise) act(w *world, random *rand.Rand) {
	size := []int{0, 1, 125, 126, 1190 + random.IntN(12), random.IntN(200), random.IntN(200), random.IntN(6000)}[random.IntN(8)]
	switch action := random.IntN(200); {
	case action == 0:
		p.send(p.from.Send, opData, w.bytes(netchan.MaxReliable))
	case action < 60:
		p.send(p.from.Send, opData, w.bytes(size))
	case action < 70:
		p.send(p.from.SendControl, opControl, w.bytes(size))
	case action < 74:
		p.sendFile(w, random)
	case action < 76 && len(p.files) > 0:
		file := &p.files[random.IntN(len(p.files))]
		if p.from.CancelFile(file.name) {
			file.canceled = true
		}
	case action < 150:
		p.numbered++
		message := append(binary.BigEndian.AppendUint32(nil, p.numbered), make([]byte, min(size, netchan.MaxUnreliable-4))...)
		require.NoError(p.t, p.from.SendUnreliable(opState, message))
	}
}

func (p *promise) send(send func(netchan.Opcode, []byte) error, op netchan.Opcode, data []byte) {
	if err := send(op, data); err != nil {
		require.ErrorIs(p.t, err, netchan.ErrBacklogFull)
		return
	}
	p.messages[op] = append(p.messages[op], data)
}

func (p *promise) sendFile(w *world, random *rand.Rand) {
	size := []int{0, 1, 32 << 10, random.IntN(3000), random.IntN(modelMaxFile), modelMaxFile + random.IntN(2)}[random.IntN(6)]
	// It has a stretch that compresses and one that does not.
	data := w.bytes(size)
	clear(data[:random.IntN(size+1)])
	p.named++
	file := promisedFile{name: fmt.Sprint("f", p.named), data: data}
	if random.IntN(2) == 0 {
		require.NoError(p.t, p.from.SendFile(file.name, data))
	} else {
		require.NoError(p.t, p.from.SendCompressed(file.name, netchan.Compress(data)))
	}
	p.files = append(p.files, file)
}

// check strikes what has arrived off the lists.
func (p *promise) check() {
	for _, event := range p.to.events {
		switch {
		case event.Kind == netchan.EventFile:
			p.checkFile(event)
		case event.Kind != netchan.EventMessage:
			require.NotEqual(p.t, netchan.EventDisconnected, event.Kind, event.Err)
		case event.Opcode == opState:
			number := binary.BigEndian.Uint32(event.Data)
			require.Greater(p.t, number, p.newest, "an unreliable message came twice, or after a later one")
			p.newest = number
		default:
			list := p.messages[event.Opcode]
			require.NotEmpty(p.t, list, "a message came that was not owed")
			require.True(p.t, bytes.Equal(list[0], event.Data), "a message came out of order")
			p.messages[event.Opcode] = list[1:]
		}
	}
	p.to.events = nil
}

func (p *promise) checkFile(event netchan.Event) {
	for len(p.files) > 0 && p.files[0].canceled && p.files[0].name != event.Name {
		p.files = p.files[1:] // it had not started
	}
	require.NotEmpty(p.t, p.files, "a file came that was not owed")
	want := p.files[0]
	p.files = p.files[1:]
	require.Equal(p.t, want.name, event.Name)
	switch {
	case want.canceled:
		require.ErrorIs(p.t, event.Err, netchan.ErrCancelled)
	case len(want.data) > modelMaxFile:
		require.ErrorIs(p.t, event.Err, netchan.ErrTooLarge)
	default:
		require.NoError(p.t, event.Err)
		require.True(p.t, bytes.Equal(want.data, event.Data), "file %s differs", want.name)
	}
}

func (p *promise) kept() bool {
	return len(p.messages[opData])+len(p.messages[opControl]) == 0 &&
		!slices.ContainsFunc(p.files, func(f promisedFile) bool { return !f.canceled })
}

func (p *promise) fileBytes() (size int) {
	for _, file := range p.files {
		size += len(file.data)
	}
	return size
}

func randomConditions(random *rand.Rand) link.Conditions {
	sometimes := func(limit int) int { return random.IntN(2) * random.IntN(limit) }
	return link.Conditions{
		Lag: time.Duration(sometimes(300)) * time.Millisecond, Jitter: time.Duration(sometimes(80)) * time.Millisecond,
		Loss: float64(sometimes(40)), Burst: float64(sometimes(8)), Reorder: float64(sometimes(40)), Duplicate: float64(sometimes(30)),
		Bandwidth: random.IntN(2) * (20_000 + random.IntN(500_000)), Partition: random.IntN(6) == 0,
	}
}

func TestEverythingReliableArrivesOnceAndInOrderInBoundedMemory(t *testing.T) {
	for seed := range *seeds {
		t.Run(fmt.Sprint("seed=", seed), func(t *testing.T) { runAgainstModel(t, uint64(seed)) })
	}
}

func runAgainstModel(t *testing.T, seed uint64) {
	const backlog = 200_000
	random := rand.New(rand.NewPCG(seed, 0))
	// The timeout is short, so a partition can outlast it and end in a resume.
	w := newWorld(t, byte(seed), netchan.ServerConfig{MaxFile: modelMaxFile, MaxBacklog: backlog, Timeout: 3 * time.Second, ResumeWindow: time.Hour})
	rate := []int{20_000, 100_000, 1_000_000}[random.IntN(3)]
	p, peer := w.join(netchan.ClientConfig{Rate: rate, MaxFile: modelMaxFile, MaxBacklog: backlog})
	promises := [...]*promise{
		{t: t, from: &p.Conn, to: &w.journal, messages: map[netchan.Opcode][][]byte{}},
		{t: t, from: &peer.Conn, to: &p.journal, messages: map[netchan.Opcode][][]byte{}},
	}
	step := func() {
		w.step()
		w.tap.sent, p.tap.sent = nil, nil
		for _, promise := range promises {
			promise.check()
		}
	}
	for i := range 1500 {
		switch event := random.IntN(400); {
		case event < 4:
			require.NoError(t, p.link.Set(randomConditions(random)))
		case event == 4:
			addr := netip.MustParseAddr([]string{"198.51.100.7", "2001:db8::7"}[random.IntN(2)])
			p.link = must(link.New(w.listen(netip.AddrPortFrom(addr, uint16(2000+i)).String()), p.link.Conditions(), seed))
			require.NoError(t, p.tap.Close())
			p.tap.Socket = p.link
		}
		for _, promise := range promises {
			promise.act(w, random)
			if i%50 == 0 {
				require.Less(t, weigh(promise.from)-promise.fileBytes(), 3<<20)
			}
		}
		step()
	}

	require.NoError(t, p.link.Set(link.Conditions{Lag: 50 * time.Millisecond, Loss: 5, Reorder: 5}))
	for deadline := w.now.Add(5 * time.Minute); !promises[0].kept() || !promises[1].kept(); step() {
		require.True(t, w.now.Before(deadline), "something never arrived")
	}
	for range 6 * time.Second / tick {
		step()
	}
	for _, promise := range promises {
		require.Positive(t, promise.newest)
		require.Less(t, weigh(promise.from), 40<<10, "an idle connection gives its buffers back")
	}
}
