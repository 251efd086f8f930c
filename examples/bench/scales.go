package main

import (
	"github.com/tickwire/tickwire/ecs"
	"github.com/tickwire/tickwire/events"
	"github.com/tickwire/tickwire/replication"
)

// stateHeaderLen is the start of a state packet, before its records.
const stateHeaderLen = 7

// Scales weigh the 3D moves that one decoding client is sent, in a workload that changes nothing else. They take the ticks on
// which no entity enters or leaves its view, and count all the bytes of those ticks' records against the transforms that they changed.
// So a move that needs a patch, a repair, or a second record for its owner is counted with all of that.
type scales struct {
	transforms *ecs.Store[ecs.Transform3]
	// These describe the tick in hand.
	arrived int
	crossed bool

	bytes, moves int
}

func newScales(client *ecs.World) *scales {
	s, bus := &scales{transforms: ecs.StoreOf[ecs.Transform3](client)}, events.BusOf(client)
	events.Subscribe(bus, func(*replication.Entered) { s.crossed = true })
	events.Subscribe(bus, func(*replication.Left) { s.crossed = true })
	return s
}

func (s *scales) addPacket(packet []byte) { s.arrived += len(packet) - stateHeaderLen }

// endTick must come before the end of the client's tick.
func (s *scales) endTick() {
	if !s.crossed {
		s.bytes += s.arrived
		for range s.transforms.Changed() {
			s.moves++
		}
	}
	s.arrived, s.crossed = 0, false
}

// bytesPerMove returns the mean over the clients that have scales, or zero if they have weighed no move.
func bytesPerMove(clients []*client) float64 {
	bytes, moves := 0, 0
	for _, c := range clients {
		if c.scales != nil {
			bytes, moves = bytes+c.scales.bytes, moves+c.scales.moves
		}
	}
	if moves == 0 {
		return 0
	}
	return float64(bytes) / float64(moves)
}
