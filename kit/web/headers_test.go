//go:build !js

package web

import (
	"net/http"
	"net/netip"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

var behindProxies = Config{ProxyHeader: "X-Forwarded-For", TrustedProxies: []netip.Prefix{netip.MustParsePrefix("10.0.0.0/8")}}

func forwarded(remote string, lines ...string) *http.Request {
	return &http.Request{RemoteAddr: remote, Header: http.Header{"X-Forwarded-For": lines}}
}

func TestClientIP(t *testing.T) {
	for name, c := range map[string]struct {
		request *http.Request
		want    string // empty for an error
	}{
		"no proxy":               {forwarded("192.0.2.1:5000"), "192.0.2.1"},
		"a stranger's header":    {forwarded("192.0.2.1:5000", "127.0.0.1"), "192.0.2.1"},
		"a stranger's nonsense":  {forwarded("192.0.2.1:5000", "?"), "192.0.2.1"},
		"one proxy":              {forwarded("10.0.0.1:5000", "192.0.2.1"), "192.0.2.1"},
		"two proxies":            {forwarded("10.0.0.1:5000", "192.0.2.1, 10.0.0.2"), "192.0.2.1"},
		"the client's own claim": {forwarded("10.0.0.1:5000", "127.0.0.1, 10.0.0.9, 192.0.2.1"), "192.0.2.1"},
		"a claim on its line":    {forwarded("10.0.0.1:5000", "nonsense", "192.0.2.1"), "192.0.2.1"},
		"with a port":            {forwarded("10.0.0.1:5000", "[2001:db8::1]:443"), "2001:db8::1"},
		"mapped":                 {forwarded("[::ffff:10.0.0.1]:5000", "::ffff:192.0.2.1"), "192.0.2.1"},
		"with a zone":            {forwarded("10.0.0.1:5000", "fe80::1%x"), "fe80::1"},
		"the proxy itself":       {forwarded("10.0.0.1:5000"), "10.0.0.1"},
		"a Unix socket":          {forwarded("@", "192.0.2.1"), "127.0.0.1"},
		"a proxy's nonsense":     {forwarded("10.0.0.1:5000", "192.0.2.1, unknown"), ""},
		"too many proxies":       {forwarded("10.0.0.1:5000", "192.0.2.1"+strings.Repeat(",10.0.0.2", maxProxies)), ""},
	} {
		ip, err := behindProxies.clientIP(c.request)
		if c.want == "" {
			assert.ErrorIs(t, err, errProxyHeader, name)
		} else if assert.NoError(t, err, name) {
			assert.Equal(t, c.want, ip.String(), name)
		}
	}
}

func FuzzProxyHeader(f *testing.F) {
	f.Add("127.0.0.1, 10.0.0.2")
	f.Add("[::1%,]:1,")
	f.Fuzz(func(t *testing.T, claim string) {
		want := netip.MustParseAddr("192.0.2.1")
		for _, r := range []*http.Request{forwarded("192.0.2.1:5000", claim), forwarded("10.0.0.1:5000", claim+", 192.0.2.1"), forwarded("10.0.0.1:5000", claim, "192.0.2.1")} {
			ip, err := behindProxies.clientIP(r)
			require.NoError(t, err)
			require.Equal(t, want, ip, "nothing that a client writes changes its address")
		}
		if ip, err := behindProxies.clientIP(forwarded("10.0.0.1:5000", claim)); err == nil {
			require.True(t, ip.IsValid() && !ip.Is4In6() && ip.Zone() == "", "%v", ip)
		}
	})
}

func fromPage(remote, host, origin string) *http.Request {
	return &http.Request{RemoteAddr: remote, Host: host, Header: http.Header{"Origin": {origin}}}
}

func TestOrigins(t *testing.T) {
	const far, near = "192.0.2.1:5000", "127.0.0.1:5000"
	listed := Config{Origins: []string{"https://Portal.example"}}
	proxied := Config{TrustedProxies: []netip.Prefix{netip.MustParsePrefix("127.0.0.1/32")}}
	for name, c := range map[string]struct {
		cfg                     Config
		request                 *http.Request
		webSocket, webTransport bool
	}{
		"not a page":                 {Config{}, fromPage(far, "game.example", ""), true, true},
		"its own site":               {Config{}, fromPage(far, "game.example", "https://GAME.example"), true, true},
		"another port":               {Config{}, fromPage(far, "game.example:4433", "https://game.example"), false, true},
		"another site":               {Config{}, fromPage(far, "game.example", "https://other.example"), false, false},
		"a longer name":              {Config{}, fromPage(far, "game.example", "https://game.example.other.example"), false, false},
		"a user name":                {Config{}, fromPage(far, "game.example", "https://other.example@game.example"), false, false},
		"a sandbox or a file":        {Config{}, fromPage(far, "game.example", "null"), false, false},
		"listed":                     {listed, fromPage(far, "game.example", "https://portal.example"), true, true},
		"listed with another scheme": {listed, fromPage(far, "game.example", "http://portal.example"), false, false},
		"all":                        {Config{Origins: []string{"*"}}, fromPage(far, "game.example", "null"), true, true},
		"localhost":                  {Config{}, fromPage(near, "localhost:8080", "http://localhost:8080"), true, true},
		"localhost by its address":   {Config{}, fromPage(near, "127.0.0.1:4433", "http://localhost:8080"), false, true},
		"IPv6 loopback":              {Config{}, fromPage("[::1]:5000", "[::1]:8080", "http://[::1]:8080"), true, true},
		"a name for loopback":        {Config{}, fromPage(near, "other.example:8080", "http://other.example:8080"), false, false},
		"a proxy on loopback":        {proxied, fromPage(near, "game.example", "https://game.example"), true, true},
	} {
		assert.Equal(t, c.webSocket, c.cfg.checkOrigin(c.request, WebSocket) == nil, name)
		assert.Equal(t, c.webTransport, c.cfg.checkOrigin(c.request, WebTransport) == nil, name)
	}
}

func FuzzOrigin(f *testing.F) {
	f.Add("https://game.example")
	f.Add("https://other.example/@game.example")
	f.Fuzz(func(t *testing.T, origin string) {
		if origin != "" && (&Config{}).checkOrigin(fromPage("192.0.2.1:5000", "game.example", origin), WebSocket) == nil {
			_, host, _ := strings.Cut(origin, "://")
			require.True(t, strings.EqualFold(host, "game.example"))
		}
	})
}
