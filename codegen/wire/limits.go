package wire

import (
	"errors"
	"fmt"

	"github.com/tickwire/tickwire/internal/rawpack"
)

const (
	// MaxDepth is how many levels a value of a recursive type may have.
	MaxDepth = 128

	// MaxNesting is how deep arrays and maps may nest in the bytes given to [Size] and [Check].
	// One level of a recursive type may take several.
	MaxNesting = rawpack.MaxNesting

	// MaxSteps is the largest count of steps that a quantised float is rounded to. Beyond it a
	// count would not survive the trip through a float64, so the value is sent exactly.
	MaxSteps = 1 << 50
)

var (
	// ErrTruncated means that the input ends before the value does.
	ErrTruncated = rawpack.ErrTruncated
	// ErrMalformed means that the input is not a value of the expected type.
	ErrMalformed = rawpack.ErrMalformed
	// ErrTooLong means that a string or collection is longer than its field's max.
	ErrTooLong = errors.New("longer than its max")
	// ErrTooDeep means that a value is past MaxDepth or MaxNesting, or contains itself.
	ErrTooDeep = rawpack.ErrTooDeep
)

func tooLong(field string, length, limit int) error {
	return fmt.Errorf("%s: %w: length %d, max %d", field, ErrTooLong, length, limit)
}

func tooDeep(field string) error {
	return fmt.Errorf("%s: %w: more than %d levels, or a cycle", field, ErrTooDeep, MaxDepth)
}

// The first bytes of MessagePack values. The three widths of str, bin and ext, and the two of
// array and map, follow one another.
const (
	tagFixMap   = 0x80
	tagFixArray = 0x90
	tagFixStr   = 0xa0
	tagNil      = 0xc0
	tagFalse    = 0xc2
	tagTrue     = 0xc3
	tagBin8     = 0xc4
	tagBin32    = 0xc6
	tagExt8     = 0xc7
	tagFloat32  = 0xca
	tagFloat64  = 0xcb
	tagUint8    = 0xcc
	tagUint16   = 0xcd
	tagUint32   = 0xce
	tagUint64   = 0xcf
	tagInt8     = 0xd0
	tagInt16    = 0xd1
	tagInt32    = 0xd2
	tagInt64    = 0xd3
	tagFixExt4  = 0xd6
	tagFixExt8  = 0xd7
	tagStr8     = 0xd9
	tagStr32    = 0xdb
	tagArray16  = 0xdc
	tagMap16    = 0xde

	extTimestamp = 0xff // extension type -1
)
