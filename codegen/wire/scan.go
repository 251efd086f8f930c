package wire

import "github.com/tickwire/tickwire/internal/rawpack"

// Size returns the length of the first value in data. It checks every length in the value
// against the input, and its depth against [MaxNesting], but does not look inside extensions.
// It allocates only for an error.
func Size(data []byte) (int, error) { return rawpack.Size(data) }

// Check returns an error unless data is exactly one well-formed value. Only bytes that pass are
// safe to give to vmihailenco/msgpack, which allocates whatever a header declares.
//
// msgpack may read the body of an extension as a value, so Check also refuses an extension that
// would then declare more than the data can hold. Honest bytes can do that by chance. A [Writer]
// gives a timestamp a form that cannot, and [ReadCustom], which knows the type that will read the
// bytes, accepts both timestamps and the extensions that the type takes as opaque.
func Check(data []byte) error {
	if err := rawpack.OneValue(data); err != nil {
		return err
	}
	return rawpack.Check(data)
}
