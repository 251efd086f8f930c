package guard

import "net/netip"

// MaxKept is how many later challenges a kept one outlasts.
const MaxKept = 1 << 14

// Kept holds challenges that stay good after their period. It forgets the least
// recently added, and holds at most twice MaxKept. The zero value is ready.
type Kept struct {
	newer, older map[keptChallenge]bool
}

type keptChallenge struct {
	ip        netip.Addr
	challenge uint32
}

// Add keeps the challenge of ip, or renews it.
func (k *Kept) Add(ip netip.Addr, challenge uint32) {
	if k.newer == nil || len(k.newer) == MaxKept {
		k.newer, k.older = map[keptChallenge]bool{}, k.newer
	}
	k.newer[keptChallenge{ip, challenge}] = true
}

// Has reports whether the challenge is kept for ip.
func (k *Kept) Has(ip netip.Addr, challenge uint32) bool {
	key := keptChallenge{ip, challenge}
	return k.newer[key] || k.older[key]
}
