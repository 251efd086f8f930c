package wire

// Resize gives *p the length n. Elements within its capacity keep their values, so that the
// memory they own is reused when they are overwritten.
func Resize[S ~[]E, E any](p *S, n int) {
	if n <= cap(*p) {
		*p = (*p)[:n]
		return
	}
	// The headroom spares a slice that grows by one on each tick an allocation on each.
	grown := make(S, n, max(n, cap(*p)+cap(*p)/2))
	copy(grown, (*p)[:cap(*p)])
	*p = grown
}

// MatchPointer makes *dst nil if src is, and otherwise makes sure that it points at something.
// It reports whether there is a value to copy.
func MatchPointer[P ~*T, T any](dst *P, src P) bool {
	if src == nil {
		*dst = nil
		return false
	}
	if *dst == nil {
		*dst = new(T)
	}
	return true
}

// MatchMap prepares *dst to become a copy of src: it makes the map if it is nil, and deletes the
// keys that src lacks. The other entries stay, so that their memory can be reused.
func MatchMap[M ~map[K]V, K comparable, V any](dst *M, src M) {
	if *dst == nil {
		*dst = make(M, len(src))
		return
	}
	for key := range *dst {
		if _, kept := src[key]; kept {
			continue
		}
		before := len(*dst)
		delete(*dst, key)
		if len(*dst) == before {
			clear(*dst) // the only way to remove a NaN key
			return
		}
	}
}

// Guard stops the copy of a recursive value that is past [MaxDepth] or contains itself. What was
// copied by then is itself too deep, so the [Writer] that encodes it reports the error.
// The zero value is ready to use.
type Guard struct {
	depth   int
	tripped bool
}

// Enter starts one level. If it returns true, copy the level and call [Guard.Leave].
func (g *Guard) Enter() bool {
	// Once tripped it stays so: a cycle with two links per node has 2^MaxDepth paths.
	if g.tripped || g.depth == MaxDepth {
		g.tripped = true
		return false
	}
	g.depth++
	return true
}

// Leave ends the level that [Guard.Enter] started.
func (g *Guard) Leave() { g.depth-- }
