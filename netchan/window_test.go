package netchan_test

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tickwire/tickwire/netchan"
	"github.com/tickwire/tickwire/netchan/link"
)

// joinOver connects a sealed client, and then sets its link.
func joinOver(t *testing.T, rate int, conditions link.Conditions) (*world, *player, *netchan.Peer) {
	w := newWorld(t, 1, netchan.ServerConfig{})
	p, peer := w.join(netchan.ClientConfig{Rate: rate})
	require.NoError(t, p.link.Set(conditions))
	return w, p, peer
}

// timeUntil returns how long it takes for a condition to hold.
func (w *world) timeUntil(done func() bool) time.Duration {
	start := w.now
	w.until(done)
	return w.now.Sub(start)
}

func (j *journal) count(op netchan.Opcode) (n int) {
	for _, event := range j.events {
		if event.Kind == netchan.EventMessage && event.Opcode == op {
			n++
		}
	}
	return n
}

func charged(stats netchan.Stats) int {
	return int(stats.BytesSent + netchan.UDPOverhead*stats.PacketsSent)
}

func TestNoStreamWaitsBehindAnother(t *testing.T) {
	w, p, peer := joinOver(t, 20_000, link.Conditions{Lag: 100 * time.Millisecond})
	require.NoError(t, peer.SendFile("large", w.bytes(200_000)))
	w.run(time.Second)
	require.NoError(t, peer.Send(opData, []byte("chat")))
	assert.Less(t, w.timeUntil(func() bool { return p.count(opData) == 1 }), 250*time.Millisecond, "a message beside a file")

	for range 100 {
		require.NoError(t, peer.Send(opData, make([]byte, 2000)))
	}
	_, before := p.Files()
	w.run(4 * time.Second)
	_, after := p.Files()
	assert.InEpsilon(t, 2000*p.count(opData), after.Done-before.Done, 0.2, "messages and files share the rate equally")
	require.NoError(t, peer.SendControl(opControl, nil))
	assert.Less(t, w.timeUntil(func() bool { return p.count(opControl) == 1 }), 250*time.Millisecond, "a control message beside both")
}

func TestControlMessagesHaveABacklogOfTheirOwn(t *testing.T) {
	w := newWorld(t, 1, netchan.ServerConfig{MaxBacklog: 2000})
	_, peer := w.join(netchan.ClientConfig{})
	for _, send := range []func(netchan.Opcode, []byte) error{peer.Send, peer.SendControl} {
		require.NoError(t, send(opData, make([]byte, 1900)))
		require.ErrorIs(t, send(opData, make([]byte, 200)), netchan.ErrBacklogFull)
	}
}

func TestAnOvertakenPacketKeepsItsReliableData(t *testing.T) {
	w, p, _ := joinOver(t, 0, link.Conditions{})
	p.tap.muted = true
	var packets [2][]byte
	for i := range packets {
		require.NoError(t, p.Send(opData, fmt.Append(nil, "reliable ", i)))
		require.NoError(t, p.SendUnreliable(opState, fmt.Append(nil, "unreliable ", i)))
		w.step()
		packets[i] = p.tap.last()
	}
	for _, i := range []int{1, 0, 0} {
		w.inject(p.link, w.server.LocalAddr(), packets[i])
	}
	w.step()
	require.Equal(t, []string{"unreliable 1", "reliable 0", "reliable 1"}, w.texts(netchan.EventMessage))
	require.EqualValues(t, 1, w.server.Drops().Count(netchan.DropStale))
}

func TestReorderingSoonStopsCausingResends(t *testing.T) {
	w, p, peer := joinOver(t, 500_000, link.Conditions{Lag: 60 * time.Millisecond, Reorder: 10})
	require.NoError(t, peer.SendFile("f", w.bytes(4_000_000)))
	assert.Less(t, w.timeUntil(func() bool { return len(p.of(netchan.EventFile)) == 1 }), 11*time.Second)
	stats := peer.Stats()
	assert.Less(t, stats.Resends, stats.PacketsSent/50)
}

func TestALostMessageIsSentAgainAfterAboutARoundTrip(t *testing.T) {
	for _, lag := range []time.Duration{40 * time.Millisecond, 400 * time.Millisecond} {
		w, p, peer := joinOver(t, 0, link.Conditions{Lag: lag})
		w.run(5 * time.Second)
		require.NoError(t, peer.Send(opData, nil))
		w.tap.muted = true
		w.step()
		w.tap.muted = false
		assert.InDelta(t, 2*lag+100*time.Millisecond, w.timeUntil(func() bool { return p.count(opData) == 1 }), float64(100*time.Millisecond))
		w.run(5 * time.Second)
		assert.EqualValues(t, 1, peer.Stats().Resends)
	}
}

func TestACompressedFileTravelsSmallAndIsInflatedOverSeveralTicks(t *testing.T) {
	data := bytes.Repeat([]byte("floor,floor,wall,"), 500_000)
	file := netchan.Compress(data)
	w := newWorld(t, 1, netchan.ServerConfig{MaxFile: len(data)})
	for range 3 {
		w.join(netchan.ClientConfig{Rate: 1_000_000})
	}
	peers := w.server.Peers()
	for _, p := range w.players {
		require.NoError(t, p.SendCompressed("map.csv", file))
	}
	inflated := 0
	w.until(func() bool {
		total := len(data) * len(w.of(netchan.EventFile))
		for _, peer := range peers {
			_, receiving := peer.Files()
			total += receiving.Done
		}
		require.LessOrEqual(t, total-inflated, 1<<20, "the budget is the whole server's")
		inflated = total
		return total == 3*len(data)
	})
	for i, event := range w.of(netchan.EventFile) {
		require.True(t, bytes.Equal(data, event.Data))
		require.Less(t, peers[i].Stats().BytesReceived, uint64(len(data)/50))
	}
}

func TestClassicModeSendsACompressedFileAsItWasAndCannotCancel(t *testing.T) {
	w := newWorld(t, 1, netchan.ServerConfig{})
	p, peer := w.join(netchan.ClientConfig{Classic: true})
	data := append(make([]byte, 40_000), w.bytes(40_000)...)
	require.NoError(t, peer.SendCompressed("f", netchan.Compress(data)))
	require.False(t, peer.CancelFile("f"))
	w.until(func() bool { return len(p.of(netchan.EventFile)) == 1 })
	require.Equal(t, data, p.of(netchan.EventFile)[0].Data)
}

func TestACancelledFileStopsAtOnce(t *testing.T) {
	w, p, peer := joinOver(t, 0, link.Conditions{Lag: 100 * time.Millisecond})
	for _, name := range []string{"started", "waiting", "kept"} {
		require.NoError(t, peer.SendFile(name, w.bytes(map[bool]int{true: 10, false: 1 << 20}[name == "kept"])))
	}
	w.run(2 * time.Second)
	sending, _ := peer.Files()
	_, receiving := p.Files()
	require.Equal(t, netchan.Progress{Name: "started", Done: receiving.Done, Total: 1 << 20}, receiving)
	require.InDelta(t, sending.Done-10_000, receiving.Done, 10_000)

	require.True(t, peer.CancelFile("waiting"))
	require.True(t, peer.CancelFile("started"))
	require.False(t, peer.CancelFile("started"))
	w.run(300 * time.Millisecond)
	files := p.of(netchan.EventFile)
	require.Len(t, files, 2)
	require.EqualError(t, files[0].Err, `file "started" was cancelled by the sender`)
	require.Empty(t, files[0].Data)
	require.Len(t, files[1].Data, 10)
}

func TestTheNewestUnreliableMessagesReplaceTheStale(t *testing.T) {
	for _, c := range []struct{ rate, size, perTick int }{{1000, 50, 1}, {1000, 1000, 3}, {10_000, 100, 5}, {100_000, 1200, 20}} {
		t.Run(fmt.Sprintf("%+v", c), func(t *testing.T) {
			w, p, _ := joinOver(t, c.rate, link.Conditions{})
			before, last := p.Stats(), 0
			const ticks = 1500
			for i := range ticks {
				for range c.perTick {
					require.NoError(t, p.SendUnreliable(opState, binary.BigEndian.AppendUint32(make([]byte, c.size-4), uint32(i))))
				}
				w.events = nil
				w.step()
				for _, event := range w.events {
					require.LessOrEqual(t, i-int(binary.BigEndian.Uint32(event.Data[c.size-4:])), 5, "the ticks that a message waited")
					last = i
				}
				require.Less(t, time.Duration(i-last)*tick, 1200*time.Millisecond, "the silence")
			}
			assert.InEpsilon(t, c.rate*int(ticks*tick/time.Second), charged(p.Stats())-charged(before), 0.05)
			assert.Positive(t, p.Stats().Superseded)
		})
	}
}

func TestAnUploadLeavesRoomForInputs(t *testing.T) {
	w, p, _ := joinOver(t, 10_000, link.Conditions{Lag: 100 * time.Millisecond})
	require.NoError(t, p.SendFile("f", w.bytes(500_000)))
	before := p.Stats()
	for range 500 {
		require.False(t, p.Choked(w.now.Add(tick)))
		require.NoError(t, p.SendUnreliable(opState, make([]byte, 30)))
		w.step()
	}
	assert.Equal(t, 500, w.count(opState))
	assert.InEpsilon(t, 100_000, charged(p.Stats())-charged(before), 0.03)
}

func TestACallerThatIgnoresTheRateStillGetsItsReliableDataThrough(t *testing.T) {
	w, p, _ := joinOver(t, 10_000, link.Conditions{})
	require.NoError(t, p.Send(opData, make([]byte, 10_000)))
	took := w.timeUntil(func() bool {
		require.NoError(t, p.SendUnreliable(opState, make([]byte, 1000)))
		must(p.Transmit(w.now))
		return w.count(opData) == 1
	})
	assert.InDelta(t, 4*time.Second, took, float64(time.Second), "it has a quarter of the rate")
}

func TestASilenceCostsLittleAndHeals(t *testing.T) {
	w := newWorld(t, 1, netchan.ServerConfig{Timeout: time.Hour})
	p, peer := w.join(netchan.ClientConfig{Rate: 500_000, Timeout: time.Hour})
	usual := link.Conditions{Lag: 80 * time.Millisecond}
	require.NoError(t, p.link.Set(usual))
	require.NoError(t, peer.SendFile("f", w.bytes(5<<20)))
	w.run(3 * time.Second)
	require.NoError(t, p.link.Set(link.Conditions{Partition: true}))
	// More packets are lost than a classic channel lets a sequence jump.
	for range 70_000 {
		must(p.Transmit(w.now))
	}
	w.run(10 * time.Second)
	server, client := peer.Stats(), p.Stats()
	w.run(100 * time.Second)
	assert.LessOrEqual(t, charged(peer.Stats())-charged(server), 100*2*60)
	assert.LessOrEqual(t, charged(p.Stats())-charged(client), 100*10*70)
	assert.Equal(t, 200, peer.UnreliableRate())

	require.NoError(t, p.link.Set(usual))
	w.run(400 * time.Millisecond)
	server = peer.Stats()
	w.run(time.Second)
	assert.Greater(t, charged(peer.Stats())-charged(server), 450_000)
	assert.Less(t, peer.Stats().RTT, 150*time.Millisecond, "the silence is no part of the round trip")
}

func TestAPacketWithNoReliableDataGrowsByAtMostTwoBytes(t *testing.T) {
	for loss, extra := range map[float64]int{0: 0, 20: 2} {
		w, p, peer := joinOver(t, 0, link.Conditions{})
		require.NoError(t, peer.Send(opData, nil))
		require.NoError(t, p.Send(opData, nil))
		w.run(time.Second)
		require.NoError(t, p.link.Set(link.Conditions{Lag: 60 * time.Millisecond, Loss: loss}))
		w.tap.sent, p.tap.sent = nil, nil
		for range 500 {
			require.NoError(t, peer.SendUnreliable(opState, make([]byte, 10)))
			require.NoError(t, p.SendUnreliable(opState, make([]byte, 10)))
			w.step()
		}
		assert.Equal(t, 24+12+extra, w.tap.longest())
		assert.Equal(t, 28+12+extra, p.tap.longest())
	}
}

func TestAnIdleConnectionIsSmall(t *testing.T) {
	w, p, peer := joinOver(t, 0, link.Conditions{Lag: 100 * time.Millisecond})
	require.NoError(t, peer.SendControl(opControl, make([]byte, 8)))
	require.NoError(t, peer.SendFile("f", w.bytes(300_000)))
	require.NoError(t, p.Send(opData, make([]byte, 60_000)))
	w.run(10 * time.Second)
	t.Logf("%d bytes", weigh(&peer.Conn))
	require.Less(t, weigh(&peer.Conn), 4<<10)
}
