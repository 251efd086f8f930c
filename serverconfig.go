package tickwire

import (
	"cmp"
	"context"
	"log/slog"
	"time"

	"github.com/tickwire/tickwire/ecs"
	"github.com/tickwire/tickwire/netchan"
	"github.com/tickwire/tickwire/netchan/link"
	"github.com/tickwire/tickwire/netchan/socket"
	"github.com/tickwire/tickwire/pvs"
	"github.com/tickwire/tickwire/replication"
)

const (
	// DefaultAddr is where a server listens, and a client connects, unless told otherwise.
	DefaultAddr = "127.0.0.1:27015"
	// MaxTickRate bounds [ServerConfig.TickRate].
	MaxTickRate = 1000

	defaultTickRate  = 30
	defaultViewRange = 16
)

// ServerConfig configures a [Server]. The zero value works.
type ServerConfig struct {
	// Addr is the UDP address to listen on. Default: [DefaultAddr]. ":27015" is
	// every interface, and port 0 is a free port.
	Addr string
	// Socket is used in place of Addr. The server takes ownership of it.
	Socket socket.Socket
	// Link simulates a bad network for all clients, with faults drawn from LinkSeed.
	// The console's fakelag and fakeloss change it.
	Link     link.Conditions
	LinkSeed uint64

	// Name, Game and Map are what server browsers show.
	Name, Game, Map string
	// TickRate is the ticks per second. Default 30.
	TickRate int
	// ViewRange is how far a session sees, in each direction from its attached entity. Default 16.
	ViewRange float64
	// ViewRange3 gives each axis a range of its own. Zero means ViewRange.
	ViewRange3 ecs.Vec3

	// Admit decides whether a client may connect. To refuse the client, return an error. The client receives the
	// error's text as the reason, and its own error matches that error and those that it wraps; see
	// [netchan.DisconnectError.Is]. Admit runs on its own goroutine, so it may block until ctx ends, but it must not
	// touch the world. See also [Server.OnJoinFailed]. Default: admit everyone.
	Admit func(ctx context.Context, a *Applicant) error
	// AllowConsoleClients admits GoldSrc clients that send no schema hash. They get the console, and no session.
	AllowConsoleClients bool
	// AllowOtherBuilds admits clients of older and newer builds of the game, whose networked types differ. The server
	// sends its schema, and the client maps the types by name, or disconnects with [netchan.ErrVersion] if it can't.
	// See [Applicant.Build] and [Shares].
	AllowOtherBuilds bool

	// ResumeWindow is how long the server keeps a session that is away, meaning that its client has been silent for
	// [netchan.AwayAfter]. Within the window, the client can resume the session from any address. The window applies
	// only in sealed mode, and never shortens Net.Timeout. Default: Net.ResumeWindow. If both are zero, no session is
	// ever away.
	ResumeWindow time.Duration

	// NoLoadShedding makes Run update every client on every tick, even if the ticks then fall behind. By default, an
	// overloaded server keeps its tick rate by updating each client on every second tick, or every third, down to 5
	// times a second, until the load drops.
	NoLoadShedding bool

	// Replication tunes chunks, workers and the update rate of distant entities, and turns on the Dirty audit.
	Replication replication.SourceConfig
	// Net holds the transport's keys, passwords, limits and timeouts.
	Net netchan.ServerConfig

	// RecoverPanics logs a panic in a system, handler or hook, and carries on. By default one stops the server.
	RecoverPanics bool
	// OnError receives each non-fatal error, such as an entity that can't be sent. Default: log them, at most one a
	// second.
	OnError func(error)
	// Logger defaults to [slog.Default]. Joins and leaves are logged at the debug level.
	Logger *slog.Logger
}

func (c ServerConfig) resolved() (ServerConfig, error) {
	c.Addr = cmp.Or(c.Addr, DefaultAddr)
	c.Name, c.Game = cmp.Or(c.Name, "Tickwire server"), cmp.Or(c.Game, "Tickwire")
	c.TickRate, c.ViewRange = cmp.Or(c.TickRate, defaultTickRate), cmp.Or(c.ViewRange, defaultViewRange)
	c.ViewRange3 = ecs.Vec3{X: cmp.Or(c.ViewRange3.X, c.ViewRange), Y: cmp.Or(c.ViewRange3.Y, c.ViewRange), Z: cmp.Or(c.ViewRange3.Z, c.ViewRange)}
	if c.TickRate < 1 || c.TickRate > MaxTickRate {
		return c, invalidf("TickRate is %d; want 1 to %d", c.TickRate, MaxTickRate)
	}
	if c.ResumeWindow < 0 {
		return c, invalidf("ResumeWindow is %v; it must not be negative", c.ResumeWindow)
	}
	c.Net.ResumeWindow = cmp.Or(c.ResumeWindow, c.Net.ResumeWindow)
	return c, c.Link.Validate()
}

// checkViewRange checks a session's range on each axis against the size of the chunks. Both configs must be resolved.
func (c ServerConfig) checkViewRange(chunks pvs.Config) error {
	reach, limit := c.ViewRange3, chunks.ChunkSize3.Scale(pvs.MaxRangeChunks)
	for axis, r := range [...]struct{ asked, limit float64 }{{reach.X, limit.X}, {reach.Y, limit.Y}, {reach.Z, limit.Z}} {
		if r.asked > 0 && r.asked <= r.limit {
			continue
		}
		name := "ViewRange"
		if cmp.Compare(r.asked, c.ViewRange) != 0 {
			name = "ViewRange3." + "XYZ"[axis:axis+1]
		}
		return invalidf("%s is %v; want up to %v, or larger chunks", name, r.asked, r.limit)
	}
	return nil
}
