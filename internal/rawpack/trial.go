package rawpack

import (
	"bytes"
	"errors"
	"reflect"
)

// The opaque body of a game's extension, such as a UUID, may by chance be the very bytes that an
// attacker would send. Only the type that reads them can tell the two apart. So it gets a trial on
// a copy in which each ambiguous body starts with one of these masks, which end any reading of it.
const (
	noValueMask  = "\xc1"     // fails a decoder that reads the body as MessagePack
	emptyMapMask = "\x80\xc1" // tempts a decoder that tries a map first
)

// A Codec runs the MessagePack methods of one type.
type Codec struct {
	Type   reflect.Type
	Decode Decoder
	// Encode marshals the value that its argument points at. If it is set, a trial also catches a
	// type that hides its decoder's errors, or keeps raw MessagePack to decode later. Leave it nil
	// for a user's own files, which must open in such a type too.
	Encode func(source reflect.Value) ([]byte, error)
}

// Safe returns a run of values in a form that the type can safely decode. That is data itself
// unless it has an ambiguous timestamp or string index, which get a wider form with the same meaning.
func (c Codec) Safe(data []byte) ([]byte, error) {
	err := checkUnambiguous(data)
	if !errors.Is(err, errAmbiguous) {
		return data, err
	}
	// What looks like a timestamp inside an extension may be opaque bytes, so it is widened last.
	for _, nesting := range [...]int{0, maxWidenedNesting} {
		widened := appendWidened(nil, data, nesting)
		err = Check(widened)
		if err == nil || c.takesAsOpaque(widened) {
			return widened, nil
		}
	}
	return nil, err
}

// takesAsOpaque reports whether the type reads none of the ambiguous extensions in data as MessagePack.
func (c Codec) takesAsOpaque(data []byte) bool {
	value, err := c.try(data, noValueMask)
	if err != nil || c.Encode == nil {
		return err == nil
	}
	twin, err := c.try(data, noValueMask)
	if err != nil || keepsRaw(value, twin, map[reference]bool{}) || !c.writesBack(value, noValueMask) {
		return false
	}
	value, err = c.try(data, emptyMapMask)
	return err != nil || c.writesBack(value, emptyMapMask)
}

// try decodes a copy of data whose ambiguous extensions start with mask.
func (c Codec) try(data []byte, mask string) (reflect.Value, error) {
	masker := checker{data: data, masked: bytes.Clone(data), mask: mask}
	if err := masker.run(0, len(data), 0); err != nil {
		return reflect.Value{}, err
	}
	return Decode(masker.masked, c.Type, c.Decode)
}

// writesBack reports whether a value from a trial marshals a masked extension again.
func (c Codec) writesBack(value reflect.Value, mask string) (found bool) {
	defer func() { _ = recover() }() // a method that panics has written nothing
	data, err := c.Encode(value)
	return err == nil && holdsMask(data, mask, 0)
}

// holdsMask reports whether data is a run of values with an extension that starts with mask, or with as much of it as fits.
func holdsMask(data []byte, mask string, depth int) bool {
	if _, err := countValues(data, depth); err != nil || depth > MaxNesting {
		return false
	}
	for len(data) > 0 {
		h, size := Token(data)
		body := data[h.Size:size]
		data = data[size:]
		if h.Family != Extension || len(body) == 0 {
			continue
		}
		n := min(len(body), len(mask))
		if string(body[:n]) == mask[:n] || holdsMask(body, mask, depth+1) {
			return true
		}
	}
	return false
}

// reference identifies a pointer, slice or map, so that a walk ends in a value with cycles.
type reference struct {
	address uintptr
	length  int
	t       reflect.Type
}

// keepsRaw reports whether a value from a trial holds a masked extension undecoded, as a
// msgpack.RawMessage does. Nobody knows how the game will read that.
//
// The twin was decoded from the same bytes. What both point at is the game's own, such as a
// catalogue of items, and is left alone: it may be large, or in use on another goroutine.
func keepsRaw(v, twin reflect.Value, seen map[reference]bool) bool {
	if !v.IsValid() {
		return false
	}
	if !twin.IsValid() || twin.Type() != v.Type() {
		twin = reflect.Zero(v.Type())
	}
	if kind := v.Kind(); kind == reflect.Pointer || kind == reflect.Slice || kind == reflect.Map {
		ref := reference{address: v.Pointer(), t: v.Type()}
		if kind == reflect.Slice {
			ref.length = v.Len()
		}
		if seen[ref] || v.Pointer() == twin.Pointer() {
			return false
		}
		seen[ref] = true
	}
	switch v.Kind() {
	case reflect.String:
		return holdsMask([]byte(v.String()), noValueMask, 0)
	case reflect.Pointer, reflect.Interface:
		return keepsRaw(v.Elem(), twin.Elem(), seen)
	case reflect.Slice, reflect.Array:
		if v.Type().Elem().Kind() == reflect.Uint8 {
			return v.Kind() == reflect.Slice && holdsMask(v.Bytes(), noValueMask, 0)
		}
		for i := range v.Len() {
			var other reflect.Value
			if i < twin.Len() {
				other = twin.Index(i)
			}
			if keepsRaw(v.Index(i), other, seen) {
				return true
			}
		}
	case reflect.Map:
		for key, element := range v.Seq2() {
			other, otherKey := twin.MapIndex(key), reflect.Value{}
			if other.IsValid() {
				otherKey = key
			}
			if keepsRaw(key, otherKey, seen) || keepsRaw(element, other, seen) {
				return true
			}
		}
	case reflect.Struct:
		for i := range v.NumField() {
			if keepsRaw(v.Field(i), twin.Field(i), seen) {
				return true
			}
		}
	}
	return false
}
