package netchan_test

import (
	"encoding/binary"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/tickwire/tickwire/netchan"
	"github.com/tickwire/tickwire/netchan/link"
)

func terrible() link.Conditions {
	return link.Conditions{Lag: 40 * time.Millisecond, Jitter: 20 * time.Millisecond, Loss: 30, Reorder: 20, Duplicate: 20}
}

// chatter sends random reliable and numbered unreliable messages for 100 ticks, and checks what arrives.
func chatter(t *testing.T, seed byte, classic bool) *world {
	w := newWorld(t, seed, netchan.ServerConfig{})
	p := w.dial(netchan.ClientConfig{Classic: classic, ConnectTimeout: time.Minute})
	require.NoError(t, p.link.Set(terrible()))
	peer := w.await(p)
	random := rand.New(w.random)
	senders, receivers := [2]*netchan.Conn{&p.Conn, &peer.Conn}, [2]*journal{&w.journal, &p.journal}
	var want [2][]string
	for i := range 100 {
		for side, conn := range senders {
			size := []int{0, 1, 127, 128, 1197, 1198, 2045, random.IntN(300), random.IntN(5000)}[random.IntN(9)]
			if i == 50 {
				size = netchan.MaxReliable
			}
			data := w.bytes(size)
			want[side] = append(want[side], string(data))
			require.NoError(t, conn.Send(opData, data))
			state := append(binary.BigEndian.AppendUint32(nil, uint32(i+1)), w.bytes(random.IntN(1197))...)
			require.NoError(t, conn.SendUnreliable(opState, state))
		}
		w.step()
	}
	w.until(func() bool { return p.Stats().Backlog+peer.Stats().Backlog == 0 || p.Err() != nil })
	w.run(20 * time.Second)
	require.NoError(t, p.Err())
	for side, receiver := range receivers {
		var got []string
		latest := uint32(0)
		for _, event := range receiver.of(netchan.EventMessage) {
			if event.Opcode == opData {
				got = append(got, string(event.Data))
				continue
			}
			require.Greater(t, binary.BigEndian.Uint32(event.Data), latest)
			latest = binary.BigEndian.Uint32(event.Data)
		}
		require.Equal(t, want[side], got)
		require.Positive(t, latest)
		require.Positive(t, senders[side].Stats().Resends)
	}
	return w
}

func TestReliableArrivesOnceAndInOrder(t *testing.T) {
	bothModes(t, func(t *testing.T, classic bool) {
		for seed := range byte(12) {
			t.Run(fmt.Sprint("seed=", seed), func(t *testing.T) { chatter(t, seed, classic) })
		}
	})
}

func TestASeedRepeatsEveryByte(t *testing.T) {
	require.Equal(t, chatter(t, 1, false).tap.sent, chatter(t, 1, false).tap.sent)
}

func TestFilesCrossABadLink(t *testing.T) {
	bothModes(t, func(t *testing.T, classic bool) {
		w := newWorld(t, 1, netchan.ServerConfig{})
		p, peer := w.join(netchan.ClientConfig{Classic: classic})
		require.NoError(t, p.link.Set(terrible()))
		files := []string{"", "x", string(w.bytes(1 << 20))}
		for i, data := range files {
			require.NoError(t, peer.SendFile(fmt.Sprint("maps/", i), []byte(data)))
			require.NoError(t, p.SendFile(fmt.Sprint("maps/", i), []byte(data)))
		}
		w.run(map[bool]time.Duration{true: 30 * time.Second, false: 5 * time.Second}[classic])
		sending, receiving := p.Files()
		for _, progress := range []netchan.Progress{sending, receiving} {
			require.Equal(t, "maps/2", progress.Name)
			require.Equal(t, 1<<20, progress.Total)
			require.True(t, progress.Done > 0 && progress.Done < progress.Total)
		}
		w.until(func() bool { return len(w.of(netchan.EventFile))+len(p.of(netchan.EventFile)) == 6 })
		require.Equal(t, files, w.texts(netchan.EventFile))
		require.Equal(t, files, p.texts(netchan.EventFile))
		require.Equal(t, "maps/2", p.of(netchan.EventFile)[2].Name)
	})
}

func TestAnOversizedFileIsDiscarded(t *testing.T) {
	w := newWorld(t, 1, netchan.ServerConfig{MaxFile: 2000})
	p, _ := w.join(netchan.ClientConfig{})
	require.NoError(t, p.SendFile("big", make([]byte, 2001)))
	require.NoError(t, p.SendFile("fits", make([]byte, 2000)))
	w.run(time.Second)
	files := w.of(netchan.EventFile)
	require.Len(t, files, 2)
	require.ErrorIs(t, files[0].Err, netchan.ErrTooLarge)
	require.Empty(t, files[0].Data)
	require.Len(t, files[1].Data, 2000)
}

func TestSendErrors(t *testing.T) {
	w := newWorld(t, 1, netchan.ServerConfig{MaxBacklog: 2000})
	p := w.dial(netchan.ClientConfig{})
	require.ErrorIs(t, p.Send(opData, nil), netchan.ErrNotConnected)
	peer := w.await(p)
	require.Panics(t, func() { _ = p.Send(netchan.FirstOpcode-1, nil) })
	require.ErrorIs(t, p.Send(opData, make([]byte, netchan.MaxReliable+1)), netchan.ErrTooLarge)
	require.ErrorIs(t, p.SendUnreliable(opData, make([]byte, netchan.MaxUnreliable+1)), netchan.ErrTooLarge)
	require.ErrorIs(t, p.Command("a\x00b"), netchan.ErrInvalid)
	for _, name := range []string{"", ".", "../x", "/etc/passwd", `a\b`, "c:x", "a//b", "a\nb", strings.Repeat("n", 201)} {
		require.ErrorIs(t, p.SendFile(name, nil), netchan.ErrInvalid, name)
	}
	require.NoError(t, peer.Send(opData, make([]byte, 1500)))
	require.ErrorIs(t, peer.Send(opData, make([]byte, 1500)), netchan.ErrBacklogFull)
	w.run(time.Second)
	require.NoError(t, peer.Send(opData, make([]byte, 1500)))
}

func TestStateIsNotCrowdedOutByABlock(t *testing.T) {
	bothModes(t, func(t *testing.T, classic bool) {
		w := newWorld(t, 1, netchan.ServerConfig{})
		p, peer := w.join(netchan.ClientConfig{Classic: classic})
		require.NoError(t, peer.Send(opData, make([]byte, 1100)))
		for range 3 {
			require.NoError(t, peer.SendUnreliable(opState, make([]byte, netchan.MaxUnreliable)))
		}
		batch := w.server.NewBatch()
		w.tap.sent = nil
		sent := batch.Transmit(w.now, peer)
		require.NoError(t, batch.Flush())
		require.NoError(t, w.server.Flush(w.now))
		require.Len(t, w.tap.sent, 4)
		segment := map[bool]int{true: 0, false: 7}[classic] // its frame, and the message's length in the stream
		require.Equal(t, segment+1100+3*netchan.MaxUnreliable+4*(netchan.MessageOverhead+peer.Overhead()), sent)
		require.Equal(t, map[bool]int{true: 8, false: 24}[classic], peer.Overhead())
		w.step()
		require.Len(t, p.of(netchan.EventMessage), 4)
	})
}

func TestConsoleText(t *testing.T) {
	bothModes(t, func(t *testing.T, classic bool) {
		w := newWorld(t, 1, netchan.ServerConfig{})
		p, peer := w.join(netchan.ClientConfig{Classic: classic})
		long := strings.Repeat("x", 8192)
		require.NoError(t, p.Command("echo "+long))
		require.NoError(t, peer.Print(long))
		w.run(time.Second)
		require.Equal(t, []string{"echo " + long}, w.texts(netchan.EventCommand))
		require.Equal(t, []string{long}, p.texts(netchan.EventPrint))
	})
}

func TestRateChokesUpdates(t *testing.T) {
	w := newWorld(t, 1, netchan.ServerConfig{MaxRate: 10_000})
	p, peer := w.join(netchan.ClientConfig{})
	require.Equal(t, 10_000, peer.Rate())
	before := peer.Stats()
	for range 10 * time.Second / tick {
		if peer.StartUpdate(w.now.Add(tick)) {
			require.NoError(t, peer.SendUnreliable(opState, make([]byte, 600)))
		}
		w.step()
	}
	after := peer.Stats()
	charged := after.BytesSent - before.BytesSent + netchan.UDPOverhead*(after.PacketsSent-before.PacketsSent)
	require.InDelta(t, 90_000, charged, 10_700)
	require.Positive(t, after.Choked)
	require.Positive(t, p.Stats().ServerChoked)
	require.Zero(t, p.Stats().PacketsLost, "choke must not look like loss")
}

func TestUpdateRate(t *testing.T) {
	for asked, want := range map[int]int{1: 100, 20: 200, 30: 300, 50: 500, 1000: 500} {
		w := newWorld(t, 1, netchan.ServerConfig{})
		_, peer := w.join(netchan.ClientConfig{UpdateRate: asked})
		updates := 0
		for range 10 * time.Second / tick {
			if peer.StartUpdate(w.now.Add(tick)) {
				updates++
			}
			w.step()
		}
		require.InDelta(t, want, updates, 2, "asked for %d", asked)
	}
}

func TestABurstDoesNotTimeOutASlowClient(t *testing.T) {
	w := newWorld(t, 1, netchan.ServerConfig{})
	p, peer := w.join(netchan.ClientConfig{Rate: 1000})
	for range 50 {
		require.NoError(t, peer.SendUnreliable(opState, make([]byte, 1000)))
	}
	w.run(time.Minute)
	require.NoError(t, p.Err())
	require.Len(t, p.of(netchan.EventMessage), 50)
}

func TestRoundTripAndLossAreMeasured(t *testing.T) {
	w := newWorld(t, 1, netchan.ServerConfig{})
	p, peer := w.join(netchan.ClientConfig{})
	require.NoError(t, p.link.Set(link.Conditions{Lag: 100 * time.Millisecond, Loss: 10}))
	for range 3000 {
		require.NoError(t, p.SendUnreliable(opState, nil))
		require.NoError(t, peer.SendUnreliable(opState, nil))
		w.step()
	}
	for _, stats := range []netchan.Stats{p.Stats(), peer.Stats()} {
		require.InDelta(t, 100*time.Millisecond+tick, stats.RTT, float64(tick))
		require.InDelta(t, 300, stats.PacketsLost, 50)
		require.InDelta(t, 10, stats.Loss, 8)
	}
}

// The docs give this ceiling: one block per round trip.
func TestClassicReliableThroughput(t *testing.T) {
	w := newWorld(t, 1, netchan.ServerConfig{})
	p, peer := w.join(netchan.ClientConfig{Classic: true})
	require.NoError(t, p.link.Set(link.Conditions{Lag: 100*time.Millisecond - tick}))
	require.NoError(t, peer.SendFile("f", make([]byte, 1<<20)))
	w.run(10 * time.Second)
	_, receiving := p.Files()
	require.InDelta(t, 10*10_240, receiving.Done, 2048)
}
