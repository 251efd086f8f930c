package tickwire

import (
	"github.com/tickwire/tickwire/events"
	"github.com/tickwire/tickwire/internal/seam"
)

// This file ties the requests of package events to the ticks and connections of a server or a client.

// pollRequests sends the replies that were given later, and ends the requests that have timed out.
// It runs after the systems, so that what they reply leaves in their own tick.
func (c *core) pollRequests() {
	var err error
	c.protect("requests", func() { err = c.network.Poll() })
	if err != nil {
		c.report(err)
	}
}

// sendResponses sends the replies that have been given, ahead of a goodbye.
func (c *core) sendResponses() { c.protect("requests", seam.Of(c.bus).SendResponses) }

// endRequests tells those who await a reply from one end that its connection is over.
func (c *core) endRequests(from events.SessionID, cause error) {
	c.protect("requests", func() { c.network.Disconnect(from, cause) })
}
