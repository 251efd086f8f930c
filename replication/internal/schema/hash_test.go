package schema

import (
	"crypto/sha256"
	"encoding/binary"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestHashIsThatOfTheWholeManifest(t *testing.T) {
	components := []*Component{
		{ComponentInfo: ComponentInfo{Name: `{"name":""}`, OwnerOnly: true}},
		{ComponentInfo: ComponentInfo{Name: "<Dör>\n", Fields: []FieldInfo{{Name: "Open", Shape: "bool"}, {Name: "Key", OwnerOnly: true}}}},
		{},
	}
	for n := range len(components) + 1 {
		s := &Schema{Types: Types{Components: components[:n], Events: []Event{{}}, Inputs: []*Input{{}}, PositionStep: 0.5}}
		digest := sha256.Sum256(s.Manifest().JSON())
		assert.Equal(t, binary.BigEndian.Uint64(digest[:]), s.hash(), "%d components", n)
	}
}
