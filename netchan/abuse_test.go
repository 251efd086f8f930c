package netchan_test

import (
	"net/netip"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/tickwire/tickwire/netchan"
	"github.com/tickwire/tickwire/netchan/a2s"
)

func TestACopyFromABannedAddressDoesNotEndASession(t *testing.T) {
	w := newWorld(t, 1, netchan.ServerConfig{})
	require.NoError(t, w.server.Ban(netchan.Ban{Range: netip.MustParsePrefix("203.0.113.0/24")}))
	p, peer := w.join(netchan.ClientConfig{})
	p.tap.muted = true
	w.run(time.Second)
	w.inject(w.listen("203.0.113.9:0"), w.server.LocalAddr(), p.tap.last())
	p.tap.muted = false
	w.run(time.Second)
	require.NoError(t, peer.Err())
	require.NoError(t, p.Err())
}

func TestASessionCannotMoveToABannedAddress(t *testing.T) {
	// The ban comes before the move, or between the probe and its answer.
	for steps := range 2 {
		w := newWorld(t, 1, netchan.ServerConfig{})
		p, peer := w.join(netchan.ClientConfig{})
		require.NoError(t, p.ReplaceSocket(w.listen("203.0.113.9:0")).Close())
		require.NoError(t, p.SendUnreliable(opState, nil))
		w.run(time.Duration(steps) * tick)
		require.NoError(t, w.server.Ban(netchan.Ban{Range: netip.MustParsePrefix("203.0.113.0/24")}))
		w.run(time.Second)
		require.ErrorIs(t, peer.Err(), netchan.ErrBanned, "after %d steps", steps)
		require.ErrorIs(t, p.Err(), netchan.ErrBanned)
		require.Empty(t, w.of(netchan.EventMigrated))
	}
}

func TestRepliesBeforeAChallengeAreShort(t *testing.T) {
	const longest = 48 // of the replies that the engine's protocol requires
	w := newWorld(t, 1, netchan.ServerConfig{Queries: a2s.Responder{Info: func() a2s.Info { return a2s.Info{} }}})
	require.NoError(t, w.server.Ban(netchan.Ban{Range: netip.MustParsePrefix("203.0.113.0/24")}))
	for _, addr := range []string{"198.51.100.1:0", "203.0.113.9:0"} {
		sock := w.listen(addr)
		for _, request := range []string{
			"", "i", "W", "U", "V", "TSource Engine Query\x00", "getchallenge", "getchallenge steam", "getchallenge sealed1",
			"challenge rcon", "rcon 0 x", "connect", "connect 48 0 a b", "connect 1 0 a b", "connect -1 0 a b",
		} {
			require.LessOrEqual(t, len(marker+w.ask(sock, request)), longest, "%q from %s", request, addr)
		}
	}
}

func TestAPasswordThatNoClientCouldGiveIsRefused(t *testing.T) {
	w := newWorld(t, 1, netchan.ServerConfig{})
	for _, password := range []string{"secret\n", `se"cret`, `se\cret`, "secret...", strings.Repeat("secret", 22)} {
		_, err := netchan.NewServer(w.listen("192.0.2.2:0"), netchan.ServerConfig{Password: password})
		require.ErrorIs(t, err, netchan.ErrInvalid, "%q", password)
		require.NotContains(t, err.Error(), "cret")
	}
}

func TestAnExemptRangeMayBeWrittenInMappedForm(t *testing.T) {
	w := newWorld(t, 1, netchan.ServerConfig{
		MaxPerAddress: 1, Exempt: []netip.Prefix{netip.MustParsePrefix("::ffff:198.51.100.0/120")},
	})
	w.join(netchan.ClientConfig{})
	w.join(netchan.ClientConfig{})
	require.Len(t, w.server.Peers(), 2)
}
