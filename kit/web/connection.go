//go:build !js

package web

import (
	"errors"
	"net/netip"
	"sync/atomic"
	"time"
)

// maxSilence is how long a client may send nothing and still be sent to. A page that is not running takes
// nothing from its WebSocket, so whatever followed would grow stale in the kernel, a proxy or the browser.
const maxSilence = time.Second

// A connection is the server's end of one pipe.
type connection struct {
	server  *Server
	addr    netip.AddrPort
	carrier Carrier
	pipe    pipe
	out     *queue
	share   share
	// heardAt is when a datagram last came, and servedAt when a session's packet was last written. Both count from the server's start.
	heardAt, servedAt atomic.Int64
}

// serve runs a pipe until it ends, and closes it. It calls refuse to tell a client that is not sealed why it is closed.
func (s *Server) serve(addr netip.AddrPort, carrier Carrier, p pipe, refuse func(reason string)) {
	c := &connection{server: s, addr: addr, carrier: carrier, pipe: p, out: newQueue(maxSendDelay)}
	c.stamp(&c.heardAt, time.Now())
	c.stamp(&c.servedAt, time.Now())
	if !s.add(c) {
		p.abort()
		return
	}
	defer s.remove(c)

	stop, stopped := make(chan struct{}), make(chan struct{})
	go func() {
		defer close(stopped)
		c.out.drainTo(p, stop, c.noteWritten)
	}()
	if err := c.receive(); errors.Is(err, errNotSealed) {
		s.refused.Add(1)
		refuse(err.Error())
	}
	close(stop)
	p.abort()
	<-stopped
}

func (c *connection) stamp(field *atomic.Int64, now time.Time) {
	field.Store(int64(now.Sub(c.server.started)))
}

func (c *connection) since(field *atomic.Int64, now time.Time) time.Duration {
	return now.Sub(c.server.started) - time.Duration(field.Load())
}

func (c *connection) receive() error {
	for {
		datagram, err := c.pipe.read()
		if err != nil {
			return err
		}
		pass, err := screen(datagram)
		if err != nil {
			return err
		}
		c.stamp(&c.heardAt, time.Now())
		if !pass || !c.server.inbox.put(c.addr, &c.share, datagram) {
			c.server.droppedIn.Add(1)
		}
	}
}

// send queues a datagram, and returns how many were dropped.
func (c *connection) send(now time.Time, datagram []byte) (dropped int) {
	if len(datagram) > maxDatagram || c.since(&c.heardAt, now) > maxSilence {
		return 1
	}
	return c.out.push(now, datagram)
}

func (c *connection) noteWritten(now time.Time, datagram []byte, dropped int) {
	if len(datagram) > 0 && !isConnectionless(datagram) {
		c.stamp(&c.servedAt, now)
	}
	if dropped > 0 {
		c.server.droppedOut.Add(uint64(dropped))
	}
}
