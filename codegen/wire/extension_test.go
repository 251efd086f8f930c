package wire_test

import (
	"bytes"
	"errors"
	"math/rand/v2"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/vmihailenco/msgpack/v5"

	"github.com/tickwire/tickwire/codegen/wire"
)

// uuid is an extension with 16 opaque bytes.
type uuid [16]byte

const uuidHeader = "\xd8\x09"

func (u *uuid) MarshalMsgpack() ([]byte, error) { return append([]byte(uuidHeader), u[:]...), nil }

func (u *uuid) UnmarshalMsgpack(b []byte) error {
	body, ok := bytes.CutPrefix(b, []byte(uuidHeader))
	if !ok {
		return errors.New("not a UUID")
	}
	copy(u[:], body)
	return nil
}

// identified has an opaque extension beside a map, in whose place msgpack would misread one.
type identified struct {
	ID *uuid
	M  map[string][]int64
}

// randomUUIDs returns 2,000 random ones, and two that hold a list and a timestamp by chance.
func randomUUIDs(t *testing.T) []*uuid {
	source := rand.NewChaCha8([32]byte{})
	ids := []*uuid{(*uuid)(unhex(t, hugeList+"0000000000000000")), (*uuid)(unhex(t, "91d7ff"+hugeList+"0000000000"))}
	for range 2000 {
		id := new(uuid)
		_, _ = source.Read(id[:]) // it does not fail
		ids = append(ids, id)
	}
	return ids
}

func TestOpaqueExtensionsArriveWhateverTheirBytes(t *testing.T) {
	ids := randomUUIDs(t)
	for _, id := range ids {
		require.Equal(t, *id, sent(t, *id))
		stored, err := readCustom[uuid](oracle(t, id)) // as a replay holds it
		require.NoError(t, err)
		require.Equal(t, *id, stored)

		item := identified{id, map[string][]int64{"b": {1}, "a": {2}}}
		require.Equal(t, item, sent(t, coded[identified]{item}).v)
		require.Equal(t, item, sent(t, boxed[identified]{item}).v)
	}

	type inventory struct {
		Items map[int]*uuid
		At    time.Time
	}
	all := marshaled[inventory]{inventory{map[int]*uuid{}, time.Unix(0x1_ffff_ffff, 0x81a161dd>>2)}}
	for i, id := range ids[2:200] {
		all.v.Items[i] = id
	}
	require.Equal(t, all, sent(t, all))
	alwaysTheSameBytes(t, all)
}

// catalogued points at the game's catalogue once it is decoded.
type catalogued struct {
	uuid
	catalogue *[]msgpack.RawMessage
}

// catalogue holds what a trial would take for a raw copy of its own bytes.
var catalogue = []msgpack.RawMessage{{0xd4, 9, 0xc1}}

func (c *catalogued) UnmarshalMsgpack(b []byte) error {
	c.catalogue = &catalogue
	return c.uuid.UnmarshalMsgpack(b)
}

func TestATrialLeavesTheGamesOwnDataAlone(t *testing.T) {
	id := *randomUUIDs(t)[0]
	require.Equal(t, id, sent(t, catalogued{uuid: id}).uuid)
}

// registered is an extension that msgpack knows, and so can decode into an interface.
type registered struct{ body []byte }

func (r *registered) MarshalMsgpack() ([]byte, error) { return r.body, nil }

func (r *registered) UnmarshalMsgpack(b []byte) error {
	r.body = bytes.Clone(b)
	return nil
}

func TestRegisteredExtensionsArrive(t *testing.T) {
	msgpack.RegisterExt(10, (*registered)(nil))
	defer msgpack.UnregisterExt(10)
	for _, id := range randomUUIDs(t) {
		v := marshaled[map[string]any]{map[string]any{"owner": &registered{id[:]}, "name": "axe"}}
		require.Equal(t, v, sent(t, v))
	}
}

func TestCheckRefusesOnlyCostlyMisreadings(t *testing.T) {
	for _, cheap := range []string{"d60585010203", "d60590a5ffff", "d605c0c1ddff", "92c7000580"} {
		assert.NoError(t, wire.Check(unhex(t, cheap)), cheap)
	}
	refused, ids := 0, randomUUIDs(t)
	for _, id := range ids {
		if wire.Check(oracle(t, id)) != nil {
			refused++
		}
	}
	assert.Less(t, refused, len(ids)/12)

	// Each of these is the start of a map that the next one continues.
	chain := append([]byte{0xdc, 0x10, 0}, bytes.Repeat(unhex(t, "d50581a0"), 0x1000)...)
	assert.Error(t, wire.Check(chain))
}

// lenient ignores what it cannot decode.
type lenient struct{ marshaled[map[string][]int64] }

func (l *lenient) UnmarshalMsgpack(b []byte) error {
	_ = l.marshaled.UnmarshalMsgpack(b)
	return nil
}

// mapOr holds a map, or a T if the bytes are not one.
type mapOr[T any] struct {
	m     map[string][]int64
	other *T
}

func (u *mapOr[T]) MarshalMsgpack() ([]byte, error) {
	if u.other != nil {
		return msgpack.Marshal(u.other)
	}
	return msgpack.Marshal(u.m)
}

func (u *mapOr[T]) UnmarshalMsgpack(b []byte) error {
	if msgpack.Unmarshal(b, &u.m) == nil {
		return nil
	}
	u.other = new(T)
	return msgpack.Unmarshal(b, u.other)
}

func refuses[T any](t *testing.T, text string) {
	t.Helper()
	var err error
	cost := allocatedBy(func() { _, err = readCustom[T](unhex(t, text)) })
	assert.ErrorIs(t, err, wire.ErrMalformed, "%T", *new(T))
	assert.Less(t, cost, uint64(1<<20), "%T", *new(T))
}

func TestAnOpaqueExtensionOpensNoWayForAHugeLength(t *testing.T) {
	const disguised = "d809" + hugeList + "0000000000000000"
	refuses[marshaled[identified]](t, "82a24944"+disguised+"a14d"+disguised)
	refuses[lenient](t, disguised)
	refuses[mapOr[uuid]](t, disguised)
	refuses[mapOr[time.Time]](t, "c70cff"+hugeList+"00000000")
	refuses[msgpack.RawMessage](t, disguised)
	refuses[marshaled[map[string][]msgpack.RawMessage]](t, "81a16191"+disguised)
}
