package protocol_test

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tickwire/tickwire/replication/internal/protocol"
)

func TestBundle(t *testing.T) {
	for want, bundle := range map[string]protocol.Bundle{
		"ec 07 00 02 aabb":           {Action: protocol.StoreBundle, Slot: 7, Members: []byte{0xAA, 0xBB}},
		"ed ff03 05":                 {Action: protocol.EnterBundle, Slot: protocol.BundleSlots - 1, Skipped: 0b101},
		"ee 00 80808080808080808001": {Action: protocol.LeaveBundle, Skipped: 1 << 63},
	} {
		checkRecord(t, want, bundle.Append(nil), bundle, protocol.KindBundle, (*protocol.Reader).Bundle)
	}
}

func TestBundleThatNoServerWritesIsRefused(t *testing.T) {
	for _, bundle := range []protocol.Bundle{{Slot: protocol.BundleSlots}, {Members: make([]byte, protocol.MaxBundleBytes+1)}} {
		r := protocol.NewReader(bundle.Append(nil), stamp)
		assert.ErrorIs(t, r.Bundle(new(protocol.Bundle)), protocol.ErrMalformed)
	}
}

func parseMembers(packed []byte) (members []protocol.Full, err error) {
	for r := protocol.NewMemberReader(packed); r.More() && err == nil; {
		members = append(members, protocol.Full{})
		err = r.Next(&members[len(members)-1])
	}
	return members, err
}

func TestMembers(t *testing.T) {
	on := protocol.ChildPlacement(protocol.Flat, 4)
	members := []protocol.Full{
		{Index: 100, Generation: 1, Prototype: 3, Placement: on, Pose: protocol.Pose{X: 96, Y: 32}},
		{Index: 101, Generation: 1, Prototype: 3, Placement: on, Pose: protocol.Pose{X: 480, Y: 160}},
		{Index: 99, Generation: 1, Prototype: 4, Placement: on, Pose: protocol.Pose{X: 32, Y: 32}},
		{Index: 102, Generation: 2, Prototype: 4, Placement: on, Pose: protocol.Pose{X: 33, Y: 34, Turn: 0x4000}, Entries: []byte{0, 0xC3}},
	}
	packed := fromHex("0b 40 40 05  06 11 c801 02 02 4e  02 00 03  00 e8 06 02 02 04 0040 02 00c3")
	assert.Equal(t, packed, protocol.AppendMembers(nil, members))
	got, err := parseMembers(packed)
	require.NoError(t, err)
	assert.Equal(t, members, got)

	for n := range packed {
		got, err := parseMembers(packed[:n:n])
		if betweenRuns := n == 11 || n == 14; betweenRuns {
			assert.Equal(t, members[:len(got)], got)
		} else {
			assert.ErrorIs(t, err, protocol.ErrMalformed, "the first %d bytes", n)
		}
	}
}

func TestMembersComeBackAsTheyWere(t *testing.T) {
	for seed := range uint64(500) {
		dice := rand.New(rand.NewPCG(seed, 0))
		pitch, centre := int64(1)<<dice.IntN(40), dice.Int64N(1<<50)-1<<49
		coordinate := func() int64 { return centre + pitch*dice.Int64N(20) + dice.Int64N(8)/7 }
		members := make([]protocol.Full, 1+dice.IntN(protocol.MaxBundleMembers))
		for i := range members {
			members[i] = protocol.Full{
				Index: dice.Uint32N(1 << 24), Generation: 1 + dice.Uint32N(9)/8, Prototype: dice.Uint32N(9) / 8, Placement: protocol.RootPlacement(protocol.Flat),
				Pose: protocol.Pose{X: coordinate(), Y: coordinate(), Turn: uint32(dice.IntN(9) / 8)},
			}
		}
		got, err := parseMembers(protocol.AppendMembers(nil, members))
		require.NoError(t, err, "seed %d", seed)
		require.Equal(t, members, got, "seed %d", seed)
	}
}

func TestMembersThatNoServerWritesAreRefused(t *testing.T) {
	plain := protocol.Full{Generation: 1, Placement: protocol.RootPlacement(protocol.Flat)}
	for name, packed := range map[string][]byte{
		"too many":             protocol.AppendMembers(nil, slices.Repeat([]protocol.Full{plain}, protocol.MaxBundleMembers+1)),
		"no transform":         fromHex("00 0000 00  00 00 02"),
		"a negative index":     fromHex("01 0000 00  00 00 01"),
		"a negative prototype": fromHex("01 0000 00  01 00 02"),
	} {
		_, err := parseMembers(packed)
		assert.ErrorIs(t, err, protocol.ErrMalformed, name)
	}
}

func TestMembersIn3D(t *testing.T) {
	on := protocol.RootPlacement(protocol.Spatial)
	members := []protocol.Full{
		{Index: 100, Generation: 1, Placement: on, Pose: protocol.Pose{X: 96, Y: 32, Z: -32}},
		{Index: 101, Generation: 1, Placement: on, Pose: protocol.Pose{X: 32, Y: 160, Z: 416}},
		{Index: 102, Generation: 1, Placement: on, Pose: protocol.Pose{X: 32, Y: 32, Z: -31, Turn: 0x12345678}},
	}
	packed := fromHex("0301 40 40 3f 05  00 11 c801 0200 02 400e  00 60 02 00 00 02 78563412")
	assert.Equal(t, packed, protocol.AppendMembers(nil, members))
	got, err := parseMembers(packed)
	require.NoError(t, err)
	assert.Equal(t, members, got)

	for n := range packed {
		got, err := parseMembers(packed[:n:n])
		if betweenRuns := n == 15; betweenRuns {
			assert.Equal(t, members[:2], got)
		} else {
			assert.ErrorIs(t, err, protocol.ErrMalformed, "the first %d bytes", n)
		}
	}
}
