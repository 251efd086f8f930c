package prediction

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/tickwire/tickwire/codegen/wire"
)

// A stick is an input of two fields.
type stick struct {
	aim  int64
	fire bool
}

func (s stick) encode() []byte {
	var w wire.Writer
	w.Array(2)
	w.Int(s.aim)
	w.Bool(s.fire)
	return w.Buf
}

func aims(values ...int64) (sticks []stick) {
	for _, v := range values {
		sticks = append(sticks, stick{aim: v})
	}
	return sticks
}

// drain returns the values that the steps to come would apply.
func (q *inputQueue) drain() (applied []stick) {
	for len(q.waiting) > 0 {
		q.rest()
		q.next()
		var r wire.Reader
		r.Reset(q.applied)
		r.Array(2)
		applied = append(applied, stick{r.Int(), r.Bool()})
	}
	return applied
}

func TestWhichValuesGetAStep(t *testing.T) {
	tap := []stick{{fire: true}, {}}
	for name, test := range map[string]struct{ set, applied []stick }{
		"a repeated value":        {aims(1, 1, 1), aims(1)},
		"a tap":                   {tap, tap},
		"a double tap of an axis": {aims(1, 0, 1, 0), aims(1, 0, 1, 0)},
		"three choices":           {aims(1, 2, 3), aims(1, 2, 3)},
		"an aim":                  {aims(1, 2, 300, 4), aims(4)},
		"a flick and back":        {aims(1, 2, 3, 4, 0), aims(4, 0)},
		"a shaking axis":          {aims(1, 0, 1, 0, 1, 0, 1, 0, 2), aims(2)},
		"a tap while aiming":      {[]stick{{1, true}, {2, true}, {3, true}, {4, false}, {5, false}}, []stick{{3, true}, {5, false}}},
	} {
		q := inputQueue{applied: stick{}.encode()}
		for _, s := range test.set {
			q.set(s.encode())
		}
		assert.Equal(t, test.applied, q.drain(), name)
	}
}

func TestAFieldThatRestsIsNoLongerInMotion(t *testing.T) {
	q := inputQueue{applied: stick{}.encode()}
	for _, s := range aims(1, 2, 3, 4, 5) {
		q.set(s.encode())
	}
	q.drain()
	q.rest()
	for _, s := range aims(6, 7) {
		q.set(s.encode())
	}
	assert.Equal(t, aims(6, 7), q.drain())
}

func TestTheOldestValuesGiveWayPastTheLimit(t *testing.T) {
	q := inputQueue{applied: stick{}.encode()}
	for i := range 101 {
		q.set(stick{fire: i%2 == 0}.encode())
	}
	applied := q.drain()
	assert.Len(t, applied, maxWaitingInputs)
	assert.True(t, applied[len(applied)-1].fire)
}
