package prediction

import (
	"bytes"
	"slices"

	"github.com/vmihailenco/msgpack/v5/msgpcode"
)

// An inputQueue holds the values of one input type that have been set and not yet applied, encoded. Each gets a step
// of its own, so that a tap survives. Only the samples of a field in motion, such as an aim, give way to one another.
type inputQueue struct {
	applied []byte
	waiting [][]byte
	// fields has an entry for each MessagePack token of the newest value.
	fields []fieldActivity
}

type fieldActivity struct {
	// changes counts those since the field last rested from one step to the next.
	changes int
	changed bool // since the last step
}

const (
	// maxWaitingInputs bounds the values of one type that wait for a step. Past it the oldest is dropped.
	maxWaitingInputs = 16
	// After movingChanges a field is in motion, and its values other than zero are samples. After racingChanges zero is one too.
	movingChanges, racingChanges = 4, 8
)

func (q *inputQueue) newest() []byte {
	if len(q.waiting) == 0 {
		return q.applied
	}
	return q.waiting[len(q.waiting)-1]
}

// set adds a copy of a value.
func (q *inputQueue) set(value []byte) {
	if bytes.Equal(value, q.newest()) {
		return
	}
	q.noteChanges(q.newest(), value)
	n := len(q.waiting)
	q.waiting = slices.Grow(q.waiting, 1)[:n+1]
	q.waiting[n] = append(q.waiting[n][:0], value...)

	before := q.applied
	for i := 0; i < len(q.waiting)-1; {
		if q.alike(q.waiting[i], q.waiting[i+1]) || q.alike(before, q.waiting[i]) {
			q.drop(i)
		} else {
			before = q.waiting[i]
			i++
		}
	}
	if len(q.waiting) > maxWaitingInputs {
		q.drop(0)
	}
}

// drop removes a waiting value, and keeps its memory beyond the end of the list.
func (q *inputQueue) drop(i int) {
	spare, last := q.waiting[i], len(q.waiting)-1
	copy(q.waiting[i:], q.waiting[i+1:])
	q.waiting[last] = spare
	q.waiting = q.waiting[:last]
}

// next applies the oldest waiting value, if there is one.
func (q *inputQueue) next() {
	if len(q.waiting) > 0 {
		q.applied, q.waiting[0] = q.waiting[0], q.applied
		q.drop(0)
	}
}

// skip applies the newest value, and drops the rest.
func (q *inputQueue) skip() {
	for len(q.waiting) > 0 {
		q.next()
	}
}

// rest takes the fields that have not changed since the call before for still.
func (q *inputQueue) rest() {
	for i := range q.fields {
		f := &q.fields[i]
		if !f.changed {
			f.changes = 0
		}
		f.changed = false
	}
}

// cutToken splits off the first token. An empty slice gives two.
func cutToken(b []byte) (token, rest []byte) {
	if len(b) == 0 {
		return nil, nil
	}
	size := tokenSize(b)
	return b[:size], b[size:]
}

func (q *inputQueue) noteChanges(from, to []byte) {
	for i := 0; len(from)+len(to) > 0; i++ {
		var a, b []byte
		a, from = cutToken(from)
		b, to = cutToken(to)
		if i == len(q.fields) {
			q.fields = append(q.fields, fieldActivity{})
		}
		if !bytes.Equal(a, b) {
			q.fields[i] = fieldActivity{changes: min(q.fields[i].changes+1, racingChanges), changed: true}
		}
	}
}

// alike reports whether two values differ only in samples of fields in motion. A bool is never in motion.
func (q *inputQueue) alike(x, y []byte) bool {
	for i := 0; len(x)+len(y) > 0; i++ {
		var a, b []byte
		a, x = cutToken(x)
		b, y = cutToken(y)
		switch {
		case bytes.Equal(a, b):
		case i >= len(q.fields) || q.fields[i].changes < movingChanges || isBool(a) && isBool(b):
			return false
		case q.fields[i].changes < racingChanges && (isZero(a) || isZero(b)):
			return false
		}
	}
	return true
}

func isBool(token []byte) bool {
	return len(token) == 1 && (token[0] == msgpcode.False || token[0] == msgpcode.True)
}

// isZero reports whether a token is how a [wire.Writer] writes a zero number, an empty string or slice, or nothing.
func isZero(token []byte) bool {
	return len(token) == 1 && (token[0] == 0 || token[0] == msgpcode.Nil || token[0] == msgpcode.FixedStrLow || token[0] == msgpcode.FixedArrayLow)
}
