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

// errAmbiguous is an extension that msgpack could misread. It comes wrapped with [ErrMalformed].
var errAmbiguous = errors.New("an extension's body starts like MessagePack but is not")

// Check returns an error unless data is a run of well-formed values that msgpack decodes in
// proportion to their length, whatever type it decodes them as.
func Check(data []byte) error {
	err := checkUnambiguous(data)
	if errors.Is(err, errAmbiguous) && misreadsCheaply(data) {
		return nil
	}
	return err
}

// checkUnambiguous returns an error unless data is a run of well-formed values with no ambiguous extension.
func checkUnambiguous(data []byte) error {
	if _, err := countValues(data, 0); err != nil {
		return err
	}
	c := checker{data: data}
	return c.run(0, len(data), 0)
}

// checker looks for ambiguous extensions in well-formed data.
type checker struct {
	data   []byte
	masked []byte // if not nil, a copy of data in which to mask those of the game's own instead of failing
	mask   string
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
	}
	maskable := c.masked != nil && len(body) > 0 && kind != timestampType && kind != internedType
	if holdsValues(body, depth) {
		if err := c.run(start, end, depth); err == nil || !maskable {
			return err
		}
	}
	if maskable {
		copy(c.masked[start:end], c.mask)
		return nil
	}
	return fmt.Errorf("%w: %w (type %d, first byte %#x); write such data as a byte string", ErrMalformed, errAmbiguous, kind, c.data[start])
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
// a map. Their wide forms start with a small number. It looks inside that many nested extensions.
func appendWidened(dst, data []byte, nesting int) []byte {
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
		case nesting > 0 && holdsValues(body, 1):
			dst = appendResized(dst, token, body, appendWidened(nil, body, nesting-1))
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
