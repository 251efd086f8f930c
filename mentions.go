package tickwire

import (
	"encoding/binary"
	"slices"

	"github.com/tickwire/tickwire/ecs"
	"github.com/tickwire/tickwire/internal/seam"
)

// Reliable messages wait their turn for the rate, so an event can come well after the state of its tick, with no loss.
// If that state deletes an entity which the event names, the server says so beside it, and the client keeps the entity until the event comes.
//
//	u32 tick, and then a u32 index and a u32 generation for each entity
const (
	// maxMentions bounds the entities of one such message. Any more are not kept.
	maxMentions = 128
	tickLen     = 4
	entityLen   = 8
)

// noteNamed is told each entity in the event that the server is encoding.
func (s *Server) noteNamed(e ecs.Entity) ecs.Entity {
	if !e.IsZero() {
		s.named = append(s.named, e)
	}
	return e
}

// mention notes that a reliable event of this tick names some entities to the session.
func (s *Session) mention(entities []ecs.Entity) {
	if len(s.mentioned) == 0 && len(entities) > 0 {
		s.server.mentioning = append(s.server.mentioning, s)
	}
	s.mentioned = append(s.mentioned, entities...)
}

// sendMentions tells each client which of the entities that this tick's events name to it are gone.
func (s *Server) sendMentions() {
	for _, session := range s.mentioning {
		gone := slices.DeleteFunc(session.mentioned, s.world.Alive)
		session.mentioned = gone[:0]
		if len(gone) == 0 {
			continue
		}
		s.payload = binary.LittleEndian.AppendUint32(s.payload[:0], uint32(s.world.Tick()))
		for _, e := range gone[:min(len(gone), maxMentions)] {
			s.payload = append(s.payload, encodeAttach(e)...)
		}
		_ = session.conn.SendUnreliable(opMentions, s.payload) // one that fails is as one that is lost
	}
	clear(s.mentioning)
	s.mentioning, s.named = s.mentioning[:0], s.named[:0]
}

// receiveMentions keeps the entities for the events that are still to come. It reports false if the message is malformed.
func (c *Client) receiveMentions(data []byte) bool {
	if len(data) < tickLen || (len(data)-tickLen)%entityLen != 0 {
		return false
	}
	tick := ecs.Tick(binary.LittleEndian.Uint32(data))
	for encoded := range slices.Chunk(data[tickLen:], entityLen) {
		remote, _ := parseAttach(encoded) // it has the right length
		seam.Of(c.replica).Retain(remote, tick)
	}
	return true
}

// releaseMentioned lets go of the entities whose events have been raised, or have not come in a second's ticks.
func (c *Client) releaseMentioned() {
	seam.Of(c.replica).ReleaseRetained(c.waiting.raised, ecs.Tick(c.tickRate))
}
