package netchan_test

import (
	"fmt"
	"net"
	"net/netip"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/tickwire/tickwire/netchan"
	"github.com/tickwire/tickwire/netchan/link"
)

func lossy() link.Conditions {
	return link.Conditions{Lag: 60 * time.Millisecond, Loss: 10, Burst: 2, Reorder: 5, Duplicate: 5}
}

// sendLastWords queues messages and a file, and returns a check that they came before the end.
func sendLastWords(t *testing.T, w *world, from *netchan.Conn) (arrived func(to *journal)) {
	var texts []string
	for i := range 20 {
		texts = append(texts, fmt.Sprint(i, string(w.bytes(200))))
		require.NoError(t, from.Send(opData, []byte(texts[i])))
	}
	file := string(w.bytes(3000))
	require.NoError(t, from.SendFile("last", []byte(file)))
	return func(to *journal) {
		require.Equal(t, texts, to.texts(netchan.EventMessage))
		require.Equal(t, []string{file}, to.texts(netchan.EventFile))
		require.Equal(t, netchan.EventDisconnected, to.events[len(to.events)-1].Kind)
		require.Len(t, to.of(netchan.EventDisconnected), 1)
	}
}

func eachSeed(t *testing.T, seeds byte, test func(t *testing.T, seed byte)) {
	for seed := range seeds {
		t.Run(fmt.Sprint("seed=", seed), func(t *testing.T) { test(t, seed) })
	}
}

func TestAKickDeliversWhatCameBefore(t *testing.T) {
	eachSeed(t, 20, func(t *testing.T, seed byte) {
		w := newWorld(t, seed, netchan.ServerConfig{MaxPeers: 1})
		p, peer := w.join(netchan.ClientConfig{Name: "ann"})
		p.setLink(t, lossy())
		arrived := sendLastWords(t, w, &peer.Conn)
		peer.Disconnect("moved")
		require.ErrorIs(t, peer.Send(opData, nil), netchan.ErrNotConnected)
		require.NoError(t, p.Send(opData, []byte("too late")))
		if seed%2 == 1 {
			w.move(p, "203.0.113.7:0")
		}
		w.step()
		require.Equal(t, []string{"connected", "disconnected"}, w.kindsOf(peer))
		require.Equal(t, 1, w.server.Lingering())
		_, successor := w.join(netchan.ClientConfig{Name: "ann"})
		require.Equal(t, "ann", successor.Name())

		requireCauses(t, w.failure(p), netchan.ErrGoodbye, netchan.ErrKicked)
		arrived(&p.journal)
		w.run(time.Second)
		require.Zero(t, w.server.Lingering())
		require.Len(t, w.events, 5, "two requests, two connections and one end")
	})
}

func TestAClientsGoodbyeDeliversWhatCameBefore(t *testing.T) {
	eachSeed(t, 20, func(t *testing.T, seed byte) {
		w := newWorld(t, seed, netchan.ServerConfig{})
		p, peer := w.join(netchan.ClientConfig{})
		p.setLink(t, lossy())
		arrived := sendLastWords(t, w, &p.Conn)
		p.Disconnect()
		require.NoError(t, peer.Send(opData, []byte("too late")))
		require.True(t, p.Lingering())
		w.until(func() bool { return !p.Lingering() })
		requireCauses(t, p.Err(), netchan.ErrClosed)
		require.NoError(t, p.Close())
		w.step()
		requireCauses(t, peer.Err(), netchan.ErrGoodbye)
		arrived(&w.journal)
		require.Len(t, p.events, 2, "its start and its end")
	})
}

func TestShutdownDeliversToEveryone(t *testing.T) {
	eachSeed(t, 5, func(t *testing.T, seed byte) {
		w := newWorld(t, seed, netchan.ServerConfig{MaxPeers: 8})
		for range 8 {
			w.join(netchan.ClientConfig{})
		}
		var checks []func(*journal)
		for i, peer := range w.server.Peers() {
			w.players[i].setLink(t, lossy())
			checks = append(checks, sendLastWords(t, w, &peer.Conn))
		}
		w.server.Shutdown("maintenance")
		require.Empty(t, w.server.Peers())
		w.until(func() bool { return w.server.Lingering() == 0 })
		require.NoError(t, w.server.Close(""))
		for i, p := range w.players {
			requireCauses(t, w.failure(p), netchan.ErrGoodbye, netchan.ErrShutdown)
			require.Equal(t, "maintenance", reasonOf(p.Err()))
			checks[i](&p.journal)
		}
	})
}

func TestAGoodbyeWaitsOnlySoLong(t *testing.T) {
	const limit = 2 * time.Second
	w := newWorld(t, 1, netchan.ServerConfig{GoodbyeTimeout: limit})
	p, peer := w.join(netchan.ClientConfig{})
	p.tap.muted = true
	require.NoError(t, peer.Send(opData, nil))
	peer.Disconnect("")
	require.InDelta(t, limit+500*time.Millisecond, w.timed(func() bool { return w.server.Lingering() == 0 }), float64(2*tick))
	require.ErrorIs(t, p.Err(), netchan.ErrKicked)
	sent := len(w.tap.sent)
	w.run(time.Minute)
	require.Len(t, w.tap.sent, sent)
	require.Zero(t, w.server.Footprint())

	p, peer = w.join(netchan.ClientConfig{GoodbyeTimeout: limit})
	w.tap.muted = true
	require.NoError(t, p.Send(opData, nil))
	p.Disconnect()
	require.InDelta(t, limit+500*time.Millisecond, w.timed(func() bool { return !p.Lingering() }), float64(2*tick))
	require.ErrorIs(t, peer.Err(), netchan.ErrGoodbye)
}

func TestAGoodbyeWithNothingBeforeItTakesARoundTrip(t *testing.T) {
	w := newWorld(t, 1, netchan.ServerConfig{})
	p, _ := w.join(netchan.ClientConfig{})
	p.Disconnect()
	require.LessOrEqual(t, w.timed(func() bool { return !p.Lingering() }), 2*tick)
	_, peer := w.join(netchan.ClientConfig{})
	peer.Disconnect("")
	require.LessOrEqual(t, w.timed(func() bool { return w.server.Lingering() == 0 }), 2*tick)
	require.Zero(t, w.server.Footprint())
}

func TestAKickReachesAClientThatWasCutOff(t *testing.T) {
	for _, window := range []time.Duration{0, time.Minute} {
		w := newWorld(t, 1, netchan.ServerConfig{ResumeWindow: window})
		p, peer := w.join(netchan.ClientConfig{})
		p.setLink(t, link.Conditions{Partition: true})
		w.run(3 * time.Second)
		arrived := sendLastWords(t, w, &peer.Conn)
		peer.DisconnectWith(errNoAccount)
		w.run(20 * time.Second)
		require.Zero(t, w.server.Lingering(), "it must not hold up a shutdown")
		p.setLink(t, link.Conditions{})
		w.move(p, "203.0.113.7:0")
		requireCauses(t, w.failure(p), netchan.ErrGoodbye, errNoAccount)
		if window > 0 {
			arrived(&p.journal)
		}
		require.Empty(t, w.of(netchan.EventResumed))
	}
}

func TestABanDeliversWhatCameBefore(t *testing.T) {
	w := newWorld(t, 1, netchan.ServerConfig{})
	p, peer := w.join(netchan.ClientConfig{})
	arrived := sendLastWords(t, w, &peer.Conn)
	require.NoError(t, w.server.Ban(netchan.Ban{Range: netip.MustParsePrefix("198.51.100.0/24")}))
	requireCauses(t, w.failure(p), netchan.ErrBanned, netchan.ErrRejected)
	arrived(&p.journal)
}

func TestOnlySoManyConnectionsLinger(t *testing.T) {
	for want, config := range map[int]netchan.ServerConfig{3: {MaxPeers: 3}, 2: {MaxPerAddress: 2}} {
		w := newWorld(t, 1, config)
		for range 10 {
			p, peer := w.join(netchan.ClientConfig{})
			p.tap.muted = true
			require.NoError(t, peer.Send(opData, nil))
			peer.Disconnect("")
		}
		w.step()
		require.Equal(t, want, w.server.Lingering())
		for _, p := range w.players {
			require.ErrorIs(t, w.failure(p), netchan.ErrKicked)
		}
		w.run(time.Minute)
		require.Zero(t, w.server.Footprint())
	}
}

func TestASocketServesOneClientAfterAnother(t *testing.T) {
	bothModes(t, func(t *testing.T, classic bool) {
		w := newWorld(t, 1, netchan.ServerConfig{})
		p, peer := w.join(netchan.ClientConfig{})
		require.NoError(t, peer.SendFile("f", make([]byte, 1<<20)))
		peer.Disconnect("")
		first, addr := p.Client, p.LocalAddr()
		p.tap.muted = true // so that the old connection goes on lingering
		sock := first.Detach()
		p.tap.muted = false
		require.Nil(t, first.Detach())
		require.NoError(t, first.Close())
		require.ErrorIs(t, first.Pump(w.now, func(netchan.Event) {}), net.ErrClosed)
		require.Equal(t, addr, first.LocalAddr())

		p.Client = must(netchan.NewClient(sock, w.server.LocalAddr(), netchan.ClientConfig{Classic: classic, Rand: w.random}))
		w.await(p)
		require.Zero(t, w.server.Lingering())
		dropped := p.Drops()
		w.run(6 * time.Second)
		require.NoError(t, p.Err())
		require.Equal(t, dropped, p.Drops())
	})
}

func TestShutdownWaitsOutAShortOutageButNotForTheLongGone(t *testing.T) {
	for _, window := range []time.Duration{0, time.Minute} {
		w := newWorld(t, 1, netchan.ServerConfig{ResumeWindow: window})
		gone, gonePeer := w.join(netchan.ClientConfig{})
		gone.setLink(t, link.Conditions{Partition: true})
		w.run(10 * time.Second)
		p, peer := w.join(netchan.ClientConfig{})
		p.setLink(t, link.Conditions{Partition: true})
		sendLastWords(t, w, &gonePeer.Conn)
		arrived := sendLastWords(t, w, &peer.Conn)
		w.server.Shutdown("")
		w.run(3 * time.Second)
		require.Equal(t, 1, w.server.Lingering())
		p.setLink(t, link.Conditions{})
		w.until(func() bool { return w.server.Lingering() == 0 })
		require.ErrorIs(t, p.Err(), netchan.ErrShutdown)
		arrived(&p.journal)
	}
}

func TestAGoodbyeWaitsForAFileThatIsStillInflating(t *testing.T) {
	const size = 8 << 20
	file := netchan.Compress(make([]byte, size))
	for _, fromServer := range []bool{true, false} {
		w := newWorld(t, 1, netchan.ServerConfig{MaxFile: size})
		p, peer := w.join(netchan.ClientConfig{MaxFile: size, Rate: 1_000_000})
		w.run(time.Second)
		receiver := &p.journal
		if fromServer {
			require.NoError(t, peer.SendCompressed("zeros", file))
			peer.Disconnect("")
		} else {
			require.NoError(t, p.SendCompressed("zeros", file))
			p.Disconnect()
			receiver = &w.journal
		}
		w.run(time.Second)
		require.Len(t, receiver.of(netchan.EventFile), 1, "from the server: %v", fromServer)
		require.ErrorIs(t, receiver.events[len(receiver.events)-1].Err, netchan.ErrGoodbye)
		require.Zero(t, w.server.Footprint())
	}
}

func TestCloseSendsWhatIsQueuedAtOnce(t *testing.T) {
	for _, fromServer := range []bool{true, false} {
		w := newWorld(t, 1, netchan.ServerConfig{})
		p, peer := w.join(netchan.ClientConfig{})
		if fromServer {
			arrived := sendLastWords(t, w, &peer.Conn)
			require.NoError(t, w.server.Close(""))
			w.step()
			arrived(&p.journal)
		} else {
			arrived := sendLastWords(t, w, &p.Conn)
			require.NoError(t, p.Close())
			w.step()
			arrived(&w.journal)
		}
	}
}

func TestCloseDoesNotDrownItsGoodbyeInALargeBacklog(t *testing.T) {
	w := newWorld(t, 1, netchan.ServerConfig{})
	p, peer := w.join(netchan.ClientConfig{})
	p.setLink(t, link.Conditions{Bandwidth: 40_000})
	require.NoError(t, peer.SendFile("map", make([]byte, 1<<20)))
	require.NoError(t, w.server.Close(""))
	require.ErrorIs(t, w.failure(p), netchan.ErrShutdown)
}
