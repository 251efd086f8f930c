package prediction

import (
	"encoding/hex"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tickwire/tickwire/ecs"
)

func fromHex(t *testing.T, text string) []byte {
	b, err := hex.DecodeString(strings.ReplaceAll(text, " ", ""))
	require.NoError(t, err)
	return b
}

func TestQueryBytes(t *testing.T) {
	q := query{entities: []queried{queriedOf(1, TransformPart), queriedOf(75, 0)}, spawns: []spawnKey{0x01020304}, commands: true}
	data := fromHex(t, "05 05 ac02 04030201")
	assert.Equal(t, data, q.append(nil))

	var got query
	require.NoError(t, got.parse(data))
	assert.Equal(t, q, got)
	for n := range data {
		if endOfEntities := 4; n != endOfEntities {
			assert.ErrorIs(t, got.parse(data[:n]), errMalformedQuery, "the first %d bytes", n)
			assert.Zero(t, got.len())
		}
	}
}

func TestQueryPastItsLimitIsRefused(t *testing.T) {
	for _, q := range []query{
		{entities: make([]queried, MaxQueried+1)},
		{entities: make([]queried, MaxQueried), spawns: []spawnKey{1}},
	} {
		assert.ErrorIs(t, new(query).parse(q.append(nil)), errMalformedQuery)
	}
}

func TestReportBytes(t *testing.T) {
	head := reportHead{tick: 1000, acted: 7, received: 9}
	data := fromHex(t, "e8030000 07 02")
	assert.Equal(t, data, head.append(nil))
	assert.Equal(t, head, (&messageReader{rest: data}).reportHead())

	fields := fieldResiduals(nil).append(3, []int16{-1}).append(4, []int16{0})
	for want, a := range map[string]answer{
		"00 ac02 05":                     {entity: ecs.EntityAt(300, 0), age: 5},
		"2e 07 00 0001 feff 04 0301ffff": {entity: ecs.EntityAt(7, 0), rounded: true, residuals: residuals{poseResidual{lost: [3]int16{256, 0, -2}}, fields}},
		"60 07 00 feff 0807060504030201": {entity: ecs.EntityAt(7, 0), residuals: residuals{pose: poseResidual{[3]int16{2: -2}, 0x0102030405060708}}},
		"01 00803e80":                    {key: keyOfTick(1000)},
		"09 00803e80":                    {key: keyOfTick(1000), births: births{unsent: true}},
		"11 00803e80 feff 0300":          {key: keyOfTick(1000), births: births{first: 65534, packets: 3}},
		"01 04030201":                    {key: 0x01020304},
		"07 04030201 07 02":              {key: 0x01020304, entity: ecs.EntityAt(7, 2), inView: true},
	} {
		data := fromHex(t, want)
		assert.Equal(t, data, a.append(nil))
		r := messageReader{rest: data}
		assert.Equal(t, a, r.answer())
		assert.False(t, r.failed || len(r.rest) > 0)
		for n := range data {
			r := messageReader{rest: data[:n]}
			r.answer()
			assert.True(t, r.failed, "the first %d bytes of %s", n, want)
		}
	}
	assert.Equal(t, []int16{-1}, fields.appendOf(nil, 3))
	assert.Empty(t, fields.appendOf(nil, 4))
}

func TestARunOfPacketsWrapsAround(t *testing.T) {
	var b births
	for _, sequence := range []uint16{0, 65534, 2, 1} {
		b.include(sequence)
	}
	assert.Equal(t, births{first: 65534, packets: 5}, b)
}

func TestHistoryAgreesWithAStateForEachTick(t *testing.T) {
	var h history
	h.reset(&state{})
	want := []float64{0} // by tick
	for step := 1; step < 500; step++ {
		x := want[len(want)-1]
		if step%3 != 0 {
			x = float64(step)
			h.set(ecs.Tick(len(want)), &state{transform: fromFlat(ecs.Transform{Angle: x})})
		}
		want = append(want, x)
		if step%7 == 0 {
			want = want[:len(want)-3]
			h.truncate(ecs.Tick(len(want) - 1))
		}
		oldest := max(len(want)-20, 0)
		h.trim(ecs.Tick(max(oldest-3, 0)))
		for tick := oldest; tick < len(want); tick++ {
			require.Equal(t, want[tick], h.at(ecs.Tick(tick)).transform.flat().Angle, "step %d, tick %d", step, tick)
		}
	}
	assert.LessOrEqual(t, len(h.ring), 32)
}
