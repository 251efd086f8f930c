package tickwire

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestTripBytes(t *testing.T) {
	trip := Trip{Addr: "a:1", Token: []byte("out"), ReturnToken: []byte("back"), ReturnSeat: "s1", Timeout: 258 * time.Millisecond}
	trip.Key[0] = 7
	message := trip.encode()
	require.Equal(t, "\x02\x01\x00\x00\x04\x00\x02backs1"+string(trip.Key[:])+"\x03\x00a:1out", string(message))
	parsed, ok := parseTrip(message)
	require.True(t, ok)
	assert.Equal(t, trip, parsed)
	for n := range len(message) - len(trip.Token) {
		_, ok := parseTrip(message[:n])
		assert.False(t, ok, "%d bytes", n)
	}
}

func TestATripWithNoTimeoutHasAMinute(t *testing.T) {
	trip := Trip{Addr: "a:1"}
	require.NoError(t, trip.Validate())
	parsed, ok := parseTrip(trip.encode())
	require.True(t, ok)
	assert.Equal(t, time.Minute, parsed.Timeout)
}

func FuzzTrip(f *testing.F) {
	f.Add(Trip{Addr: "a:1", Token: []byte("out"), ReturnToken: []byte("back"), Timeout: time.Second}.encode())
	f.Fuzz(func(t *testing.T, message []byte) {
		if trip, ok := parseTrip(message); ok {
			require.NoError(t, trip.Validate())
			require.Equal(t, message, trip.encode())
		}
	})
}
