package wire

import "github.com/tickwire/tickwire/internal/rawpack"

// Size returns the length of the first value in data. It checks every length in the value
// against the input, and its depth against [MaxNesting], but does not look inside extensions.
// It allocates only for an error.
func Size(data []byte) (int, error) { return rawpack.Size(data) }

// Check returns an error unless data is exactly one well-formed value. Only bytes that pass are
// safe to give to vmihailenco/msgpack, which allocates whatever a header declares.
//
// msgpack may read the body of an extension as a value, so a body that starts like a map or a nil
// must be exactly that. In a game's own extension, one that starts like an array, an extension or
// a long string must be well-formed too. About one timestamp in fourteen fails this test in its
// 64-bit form, and none in its 96-bit form, which a [Writer] uses instead and to which
// [ReadCustom] converts it.
func Check(data []byte) error {
	if err := rawpack.OneValue(data); err != nil {
		return err
	}
	return rawpack.Check(data)
}
