package roomsbench

import (
	"fmt"
	"io"
	"runtime"

	"github.com/tickwire/tickwire"
	"github.com/tickwire/tickwire/kit/rooms"
)

// Options is the size of a run.
type Options struct {
	// Clients is for each room, and Ticks is how many are measured.
	Rooms, Clients, Ticks int
}

// Result is what a run measured.
type Result struct {
	Rooms   int `json:"rooms"`
	Clients int `json:"clients"`
	// MsPerTick is the time of one tick of all the rooms. Simulate gives the median, with the reading of
	// the socket. OverUDP gives the mean time in the pool, which is without that but has the real sending.
	MsPerTick       float64 `json:"ms_per_tick"`
	UsPerClientTick float64 `json:"us_per_client_tick"`
	// BytesPerRoom is the host's heap, with the sessions, divided by the rooms.
	BytesPerRoom    int `json:"bytes_per_room"`
	VerifiedClients int `json:"verified_clients"`
	// Only OverUDP gives the ticks a second of the mean room and of the slowest, and the share of the ticks on which load was shed.
	TickHz    float64 `json:"tick_hz,omitempty"`
	TickHzMin float64 `json:"tick_hz_min,omitempty"`
	ShedPct   float64 `json:"shed_pct,omitempty"`
}

// Print writes the result as a table.
func (r *Result) Print(w io.Writer) {
	fmt.Fprintf(w, "%d rooms, each of %d clients and %d other entities\n", r.Rooms, r.Clients, props)
	fmt.Fprintf(w, "tick         %.3f ms for all rooms; %.2f µs for each client\n", r.MsPerTick, r.UsPerClientTick)
	if r.TickHz > 0 {
		fmt.Fprintf(w, "rate         %.2f ticks a second; %.2f in the slowest room; load shed on %.1f%% of them\n", r.TickHz, r.TickHzMin, r.ShedPct)
	}
	fmt.Fprintf(w, "memory       %d KiB a room\n", r.BytesPerRoom>>10)
	fmt.Fprintf(w, "verified     %d clients equal their rooms\n", r.VerifiedClients)
}

func (o Options) result(msPerTick float64) *Result {
	return &Result{Rooms: o.Rooms, Clients: o.Clients, MsPerTick: msPerTick, UsPerClientTick: 1000 * msPerTick / float64(o.Rooms*o.Clients)}
}

func (o Options) config(g *game, server tickwire.ServerConfig) rooms.Config {
	server.TickRate = tickRate
	return rooms.Config{Open: g.open, Server: server, Seats: o.Clients, MaxRooms: o.Rooms}
}

// compare checks a client against its session. The room must not be ticking.
func compare(srv *tickwire.Server, client *tickwire.Client) error {
	session := srv.Session(client.ID())
	if session == nil {
		return fmt.Errorf("client %d has no session", client.ID())
	}
	return session.Compare(client)
}

func liveHeap() int {
	var stats runtime.MemStats
	runtime.GC()
	runtime.ReadMemStats(&stats)
	return int(stats.HeapAlloc)
}
