//go:build !js

package web

import (
	"cmp"
	"crypto/tls"
	"fmt"
	"net/netip"
	"slices"
	"strings"
	"time"

	"github.com/tickwire/tickwire/netchan"
	"github.com/tickwire/tickwire/netchan/socket"
)

// Config configures a [Server]. The zero value accepts only WebSockets, and a zero field means its default.
type Config struct {
	// UDPAddr is where clients on UDP connect, such as ":27015". Default: there are none.
	UDPAddr string
	// UDP is used in place of UDPAddr. The server takes ownership of it.
	UDP socket.Socket

	// WebTransportAddr is the UDP address for WebTransport, such as ":4433". It needs a port of its own. Default: no WebTransport.
	WebTransportAddr string
	// WebTransportURL is the https URL at which clients reach that address.
	// Default: the host by which they reached the handler, with the port of WebTransportAddr.
	WebTransportURL string
	// TLS has the certificate for WebTransport. Default: the server makes short-lived ones, which pages accept by their hashes.
	TLS *tls.Config

	// Origins are the other sites whose pages may connect, each as "https://example.com" or "http://localhost:5173".
	// "*" is every site. Default: only pages from the host that serves the handler.
	Origins []string
	// TrustedProxies are the reverse proxies whose ProxyHeader is trusted. Default: none.
	TrustedProxies []netip.Prefix
	// ProxyHeader is the header to which those proxies add their client's IP address. Default: X-Forwarded-For.
	ProxyHeader string

	// MaxConnections bounds the WebSocket and WebTransport connections, including those that are still in their
	// handshakes. Default 8,192.
	MaxConnections int
	// MaxPerAddress bounds the connections from one IPv4 address or IPv6 /64. Default 256, and at most 1,023.
	MaxPerAddress int
	// ConnectLimit bounds new connections. Default: 20 a second per address, 500 in all.
	ConnectLimit netchan.RateLimit
	// Exempt ranges are not subject to ConnectLimit, and may have 1,023 connections for each address. Loopback is
	// always exempt.
	Exempt []netip.Prefix
	// IdleTimeout closes a web connection on which the server has sent no session packet for this long. That happens if
	// the handshake never finished, the session has ended, or the client has stopped. If the session is still alive,
	// its client opens a new connection. Default 20 s.
	IdleTimeout time.Duration
}

func (c Config) withDefaults() (Config, error) {
	c.MaxConnections = cmp.Or(c.MaxConnections, 8192)
	c.MaxPerAddress = cmp.Or(c.MaxPerAddress, 256)
	c.ConnectLimit.PerAddress = cmp.Or(c.ConnectLimit.PerAddress, 20)
	c.ConnectLimit.Total = cmp.Or(c.ConnectLimit.Total, 500)
	c.IdleTimeout = cmp.Or(c.IdleTimeout, 20*time.Second)
	c.ProxyHeader = cmp.Or(c.ProxyHeader, "X-Forwarded-For")
	c.Origins, c.TrustedProxies, c.Exempt = slices.Clone(c.Origins), slices.Clone(c.TrustedProxies), slices.Clone(c.Exempt)
	if problem := c.problem(); problem != "" {
		return c, fmt.Errorf("web: %w: %s", netchan.ErrInvalid, problem)
	}
	return c, nil
}

// problem says what is wrong with the configuration, if anything.
func (c *Config) problem() string {
	switch {
	case min(c.MaxConnections, c.MaxPerAddress, c.ConnectLimit.PerAddress, c.ConnectLimit.Total) < 0 || c.IdleTimeout < 0:
		return "a limit or a timeout is negative"
	case c.MaxPerAddress > lastWebPort:
		return fmt.Sprintf("MaxPerAddress is %d, and the limit is %d", c.MaxPerAddress, lastWebPort)
	case c.UDP != nil && c.UDPAddr != "":
		return "both UDP and UDPAddr are set"
	case c.WebTransportAddr == "" && (c.TLS != nil || c.WebTransportURL != ""):
		return "TLS and WebTransportURL are for WebTransport, which needs a WebTransportAddr"
	case strings.EqualFold(c.ProxyHeader, "Forwarded"):
		return "ProxyHeader must hold plain addresses, as X-Forwarded-For and X-Real-IP do"
	case c.WebTransportURL != "" && !isHTTPS(c.WebTransportURL):
		return fmt.Sprintf("WebTransportURL %q is not an https URL", c.WebTransportURL)
	}
	for _, origin := range c.Origins {
		if _, ok := parseOrigin(origin); !ok && origin != "*" {
			return fmt.Sprintf("the origin %q is not of the form https://example.com, with no path and no wildcard", origin)
		}
	}
	for _, prefix := range slices.Concat(c.TrustedProxies, c.Exempt) {
		if !prefix.IsValid() || prefix.Addr().Is4In6() {
			return fmt.Sprintf("%v is not a range of plain IPv4 or IPv6 addresses", prefix)
		}
	}
	return ""
}

func inRanges(ranges []netip.Prefix, ip netip.Addr) bool {
	return slices.ContainsFunc(ranges, func(r netip.Prefix) bool { return r.Contains(ip) })
}
