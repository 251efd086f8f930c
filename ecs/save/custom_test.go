package save_test

import (
	"errors"
	"runtime"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"github.com/vmihailenco/msgpack/v5"

	"github.com/tickwire/tickwire/ecs/save"
)

// Own marshals its value itself.
type Own[T any] struct{ v T }

func (o *Own[T]) MarshalMsgpack() ([]byte, error) { return msgpack.Marshal(&o.v) }
func (o *Own[T]) UnmarshalMsgpack(b []byte) error { return msgpack.Unmarshal(b, &o.v) }

// Serial is an extension with four opaque bytes.
type Serial [4]byte

func (s *Serial) MarshalMsgpack() ([]byte, error) { return append([]byte{0xd6, 9}, s[:]...), nil }

func (s *Serial) UnmarshalMsgpack(b []byte) error {
	if len(b) != 6 || b[1] != 9 {
		return errors.New("not a serial number")
	}
	copy(s[:], b[2:])
	return nil
}

// oneComponent starts the body of a save whose one entity has the component C. Its value follows.
const oneComponent = "\x91\x81\xaacomponents\x81\xa1C"

func allocatedBy(f func()) uint64 {
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	f()
	runtime.ReadMemStats(&after)
	return after.TotalAlloc - before.TotalAlloc
}

func TestAnExtensionHidesNoLength(t *testing.T) {
	const hugeList = "\x81\xa1a\xdd\x01\x00\x00\x00"
	for _, header := range []string{"\xd7\xff", "\xd7\x01", "\xc7\x08\x05", "\xc9\x00\x00\x00\x08\x80"} {
		var err error
		cost := allocatedBy(func() {
			_, _, err = loadAs[Own[map[string][]int64]](t, frame(1, oneComponent+header+hugeList), save.Options{})
		})
		require.Error(t, err, "%q", header)
		require.Less(t, cost, uint64(4<<20), "%q", header)
	}
}

func TestHonestExtensionsLoadWhateverTheyStartWith(t *testing.T) {
	for first := range 256 {
		at := time.Unix(1_800_000_000, int64(first)<<22%1e9)
		short, err := msgpack.Marshal(at)
		require.NoError(t, err)
		for _, data := range [][]byte{frame(1, oneComponent+string(short)), saveOf(t, Own[time.Time]{at})} {
			got, _, err := loadAs[Own[time.Time]](t, data, save.Options{})
			require.NoError(t, err)
			require.True(t, at.Equal(got.v), at)
		}
		serial := Serial{byte(first), 0xdd, 0xff, 0xff}
		loadsAs(t, serial, serial)
	}
}

func TestSelfMarshalledMapsGiveTheSameSave(t *testing.T) {
	v := Own[map[int]map[string]int]{map[int]map[string]int{3: {"c": 1, "b": 2, "a": 3}, 2: {"y": 1, "x": 2}, 1: nil}}
	first := saveOf(t, v)
	for range 50 {
		require.Equal(t, first, saveOf(t, v))
	}
	loadsAs(t, v, v)
}
