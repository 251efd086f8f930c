package rawpack

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"

	"github.com/vmihailenco/msgpack/v5"
	"github.com/vmihailenco/msgpack/v5/msgpcode"
)

// msgpack allocates whatever length a header declares, so every header that it can reach must be
// backed by data. It reaches into an extension in two ways:
//
//   - Where it expects a map, it skips the header of an extension of any type and reads a map or a
//     nil. It ignores the extension's length, so it may stop short of the end or run past it, and
//     then takes the middle of other values for headers.
//   - It hands the body of a game's own extension to that type's decoder, which often decodes it
//     as MessagePack.
//
// An extension is ambiguous if its body starts like a value that would be read so, and is not one.

// The extension types that msgpack itself writes. Negative types are not for games.
const (
	timestampType = -1
	internedType  = -128 // the index of a string that came earlier
)

// ErrAmbiguous is an extension that msgpack could misread. It comes wrapped with [ErrMalformed].
var ErrAmbiguous = errors.New("an extension's body starts like MessagePack but is not")

// Check returns an error unless data is a run of well-formed values with no ambiguous extension.
func Check(data []byte) error {
	if _, err := countValues(data, 0); err != nil {
		return err
	}
	c := checker{data: data}
	return c.run(0, len(data), 0)
}

// Safe returns a run of values in a form that passes [Check]. That is data itself unless it has
// an ambiguous timestamp or string index, which get a wider form with the same meaning.
func Safe(data []byte) ([]byte, error) {
	err := Check(data)
	if !errors.Is(err, ErrAmbiguous) {
		return data, err
	}
	data = appendWidened(nil, data, 0)
	return data, Check(data)
}

// Blind is for data that [Safe] refuses with [ErrAmbiguous]. It returns the data as widened by
// Safe, and a copy in which each ambiguous body starts with a byte that starts no value. The copy
// is harmless, and a decoder that accepts it has not read those bodies as MessagePack.
func Blind(data []byte) (widened, blinded []byte, err error) {
	widened = appendWidened(nil, data, 0)
	c := checker{data: widened, blinded: bytes.Clone(widened)}
	return widened, c.blinded, c.run(0, len(widened), 0)
}

// checker looks for ambiguous extensions in well-formed data.
type checker struct {
	data    []byte
	blinded []byte // if not nil, a copy of data in which to blind them instead of failing
}

// run checks the values in data[start:end].
func (c *checker) run(start, end, depth int) (err error) {
	for start < end && err == nil {
		start, err = c.value(start, depth)
	}
	return err
}

// value checks the value at start and returns its end.
func (c *checker) value(start, depth int) (end int, err error) {
	h, size := Token(c.data[start:])
	end = start + size
	if h.Family == Extension {
		return end, c.extension(start+h.Size, end, depth+1)
	}
	for i := h.children(); i > 0 && err == nil; i-- {
		end, err = c.value(end, depth+1)
	}
	return end, err
}

// children is the number of values directly inside a value.
func (h Header) children() int {
	switch h.Family {
	case Array:
		return int(h.Length)
	case Map:
		return 2 * int(h.Length)
	default:
		return 0
	}
}

// extension checks the body data[start:end]. If that is empty, msgpack reads what follows it.
func (c *checker) extension(start, end, depth int) error {
	kind, body := int8(c.data[start-1]), c.data[start:end]
	switch {
	case start == len(c.data):
		return nil
	case len(body) == 0 && !StartsMap(c.data[start]), len(body) > 0 && !mayBeRead(kind, body[0]):
		return nil
	case holdsValues(body, depth):
		return c.run(start, end, depth)
	case c.blinded != nil && len(body) > 0:
		c.blinded[start] = neverUsed
		return nil
	}
	return fmt.Errorf("%w: %w (type %d, first byte %#x); write such data as a byte string", ErrMalformed, ErrAmbiguous, kind, c.data[start])
}

// StartsMap reports whether msgpack's DecodeMapLen accepts a tag.
func StartsMap(tag byte) bool {
	return msgpcode.IsFixedMap(tag) || tag == msgpcode.Map16 || tag == msgpcode.Map32 || tag == msgpcode.Nil
}

// mayBeRead reports whether reading an extension's body as MessagePack could do harm, by its first byte.
func mayBeRead(kind int8, tag byte) bool {
	switch {
	case StartsMap(tag):
		return true
	case kind < 0:
		return false
	}
	switch tag {
	case msgpcode.Array16, msgpcode.Array32, msgpcode.Bin16, msgpcode.Bin32, msgpcode.Str16, msgpcode.Str32:
		return true
	}
	return msgpcode.IsFixedArray(tag) || msgpcode.IsExt(tag)
}

// holdsValues reports whether a body is well-formed, and ends where a map at its start does.
func holdsValues(body []byte, depth int) bool {
	if len(body) == 0 || depth > MaxNesting {
		return false
	}
	count, err := countValues(body, depth)
	return err == nil && (count == 1 || !StartsMap(body[0]))
}

// appendWidened copies well-formed data, widening the extensions of msgpack's own that start like
// a map. Their wide forms start with a small number.
func appendWidened(dst, data []byte, depth int) []byte {
	for len(data) > 0 {
		h, size := Token(data)
		token, body := data[:size], data[h.Size:size]
		data = data[size:]
		kind := int8(token[h.Size-1])
		switch {
		case h.Family != Extension || len(body) == 0 || !mayBeRead(kind, body[0]):
			dst = append(dst, token...)
		case kind == timestampType && (len(body) == 4 || len(body) == 8):
			dst = appendExtension(dst, kind, timestamp96(body))
		case kind == internedType && len(body) <= 2:
			dst = appendExtension(dst, kind, append(make([]byte, 4-len(body), 4), body...))
		case depth < maxWidenedNesting && holdsValues(body, depth+1):
			dst = appendResized(dst, token, body, appendWidened(nil, body, depth+1))
		default:
			dst = append(dst, token...)
		}
	}
	return dst
}

// maxWidenedNesting is how many extensions may lie around one that is widened. Each costs a copy.
const maxWidenedNesting = 16

// timestamp96 converts the body of a timestamp of 32 or 64 bits.
func timestamp96(body []byte) []byte {
	var packed uint64 // 30 bits of nanoseconds, then 34 of seconds
	for _, b := range body {
		packed = packed<<8 | uint64(b)
	}
	wide := binary.BigEndian.AppendUint32(make([]byte, 0, 12), uint32(packed>>34))
	return binary.BigEndian.AppendUint64(wide, packed&(1<<34-1))
}

// appendResized appends an extension with its body widened, or as it is if that changed nothing.
func appendResized(dst, extension, body, widened []byte) []byte {
	if len(widened) == len(body) {
		return append(dst, extension...)
	}
	return appendExtension(dst, int8(extension[len(extension)-len(body)-1]), widened)
}

func appendExtension(dst []byte, kind int8, body []byte) []byte {
	buf := bytes.NewBuffer(dst)
	enc := msgpack.GetEncoder()
	defer msgpack.PutEncoder(enc)
	enc.Reset(buf)
	_ = enc.EncodeExtHeader(kind, len(body)) // a bytes.Buffer does not fail
	return append(buf.Bytes(), body...)
}
