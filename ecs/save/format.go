package save

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"

	"github.com/tickwire/tickwire/internal/rawpack"
)

// A save is one MessagePack value, so any MessagePack tool can show it:
//
//	["tickwire save", version, [entity, ...], checksum]
//
// The version is a one-byte integer. The checksum is always a five-byte
// uint32, the CRC-32C of every byte before it. Later versions keep that frame.
//
// An entity is a map that leaves out whatever is empty:
//
//	"prototype":  its prototype's name
//	"parent":     its parent's place in the list, from 1, and before its own
//	"without":    [names of its prototype's components that it lacks]
//	"components": {name: {field: value}}
//
// A reference is nil, or extension 1 holding a place as a big-endian uint32.
// A deadline is extension 2, holding the ticks that were left as a big-endian int64.
const (
	magic          = "\x94\xadtickwire save"
	checksumMarker = 0xce
	checksumBytes  = 5
	referenceExt   = 1
	referenceBytes = 4
	deadlineExt    = 2
	deadlineBytes  = 8

	prototypeKey  = "prototype"
	parentKey     = "parent"
	withoutKey    = "without"
	componentsKey = "components"
)

// formatVersion is the version of the format that this build writes and reads.
const formatVersion = 1

// Limits on a save. What is past one is refused with ErrLimit.
const (
	// MaxBytes is the size of one save.
	MaxBytes = 1 << 30
	// MaxNesting is how deep the structs, lists and maps of one component may nest.
	MaxNesting = 100
	// maxGrowth is how many bytes of component data each byte of a save may
	// load as, beyond the first freeGrowthBytes. An empty struct in a save is
	// one byte, however large the Go type that it fills.
	maxGrowth = 256
	// freeGrowthBytes is how much component data a save of any size may load as.
	freeGrowthBytes = 256 << 20
)

// The causes of failure, for errors.Is.
var (
	// ErrDamaged means that the data is not a save, or was truncated or altered.
	ErrDamaged = errors.New("damaged save")
	// ErrVersion means that this build cannot read the save's version of the format.
	ErrVersion = errors.New("unsupported save version")
	// ErrMismatch means that a saved value does not fit this build's field or, with Options.Strict, that this build
	// lacks the field.
	ErrMismatch = errors.New("save does not match this build")
	// ErrUnsupported means that a field's type cannot be saved.
	ErrUnsupported = errors.New("unsupported type")
	// ErrLimit means that a save exceeds one of the package's limits.
	ErrLimit = errors.New("limit exceeded")
)

func checksum(data []byte) uint32 {
	return crc32.Checksum(data, crc32.MakeTable(crc32.Castagnoli))
}

// seal ends a save with its checksum.
func seal(data []byte) []byte {
	sum := checksum(data)
	return binary.BigEndian.AppendUint32(append(data, checksumMarker), sum)
}

// unseal checks the frame and returns the list of entities, in which every
// length is then backed by data. Extensions are checked where they are decoded.
func unseal(data []byte) ([]byte, error) {
	switch {
	case len(data) > MaxBytes:
		return nil, errTooLarge()
	case len(data) == 0:
		return nil, fmt.Errorf("%w: it is empty", ErrDamaged)
	case !bytes.HasPrefix(data, []byte(magic[:min(len(magic), len(data))])):
		return nil, fmt.Errorf("%w: it does not start as a Tickwire save does", ErrDamaged)
	}
	end := len(data) - checksumBytes
	if end <= len(magic) || data[end] != checksumMarker || binary.BigEndian.Uint32(data[end+1:]) != checksum(data[:end]) {
		return nil, fmt.Errorf("%w: its checksum is wrong, so it was cut short or altered", ErrDamaged)
	}
	if version := data[len(magic)]; version != formatVersion {
		return nil, fmt.Errorf("%w %d: this build reads version %d", ErrVersion, version, formatVersion)
	}
	body := data[len(magic)+1 : end]
	if err := rawpack.OneValue(body); err != nil {
		return nil, fmt.Errorf("%w: %w", ErrDamaged, err)
	}
	return body, nil
}

func errTooLarge() error {
	return fmt.Errorf("%w: the save is larger than %d MiB", ErrLimit, MaxBytes>>20)
}

func errTooDeep() error {
	return fmt.Errorf("%w: values nest more than %d deep, or pointers form a loop", ErrLimit, MaxNesting)
}
