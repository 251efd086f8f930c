// Package replayfile is the file format of replays, and its writer. Package replay reads it.
//
// Integers are little-endian, and each checksum is a CRC-32C. A file is a header and then blocks.
//
//	header: "TWREPLAY", u16 version, u32 length of the fields, the fields, u32 checksum of all that
//	fields: u8 scope, u16 tick rate, u64 schema hash, i64 start in Unix milliseconds,
//	        the game and the map, each as a u8 length and text, and then the manifest as JSON
//	block:  u8 kind, u32 first tick, u32 last tick, u32 size of its items, u32 size as stored,
//	        u32 checksum of what is stored, u32 checksum of these 21 bytes, the items under DEFLATE
//	item:   u8 kind, uvarint tick, uvarint length, data
//
// Blocks of ticks follow one another in time, and no tick is split between two.
// A checkpoint block stands for all the blocks before it. An end block closes a whole file.
package replayfile

import (
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"math"
	"strings"
	"time"

	"github.com/tickwire/tickwire/ecs"
)

// The reasons for which a file is refused.
var (
	ErrFormat  = errors.New("not a Tickwire replay")
	ErrVersion = errors.New("unknown version of the replay format")
	ErrCorrupt = errors.New("the replay is damaged")
)

const (
	// Version covers the layout here and the state records, and the manifest's Protocol covers the values in those.
	// When either changes, the old rules must be kept for reading old files. Version 1 differs only in its state packets.
	Version = 2
	// maxBlockBytes bounds the items of one block, and so one tick or one checkpoint.
	maxBlockBytes = 256 << 20
	// maxHeaderBytes bounds the fields of the header, and so the manifest. It has room for some 50,000 fields.
	maxHeaderBytes = 4 << 20
	// BlockHeadLen is the length of a block before its items.
	BlockHeadLen = 25

	magic     = "TWREPLAY"
	leadLen   = len(magic) + 6
	numbers   = 19 // bytes in the fields before the game
	maxText   = math.MaxUint8
	sumLen    = 4
	maxStored = maxBlockBytes + maxBlockBytes/64
)

// Checksum returns the checksum that the format uses.
func Checksum(b []byte) uint32 { return crc32.Checksum(b, crc32.MakeTable(crc32.Castagnoli)) }

func seal(b []byte) []byte { return binary.LittleEndian.AppendUint32(b, Checksum(b)) }

func sealed(b []byte) bool {
	return Checksum(b[:len(b)-sumLen]) == binary.LittleEndian.Uint32(b[len(b)-sumLen:])
}

// A Header describes a recording.
type Header struct {
	// Version is that of a file that was read. Encode always writes the newest.
	Version    int
	ClientView bool
	TickRate   int
	Schema     uint64 // it names the build, and has no say in whether the file plays
	Started    time.Time
	Game, Map  string
	// Manifest describes the types of the build, as JSON.
	Manifest []byte
}

// Encode cuts the texts to 255 bytes.
func (h Header) Encode() []byte {
	fields := []byte{0}
	if h.ClientView {
		fields[0] = 1
	}
	fields = binary.LittleEndian.AppendUint16(fields, uint16(h.TickRate))
	fields = binary.LittleEndian.AppendUint64(fields, h.Schema)
	fields = binary.LittleEndian.AppendUint64(fields, uint64(h.Started.UnixMilli()))
	for _, text := range []string{h.Game, h.Map} {
		text = strings.ToValidUTF8(text[:min(len(text), maxText)], "")
		fields = append(append(fields, byte(len(text))), text...)
	}
	fields = append(fields, h.Manifest...)
	b := binary.LittleEndian.AppendUint16([]byte(magic), Version)
	return seal(append(binary.LittleEndian.AppendUint32(b, uint32(len(fields))), fields...))
}

// ReadHeader also returns the header's length.
func ReadHeader(r io.Reader) (Header, int64, error) {
	b := make([]byte, leadLen)
	if _, err := io.ReadFull(r, b); err != nil {
		return Header{}, 0, ifShort(err, ErrFormat)
	}
	if string(b[:len(magic)]) != magic {
		return Header{}, 0, ErrFormat
	}
	version := int(binary.LittleEndian.Uint16(b[len(magic):]))
	if version < 1 || version > Version {
		return Header{}, 0, fmt.Errorf("%w: the file is version %d, and this build reads up to version %d", ErrVersion, version, Version)
	}
	damaged := fmt.Errorf("%w: in its header", ErrCorrupt)
	size := binary.LittleEndian.Uint32(b[len(magic)+2:])
	if size > maxHeaderBytes {
		return Header{}, 0, damaged
	}
	b = append(b, make([]byte, size+sumLen)...)
	if _, err := io.ReadFull(r, b[leadLen:]); err != nil {
		return Header{}, 0, ifShort(err, damaged)
	}
	fields := b[leadLen : len(b)-sumLen]
	if !sealed(b) || len(fields) < numbers {
		return Header{}, 0, damaged
	}
	h := Header{
		Version:    version,
		ClientView: fields[0] == 1,
		TickRate:   int(binary.LittleEndian.Uint16(fields[1:])),
		Schema:     binary.LittleEndian.Uint64(fields[3:]),
		Started:    time.UnixMilli(int64(binary.LittleEndian.Uint64(fields[11:]))).UTC(),
	}
	rest := fields[numbers:]
	for _, text := range []*string{&h.Game, &h.Map} {
		if len(rest) == 0 || int(rest[0]) >= len(rest) || h.TickRate == 0 {
			return Header{}, 0, damaged
		}
		end := 1 + int(rest[0])
		*text, rest = string(rest[1:end]), rest[end:]
	}
	h.Manifest = rest
	return h, int64(len(b)), nil
}

// ifShort puts another error in place of one that says that the file has ended.
func ifShort(err, short error) error {
	if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
		return short
	}
	return err
}

// A BlockKind says what a block holds.
type BlockKind uint8

// The kinds of block.
const (
	Ticks BlockKind = 1 + iota
	Checkpoint
	End
)

// A BlockHead comes before a block's items.
type BlockHead struct {
	Kind              BlockKind
	First, Last       ecs.Tick
	Size, Stored, Sum uint32
}

// Encode returns BlockHeadLen bytes.
func (h BlockHead) Encode() []byte {
	b := append(make([]byte, 0, BlockHeadLen), byte(h.Kind))
	for _, v := range [...]uint32{uint32(h.First), uint32(h.Last), h.Size, h.Stored, h.Sum} {
		b = binary.LittleEndian.AppendUint32(b, v)
	}
	return seal(b)
}

// ParseBlockHead reports false for bytes that no writer made.
func ParseBlockHead(b *[BlockHeadLen]byte) (BlockHead, bool) {
	word := func(i int) uint32 { return binary.LittleEndian.Uint32(b[1+4*i:]) }
	h := BlockHead{BlockKind(b[0]), ecs.Tick(word(0)), ecs.Tick(word(1)), word(2), word(3), word(4)}
	return h, sealed(b[:]) && h.Kind >= Ticks && h.Kind <= End && h.First <= h.Last && h.Size <= maxBlockBytes && h.Stored <= maxStored
}

// An ItemKind says what an item's data is.
type ItemKind uint8

// The kinds of item.
const (
	State    ItemKind = 1 + iota // a state packet
	Event                        // a network event's payload
	Snapshot                     // all that a replica holds
	Attach                       // u32 index and u32 generation of the client's entity
)

// An Item is one thing that happened.
type Item struct {
	Kind ItemKind
	Tick ecs.Tick
	Data []byte
}

// Append appends the item.
func (it Item) Append(dst []byte) []byte {
	dst = binary.AppendUvarint(append(dst, byte(it.Kind)), uint64(it.Tick))
	return append(binary.AppendUvarint(dst, uint64(len(it.Data))), it.Data...)
}

// CutItem returns the first item, which points into b, and what follows it.
func CutItem(b []byte) (it Item, rest []byte, ok bool) {
	if len(b) == 0 {
		return Item{}, nil, false
	}
	tick, n := binary.Uvarint(b[1:])
	if n <= 0 || tick > math.MaxUint32 {
		return Item{}, nil, false
	}
	size, m := binary.Uvarint(b[1+n:])
	if m <= 0 || size > uint64(len(b)-1-n-m) {
		return Item{}, nil, false
	}
	rest = b[1+n+m:]
	return Item{ItemKind(b[0]), ecs.Tick(tick), rest[:size]}, rest[size:], true
}
