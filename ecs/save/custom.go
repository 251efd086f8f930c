package save

import (
	"errors"
	"fmt"
	"reflect"

	"github.com/vmihailenco/msgpack/v5"

	"github.com/tickwire/tickwire/internal/rawpack"
)

// custom writes a value of a type that has its own MessagePack methods.
func (e *encoder) custom(v reflect.Value) error {
	data, err := msgpack.Marshal(v.Addr().Interface())
	if err != nil {
		return err
	}
	if err := rawpack.OneValue(data); err != nil {
		return fmt.Errorf("%s must marshal as one MessagePack value: %w", v.Type(), err)
	}
	if data, err = decodable(data, v.Type()); err != nil {
		return fmt.Errorf("%w %s, which could not be loaded again: %w", ErrUnsupported, v.Type(), err)
	}
	e.weight += 2 * rawpack.DecodedBytes(data)
	e.buf.Write(rawpack.Sorted(data, v.Addr(), decodeMsgpack))
	return nil
}

// custom reads a value of a type that has its own MessagePack methods.
func (d *decoder) custom(v reflect.Value) error {
	saved, err := d.take()
	if err != nil {
		return err
	}
	// The bytes are copied on the way, and msgpack makes each slice twice.
	bytes := rawpack.DecodedBytes(saved)
	if err := d.memory.Borrow(2*bytes + 3*int64(len(saved))); err != nil {
		return err
	}
	if err := d.memory.Spend(bytes); err != nil {
		return err
	}
	if saved, err = decodable(saved, v.Type()); err != nil {
		return fmt.Errorf("%w: reading %s: %w", ErrDamaged, v.Type(), err)
	}
	v.SetZero()
	return unmarshal(v, func() error { return decodeMsgpack(saved, v.Addr()) })
}

func decodeMsgpack(data []byte, target reflect.Value) error {
	return msgpack.Unmarshal(data, target.Interface())
}

// decodable returns one well-formed value in a form that the type t can safely decode.
//
// An extension of the game's own, such as a UUID, may start like a map by chance, and a save that
// holds one must still open. So the type first gets a trial on a harmless copy, which it fails if
// it reads that body as MessagePack.
func decodable(data []byte, t reflect.Type) ([]byte, error) {
	safe, refusal := rawpack.Safe(data)
	if !errors.Is(refusal, rawpack.ErrAmbiguous) {
		return safe, refusal
	}
	widened, blinded, err := rawpack.Blind(data)
	if err != nil {
		return nil, err
	}
	if _, err := rawpack.Decode(blinded, t, decodeMsgpack); err != nil {
		return nil, refusal
	}
	return widened, nil
}
