package main

import (
	"math/rand/v2"
	"time"

	"github.com/tickwire/tickwire/ecs"
	"github.com/tickwire/tickwire/netchan"
	"github.com/tickwire/tickwire/replication"
)

// sealedFraming is what the channel adds to a state packet: its header, the seal, and the message's opcode and length.
const sealedFraming = netchan.SealedOverhead + netchan.MessageOverhead

func lagTicks(lag time.Duration) int { return int((lag*tickRate + time.Second/2) / time.Second) }

// A client is the far end of a peer, with the network between. The whole round
// trip is spent on the acknowledgements' way back, which the server can't tell apart.
type client struct {
	peer    *replication.Peer
	world   *ecs.World
	replica *replication.Replica
	decodes bool
	scales  *scales // or nil

	batches []batch // the trial's, by worker
	// This tick's packets are these of one worker's batch.
	worker, first, end int

	acks   [][]byte      // a ring, by tick; an empty one was lost
	second [tickRate]int // bytes on the wire, in a ring by tick
}

// A batch is the packets that one worker has built in this tick. The server copies them here, as it does for the transport.
type batch struct {
	data    []byte
	packets []span
	_       [64]byte // keeps two workers off one cache line
}

type span struct{ from, to int }

func newClient(schema *replication.Schema, batches []batch, decodes bool, lag int) (*client, error) {
	c := &client{world: ecs.NewWorld(), batches: batches, decodes: decodes, acks: make([][]byte, max(lag, 1))}
	var err error
	c.replica, err = replication.NewReplica(c.world, schema)
	return c, err
}

func (c *client) send(worker int, packets [][]byte) {
	b := &c.batches[worker]
	c.worker, c.first, c.end = worker, len(b.packets), len(b.packets)+len(packets)
	for _, packet := range packets {
		b.packets = append(b.packets, span{len(b.data), len(b.data) + len(packet)})
		b.data = append(b.data, packet...)
	}
}

// ack is the acknowledgement that reaches the server in this tick, and then the place for the one that leaves.
func (c *client) ack(tick int) *[]byte { return &c.acks[tick%len(c.acks)] }

// receive takes the tick's packets, and answers. It returns their bytes, framing included.
func (c *client) receive(tick int, dice *rand.Rand, loss float64) (int, error) {
	take := c.replica.Skip
	if c.decodes {
		take = c.replica.Apply
	}
	b, sent := &c.batches[c.worker], 0
	for _, packet := range b.packets[c.first:c.end] {
		if dice.Float64()*100 >= loss {
			if err := take(b.data[packet.from:packet.to]); err != nil {
				return 0, err
			}
			if c.scales != nil {
				c.scales.addPacket(b.data[packet.from:packet.to])
			}
		}
		sent += packet.to - packet.from + sealedFraming
	}
	if c.scales != nil {
		c.scales.endTick()
	}
	if c.decodes {
		c.world.EndTick()
	}
	ack := c.ack(tick)
	*ack = (*ack)[:0]
	if dice.Float64()*100 >= loss {
		*ack = c.replica.AppendAck(*ack)
	}
	c.second[tick%tickRate] = sent + (c.end-c.first)*netchan.UDPOverhead
	return sent, nil
}

// rate is the bytes of the last second, with IP and UDP headers.
func (c *client) rate() int {
	total := 0
	for _, n := range c.second {
		total += n
	}
	return total
}

// staleness is the most ticks by which the client's copy of any entity is behind, if they all change on every tick.
func (c *client) staleness(now ecs.Tick) int {
	worst := 0
	for e := range c.world.Entities() {
		worst = max(worst, int(now-c.replica.Version(e)))
	}
	return worst
}
