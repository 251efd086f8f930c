package wire

// Spare holds the old entries of a map while [ReadMap]'s caller fills it again, so that an entry
// whose key comes back reuses the memory of its key and value.
type Spare[K comparable, V any] struct {
	old  map[K]entry[K, V]
	busy bool
}

type entry[K comparable, V any] struct {
	key   K
	value V
}

// ReadMap starts a map, empties *p and returns the number of entries. Read each key and value
// next. minSize is the fewest bytes that an entry can take on the wire.
func ReadMap[M ~map[K]V, K comparable, V any](r *Reader, p *M, minSize int) int {
	n := r.claim(r.count(tagFixMap, tagMap16, "a map"), max(minSize, 2))
	clear(*p)
	if *p == nil && n > 0 {
		*p = make(M, n)
	}
	return n
}

// ZeroEntry returns a zero key and a zero value for a map of m's type.
func ZeroEntry[M ~map[K]V, K comparable, V any](_ M) (key K, value V) { return key, value }

// Recycle notes the entries of m ahead of [ReadMap]. Call [Spare.Release] when the map is read.
func Recycle[M ~map[K]V, K comparable, V any](r *Reader, m M) *Spare[K, V] {
	s := idleSpare[K, V](r)
	s.busy = true
	for key, value := range m {
		s.old[key] = entry[K, V]{key, value}
	}
	return s
}

func idleSpare[K comparable, V any](r *Reader) *Spare[K, V] {
	for _, held := range r.spares {
		if s, ok := held.(*Spare[K, V]); ok && !s.busy {
			return s
		}
	}
	s := &Spare[K, V]{old: map[K]entry[K, V]{}}
	r.spares = append(r.spares, s)
	return s
}

// ReadKey reads a string key into *p. It allocates only if the map did not have that key.
func ReadKey[K ~string, V any](r *Reader, p *K, s *Spare[K, V]) {
	b := r.text()
	if e, ok := s.old[K(b)]; ok {
		*p = e.key
		return
	}
	*p = K(b)
}

// Take hands over the old value of a key, or the zero value, to be overwritten.
func (s *Spare[K, V]) Take(key K) V {
	e := s.old[key]
	delete(s.old, key)
	return e.value
}

// Release drops the entries that were not taken and gives s back to its Reader.
func (s *Spare[K, V]) Release() {
	clear(s.old)
	s.busy = false
}
