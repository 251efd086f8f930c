package netchan_test

import (
	"bytes"
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/tickwire/tickwire/netchan"
	"github.com/tickwire/tickwire/netchan/link"
)

// bothKeys runs a test for a server that keeps its key, and for one that makes a new key at each start.
func bothKeys(t *testing.T, test func(t *testing.T, config netchan.ServerConfig)) {
	key := must(netchan.NewKey(bytes.NewReader(make([]byte, 32))))
	t.Run("stored key", func(t *testing.T) { test(t, netchan.ServerConfig{Key: key, ResumeWindow: time.Minute}) })
	t.Run("new key", func(t *testing.T) { test(t, netchan.ServerConfig{ResumeWindow: time.Minute}) })
}

// restart ends the server without a word, and starts another at its address after a while.
func (w *world) restart(config netchan.ServerConfig, down time.Duration) {
	require.NoError(w.t, w.tap.Close())
	w.run(down)
	w.tap, config.Rand = &tap{Socket: w.listen(w.server.LocalAddr().String())}, w.random
	w.server = must(netchan.NewServer(w.tap, config))
}

// resetFrom returns what another server answers to a packet, or nil.
func (w *world) resetFrom(config netchan.ServerConfig, packet []byte) []byte {
	other := newWorld(w.t, byte(w.random.Uint64())|128, config)
	other.inject(other.listen("203.0.113.1:0"), other.server.LocalAddr(), packet)
	other.step()
	return other.tap.first("")
}

func TestARestartIsNoticedWithinASecond(t *testing.T) {
	bothKeys(t, func(t *testing.T, config netchan.ServerConfig) {
		var slowest time.Duration
		for seed := range byte(12) {
			w := newWorld(t, seed, config)
			p, _ := w.join(netchan.ClientConfig{})
			p.setLink(t, link.Conditions{Lag: 100 * time.Millisecond, Loss: 5})
			w.run(time.Second)
			w.restart(config, time.Duration(seed)*430*time.Millisecond)
			took := w.timed(func() bool { return p.Err() != nil })
			require.Less(t, took, time.Second, "seed %d", seed)
			requireCauses(t, p.Err(), netchan.ErrReset, netchan.ErrTimeout)
			require.Empty(t, p.of(netchan.EventConnectionless))
			slowest = max(slowest, took)

			p.Client = must(netchan.NewClient(p.Detach(), w.server.LocalAddr(), netchan.ClientConfig{Rand: w.random}))
			w.await(p)
		}
		t.Log("slowest:", slowest)
	})
}

func TestEveryClientOfACrowdNoticesARestart(t *testing.T) {
	w := newWorld(t, 1, netchan.ServerConfig{})
	for i := range 300 {
		w.dialFrom(fmt.Sprintf("198.51.100.%d:0", 1+i%3), netchan.ClientConfig{})
	}
	w.until(func() bool { return len(w.of(netchan.EventConnected)) == 300 })
	w.restart(netchan.ServerConfig{}, 0)
	w.run(time.Second)
	for _, p := range w.players {
		require.ErrorIs(t, p.Err(), netchan.ErrReset)
	}
}

func TestAClientLearnsThatItsSessionHasEnded(t *testing.T) {
	bothKeys(t, func(t *testing.T, config netchan.ServerConfig) {
		w := newWorld(t, 1, config)
		p, peer := w.join(netchan.ClientConfig{Timeout: time.Hour})
		w.freeze(p, 2*time.Minute)
		require.ErrorIs(t, peer.Err(), netchan.ErrTimeout)
		require.Less(t, w.timed(func() bool { return p.Err() != nil }), time.Second)
		requireCauses(t, p.Err(), netchan.ErrReset, netchan.ErrTimeout)
	})
}

func TestNoResetEndsAConnectionWhoseServerAnswers(t *testing.T) {
	bothKeys(t, func(t *testing.T, config netchan.ServerConfig) {
		w := newWorld(t, 1, config)
		p, _ := w.join(netchan.ClientConfig{})
		p.setLink(t, link.Conditions{Lag: 100 * time.Millisecond, Loss: 5})
		for range 200 {
			w.step()
			// With a stored key, this is a true proof from a server that shares it.
			w.inject(w.tap, p.LocalAddr(), w.resetFrom(config, p.tap.last()))
		}
		require.NoError(t, p.Err())
	})
}

func TestOnlyAResetThatCannotBeGuessedCountsDuringAnOutage(t *testing.T) {
	bothKeys(t, func(t *testing.T, config netchan.ServerConfig) {
		w := newWorld(t, 1, config)
		p, _ := w.join(netchan.ClientConfig{})
		w.step()
		old := w.resetFrom(config, p.tap.last())
		w.run(time.Second)
		p.tap.muted = true
		w.run(3 * time.Second)
		genuine := w.resetFrom(config, p.tap.last())
		const echoEnd = len(marker) + 3 + 8
		guessed := echoEnd
		if config.Key != (netchan.Key{}) {
			guessed = len(genuine)
			w.inject(w.tap, p.LocalAddr(), w.resetFrom(netchan.ServerConfig{}, p.tap.last()))
		}
		for bit := range 8 * guessed {
			altered := bytes.Clone(genuine)
			altered[bit/8] ^= 1 << (bit % 8)
			w.inject(w.tap, p.LocalAddr(), altered)
		}
		w.inject(w.tap, p.LocalAddr(), old)
		w.inject(w.listen("203.0.113.9:0"), p.LocalAddr(), genuine)
		w.run(3 * time.Second)
		require.NoError(t, p.Err())

		w.inject(w.tap, p.LocalAddr(), genuine)
		w.run(time.Second)
		require.ErrorIs(t, p.Err(), netchan.ErrReset)
	})
}

func TestResetsAreShortRationedAndNeverForALiveConnection(t *testing.T) {
	w := newWorld(t, 1, netchan.ServerConfig{})
	p, _ := w.join(netchan.ClientConfig{})
	w.step()
	packet, stranger := p.tap.last(), w.listen("203.0.113.1:0")
	answers := func(datagram []byte, copies int) []string {
		for range copies {
			w.inject(stranger, w.server.LocalAddr(), datagram)
		}
		w.step()
		return w.drain(stranger)
	}
	require.Empty(t, answers(append(bytes.Clone(packet), 0), 1))

	w.players = nil
	w.restart(netchan.ServerConfig{}, 0)
	for size := range len(packet) + 1 {
		for _, reset := range answers(packet[:size], 1) {
			require.Less(t, len(reset), size)
			require.Empty(t, answers([]byte(reset), 1), "two servers must not bounce a reset")
		}
	}
	require.Empty(t, answers(asPacket(w, 0, make([]byte, 100)), 1), "a classic packet")
	require.InDelta(t, 400, len(answers(packet, 1000)), 5)
	require.NotEmpty(t, w.challenge(stranger), "resets do not use up the ration for reconnecting")
}
