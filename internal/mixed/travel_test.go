package mixed

import (
	"time"

	"github.com/tickwire/tickwire"
	"github.com/tickwire/tickwire/kit/travel"
)

// This file sends clients to the other server, whatever their weather is. One that can't get in there comes back.

var (
	travelled        = expect(1, "a client travels to the other server")
	travelledToBuild = expect(0.5, "that has another build")
	travelledToWorld = expect(0.5, "that has the other kind of world")
)

func (c *client) planTrip() {
	c.weather.tripAt = c.match.Now().Add(c.match.between(2*time.Second, playTime-2*time.Second))
}

func (c *client) travelIfDue() {
	m, v, due := c.match, c.visit, c.weather.tripAt
	if due.IsZero() || m.Now().Before(due) || !m.playing() || v == nil || v.session == nil || v.ended || v.avatar.IsZero() {
		return
	}
	// A client that is sent on before it has arrived has no way back; see docs/travel.md. One that was turned away must not be sent on at all.
	if travel.IsTicket(v.session.Token()) && !v.session.Arrived() && !v.turnedAway {
		return
	}
	if to := m.servers[1-v.server.index]; m.inRooms() {
		v.sendToRoom(to)
	} else {
		m.must(v.session.StartTrip(tickwire.Trip{
			Addr: to.host.Addr().String(), Key: to.host.Transport().Key().Public(), Token: []byte("out"), ReturnToken: []byte("back"), Timeout: time.Minute,
		}))
	}
	v.ended = true
	c.planTrip()
}

// countTrip counts a new connection that is to another server than the last.
func (c *client) countTrip() {
	if c.newest != nil && c.newest.server != c.visit.server {
		m, from, to := c.match, c.newest.server, c.visit.server
		m.meet(travelled, true)
		m.meet(travelledToBuild, from.build != to.build)
		m.meet(travelledToWorld, from.is3D(from.deck) != to.is3D(to.deck))
	}
}
