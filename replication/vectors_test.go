// A vector has a 64-bit value in an int, which a 32-bit client refuses.

//go:build !386 && !arm

package replication_test

import (
	"encoding/binary"
	"encoding/json"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tickwire/tickwire/internal/vectors"
	"github.com/tickwire/tickwire/replication/internal/protocol"
)

// The packets of the conformance vectors are spelled out here as docs/state-protocol.md has them, so that they
// stay the same when the server changes what it chooses to send. The Go client says what each must do.

func raw(bytes ...byte) []byte { return bytes }
func uvarint(v uint64) []byte  { return binary.AppendUvarint(nil, v) }
func block(parts ...[]byte) []byte {
	return slices.Concat(uvarint(uint64(len(slices.Concat(parts...)))), slices.Concat(parts...))
}
func fixstr(s string) []byte { return append(raw(0xa0|byte(len(s))), s...) }

func pose(coordinates ...int64) (b []byte) {
	for _, c := range coordinates {
		b = binary.AppendVarint(b, c)
	}
	return b
}

// The field ids of testgame that the vectors use.
const (
	blobID, blobDataID               = 4, 5
	bodyID, bodyNameID, bodyHealthID = 6, 7, 8
	bodySecretID                     = 9
)

func entry(id byte, value ...byte) []byte { return append(raw(2*id), value...) }
func editEntry(id, age byte, script ...[]byte) []byte {
	return append(raw(2*id+1, age), block(script...)...)
}

var (
	withBody = entry(bodyID, 0xc3)
	// flatRoot and spatialRoot are full states of the entities 1 and 2.
	flatRoot    = slices.Concat(raw(192|2, 1, 1, 0, 1), pose(1000, -1000), raw(0, 0x40))
	spatialRoot = slices.Concat(raw(192|2, 2, 1, 0, 3, 1), pose(5000, -5000, 70), raw(0x91, 0x41, 0xce, 0x12))
)

func childOf(index, generation, parent byte) []byte {
	return slices.Concat(raw(192, index, generation, 0, (parent+1)<<1|1), pose(64, 32))
}

// A script gives packets to a Go client, and notes what it does.
type script struct {
	stream
	t      *testing.T
	client *client
	// These go in the next packet's header.
	flags    byte
	sequence uint16
	tick     uint32
	// begun has the first bytes of the records that were applied.
	begun map[byte]bool
}

// send sends records in a packet of the next tick.
func (s *script) send(records ...[]byte) {
	s.t.Helper()
	require.NoError(s.t, s.try(records...), s.Name)
	s.Steps[len(s.Steps)-1].World = dumpWorld(s.client)
	for _, record := range records {
		s.begun[record[0]] = true
	}
}

// refuse sends a record that can't be applied.
func (s *script) refuse(record []byte) {
	s.t.Helper()
	require.Error(s.t, s.try(record), s.Name)
}

func (s *script) try(records ...[]byte) error {
	s.sequence, s.tick = s.sequence+1, s.tick+1
	packet := binary.LittleEndian.AppendUint32(binary.LittleEndian.AppendUint16(raw(8|s.flags), s.sequence), s.tick)
	packet = append(packet, slices.Concat(records...)...)
	err := s.client.replica.Apply(packet)
	s.Steps = append(s.Steps, streamStep{Packet: packet, Fails: err != nil, Ack: s.client.replica.AppendAck(nil)})
	return err
}

// fragments cuts a record of a tick, with an index width of 1.
func fragments(serial byte, tick uint32, record ...[]byte) (records [][]byte) {
	large := slices.Concat(binary.LittleEndian.AppendUint32(nil, tick), raw(1), slices.Concat(record...))
	for part := range slices.Chunk(large, protocol.FragmentLen) {
		records = append(records, slices.Concat(raw(232, serial), uvarint(uint64(len(large))), raw(byte(len(records))), part))
	}
	return records
}

type scenario struct {
	name string
	play func(s *script)
}

var scenarios = []scenario{
	{"full states, with each of their flags", playFulls},
	{"2D moves, with each first byte", playMoves},
	{"3D moves and patches, with each first byte", playSpatialDeltas},
	{"deltas that are passed over", playPassedOver},
	{"patches, prototypes and edits", playPatches},
	{"leaves, deletes and reparents", playHierarchy},
	{"bundles", playBundles},
	{"fragments", playFragments},
	{"order, index widths and a resync", playOrder},
}

func playFulls(s *script) {
	for flags := range byte(32) {
		record := raw(192|flags, 2, 1, 0)
		if flags&1 == 0 {
			record = append(record, 1)
		}
		record = append(record, pose(int64(flags), -300)...)
		if flags&2 != 0 {
			record = append(record, flags, 0x80)
		}
		if flags&4 != 0 {
			record = append(record, block(withBody, entry(bodyHealthID, flags))...)
		}
		s.send(flatRoot, record)
	}
	s.send(spatialRoot, raw(192, 3, 7, 0, 0))
}

func playMoves(s *script) {
	s.send(flatRoot)
	for first := range byte(160) {
		s.send(raw(first, 1, first*7%64))
	}
	for first := byte(160); first < 192; first++ {
		s.send(raw(first, 1, first*5, first*3, first, 0x22)[:4+2*(first&1)])
	}
	s.tick += 100
	s.send(raw(242, 3), raw(234, 1, 9, 200, 101))
	s.send(raw(235, 1, 137, 72, 0xff, 0xff, 1))
}

func playSpatialDeltas(s *script) {
	s.send(spatialRoot)
	for form := range byte(12) {
		position, rotation := raw(0x9b+form, 0xe4, 0x17, 0x5a, 0x03)[:[]int{3, 3, 4, 5}[form%4]], raw(0x70+form, 0xf3, 0x40, 0x19)[:[]int{0, 3, 4}[form/4]]
		s.send(slices.Concat(raw(244+form, 2), position, rotation))
	}
	s.send(slices.Concat(raw(243, 0, 2), pose(1, 2, 3), block(withBody), raw(1)))
	s.send(slices.Concat(raw(243, 1, 2), pose(4, 5, 6), raw(0xff, 0xf7, 0xdf, 0x7f), block(), raw(1)))
	s.send(slices.Concat(raw(192|16, 2, 1, 0, 3, 1), pose(0, 0, 0)))
	s.send(slices.Concat(raw(243, 2, 2), pose(7, 8, 9), block(), raw(1)))
	s.send(raw(228, 244, 2, 1, 2, 3))
	s.refuse(raw(228, 0, 2, 0))
}

func playPassedOver(s *script) {
	s.send(flatRoot, raw(0, 1, 1))
	s.send(raw(0, 9, 1), raw(228, 0, 1, 1))
	s.tick += 6
	s.send(raw(0, 1, 2))
	s.tick += 8
	s.send(raw(0, 1, 3))
}

func playPatches(s *script) {
	prototype := slices.Concat(raw(231, 1), block([]byte("Crate")), block(withBody, entry(bodyNameID, fixstr("wooden crate")...), entry(bodyHealthID, 50)))
	s.send(prototype, slices.Concat(raw(192, 1, 1, 1, 1), pose(0, 0)), prototype)
	s.send(slices.Concat(raw(224, 1), block(entry(bodyHealthID, 0xd3, 0x80, 0, 0, 0, 0, 0, 0, 1)), raw(1)))
	s.send(slices.Concat(raw(225, 1), pose(-70_000, 9), raw(0, 0xc0), block(editEntry(bodyNameID, 0, raw(2*5+1), fixstr("iron crate")[:5], raw(2*6), pose(7))), raw(1)))
	s.send(slices.Concat(raw(224, 1), block(editEntry(bodyNameID, 1, raw(2*1+1, 0xa0)), editEntry(bodyNameID, 0, raw(2*10), pose(0), raw(2*1+1, 'E'))), raw(2)))
	s.send(slices.Concat(raw(224, 1), block(entry(bodyID, 0xc2)), raw(1)))
	s.send(slices.Concat(raw(224, 1), block(withBody), raw(1)))
	s.send(slices.Concat(raw(192|16, 1, 2, 0, 1), pose(0, 0)))
	s.send(slices.Concat(raw(226, 1), block(withBody, entry(bodySecretID, fixstr("__proto__")...)), raw(1)))
	s.send(slices.Concat(raw(227, 1), pose(3, 4), raw(1, 0), block(editEntry(bodyNameID, 0, raw(2*2+1), fixstr("x"))), raw(1)))
	s.send(raw(228, 160, 1, 5, 6))
	s.refuse(slices.Concat(raw(226, 1), block(editEntry(bodyNameID, 0, raw(2*9), pose(0))), raw(1)))
}

func playHierarchy(s *script) {
	s.send(flatRoot, spatialRoot, childOf(3, 1, 1), childOf(4, 1, 3))
	s.send(raw(229, 1))
	s.send(slices.Concat(raw(240, 3, 3, (2+1)<<1|1), pose(1, 2, 3), raw(0, 0, 0, 0), block(withBody), raw(2)))
	s.send(childOf(4, 2, 2), raw(230, 3))
	s.send(slices.Concat(raw(192|16, 5, 1, 0, 1), pose(0, 0)))
	s.send(slices.Concat(raw(241, 5, (4+1)<<1), block(), raw(1)))
	s.refuse(childOf(2, 1, 5))
}

func playBundles(s *script) {
	prototype := slices.Concat(raw(231, 1), block([]byte("Wall")), block())
	flat := block(raw((1+1)<<1|1), pose(32, -32), raw(6),
		pose(1), raw(16|2), pose(10), raw(0x00), pose(1), raw(0x21), pose(1), raw(0xff),
		pose(-1), raw(8|32|64|128), pose(-5), raw(9), pose(-7, 1000), raw(0, 0x20), block(withBody),
		pose(0), raw(0), pose(20))
	s.send(flatRoot, prototype, slices.Concat(raw(236), uvarint(511), raw(0b10), flat))
	s.send(slices.Concat(raw(238), uvarint(511), raw(0b100)))
	s.send(slices.Concat(raw(237), uvarint(511), uvarint(1<<63|1)))
	s.send(slices.Concat(raw(236, 0, 0), block(raw(3, 1), pose(1, 2, 3), raw(4), pose(0), raw(16|64), pose(40), raw(0x12, 7, 0x91, 0x41, 0xce, 0x12))))
	s.refuse(raw(237, 5, 0))
}

func playFragments(s *script) {
	blob := block(entry(blobID, 0xc3), entry(blobDataID, 0xc5, 0x04, 0xb0), []byte(strings.Repeat("0123456789", 120)))
	s.send(flatRoot)
	parts := fragments(1, s.tick, raw(233, 1), raw(192|4, 3, 1, 0, (1+1)<<1), blob)
	s.send(parts[1])
	s.send(parts[1])
	s.send(parts[0])
	s.send(raw(229, 3))
	s.send(parts[1])

	// The parent has gone, so this is kept aside for the reparent.
	s.send(fragments(9, s.tick, raw(233, 2), raw(192|4, 4, 1, 0, (1+1)<<1), block(withBody))...)
	s.send(slices.Concat(raw(240, 4, 0), block(entry(bodyHealthID, 3)), raw(2)))

	// These are older than the version that is held. The first is passed over, and the second waits for a delta.
	s.send(fragments(2, s.tick-1, raw(192, 4, 1, 0, 0))...)
	s.send(fragments(3, s.tick-2, raw(192|16, 4, 1, 0, 0))...)
	s.send(slices.Concat(raw(226, 4), block(), raw(9)))
	s.refuse(fragments(4, s.tick+2, flatRoot)[0])
}

func playOrder(s *script) {
	s.sequence = 0xfffe
	for width := range byte(3) {
		s.flags = width | 4
		s.send(slices.Concat(raw(192), raw(1+width, 1, 1)[:1+width], raw(1, 0, 0)))
	}
	s.flags, s.sequence = 0, s.sequence+3
	s.send(flatRoot)
	s.tick--
	s.send(spatialRoot)
	s.tick, s.sequence = s.tick-1, s.sequence-3
	s.send(raw(230, 2))
	s.sequence += 65
	s.send()
	s.refuse(raw(239))
	s.send(raw(230, 2))
	s.flags = 1 << 4
	s.send(spatialRoot)
}

// TestVectors checks that the state vectors are current, and that they have a record for each first byte that the client knows.
func TestVectors(t *testing.T) {
	var streams []stream
	begun := map[byte]bool{}
	for _, sc := range scenarios {
		r := audited(t)
		schema, err := json.Marshal(r.schema)
		require.NoError(t, err)
		s := &script{stream: stream{Name: sc.name, Schema: schema}, t: t, client: r.join(), begun: begun}
		sc.play(s)
		streams = append(streams, s.stream)
	}
	for first := range 256 {
		records := protocol.NewReader(raw(byte(first)), protocol.Stamp{})
		assert.Equal(t, records.Peek() != protocol.KindUnknown, begun[byte(first)], "whether a vector has a record that starts with %d", first)
	}
	vectors.Check(t, javaScriptClient+"/vectors/state.json", streams)
}
