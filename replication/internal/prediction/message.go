package prediction

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"math"
	"reflect"

	"github.com/tickwire/tickwire/codegen/wire"
	"github.com/tickwire/tickwire/ecs"
	"github.com/tickwire/tickwire/replication/internal/schema"
)

// A client sends its newest frames on every tick, or the stamp alone until it knows the server's clock.
//
//	u16 stamp: the client's clock, in subticks
//	u32 the tick of the first frame
//	frames, each of the tick before the last:
//	    uvarint viewDelay
//	    uvarint 0 if the inputs equal the last frame's, or else their length
//	    the inputs: a MessagePack value for each input type, in order of name
//
// In a game that has commands alone, every length is 0. The server answers every few ticks with a [receipt].
const (
	subticks = 16
	stampLen = 2
	// redundancy is the most frames in a message.
	redundancy = 8
	// messageBudget ends a message early, so that large inputs still fit one datagram.
	messageBudget = 512
)

// A frame is what a player did on one tick.
type frame struct {
	tick ecs.Tick
	// viewDelay is how many subticks before this tick lay the world that the player was looking at.
	viewDelay uint16
	inputs    []byte
}

func (f *frame) set(o *frame) {
	f.tick, f.viewDelay, f.inputs = o.tick, o.viewDelay, append(f.inputs[:0], o.inputs...)
}

func (f *frame) append(dst []byte, last *frame) []byte {
	dst = binary.AppendUvarint(dst, uint64(f.viewDelay))
	if last != nil && bytes.Equal(f.inputs, last.inputs) {
		return append(dst, 0)
	}
	return append(binary.AppendUvarint(dst, uint64(len(f.inputs))), f.inputs...)
}

var errMalformed = errors.New("malformed message of inputs")

// parseFrames appends frames that point into the message, which is given without its stamp.
func parseFrames(dst []frame, b []byte) ([]frame, error) {
	if len(b) == 0 {
		return dst, nil
	}
	if len(b) < 4 {
		return dst, errMalformed
	}
	f := frame{tick: ecs.Tick(binary.LittleEndian.Uint32(b))}
	for b = b[4:]; len(b) > 0; f.tick-- {
		delay, n := binary.Uvarint(b)
		if n <= 0 || delay > math.MaxUint16 || len(dst) == redundancy || f.tick == 0 {
			return dst, errMalformed
		}
		size, m := binary.Uvarint(b[n:])
		if m <= 0 || size > MaxInputBytes || int(size) > len(b)-n-m {
			return dst, errMalformed
		}
		b = b[n+m:]
		if size > 0 {
			f.inputs, b = b[:size], b[size:]
		}
		f.viewDelay = uint16(delay)
		dst = append(dst, f)
	}
	return dst, nil
}

// Inputs holds one value of each input type.
type Inputs []schema.InputValue

func newInputs(types *schema.Schema) (values Inputs) {
	for _, input := range types.Inputs {
		values = append(values, input.New())
	}
	return values
}

// Find returns the value of type I and its place. It panics if there is none.
func Find[I any](values Inputs) (*I, int) {
	for i, value := range values {
		if value.Type.GoType == reflect.TypeFor[I]() {
			return schema.InputAs[I](value), i
		}
	}
	panic(fmt.Sprintf("predict: %T is not an input: mark it with //tickwire:input, and run go generate", *new(I)))
}

func (in Inputs) encode() []byte {
	var w wire.Writer
	for _, value := range in {
		value.Write(&w)
	}
	return w.Buf
}

func (in Inputs) decode(r *wire.Reader, data []byte) error {
	r.Reset(data)
	for _, value := range in {
		value.Read(r)
	}
	if r.Err() == nil && r.Len() > 0 {
		return errMalformed
	}
	return r.Err()
}
