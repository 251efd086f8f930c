package netchan_test

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/tickwire/tickwire/netchan"
	"github.com/tickwire/tickwire/netchan/link"
)

func TestSecretsCrossInClearOnlyInClassicMode(t *testing.T) {
	bothModes(t, func(t *testing.T, classic bool) {
		w := newWorld(t, 1, netchan.ServerConfig{Password: "the-password"})
		p, _ := w.join(netchan.ClientConfig{Classic: classic, Name: "the-name", Password: "the-password", Hello: []byte("the-token")})
		wire := string(slices.Concat(slices.Concat(p.tap.sent, w.tap.sent)...))
		for _, secret := range []string{"the-name", "the-password", "the-token", "welcome"} {
			require.Equal(t, classic, strings.Contains(wire, secret), secret)
		}
	})
}

func TestPinning(t *testing.T) {
	w := newWorld(t, 1, netchan.ServerConfig{RequireSealed: true})
	p, _ := w.join(netchan.ClientConfig{})
	require.Equal(t, w.server.Key().Public(), p.ServerKey())
	require.LessOrEqual(t, len(w.tap.first("A")), len(p.tap.first("getchallenge")), "the key must not amplify")
	w.join(netchan.ClientConfig{ServerKey: p.ServerKey()})

	misled := w.dial(netchan.ClientConfig{ServerKey: netchan.PublicKey{9}})
	require.ErrorIs(t, w.failure(misled), netchan.ErrKeyMismatch)
	require.Nil(t, misled.tap.first("connect"))
	require.ErrorIs(t, w.failure(w.dial(netchan.ClientConfig{Classic: true})), netchan.ErrSealRequired)
}

func TestSealedClientNeverFallsBack(t *testing.T) {
	w := newWorld(t, 1, netchan.ServerConfig{})
	p := w.dial(netchan.ClientConfig{})
	w.inject(w.tap, p.LocalAddr(), []byte(marker+"A00000000 5 2\n\x00"))
	require.ErrorIs(t, w.failure(p), netchan.ErrNotSealed)
	require.Nil(t, p.tap.first("connect"))
}

func TestForgedVerdictsAreIgnored(t *testing.T) {
	w := newWorld(t, 1, netchan.ServerConfig{})
	w.manual = true
	p := w.dial(netchan.ClientConfig{})
	w.run(time.Second)
	for _, forged := range []string{`B 1 "x" 0 8156`, "TWS1", "TWS1" + string(make([]byte, 60)), "TWS1" + string(w.bytes(60))} {
		w.inject(w.tap, p.LocalAddr(), []byte(marker+forged))
	}
	w.step()
	require.Equal(t, netchan.StateConnecting, p.State())
	_, err := w.events[0].Request.Accept(nil)
	require.NoError(t, err)
	require.True(t, w.await(p).Sealed())
}

func TestAlteredAndReplayedPacketsChangeNothing(t *testing.T) {
	w := newWorld(t, 1, netchan.ServerConfig{})
	p, peer := w.join(netchan.ClientConfig{})
	w.step()
	replayed := p.tap.last()
	p.tap.muted = true
	require.NoError(t, p.Send(opData, []byte("once")))
	w.step()
	genuine, heard := p.tap.last(), peer.Stats().LastHeard
	w.inject(p.link, w.server.LocalAddr(), replayed)
	for bit := range 8 * len(genuine) {
		altered := bytes.Clone(genuine)
		altered[bit/8] ^= 1 << (bit % 8)
		w.inject(p.link, w.server.LocalAddr(), altered)
	}
	for n := range genuine {
		w.inject(p.link, w.server.LocalAddr(), genuine[:n])
	}
	w.step()
	require.Equal(t, heard, peer.Stats().LastHeard)
	require.Empty(t, w.of(netchan.EventMessage))
	total := uint64(0)
	for _, count := range w.server.Drops().All() {
		total += count
	}
	require.EqualValues(t, 1+9*len(genuine), total)
	require.Positive(t, w.server.Drops().Count(netchan.DropForged))

	w.inject(p.link, w.server.LocalAddr(), genuine)
	w.inject(p.link, w.server.LocalAddr(), genuine)
	w.step()
	require.Equal(t, []string{"once"}, w.texts(netchan.EventMessage))
}

func TestAReplayedConnectIsNoRequest(t *testing.T) {
	w := newWorld(t, 1, netchan.ServerConfig{})
	p, _ := w.join(netchan.ClientConfig{Hello: []byte("token")})
	connect := p.tap.first("connect")
	require.NoError(t, p.Close())
	neighbour := w.listen("198.51.100.1:0")
	for range 70 {
		w.inject(neighbour, w.server.LocalAddr(), connect)
		w.inject(neighbour, w.server.LocalAddr(), bytes.Replace(connect, []byte(" 48 "), []byte("  48 "), 1))
		w.run(time.Second)
	}
	require.Len(t, w.of(netchan.EventRequest), 1)
}

func TestMigration(t *testing.T) {
	for seed := range byte(10) {
		t.Run(fmt.Sprint("seed=", seed), func(t *testing.T) {
			w := newWorld(t, seed, netchan.ServerConfig{})
			p, peer := w.join(netchan.ClientConfig{})
			home := peer.Addr()
			moved, err := link.New(w.listen("[2001:db8::7]:0"), terrible(), uint64(seed))
			require.NoError(t, err)
			require.NoError(t, peer.Send(opData, []byte("down")))
			require.NoError(t, p.Send(opData, []byte("up")))
			require.NoError(t, p.ReplaceSocket(moved).Close())
			w.run(15 * time.Second)
			require.Equal(t, moved.LocalAddr(), peer.Addr())
			require.Equal(t, []string{"down"}, p.texts(netchan.EventMessage))
			require.Equal(t, []string{"up"}, w.texts(netchan.EventMessage))
			require.Len(t, w.of(netchan.EventRequest), 1)
			require.Equal(t, home, w.of(netchan.EventMigrated)[0].Addr)
		})
	}
}

func TestForwardedPacketsDoNotMoveASession(t *testing.T) {
	w := newWorld(t, 1, netchan.ServerConfig{})
	p, peer := w.join(netchan.ClientConfig{})
	home, victim := peer.Addr(), w.listen("203.0.113.9:0")
	require.NoError(t, peer.SendFile("f", make([]byte, 100_000)))
	p.tap.muted = true
	for range 100 {
		w.step()
		w.inject(victim, w.server.LocalAddr(), p.tap.last())
	}
	require.Equal(t, home, peer.Addr())
	probes := w.drain(victim)
	require.NotEmpty(t, probes)
	for _, probe := range probes {
		require.Len(t, probe, 33)
	}
}

func TestKeyFile(t *testing.T) {
	path := filepath.Join(t.TempDir(), "server.key")
	key, err := netchan.LoadOrCreateKey(path)
	require.NoError(t, err)
	text, err := os.ReadFile(path)
	require.NoError(t, err)
	require.NoError(t, os.WriteFile(path, []byte("\ufeff\r\n"+strings.TrimSpace(string(text))+"\r\n\r\n"), 0o600))
	again, err := netchan.LoadOrCreateKey(path)
	require.NoError(t, err)
	require.True(t, key == again)
	require.Equal(t, "key("+key.Public().String()+")", fmt.Sprintf("%#v", key))

	require.NoError(t, os.WriteFile(path, text[:30], 0o600))
	_, err = netchan.LoadOrCreateKey(path)
	require.ErrorIs(t, err, netchan.ErrInvalid)
	require.ErrorContains(t, err, path)
}

// Every release must read this file, whose key is that of RFC 7748, section 6.1.
func TestKeyFileVersion1(t *testing.T) {
	const file = "tickwire-key-v1 77076d0a7318a57d3c16c17251b26645df4c2f87ebc0992ab177fba51db92c2a\n"
	key := must(netchan.ParseKeyFile(file))
	require.Equal(t, "8520f0098930a754748b7ddcb43ef75a0dbf3a0d26381af4eba4a98eaa9b4e6a", key.Public().String())
	_, err := netchan.ParseKeyFile(strings.Replace(file, "v1", "v2", 1))
	require.ErrorIs(t, err, netchan.ErrInvalid)
	require.ErrorContains(t, err, "another version")
}

func TestKeyProof(t *testing.T) {
	key, other := must(netchan.NewKey(nil)), must(netchan.NewKey(nil))
	challenge := must(netchan.NewKeyChallenge(nil, key.Public(), "lan"))
	_, err := other.Prove(nil, challenge.Message(), "lan")
	require.ErrorIs(t, err, netchan.ErrKeyMismatch)
	_, err = key.Prove(nil, challenge.Message(), "wan")
	require.ErrorIs(t, err, netchan.ErrKeyMismatch)
	proof := must(key.Prove(nil, challenge.Message(), "lan"))
	require.Len(t, proof, 48)
	require.False(t, must(netchan.NewKeyChallenge(nil, key.Public(), "lan")).Verify(proof))
	require.False(t, challenge.Verify(challenge.Message()))
	require.True(t, challenge.Verify(proof))
}
