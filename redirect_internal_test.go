package tickwire

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tickwire/tickwire/netchan"
)

func TestRedirectBytes(t *testing.T) {
	to := Destination{Addr: "a:1", Key: netchan.PublicKey{7}, Token: []byte("hi")}
	want := append(append([]byte{7}, make([]byte, 31)...), "\x03\x00a:1hi"...)
	assert.Equal(t, want, encodeRedirect(to))
	parsed, ok := parseRedirect(want)
	require.True(t, ok)
	assert.Equal(t, to, parsed)
	for n := range len(want) - len(to.Token) {
		_, ok := parseRedirect(want[:n])
		assert.False(t, ok, "cut to %d bytes", n)
	}
}

func FuzzParseRedirect(f *testing.F) {
	f.Add(encodeRedirect(Destination{Addr: "[::1]:27015", Token: []byte("token")}))
	f.Add(encodeRedirect(Destination{Addr: "localhost"}))
	f.Fuzz(func(t *testing.T, message []byte) {
		if to, ok := parseRedirect(message); ok {
			require.Equal(t, message, encodeRedirect(to))
			require.Regexp(t, `^[!-~]{1,260}$`, to.Addr)
			require.LessOrEqual(t, len(to.Token), MaxToken)
		}
	})
}
