package schema

import (
	"slices"
	"sync"

	"github.com/tickwire/tickwire/internal/manifest"
)

// maxAdapters is how many other builds a schema remembers. The one that was used longest ago gives way.
const maxAdapters = 8

// An Adaptation is what came of one description: an adapter, or why there can be none.
type Adaptation struct {
	// Digest names the description.
	Digest  uint64
	Adapter *Adapter
	Err     error
}

// adapterCache keeps the adaptations for all the clients that share a schema, with the one that was used last at the end.
type adapterCache struct {
	mu    sync.Mutex
	known []Adaptation
}

func (c *adapterCache) find(digest uint64) (Adaptation, bool) {
	i := slices.IndexFunc(c.known, func(a Adaptation) bool { return a.Digest == digest })
	if i < 0 {
		return Adaptation{}, false
	}
	found := c.known[i]
	c.known = append(slices.Delete(c.known, i, i+1), found)
	return found, true
}

// Adapted returns what came of a description, if the schema remembers it.
func (s *Schema) Adapted(digest uint64) (Adaptation, bool) {
	s.adapters.mu.Lock()
	defer s.adapters.mu.Unlock()
	return s.adapters.find(digest)
}

// Adapt maps the schema on to the build that a server has described, and remembers the outcome.
// It is kept under the digest of that very text, so no server can leave a false one for another.
func (s *Schema) Adapt(description []byte) Adaptation {
	cache, digest := s.adapters, manifest.Digest(description)
	cache.mu.Lock()
	defer cache.mu.Unlock()
	if known, ok := cache.find(digest); ok {
		return known
	}
	server, err := manifest.Parse(description)
	a := Adaptation{Digest: digest, Err: err}
	if err == nil {
		a.Adapter, a.Err = s.NewAdapter(s.Manifest(), server)
	}
	cache.known = append(slices.Delete(cache.known, 0, max(len(cache.known)+1-maxAdapters, 0)), a)
	return a
}
