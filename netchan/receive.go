package netchan

import (
	"bytes"
	"errors"
	"net/netip"
	"slices"
	"time"

	"github.com/tickwire/tickwire/netchan/internal/channel"
	"github.com/tickwire/tickwire/netchan/internal/stream"
)

// This file hands a connection's packets to its channel, and turns what they brought into events.

// receivePacket takes a channel packet that claims to be the peer's.
func (s *Server) receivePacket(peer *Peer, from netip.AddrPort, datagram []byte) {
	wasStalled := peer.channel.Stalled()
	delivery, err := peer.channel.Receive(s.now, datagram)
	if errors.Is(err, channel.ErrBroken) {
		s.kick(peer, ErrProtocol, err.Error())
		return
	}
	if err != nil {
		s.drops.add(dropFor(err))
		return
	}
	if peer.accept != nil {
		peer.accept = nil
		if peer.route != nil {
			peer.route.connected()
		}
		s.events.push(Event{Kind: EventConnected, Peer: peer})
	}
	if !wasStalled && peer.channel.Stalled() {
		s.stalled = append(s.stalled, peer)
	}
	s.deliver(peer, from, delivery)
	if from != peer.addr && peer.open() && !delivery.Late {
		s.probePath(peer, from)
	}
}

// inflateStalled delivers the compressed transfers whose turn has come. It runs
// before any datagram is read, so that a new transfer cannot overtake them.
func (s *Server) inflateStalled() {
	budget, served := stream.TickBudget, 0
	for i, peer := range s.stalled {
		if budget > 0 {
			served = i + 1
		}
		if !peer.open() {
			continue
		}
		if delivery, err := peer.inflate(s.now, &budget); err != nil {
			s.kick(peer, ErrProtocol, err.Error())
		} else {
			s.deliver(peer, peer.addr, delivery)
		}
	}
	// Those that the budget did not reach go first next time.
	s.stalled = slices.Delete(append(s.stalled, s.stalled[:served]...), 0, served)
	s.stalled = slices.DeleteFunc(s.stalled, func(peer *Peer) bool { return !peer.open() || !peer.channel.Stalled() })
}

// inflate goes on with the compressed transfers that wait. Classic ones have limits of their own, in place of the budget.
func (c *Conn) inflate(now time.Time, budget *stream.Budget) (channel.Delivery, error) {
	if c.channel.Window == nil {
		return c.channel.Inflate(now)
	}
	return c.channel.Window.Inflate(budget)
}

func (s *Server) deliver(peer *Peer, from netip.AddrPort, delivery channel.Delivery) {
	s.readMessages(peer, from, delivery.Reliable)
	s.readMessages(peer, from, delivery.Payload)
	s.readMessages(peer, from, delivery.Transfer)
	if peer.open() {
		s.events.pushFiles(peer, delivery)
	}
}

func (s *Server) readMessages(peer *Peer, from netip.AddrPort, payload []byte) {
	for len(payload) > 0 && peer.open() {
		op, data, rest, ok := nextMessage(payload, true)
		switch {
		case !ok:
			s.drops.add(DropMessage)
		case op >= FirstOpcode:
			s.events.push(Event{Kind: EventMessage, Peer: peer, Opcode: op, Data: data})
		case op == opCommand && string(bytes.TrimSpace(data)) == goodbyeCommand:
			s.remove(peer, ErrGoodbye, "")
		case op == opCommand:
			s.events.push(Event{Kind: EventCommand, Peer: peer, Data: data})
		case op == opPath:
			s.confirmPath(peer, from, data)
		}
		payload = rest
	}
}

func (c *Client) receivePacket(packet []byte) {
	delivery, err := c.channel.Receive(c.now, packet)
	if errors.Is(err, channel.ErrBroken) {
		c.leave(ErrProtocol, err.Error())
		return
	}
	if err != nil {
		c.drops.add(dropFor(err))
		return
	}
	c.state = StateActive
	c.deliver(delivery)
	if c.open() && c.channel.Stalled() {
		c.inflateStalled()
	}
}

// inflateStalled goes on with a compressed file, as far as this pump's budget reaches.
func (c *Client) inflateStalled() {
	if !c.now.Equal(c.inflatedAt) {
		c.inflatedAt, c.inflateBudget = c.now, stream.TickBudget
	}
	delivery, err := c.inflate(c.now, &c.inflateBudget)
	if err != nil {
		c.leave(ErrProtocol, err.Error())
		return
	}
	c.deliver(delivery)
}

func (c *Client) deliver(delivery channel.Delivery) {
	c.readMessages(delivery.Reliable)
	c.readMessages(delivery.Payload)
	c.readMessages(delivery.Transfer)
	if c.open() {
		c.events.pushFiles(nil, delivery)
	}
}

func (c *Client) readMessages(payload []byte) {
	for len(payload) > 0 && c.open() {
		op, data, rest, ok := nextMessage(payload, false)
		switch {
		case !ok:
			c.drops.add(DropMessage)
		case op >= FirstOpcode:
			c.events.push(Event{Kind: EventMessage, Opcode: op, Data: data})
		case op == opPrint:
			c.events.push(Event{Kind: EventPrint, Data: data})
		case op == opChoke:
			c.serverChoked++
		case op == opDisconnect:
			c.receiveGoodbye(data)
		case op == opPath && len(c.unreliable) < maxUnreliableQueue:
			c.unreliable = append(append(c.unreliable, byte(opPath)), data...)
		}
		payload = rest
	}
}
