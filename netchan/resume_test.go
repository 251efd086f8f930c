package netchan_test

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/tickwire/tickwire/netchan"
	"github.com/tickwire/tickwire/netchan/link"
)

// freeze runs the world without p, as if its process were stopped. Its socket goes on collecting datagrams.
func (w *world) freeze(p *player, d time.Duration) {
	w.players = slices.DeleteFunc(w.players, func(other *player) bool { return other == p })
	w.run(d)
	w.players = append(w.players, p)
}

// timed runs until done, and returns how long that took.
func (w *world) timed(done func() bool) time.Duration {
	w.t.Helper()
	start := w.now
	w.until(done)
	return w.now.Sub(start)
}

// kindsOf returns what the server has reported about a peer.
func (w *world) kindsOf(peer *netchan.Peer) (kinds []string) {
	for _, event := range w.events {
		if event.Peer == peer {
			kinds = append(kinds, event.Kind.String())
		}
	}
	return kinds
}

func (p *player) setLink(t testing.TB, conditions link.Conditions) {
	require.NoError(t, p.link.Set(conditions))
}

// move gives p a new address, on a link like its last.
func (w *world) move(p *player, addr string) {
	p.link = must(link.New(w.listen(addr), p.link.Conditions(), w.random.Uint64()))
	p.tap = &tap{Socket: p.link}
	require.NoError(w.t, p.ReplaceSocket(p.tap).Close())
}

func TestAFrozenClientResumesWithinASecond(t *testing.T) {
	for _, wakes := range []string{"to stale datagrams", "to none", "at another address"} {
		t.Run(wakes, func(t *testing.T) {
			w := newWorld(t, 1, netchan.ServerConfig{ResumeWindow: time.Minute})
			p, peer := w.join(netchan.ClientConfig{Timeout: 5 * time.Second})
			p.setLink(t, link.Conditions{Lag: 100 * time.Millisecond})
			w.run(time.Second)
			require.NoError(t, peer.Send(opData, []byte("before")))
			w.freeze(p, 30*time.Second)
			require.True(t, peer.Away())
			require.NoError(t, peer.Send(opData, []byte("meanwhile")))
			require.NoError(t, peer.SendUnreliable(opState, []byte("stale")))
			w.freeze(p, 30*time.Second)
			switch wakes {
			case "to none":
				w.drain(p.link)
				p.setLink(t, link.Conditions{})
			case "at another address":
				w.move(p, "203.0.113.7:0")
			}
			require.NoError(t, p.Send(opData, []byte("back")))
			took := w.timed(func() bool { return len(p.of(netchan.EventMessage)) == 2 || p.Err() != nil })
			require.NoError(t, p.Err())
			require.Less(t, took, time.Second)
			w.run(time.Second)
			require.Equal(t, []string{"before", "meanwhile"}, p.texts(netchan.EventMessage))
			require.Equal(t, []string{"connected", "away", "resumed", "message"}, w.kindsOf(peer)[:4])
			require.False(t, peer.Away() || p.Away())
			require.Equal(t, p.LocalAddr(), peer.Addr())
		})
	}
}

func TestAnySilenceWithinTheLimitHeals(t *testing.T) {
	for window, limit := range map[time.Duration]time.Duration{time.Second: 30 * time.Second, time.Minute: 62 * time.Second} {
		for _, silence := range []time.Duration{time.Second, 3 * time.Second, limit - 300*time.Millisecond, limit + 100*time.Millisecond} {
			t.Run(fmt.Sprint(window, "/", silence), func(t *testing.T) {
				w := newWorld(t, 1, netchan.ServerConfig{ResumeWindow: window})
				p, peer := w.join(netchan.ClientConfig{})
				p.setLink(t, link.Conditions{Partition: true})
				w.run(silence)
				require.Equal(t, silence > netchan.AwayAfter, p.Away())
				p.setLink(t, link.Conditions{Lag: 300 * time.Millisecond})
				w.run(3 * time.Second)
				want := []string{"connected", "away", "resumed"}
				if silence < netchan.AwayAfter {
					want = want[:1]
				} else if silence > limit {
					want[2] = "disconnected"
					require.ErrorIs(t, peer.Err(), netchan.ErrTimeout)
					require.ErrorIs(t, p.Err(), netchan.ErrTimeout)
				}
				require.Equal(t, want, w.kindsOf(peer))
				require.Equal(t, silence > limit, p.Err() != nil)
			})
		}
	}
}

func TestAnOvertakenPacketDeliversNothingWhileItsPeerIsAway(t *testing.T) {
	w := newWorld(t, 1, netchan.ServerConfig{ResumeWindow: time.Minute})
	p, peer := w.join(netchan.ClientConfig{})
	w.run(time.Second)
	p.tap.muted = true
	require.NoError(t, p.Send(opData, []byte("overtaken")))
	must(p.Transmit(w.now))
	overtaken := p.tap.last()
	must(p.Transmit(w.now))
	w.inject(p.link, w.server.LocalAddr(), p.tap.last())
	w.until(peer.Away)

	w.inject(p.link, w.server.LocalAddr(), overtaken)
	w.step()
	require.Equal(t, []string{"connected", "away"}, w.kindsOf(peer))
	require.EqualValues(t, 1, w.server.Drops().Count(netchan.DropStale))

	p.tap.muted = false
	w.run(3 * time.Second)
	require.Equal(t, []string{"connected", "away", "resumed", "message"}, w.kindsOf(peer))
	require.Equal(t, []string{"overtaken"}, w.texts(netchan.EventMessage))
}

func TestAClientResumesAfterAnyNumberOfLostPackets(t *testing.T) {
	w := newWorld(t, 1, netchan.ServerConfig{ResumeWindow: time.Hour})
	p, peer := w.join(netchan.ClientConfig{})
	p.setLink(t, link.Conditions{Partition: true})
	for range 70_000 {
		w.now = w.now.Add(10 * time.Millisecond)
		must(p.Transmit(w.now))
	}
	w.step()
	require.True(t, peer.Away())
	p.setLink(t, link.Conditions{})
	w.run(time.Second)
	require.False(t, peer.Away())
	require.NoError(t, p.Err())
}

func TestAStrangerAtTheOldAddressGetsNothingAndTakesNothing(t *testing.T) {
	bothModes(t, func(t *testing.T, classic bool) {
		w := newWorld(t, 1, netchan.ServerConfig{ResumeWindow: time.Minute, MaxPeers: 2})
		p, peer := w.join(netchan.ClientConfig{Name: "ann"})
		w.step()
		home, replayed := peer.Addr(), p.tap.last()
		p.setLink(t, link.Conditions{Partition: true})
		w.move(p, "203.0.113.7:0")
		w.run(3 * time.Second)

		sock := w.listen(home.String())
		require.NoError(t, peer.Send(opData, []byte("for ann")))
		w.inject(sock, w.server.LocalAddr(), replayed)
		w.run(time.Second)
		batch := w.server.NewBatch()
		require.Zero(t, batch.Transmit(w.now, peer))
		require.NoError(t, batch.Flush())
		require.Empty(t, w.drain(sock))
		require.True(t, peer.Away(), "a replay is no return")
		require.NoError(t, sock.Close())

		stranger := w.dialFrom(home.String(), netchan.ClientConfig{Name: "ann", Classic: classic})
		require.Equal(t, "(1)ann", w.await(stranger).Name())
		require.ErrorIs(t, w.failure(w.dial(netchan.ClientConfig{})), netchan.ErrServerFull)
		dropped := stranger.Drops()

		require.NoError(t, peer.SendFile("f", make([]byte, 5000)))
		p.setLink(t, link.Conditions{Lag: 200 * time.Millisecond})
		w.run(3 * time.Second)
		require.Equal(t, []string{"for ann"}, p.texts(netchan.EventMessage))
		require.Equal(t, dropped, stranger.Drops(), "nothing goes to the old address while the new one is checked")
		require.NoError(t, stranger.Err())
		require.Len(t, w.server.Peers(), 2)
	})
}

func TestAPeerThatIsAwayCountsForItsAddress(t *testing.T) {
	w := newWorld(t, 1, netchan.ServerConfig{ResumeWindow: time.Minute, MaxPerAddress: 1})
	p, peer := w.join(netchan.ClientConfig{})
	w.freeze(p, 3*time.Second)
	p.tap.muted = true
	require.ErrorContains(t, w.failure(w.dial(netchan.ClientConfig{})), "Too many")
	require.True(t, peer.Away())
}

func TestOnlyASealedPeerThatWasHeardIsKept(t *testing.T) {
	w := newWorld(t, 1, netchan.ServerConfig{ResumeWindow: time.Minute})
	classic, _ := w.join(netchan.ClientConfig{Classic: true})
	classic.tap.muted = true
	unheard := w.dial(netchan.ClientConfig{})
	w.until(func() bool { return len(w.server.Peers()) == 2 })
	unheard.tap.muted = true
	w.run(31 * time.Second)
	require.Empty(t, w.server.Peers())
	require.Empty(t, w.of(netchan.EventAway))
}
