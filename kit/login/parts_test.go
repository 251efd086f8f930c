package login

import (
	"fmt"
	"math"
	"net/netip"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestNames(t *testing.T) {
	for _, name := range []string{"a", "Ada-2_b", "Zoë", "李明", "Мария", "अनिल", "مريم", strings.Repeat("é", MaxName)} {
		got, err := parseName(name)
		require.NoError(t, err, name)
		assert.Equal(t, name, got)
	}
	for _, name := range []string{
		"", "1a", "-a", "a b", "a@b", "a*", "../a", "a\x00", "a\x1b[2J", "a\u200b", "a\u3164", "a\u202e", "a\xff", strings.Repeat("a", MaxName+1),
	} {
		_, err := parseName(name)
		assert.Error(t, err, "%q", name)
	}
	for name, key := range map[string]string{"ADA": "ada", "Ａda": "ada", "ZOE\u0308": "zoë", "Straße": "strasse", "Σας": "σασ"} {
		assert.Equal(t, key, foldName(name))
	}
}

func TestHashes(t *testing.T) {
	cost := Cost{MemoryKiB: 8, Passes: 1}
	hash := cost.hash("secret")
	assert.NotEqual(t, hash, cost.hash("secret"), "each has its own salt")
	for password, want := range map[string]bool{"secret": true, "Secret": false, "": false} {
		match, got, err := verify(hash, password)
		require.NoError(t, err)
		assert.Equal(t, want, match)
		assert.Equal(t, cost, got)
	}
	damaged := []string{strings.Replace(hash, "t=1", "t=0", 1), strings.Replace(hash, "m=8", "m=4000000000", 1)}
	for i := range len(hash) {
		damaged = append(damaged, hash[:i])
	}
	for _, hash := range damaged {
		_, _, err := verify(hash, "secret")
		assert.ErrorIs(t, err, errBadHash, hash)
	}
}

func TestThrottleByAddress(t *testing.T) {
	limits, err := Throttle{}.resolved()
	require.NoError(t, err)
	th := throttle{limits: limits, records: map[guesser]*record{}}
	at := func(addr, key string) guesser { return guesserAt(netip.MustParseAddr(addr), key) }
	for i := range 100 {
		g := at(fmt.Sprint("2001:db8::", i), fmt.Sprint("account", i))
		require.Zero(t, th.lockedFor(g, 0))
		th.fail(g, 0)
		th.forgive(g)
	}
	assert.Equal(t, limits.Window, th.lockedFor(at("2001:db8::ffff", "other"), 0))
	assert.Zero(t, th.lockedFor(at("2001:db8:0:1::1", "other"), 0))
	assert.Zero(t, th.lockedFor(at("2001:db8::1", "other"), limits.Window))

	th.fail(at("192.0.2.1", "ada"), limits.Window)
	assert.Len(t, th.records, 2, "what has expired is forgotten")
}

func TestTheLongestWindowStillLocks(t *testing.T) {
	limits, err := Throttle{Window: math.MaxInt64}.resolved()
	require.NoError(t, err)
	th := throttle{limits: limits, records: map[guesser]*record{}}
	g := guesserAt(netip.MustParseAddr("192.0.2.1"), "ada")
	for range limits.PerAccountAndAddress {
		th.fail(g, time.Hour)
	}
	assert.Positive(t, th.lockedFor(g, 1000*time.Hour))
}
