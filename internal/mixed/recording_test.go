package mixed

import (
	"bytes"
	"io"
	"slices"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/tickwire/tickwire"
	"github.com/tickwire/tickwire/ecs"
	"github.com/tickwire/tickwire/internal/seam"
	"github.com/tickwire/tickwire/replication"
)

// This file records one server and each connection of one client, and plays the files back in a build of the seed's choice.

const trueRecording promise = "A recording plays back what was live"

var (
	serverTickPlayed  = expect(60, "a tick of a server's recording is compared with the model")
	clientTickPlayed  = expect(40, "a tick of a client's recording is compared with what the client had")
	playedInOther     = expect(0.6, "a recording is played in another build than its server's")
	noticePlayed      = expect(30, "an event is played back")
	tapedWhileRunning = expect(0.1, "a client starts to record in the middle of a connection")
)

// A tape is one recording, with what was live while it was made.
type tape struct {
	recording *tickwire.Recording
	file      bytes.Buffer
	server    *server
	// These are for a client's: the entities that it had with each of its states, and the notices that it raised.
	visit    *visit
	holdings map[packetID][]holding
	notices  []int
	// stateBefore is the tick of the client's newest state when it began to record.
	stateBefore ecs.Tick
}

// A packetID names a state packet. A tick may have several, of which a client may get the last only along with the next tick's.
type packetID struct {
	tick     ecs.Tick
	sequence uint16
}

func newestPacket(r *replication.Replica) packetID {
	tick, sequence := seam.Of(r).Newest()
	return packetID{tick, sequence}
}

// A holding is one of the server's entities that a client had, with the tick of its state.
type holding struct {
	life    *life
	version ecs.Tick
}

// taping is the plan of the client or the server that records.
type taping struct {
	// from is when it starts, or zero if this end does not record.
	from    time.Time
	current *tape
}

func (t *taping) isDue(m *match) bool {
	return !t.from.IsZero() && !m.Now().Before(t.from) && m.playing()
}

func (m *match) planRecordings() {
	oneOf(m, m.servers[0], m.servers[0], m.servers[1]).taping.from = m.Now().Add(m.between(0, playTime*3/4))
	oneOf(m, m.clients...).taping.from = m.Now().Add(oneOf(m, 0, m.between(0, playTime/2)))
}

func (m *match) startRecordings() {
	for _, s := range m.servers {
		if s.taping.current == nil && s.taping.isDue(m) {
			s.taping.current = m.startTape(&tape{server: s}, s.host.Record)
		}
	}
	for _, c := range m.clients {
		if c.taping.current == nil && c.visit != nil && c.taping.isDue(m) {
			m.meet(tapedWhileRunning, true)
			c.startTapeIfDue()
		}
	}
}

// startTapeIfDue starts the recording of the present connection, if the client records by now.
func (c *client) startTapeIfDue() {
	if c.taping.isDue(c.match) {
		t := &tape{server: c.visit.server, visit: c.visit, holdings: map[packetID][]holding{}, stateBefore: c.Replica().Tick()}
		c.taping.current = c.match.startTape(t, c.Record)
	}
}

// endTape ends the recording with its connection. One that has yet to get a state would otherwise record the next.
func (c *client) endTape() {
	if t := c.taping.current; t != nil {
		c.taping.current = nil
		err := t.recording.Close(c.match.t.Context())
		if err != nil && c.Replica().Tick() == t.stateBefore {
			c.match.tapes = slices.DeleteFunc(c.match.tapes, func(other *tape) bool { return other == t }) // it is rightly empty
		}
	}
}

func (m *match) startTape(t *tape, record func(io.Writer) (*tickwire.Recording, error)) *tape {
	var err error
	t.recording, err = record(&t.file)
	m.must(err)
	m.tapes = append(m.tapes, t)
	return t
}

// observeForTape notes what the client has with its newest state.
func (c *client) observeForTape() {
	if t := c.taping.current; t != nil {
		holdings := t.holdings[newestPacket(c.Replica())][:0]
		for _, held := range c.handles.inView {
			holdings = append(holdings, holding{held.life, held.version})
		}
		t.holdings[newestPacket(c.Replica())] = holdings
	}
}

func (c *client) tapeNotice(n *Notice) {
	if t := c.taping.current; t != nil {
		t.notices = append(t.notices, n.Serial)
	}
}

func (m *match) closeRecordings() {
	for _, t := range m.tapes {
		assert.NoError(m.t, t.recording.Close(m.t.Context()), m.howToReplay())
	}
}

func (m *match) checkRecordings() {
	m.closeRecordings()
	for _, t := range m.tapes {
		m.playBack(t)
		if t.visit != nil {
			t.visit.checkBytesAreVisible(t.file.Bytes())
		}
	}
}
