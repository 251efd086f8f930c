package prototype_test

import (
	"runtime"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"github.com/vmihailenco/msgpack/v5"

	"github.com/tickwire/tickwire/ecs"
)

// Own decodes its value itself.
type Own[T any] struct{ v T }

func (o *Own[T]) UnmarshalMsgpack(b []byte) error { return msgpack.Unmarshal(b, &o.v) }

func loadOwn[T any](t *testing.T, value string) (v T, err error) {
	w := ecs.NewWorld()
	require.NoError(t, ecs.Register[Own[T]](w, "Own", ecs.TypeOptions{}))
	library, err := load(w, "- {id: A, components: {Own: "+value+"}}")
	if err != nil {
		return v, err
	}
	return ecs.Provided[Own[T]](lookup(t, library, "A")).v, nil
}

func allocatedBy(f func()) uint64 {
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	f()
	runtime.ReadMemStats(&after)
	return after.TotalAlloc - before.TotalAlloc
}

func TestATimestampHidesNoLength(t *testing.T) {
	// In 64 bits this time is 81 a1 61 dd 01 00 00 00: a map with a list of 2^24 elements.
	at := time.Unix(0x1_0100_0000, 0x81a161dd>>2).UTC()
	var err error
	cost := allocatedBy(func() { _, err = loadOwn[map[string][]int64](t, at.Format(time.RFC3339Nano)) })
	require.ErrorContains(t, err, "cannot read")
	require.Less(t, cost, uint64(4<<20))

	got, err := loadOwn[time.Time](t, at.Format(time.RFC3339Nano))
	require.NoError(t, err)
	require.True(t, at.Equal(got))
}

func TestAPanicInADecoderIsAnError(t *testing.T) {
	_, err := loadOwn[map[any]int](t, "{[1]: 2}")
	require.ErrorContains(t, err, "unhashable")
}
