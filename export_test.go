package tickwire

import (
	"context"
	"net/netip"

	"github.com/tickwire/tickwire/netchan/a2s"
)

// SetResolver replaces the client's lookup of addresses, for its later connections.
func (c *Client) SetResolver(resolve func(ctx context.Context, address string) (netip.AddrPort, error)) {
	c.resolve = resolve
}

// QueryInfo returns what the server tells server browsers.
func (s *Server) QueryInfo() a2s.Info { return s.queryInfo() }

// Holding returns the length of the server's list of sessions that have held events.
func (s *Server) Holding() int { return len(s.holding) }
