package schema

import (
	"bytes"
	"crypto/sha256"
	"encoding/binary"
	"encoding/json"
)

// hash returns the first 8 bytes of the SHA-256 of the manifest's JSON. It encodes the components
// one at a time, since the whole text of a large game would be most of what making a client allocates.
func (s *Schema) hash() uint64 {
	// The rest of the text is that of a manifest with one empty component, or with none if there are none.
	outline := *s
	outline.Components = []*Component{{}}[:min(1, len(s.Components))]
	before, after, _ := bytes.Cut(outline.Manifest().JSON(), []byte(`{"name":""}`))

	digest := sha256.New()
	digest.Write(before)
	var text bytes.Buffer
	encoder := json.NewEncoder(&text)
	for i, c := range s.Components {
		text.Reset()
		if i > 0 {
			text.WriteByte(',')
		}
		_ = encoder.Encode(&c.ComponentInfo) // it holds only strings and bools
		digest.Write(bytes.TrimSuffix(text.Bytes(), []byte("\n")))
	}
	digest.Write(after)
	return binary.BigEndian.Uint64(digest.Sum(nil))
}
