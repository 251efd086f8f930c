package netchan_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/tickwire/tickwire/netchan"
)

func classicClient(name string) netchan.ClientConfig {
	return netchan.ClientConfig{Name: name, Classic: true}
}

func TestAClassicClientOnANewPortGetsItsOwnSlot(t *testing.T) {
	for _, config := range []netchan.ServerConfig{{}, {MaxPeers: 2}, {MaxPerAddress: 2}} {
		w := newWorld(t, 1, config)
		neighbour, neighbourPeer := w.join(classicClient("grace"))
		crashed, old := w.join(classicClient("ada"))
		neighbour.tap.muted, crashed.tap.muted = true, true
		w.run(11 * time.Second)

		_, peer := w.join(classicClient("ada"))
		require.Equal(t, "ada", peer.Name())
		require.ErrorIs(t, old.Err(), netchan.ErrReplaced)
		require.ErrorIs(t, crashed.Err(), netchan.ErrGoodbye, "one that had only stalled is told")
		require.Equal(t, []*netchan.Peer{neighbourPeer, peer}, w.server.Peers())
	}
}

func TestNobodyElseTakesASilentPeersSlot(t *testing.T) {
	const sameAddress = "198.51.100.1:0"
	sealed := netchan.ClientConfig{Name: "ada"}
	for name, c := range map[string]struct {
		first, second netchan.ClientConfig
		from          string
		silence       time.Duration
	}{
		"another name":        {classicClient("ada"), classicClient("grace"), sameAddress, 11 * time.Second},
		"another address":     {classicClient("ada"), classicClient("ada"), "198.51.100.2:0", 11 * time.Second},
		"a short silence":     {classicClient("ada"), classicClient("ada"), sameAddress, 9 * time.Second},
		"a sealed peer":       {sealed, classicClient("ada"), sameAddress, 11 * time.Second},
		"a sealed request":    {classicClient("ada"), sealed, sameAddress, 11 * time.Second},
		"both of them sealed": {sealed, sealed, sameAddress, 11 * time.Second},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t, 1, netchan.ServerConfig{})
			stalled, peer := w.join(c.first)
			stalled.tap.muted = true
			w.run(c.silence)
			w.await(w.dialFrom(c.from, c.second))
			stalled.tap.muted = false
			w.run(time.Minute)
			require.NoError(t, peer.Err())
			require.Len(t, w.server.Peers(), 2)
		})
	}
}

func TestAPeerThatSpeaksDuringAdmissionKeepsItsSlot(t *testing.T) {
	w := newWorld(t, 1, netchan.ServerConfig{MaxPeers: 1})
	stalled, peer := w.join(classicClient("ada"))
	stalled.tap.muted, w.manual = true, true
	w.run(11 * time.Second)
	w.dial(classicClient("ada"))
	w.until(func() bool { return len(w.of(netchan.EventRequest)) == 2 })
	stalled.tap.muted = false
	w.run(time.Second)
	_, err := w.of(netchan.EventRequest)[1].Request.Accept(nil)
	require.ErrorIs(t, err, netchan.ErrServerFull)
	require.NoError(t, peer.Err())
}

func TestAClientWhoseNameWasNumberedGetsItsOwnSlot(t *testing.T) {
	w := newWorld(t, 1, netchan.ServerConfig{})
	_, first := w.join(classicClient("Player"))
	crashed, _ := w.join(classicClient("Player"))
	crashed.tap.muted = true
	w.run(11 * time.Second)
	_, peer := w.join(classicClient("Player"))
	require.Equal(t, "(1)Player", peer.Name())
	require.Equal(t, []*netchan.Peer{first, peer}, w.server.Peers())
}
