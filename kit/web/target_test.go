package web

import (
	"net/url"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tickwire/tickwire/netchan"
)

func TestParseTarget(t *testing.T) {
	for text, want := range map[string]target{
		"ws://h/play":                        {webSocketURL: "ws://h/play"},
		"HTTPS://h:8443/play#top":            {"wss://h:8443/play", "https://h:8443/play", ""},
		"http://[::1]:80/?room=a":            {"ws://[::1]:80/", "http://[::1]:80/", "/a"},
		"wss://h/p?seat=SECRET&eu=1&room=a2": {webSocketURL: "wss://h/p?eu=1", room: "/a2?seat=SECRET"},
	} {
		got, err := parseTarget(text)
		require.NoError(t, err)
		assert.Equal(t, want, got, text)
	}
	for _, text := range []string{"", "h:27015", "/play", "ftp://h/", "ws://", "ws://user:SECRET@h/", "ws://h/%?seat=SECRET", "ws://h/?room=a;seat=SECRET"} {
		_, err := parseTarget(text)
		require.ErrorIs(t, err, netchan.ErrInvalid, text)
		assert.NotContains(t, err.Error(), "SECRET")
	}
}

func FuzzDescription(f *testing.F) {
	f.Add([]byte(`{"protocol": "tickwire.1", "webTransport": {"url": "https://h/", "certificateHashes": ["00"]}}`))
	f.Add([]byte(`{"protocol": "tickwire.1", "webTransport": {"url": "file:///"}}`))
	f.Add([]byte(`{"protocol": "tickwire.1", "webTransport": null}`))
	f.Fuzz(func(t *testing.T, text []byte) {
		if offer, err := parseDescription(text); err == nil {
			u, err := url.Parse(offer.URL)
			require.NoError(t, err)
			require.Equal(t, "https", u.Scheme)
		}
	})
}
