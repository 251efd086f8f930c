package wire_test

import (
	"fmt"

	"github.com/tickwire/tickwire/codegen/wire"
)

// This is what the generator writes for a struct of a string and a quantised float.
func Example() {
	var w wire.Writer
	w.Array(2)
	w.String("Captain")
	w.Quant(0.876, 0.01)
	fmt.Println(wire.Format(w.Buf), "in", len(w.Buf), "bytes")

	var title string
	var charge float32
	var r wire.Reader
	r.Reset(w.Buf)
	r.Array(2)
	wire.ReadString(&r, &title)
	wire.ReadQuant(&r, &charge, 0.01)
	fmt.Println(title, charge, r.Err())
	// Output:
	// ["Captain", 88] in 10 bytes
	// Captain 0.88 <nil>
}

func ExampleCheck() {
	fourBillionElements := []byte{0xdd, 0xff, 0xff, 0xff, 0xff}
	fmt.Println(wire.Check(fourBillionElements))
	// Output: input ends too early
}
