package wire

import (
	"bytes"
	"encoding"
	"errors"
	"fmt"
	"reflect"

	"github.com/vmihailenco/msgpack/v5"

	"github.com/tickwire/tickwire/internal/rawpack"
	"github.com/tickwire/tickwire/internal/seam"
)

// errNoMarshalling is a mistake in the calling code: the generator checks for the methods.
var errNoMarshalling = errors.New("the type has no pair of marshalling methods")

// The pairs of methods that a type can encode itself with, in order of preference.
type (
	msgpackCoder interface {
		msgpack.CustomEncoder
		msgpack.CustomDecoder
	}
	msgpackMarshaler interface {
		msgpack.Marshaler
		msgpack.Unmarshaler
	}
	binaryMarshaler interface {
		encoding.BinaryMarshaler
		encoding.BinaryUnmarshaler
	}
	textMarshaler interface {
		encoding.TextMarshaler
		encoding.TextUnmarshaler
	}
)

// WriteCustom writes *p, the named field, with its own methods: the first pair that it has of
// EncodeMsgpack and DecodeMsgpack, MarshalMsgpack and UnmarshalMsgpack, MarshalBinary and
// UnmarshalBinary, and MarshalText and UnmarshalText. It sorts the maps in MessagePack, except
// where the type would then read back another value.
func WriteCustom[T any](w *Writer, p *T, field string) {
	if err := w.custom(p, true); err != nil {
		w.fail(fmt.Errorf("%s: marshalling %T: %w", field, *p, err))
	}
}

func (w *Writer) custom(p any, sortMaps bool) error {
	// finish makes what the type wrote fit to send.
	finish := func(b []byte) ([]byte, error) {
		b, err := codecOf(p).Safe(b)
		if err != nil || !sortMaps {
			return b, err
		}
		return rawpack.Sorted(b, reflect.ValueOf(p), codecOf(p)), nil
	}
	switch v := p.(type) {
	case msgpackCoder:
		b, err := encodeMsgpack(reflect.ValueOf(p))
		if err != nil {
			return err
		}
		// The method may write any number of values, so they travel as one byte string.
		b, err = finish(b)
		w.Bytes(b)
		return err
	case msgpackMarshaler:
		b, err := v.MarshalMsgpack()
		if err != nil {
			return err
		}
		if err := rawpack.OneValue(b); err != nil {
			return err
		}
		b, err = finish(b)
		w.Buf = append(w.Buf, b...)
		return err
	case binaryMarshaler:
		b, err := v.MarshalBinary()
		w.Bytes(b)
		return err
	case textMarshaler:
		b, err := v.MarshalText()
		w.String(string(b))
		return err
	}
	return errNoMarshalling
}

// ReadCustom reads what [WriteCustom] wrote into *p, which it zeroes first. MessagePack is checked
// before the type's method sees it, and a panic in the method becomes an error.
func ReadCustom[T any](r *Reader, p *T, field string) {
	var zero T
	*p = zero
	if r.takeStandIn() {
		if !readsNil(p) {
			*p = zero
		}
		return
	}
	if err := r.custom(p); err != nil && r.err == nil {
		*p = zero
		r.fail(fmt.Errorf("%s: %w: unmarshalling %T: %w", field, ErrMalformed, zero, err))
	}
}

// takeStandIn takes a nil if that is the next value, and may be another build's stand-in for a zero value.
func (r *Reader) takeStandIn() bool { return seam.Own(&r.residualSeam).NilIsZero && r.Nil() }

// readsNil gives nil to a type that may have written it itself, and reports whether the type took it.
func readsNil(p any) bool {
	if _, ok := p.(msgpackMarshaler); !ok {
		return false
	}
	var r Reader
	r.Reset([]byte{tagNil})
	err := r.custom(p)
	return err == nil && r.err == nil
}

func (r *Reader) custom(p any) (err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("panic: %v", cause)
		}
	}()
	var body []byte
	var unmarshal func([]byte) error
	switch v := p.(type) {
	case msgpackCoder:
		body, err = codecOf(p).Safe(r.blob())
		unmarshal = func(b []byte) error { return decodeMsgpack(b, reflect.ValueOf(p)) }
	case msgpackMarshaler:
		n, sizeErr := Size(r.data[r.pos:])
		if sizeErr != nil {
			r.fail(sizeErr)
		}
		body, err = codecOf(p).Safe(r.take(uint64(n)))
		unmarshal = v.UnmarshalMsgpack
	case binaryMarshaler:
		body, unmarshal = r.blob(), v.UnmarshalBinary
	case textMarshaler:
		body, unmarshal = r.text(), v.UnmarshalText
	default:
		return errNoMarshalling
	}
	if err != nil || r.err != nil {
		return err
	}
	// A method that keeps its argument must not end up holding a packet buffer.
	return unmarshal(bytes.Clone(body))
}

// codecOf returns the codec of what p points at, which has one of the two pairs of MessagePack methods.
func codecOf(p any) rawpack.Codec {
	return rawpack.Codec{Type: reflect.TypeOf(p).Elem(), Decode: decodeMsgpack, Encode: encodeMsgpack}
}

// encodeMsgpack marshals a type that has one of the two pairs of MessagePack methods.
func encodeMsgpack(source reflect.Value) ([]byte, error) {
	v, ok := source.Interface().(msgpackCoder)
	if !ok {
		return source.Interface().(msgpackMarshaler).MarshalMsgpack()
	}
	var buf bytes.Buffer
	enc := msgpack.NewEncoder(&buf)
	enc.SetSortMapKeys(true)
	err := v.EncodeMsgpack(enc)
	return buf.Bytes(), err
}

// decodeMsgpack fills a type that has one of the two pairs of MessagePack methods.
func decodeMsgpack(data []byte, target reflect.Value) error {
	if v, ok := target.Interface().(msgpackCoder); ok {
		return v.DecodeMsgpack(msgpack.NewDecoder(bytes.NewReader(data)))
	}
	return target.Interface().(msgpackMarshaler).UnmarshalMsgpack(data)
}

// CopyCustom copies *src deeply, by marshalling and unmarshalling it. If that fails, the value is assigned instead, so
// that the [Writer] that encodes the copy reports the error.
func CopyCustom[T any](dst, src *T) {
	var w Writer
	if w.custom(src, false) == nil {
		var r Reader
		r.Reset(w.Buf)
		ReadCustom(&r, dst, "")
		if r.err == nil {
			return
		}
	}
	*dst = *src
}
