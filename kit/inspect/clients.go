package inspect

import (
	"math"
	"slices"
	"time"

	"github.com/tickwire/tickwire"
	"github.com/tickwire/tickwire/ecs"
	"github.com/tickwire/tickwire/events"
	"github.com/tickwire/tickwire/pvs"
)

// A roster is every client, and the datagrams that the transport has ignored, by reason.
type roster struct {
	Clients []clientRow       `json:"clients"`
	Drops   map[string]uint64 `json:"drops"`
	// Sent is the UDP payload to all clients, those that have left included, as of the server's clock at Seconds.
	Sent    uint64  `json:"sent"`
	Seconds float64 `json:"seconds"`
}

type clientRow struct {
	ID      events.SessionID `json:"id"`
	Name    string           `json:"name"`
	Entity  string           `json:"entity"` // its id, or empty
	Playing bool             `json:"playing"`
	Away    bool             `json:"away"`
	RTT     float64          `json:"rtt"` // in milliseconds
	Loss    float64          `json:"loss"`
	Sent    uint64           `json:"sent"`
	Owes    int              `json:"owes"`
}

type clientDetail struct {
	clientRow
	Addr        string `json:"addr"`
	Sealed      bool   `json:"sealed"`
	Rate        int    `json:"rate"`
	UpdateRate  int    `json:"updateRate"`
	Packets     uint64 `json:"packets"`
	LostPackets uint64 `json:"lostPackets"`
	Choked      uint64 `json:"choked"`
	Resyncs     uint64 `json:"resyncs"`
	Backlog     int    `json:"backlog"`
	// Seen and Owed are entity indices, up to maxMarks of each.
	Sees    int      `json:"sees"`
	Seen    []uint32 `json:"seen"`
	Owed    []uint32 `json:"owed"`
	Viewers []viewer `json:"viewers"`
}

type viewer struct {
	Entity uint32 `json:"entity"`
	// Range is by axis. On an unbounded one it spans the world.
	Range [3]float64 `json:"range"`
}

func (w *watch) roster() *roster {
	r := &roster{Clients: []clientRow{}, Drops: map[string]uint64{}, Sent: w.sentToDeparted, Seconds: time.Since(w.started).Seconds()}
	for session := range w.server.Sessions() {
		row := rowOf(session)
		r.Clients = append(r.Clients, row)
		r.Sent += row.Sent
	}
	for reason, count := range w.server.Transport().Drops().All() {
		if count > 0 {
			r.Drops[reason.String()] = count
		}
	}
	return r
}

func rowOf(s *tickwire.Session) clientRow {
	conn := s.Conn().Stats()
	row := clientRow{
		ID: s.ID(), Name: s.Name(), Playing: s.Playing(), Away: s.Away(),
		RTT: milliseconds(conn.RTT), Loss: rounded(conn.Loss), Sent: conn.BytesSent, Owes: s.Peer().Stats().Owed,
	}
	if e := s.Entity(); !e.IsZero() {
		row.Entity = e.String()
	}
	return row
}

func milliseconds(d time.Duration) float64 { return rounded(d.Seconds() * 1000) }

func describeClient(s *tickwire.Session, chunk ecs.Vec3) *clientDetail {
	conn, state := s.Conn(), s.Peer().Stats()
	c := &clientDetail{
		clientRow: rowOf(s), Addr: s.Addr().String(), Sealed: conn.Sealed(), Rate: conn.Rate(), UpdateRate: conn.UpdateRate(),
		Packets: state.Packets, LostPackets: state.LostPackets, Choked: state.Choked, Resyncs: state.Resyncs,
		Backlog: conn.Stats().Backlog,
	}
	for e := range s.View().Entities() {
		c.Sees++
		if len(c.Seen) < maxMarks {
			c.Seen = append(c.Seen, e.Index())
		}
	}
	for e := range s.Peer().Owed() {
		if len(c.Owed) < maxMarks {
			c.Owed = append(c.Owed, e.Index())
		}
	}
	slices.Sort(c.Owed)
	for e, reach := range s.View().Viewers3() {
		c.Viewers = append(c.Viewers, viewer{e.Index(), [3]float64{rangeAlong(reach.X, chunk.X), rangeAlong(reach.Y, chunk.Y), rangeAlong(reach.Z, chunk.Z)}})
	}
	return c
}

func rangeAlong(reach, chunkSize float64) float64 {
	if math.IsInf(chunkSize, 1) {
		return 2 * pvs.MaxCoordinate
	}
	return reach
}
