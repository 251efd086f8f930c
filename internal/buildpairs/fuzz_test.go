package buildpairs

import (
	"bytes"
	"errors"
	"fmt"
	"math/big"
	"net/netip"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/tickwire/tickwire/ecs"
	"github.com/tickwire/tickwire/events"
	"github.com/tickwire/tickwire/internal/buildpairs/two"
	"github.com/tickwire/tickwire/internal/manifest"
	"github.com/tickwire/tickwire/internal/seam"
	"github.com/tickwire/tickwire/replication"
)

// firstPacket returns what a server of the second release sends of a small world.
func firstPacket(t testing.TB) (packet []byte) {
	w := ecs.NewWorld()
	source, err := replication.NewSource(w, second().schema(t), replication.SourceConfig{Workers: 1})
	require.NoError(t, err)
	peer, err := source.Join(replication.PeerConfig{Lossless: true, Send: func(_ int, packets [][]byte) { packet = append(packet, packets[0]...) }})
	require.NoError(t, err)
	peer.View().SeeAll(true)
	e := w.Spawn()
	ecs.StoreOf[two.Hero](w).Set(e, two.Hero{Gold: 300, Speed: ecs.Vec2{X: 1}, Motto: "onward and upward"})
	ecs.StoreOf[two.Post](w).Set(e, two.Post{Thread: two.Note{Likes: *big.NewInt(3), Replies: []two.Note{{From: netip.IPv6Loopback()}}}})
	require.NoError(t, source.EndTick())
	return packet
}

// No description, and nothing that is sent under it, makes a client panic.
func FuzzAnotherBuild(f *testing.F) {
	description, packet := seam.Of(second().schema(f)).Description().JSON(), firstPacket(f)
	f.Add(description, packet, []byte("\x01\x92\xc0\xa1a"))
	own := first().schema(f)
	f.Fuzz(func(t *testing.T, text, state, event []byte) {
		adapted, err := seam.Of(own).Adapt(text)
		if err != nil {
			return
		}
		w := ecs.NewWorld()
		replica, err := replication.NewReplica(w, own)
		require.NoError(t, err)
		seam.Of(replica).AdaptTo(adapted)
		network := events.Connect(events.BusOf(w), own.Events(), events.Link{ToLocal: replica.Local})
		seam.Of(events.BusOf(w)).Adapt(seam.Of(adapted).Mapping())
		err = replica.Apply(state)
		if !seam.Of(events.BusOf(w)).IsRequest(event) {
			_, eventErr := network.Dispatch(events.Server, true, event)
			err = errors.Join(err, eventErr)
		}
		if bytes.Equal(text, description) && bytes.Equal(state, packet) && len(event) == 5 && string(event[:4]) == "\x01\x92\xc0\xa1" {
			require.NoError(t, err)
			require.Equal(t, 1, w.Len())
		}
	})
}

func TestASchemaRemembersTheBuildsThatItMetLast(t *testing.T) {
	own, other := seam.Of(first().schema(t)), seam.Of(second().schema(t)).Description()
	var digests []uint64
	for step := range 9 {
		other.PositionStep = float64(step + 1)
		_, err := own.Adapt(other.JSON())
		require.NoError(t, err)
		digests = append(digests, manifest.Digest(other.JSON()))
		_, known, _ := own.Adapted(digests[0])
		require.True(t, known)
	}
	for i, digest := range digests {
		_, known, _ := own.Adapted(digest)
		require.Equal(t, i != 1, known, i)
	}
}

func TestADescriptionCantMakeAClientAllocateWithoutBound(t *testing.T) {
	other := seam.Of(second().schema(t)).Description()
	other.Zeros = nil
	for i := range 1000 {
		other.Components[0].Fields = append(other.Components[0].Fields, manifest.Field{Name: fmt.Sprint(i), Shape: "bytes[2000000]"})
	}
	_, err := seam.Of(first().schema(t)).Adapt(other.JSON())
	require.ErrorIs(t, err, manifest.ErrInvalid)
}
