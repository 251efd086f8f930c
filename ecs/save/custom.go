package save

import (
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
	data, err = codecOf(v).Safe(data)
	if err != nil {
		return fmt.Errorf("%w %s, which could not be loaded again: %w", ErrUnsupported, v.Type(), err)
	}
	e.weight += 2 * e.estimator.DecodedBytes(data, v.Type())
	e.buf.Write(rawpack.Sorted(data, v.Addr(), codecOf(v)))
	return nil
}

// custom reads a value of a type that has its own MessagePack methods.
func (d *decoder) custom(v reflect.Value) error {
	saved, err := d.take()
	if err != nil {
		return err
	}
	// The bytes are copied on the way, and msgpack makes each slice twice.
	bytes := d.estimator.DecodedBytes(saved, v.Type())
	if err := d.memory.Borrow(2*bytes + 3*int64(len(saved))); err != nil {
		return err
	}
	if err := d.memory.Spend(bytes); err != nil {
		return err
	}
	saved, err = codecOf(v).Safe(saved)
	if err != nil {
		return fmt.Errorf("%w: reading %s: %w", ErrDamaged, v.Type(), err)
	}
	v.SetZero()
	return unmarshal(v, func() error { return decodeMsgpack(saved, v.Addr()) })
}

func decodeMsgpack(data []byte, target reflect.Value) error {
	return msgpack.Unmarshal(data, target.Interface())
}

func codecOf(v reflect.Value) rawpack.Codec {
	return rawpack.Codec{Type: v.Type(), Decode: decodeMsgpack}
}
