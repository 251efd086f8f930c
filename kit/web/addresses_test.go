//go:build !js

package web

import (
	"math/rand/v2"
	"net/netip"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tickwire/tickwire/netchan"
	"github.com/tickwire/tickwire/netchan/socket"
)

func newTestPool(t *testing.T, cfg Config) *addressPool {
	cfg, err := cfg.withDefaults()
	require.NoError(t, err)
	return newAddressPool(&cfg)
}

func TestAddressesAreDistinctAndWithinTheLimits(t *testing.T) {
	// The last two share a /64.
	ips := []netip.Addr{netip.MustParseAddr("192.0.2.1"), netip.MustParseAddr("192.0.2.2"), netip.MustParseAddr("2001:db8::1"), netip.MustParseAddr("2001:db8::2")}
	sourceOf := func(ip netip.Addr) int { return min(slices.Index(ips, ip), 2) }
	for seed := range uint64(5) {
		random, now := rand.New(rand.NewPCG(seed, 0)), time.Unix(0, 0)
		pool := newTestPool(t, Config{MaxConnections: 25, MaxPerAddress: 10})
		var open []netip.AddrPort
		taken, releasedAt := map[int]int{}, map[netip.AddrPort]int{}
		for range 10_000 {
			now = now.Add(100 * time.Millisecond)
			if len(open) > 0 && random.IntN(5) < 2 {
				i := random.IntN(len(open))
				pool.release(now, open[i])
				releasedAt[open[i]] = taken[sourceOf(open[i].Addr())]
				open = slices.Delete(open, i, i+1)
				continue
			}
			ip := ips[random.IntN(len(ips))]
			neighbours := slices.DeleteFunc(slices.Clone(open), func(a netip.AddrPort) bool { return sourceOf(a.Addr()) != sourceOf(ip) })
			addr, err := pool.take(now, ip)
			switch {
			case len(open) == 25:
				require.ErrorIs(t, err, errServerFull, "seed %d", seed)
			case len(neighbours) == 10:
				require.ErrorIs(t, err, errAddressFull, "seed %d", seed)
			default:
				require.NoError(t, err, "seed %d", seed)
				require.True(t, addr.Addr() == ip && addr.Port() >= 1 && addr.Port() < 1024 && !slices.Contains(open, addr), "seed %d: %v", seed, addr)
				if at, reused := releasedAt[addr]; reused {
					require.GreaterOrEqual(t, taken[sourceOf(ip)]-at, lastWebPort-10, "seed %d: a port rests for as long as it can", seed)
				}
				open = append(open, addr)
				taken[sourceOf(ip)]++
			}
		}
		for _, addr := range open {
			pool.release(now, addr)
		}
		pool.sweep(now.Add(2 * sourceMemory))
		assert.Empty(t, pool.sources)
	}
}

func TestConnectLimit(t *testing.T) {
	pool := newTestPool(t, Config{ConnectLimit: netchan.RateLimit{PerAddress: 2, Total: 3}, Exempt: []netip.Prefix{netip.MustParsePrefix("198.51.100.0/24")}})
	now := time.Unix(0, 0)
	takeAll := func(ip string) (n int, err error) {
		for ; err == nil; n++ {
			_, err = pool.take(now, netip.MustParseAddr(ip))
		}
		return n - 1, err
	}
	for _, c := range []struct {
		after time.Duration
		ip    string
		want  int
		err   error
	}{
		{0, "192.0.2.1", 8, errTooOften},
		{0, "192.0.2.2", 4, errTooOften},
		{0, "198.51.100.1", 1023, errAddressFull},
		{0, "127.0.0.1", 1023, errAddressFull},
		{time.Second, "192.0.2.1", 2, errTooOften},
	} {
		now = now.Add(c.after)
		n, err := takeAll(c.ip)
		assert.Equal(t, c.want, n, c.ip)
		assert.ErrorIs(t, err, c.err, c.ip)
	}
}

func TestFloodsLeaveRoomInTheInbox(t *testing.T) {
	var b inbox
	putAll := func(used *share) (n int) {
		for b.put(netip.AddrPort{}, used, []byte{1}) {
			n++
		}
		return n
	}
	for range maxInbox / maxInboxPerConnection {
		require.Equal(t, maxInboxPerConnection, putAll(&share{}))
	}
	var late share
	assert.Equal(t, assuredShare, putAll(&late))
	assert.Len(t, b.take(make([]socket.Packet, 1)), maxInbox+assuredShare+1)
	assert.Equal(t, maxInboxPerConnection, putAll(&late), "each turn has a new share")
}
