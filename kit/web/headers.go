//go:build !js

package web

import (
	"errors"
	"fmt"
	"net/http"
	"net/netip"
	"net/url"
	"slices"
	"strings"
)

// This file reads from a request who has made it: the client's IP address, and the origin of its page.

// maxProxies bounds the trusted proxies that one request may have passed.
const maxProxies = 16

var errProxyHeader = errors.New("the proxy's header does not end with IP addresses")

// parseIP reads an IP address that may have a port.
func parseIP(text string) (netip.Addr, bool) {
	ip, err := netip.ParseAddr(text)
	if err != nil {
		var addr netip.AddrPort
		addr, err = netip.ParseAddrPort(text)
		ip = addr.Addr()
	}
	return ip.Unmap().WithZone(""), err == nil
}

// peerIP returns the IP address at the other end of a request's connection. A Unix socket counts as loopback.
func peerIP(r *http.Request) netip.Addr {
	if ip, ok := parseIP(r.RemoteAddr); ok {
		return ip
	}
	return netip.AddrFrom4([4]byte{127, 0, 0, 1})
}

// clientIP returns the nearest address that is not a trusted proxy's. Each proxy adds its own client at the
// end of the header, so it is read backwards: whatever stands before that address is only the client's word.
func (c *Config) clientIP(r *http.Request) (netip.Addr, error) {
	ip, hops := peerIP(r), strings.Join(r.Header.Values(c.ProxyHeader), ",")
	for passed := 0; hops != "" && inRanges(c.TrustedProxies, ip); passed++ {
		comma := strings.LastIndexByte(hops, ',')
		hop, ok := parseIP(strings.TrimSpace(hops[comma+1:]))
		if !ok || passed == maxProxies {
			return netip.Addr{}, errProxyHeader
		}
		ip, hops = hop, hops[:max(comma, 0)]
	}
	return ip, nil
}

func parseOrigin(text string) (*url.URL, bool) {
	u, err := url.Parse(text)
	return u, err == nil && u.Host != "" && strings.EqualFold(text, u.Scheme+"://"+u.Host) && !strings.Contains(text, "*")
}

func hostnameOf(host string) string { return (&url.URL{Host: host}).Hostname() }

func isLoopbackName(name string) bool {
	ip, _ := parseIP(name)
	name = strings.ToLower(name)
	return ip.IsLoopback() || name == "localhost" || strings.HasSuffix(name, ".localhost")
}

// checkOrigin refuses a request that another site's page has made. One without an origin is not a page's, or is from this site.
func (c *Config) checkOrigin(r *http.Request, carrier Carrier) error {
	text := r.Header.Get("Origin")
	listed := slices.ContainsFunc(c.Origins, func(origin string) bool { return origin == "*" || strings.EqualFold(origin, text) })
	if text == "" || listed {
		return nil
	}
	origin, ok := parseOrigin(text)
	if !ok || !isOwnSite(origin, r.Host, carrier) {
		return fmt.Errorf("the origin %.100q is not among the server's Origins", text)
	}
	// Any site can point its own name at 127.0.0.1, and so become the same origin as a server on the player's machine.
	_, isIP := parseIP(origin.Hostname())
	if peer := peerIP(r); peer.IsLoopback() && !inRanges(c.TrustedProxies, peer) && !isIP && !isLoopbackName(origin.Hostname()) {
		return fmt.Errorf("a request for %.100q came over loopback: add its proxy to TrustedProxies, or the origin to Origins", text)
	}
	return nil
}

// isOwnSite reports whether a page is from the host that it has called. WebTransport has a port of its own, so there only the name counts.
func isOwnSite(origin *url.URL, host string, carrier Carrier) bool {
	if carrier != WebTransport {
		return strings.EqualFold(origin.Host, host)
	}
	theirs, ours := origin.Hostname(), hostnameOf(host)
	return strings.EqualFold(theirs, ours) || isLoopbackName(theirs) && isLoopbackName(ours)
}
