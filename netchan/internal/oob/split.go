package oob

import (
	"bytes"
	"encoding/binary"
	"errors"
)

// A part of a split datagram is: FE FF FF FF, u32 id, u8 index<<4 | count, data.
// Every part but the last is full. The engine relies on a full part being MaxWhole bytes, but speaks only IPv4.
const (
	splitMarker = "\xfe\xff\xff\xff"
	partHeader  = 9
	maxParts    = 15

	// MaxWhole is the longest datagram that the engine sends unsplit.
	MaxWhole = 1400
)

// MaxSplit returns the longest datagram that parts of partSize bytes can carry.
func MaxSplit(partSize int) int { return maxParts * (partSize - partHeader) }

// errPart means that a part of a split datagram is malformed.
var errPart = errors.New("malformed part of a split datagram")

// IsPart reports whether datagram is a part of a split one.
func IsPart(datagram []byte) bool { return bytes.HasPrefix(datagram, []byte(splitMarker)) }

// Splitter numbers a server's split datagrams, from 2 as the engine does.
type Splitter struct{ used uint32 }

// Split returns the datagrams of at most partSize bytes that carry one of up to MaxSplit bytes.
func (s *Splitter) Split(datagram []byte, partSize int) [][]byte {
	if len(datagram) <= partSize {
		return [][]byte{datagram}
	}
	if len(datagram) > MaxSplit(partSize) {
		panic("oob: datagram too long to split")
	}
	s.used++
	partData := partSize - partHeader
	parts := make([][]byte, (len(datagram)+partData-1)/partData)
	for i := range parts {
		part := binary.LittleEndian.AppendUint32([]byte(splitMarker), s.used+1)
		part = append(part, byte(i<<4|len(parts)))
		parts[i] = append(part, datagram[i*partData:min(len(datagram), (i+1)*partData)]...)
	}
	return parts
}

// Joiner reassembles one split datagram at a time; a new id takes over.
type Joiner struct {
	id    uint32
	parts [][]byte
	have  int
}

// Add takes one part, and returns the whole datagram when it was the last one missing.
func (j *Joiner) Add(part []byte) ([]byte, error) {
	if !IsPart(part) || len(part) <= partHeader || len(part) > MaxWhole {
		return nil, errPart
	}
	id := binary.LittleEndian.Uint32(part[4:])
	index, count := int(part[8]>>4), int(part[8]&15)
	if index >= count {
		return nil, errPart
	}
	if id != j.id || count != len(j.parts) {
		*j = Joiner{id: id, parts: make([][]byte, count)}
	}
	if j.parts[index] == nil {
		j.parts[index] = bytes.Clone(part[partHeader:])
		j.have++
	}
	if j.have < count {
		return nil, nil
	}
	whole := bytes.Join(j.parts, nil)
	*j = Joiner{}
	return whole, nil
}
