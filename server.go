package tickwire

import (
	"cmp"
	"context"
	"errors"
	"net/netip"
	"time"

	"github.com/tickwire/tickwire/ecs"
	"github.com/tickwire/tickwire/events"
	"github.com/tickwire/tickwire/internal/driver"
	"github.com/tickwire/tickwire/internal/seam"
	"github.com/tickwire/tickwire/internal/ticker"
	"github.com/tickwire/tickwire/netchan"
	"github.com/tickwire/tickwire/netchan/console"
	"github.com/tickwire/tickwire/netchan/link"
	"github.com/tickwire/tickwire/netchan/socket"
	"github.com/tickwire/tickwire/pvs"
	"github.com/tickwire/tickwire/replication"
)

// A Server holds the authoritative world, and keeps its clients' copies up to date.
type Server struct {
	core
	cfg     ServerConfig
	schema  *replication.Schema
	source  *replication.Source
	inputs  driver.InputServer
	link    *link.Link
	net     *netchan.Server
	batches []*netchan.Batch // one for each worker
	handler func(netchan.Event)

	admission admission
	console   console.Console
	sessions  []*Session // in order of joining
	byID      map[events.SessionID]*Session
	// drivers has the session that each entity is attached to.
	drivers map[ecs.Entity]*Session
	// holding lists the sessions that have held events, and dispatching is the one whose event is being raised.
	holding     []*Session
	dispatching *Session
	// named is the entities of the event being sent, and mentioning the sessions to which this tick's events have named any.
	named      []ecs.Entity
	mentioning []*Session

	onJoin           []func(*Session)
	onLeave          []func(*Session, error)
	onAway, onResume []func(*Session)

	governor    governor
	drain       drain
	closeReason string
	stats       ServerStats
	payload     []byte
}

// ServerStats describes a server's last tick, and counts since its start.
type ServerStats struct {
	// Ticks is the number of ticks that have run.
	Ticks              uint64
	Sessions, Entities int
	// Away is the number of sessions that are away, and Resumes counts how often a session has resumed.
	Away    int
	Resumes uint64
	// Receive, Simulate and Send are the real time that the last tick spent in
	// reading the network and its handlers, in systems, and in replicating.
	Receive, Simulate, Send time.Duration
	// Joins and Leaves count sessions.
	Joins, Leaves uint64
	// DroppedEvents counts clients' events that were refused without ending the session.
	DroppedEvents uint64
	// UpdateInterval is the minimum number of ticks between a client's updates. It is 1 unless the server is
	// overloaded. OverloadedTicks counts the ticks on which it was above 1.
	UpdateInterval  int
	OverloadedTicks uint64
	// Joining is the number of sessions that are waiting for their first state, because many joined at once.
	Joining int
}

// NewServer starts to listen. Pass it the generated Register function of each of the game's packages.
// The error for a bad setting of this package or of netchan matches [netchan.ErrInvalid].
func NewServer(cfg ServerConfig, register ...func(*replication.Registry)) (*Server, error) {
	cfg, err := cfg.resolved()
	if err != nil {
		return nil, err
	}
	s := &Server{core: newCore(cfg.Logger, cfg.OnError, cfg.RecoverPanics), cfg: cfg, byID: map[events.SessionID]*Session{}}
	s.handler, s.drivers, s.drain.done = s.handle, map[ecs.Entity]*Session{}, make(chan struct{})
	s.schema, err = replication.NewSchema(register...)
	if err != nil {
		return nil, err
	}
	s.source, err = replication.NewSource(s.world, s.schema, cfg.Replication)
	if err != nil {
		return nil, err
	}
	if err := cfg.checkViewRange(pvs.IndexOf(s.world).Config()); err != nil {
		return nil, err
	}
	if err := s.listen(); err != nil {
		return nil, err
	}
	for range s.source.Workers() {
		s.batches = append(s.batches, s.net.NewBatch())
	}
	s.admission.open()
	s.governor = newGovernor(cfg.TickRate)
	s.inputs = seam.Of(s.source).NewInputServer(cfg.TickRate)
	s.addBuiltins()
	s.network = events.Connect(s.bus, s.schema.Events(), events.Link{
		AppendPlaying: sessionList{s}.AppendPlaying, AppendSeeing: sessionList{s}.AppendSeeing,
		Connected: func(id events.SessionID) bool { return s.byID[id] != nil },
		Deliver:   s.deliver, Now: func() time.Time { return s.now }, ToLocal: s.resolve, ToRemote: s.noteNamed,
	})
	seam.Of(s.bus).AllowStalls(max(cfg.Net.Timeout, netchan.AwayAfter+cfg.Net.ResumeWindow), s.joinedAt)
	if err := s.allowOtherBuilds(); err != nil {
		return nil, errors.Join(err, s.Close("the server has failed"))
	}
	*ecs.Singleton[*Server](s.world) = s
	return s, nil
}

func (s *Server) listen() (err error) {
	sock := s.cfg.Socket
	if sock == nil {
		sock, err = socket.Listen(s.cfg.Addr)
		if err != nil {
			return err
		}
	}
	s.link, err = link.New(sock, s.cfg.Link, s.cfg.LinkSeed)
	if err == nil {
		s.net, err = netchan.NewServer(s.link, s.withQueries(s.cfg.Net))
	}
	if err != nil {
		return errors.Join(err, sock.Close())
	}
	console.AddBans(&s.console, s.net, func() time.Time { return s.now }, s.findPeer)
	return nil
}

// ServerOf returns the server that a world belongs to, or nil. It is how a system finds the sessions.
func ServerOf(w *ecs.World) *Server { return *ecs.Singleton[*Server](w) }

// World returns the authoritative world.
func (s *Server) World() *ecs.World { return s.world }

// Bus returns the world's events.
func (s *Server) Bus() *events.Bus { return s.bus }

// Schema returns the game's types.
func (s *Server) Schema() *replication.Schema { return s.schema }

// Source returns the world's replication, for [replication.Filter].
func (s *Server) Source() *replication.Source { return s.source }

// Transport returns the low-level server, for bans, drop counters, the key and connectionless packets.
func (s *Server) Transport() *netchan.Server { return s.net }

// Addr returns the address that the server listens on. Any goroutine may call it.
func (s *Server) Addr() netip.AddrPort { return s.link.LocalAddr() }

// TickRate returns the ticks per second. Any goroutine may call it.
func (s *Server) TickRate() int { return s.cfg.TickRate }

// Stats returns the server's figures.
func (s *Server) Stats() ServerStats {
	stats := s.stats
	stats.Sessions, stats.Entities = len(s.sessions), s.world.Len()
	source := seam.Of(s.source)
	stats.UpdateInterval, stats.Joining = source.UpdateInterval(), source.Waiting()
	return stats
}

// OnRaw adds a listener for the transport events that Tickwire does not handle: messages from [FirstRawOpcode] up,
// files, and unknown connectionless packets.
func (s *Server) OnRaw(listener func(netchan.Event)) {
	s.rawListeners = append(s.rawListeners, listener)
}

// Do runs f in the next tick, before the systems, and waits for it. It is for other goroutines, and deadlocks on the
// tick's own. The error is [ErrClosed] or the context's error; f has then not run, and never will.
func (s *Server) Do(ctx context.Context, f func()) error { return s.do(ctx, f) }

// Run ticks at the tick rate until ctx ends, Close is called or a tick fails, and then closes the server. If a tick
// fails, Run returns the error from [Server.Tick]. Otherwise it delivers the queued reliable events, as
// [Server.Shutdown] does.
//
// After a stall, Run catches up on at most 5 ticks. While ticks overrun, it updates each client less often; see
// [ServerConfig.NoLoadShedding].
func (s *Server) Run(ctx context.Context) error {
	interval := func() time.Duration { return time.Second / time.Duration(s.cfg.TickRate) }
	tick := func(now time.Time) error { return s.governedTick(now, 0) }
	s.running = true
	err := ticker.Run(ctx, interval, tick)
	s.running = false
	switch {
	case errors.Is(err, ErrClosed):
		return nil
	case err != nil:
		return errors.Join(err, s.Close("the server has failed"))
	}
	return cmp.Or(s.Shutdown("the server is shutting down"), s.finishGoodbye(interval, s.Tick))
}

// Tick runs one tick, for a program with its own loop: it reads the network, runs the systems, and sends what changed.
// Call it at the tick rate, and pass the real time: the server measures its tick rate from now, and clients follow that
// rate. It never blocks.
//
// The error is [ErrClosed], the socket's, or an [ecs.PanicError] from game code.
func (s *Server) Tick(now time.Time) error {
	s.now = now
	if s.isClosed() {
		return s.linger()
	}
	s.ticking, s.panicked = true, nil
	err := s.tick()
	s.ticking, err = false, cmp.Or(s.panicked, err)
	if s.closing != notClosing {
		return cmp.Or(err, s.stop())
	}
	s.checkDrained()
	return err
}

// A half-built update can't be carried on from, so a panic in a codec ends the server even with RecoverPanics.
var errReplicationPanicked = errors.New("tickwire: encoding a component panicked")

func (s *Server) tick() error {
	start := time.Now()
	s.applyDrain()
	s.raiseHeldEvents()
	if err := s.net.Pump(s.now, s.handler); err != nil {
		return err
	}
	s.dropVanished()
	s.answerApplicants()
	s.runCalls()
	s.inputs.BeginTick(s.now)
	s.protect("console", s.console.RunQueued)
	received := time.Now()

	s.runSystems(ecs.ServerSide)
	if s.panicked != nil {
		return nil // clients are not shown a tick that was left half done
	}
	s.pollRequests()
	s.protect("queued deletions", s.world.Flush)
	s.inputs.EndTick()
	s.sendMentions()
	s.prepareRecordings()
	simulated := time.Now()

	var problems error
	tick := s.world.Tick()
	s.protect("replication", func() { problems = s.source.EndTick() })
	if s.world.Tick() == tick {
		return errReplicationPanicked
	}
	var err error
	for _, batch := range s.batches {
		err = cmp.Or(err, batch.Flush())
	}
	err = cmp.Or(err, s.net.Flush(s.now))
	s.stats.Receive, s.stats.Simulate, s.stats.Send = received.Sub(start), simulated.Sub(received), time.Since(simulated)
	s.stats.Ticks++
	if seam.Of(s.source).UpdateInterval() > 1 {
		s.stats.OverloadedTicks++
	}

	if problems != nil {
		s.report(problems)
	}
	return err
}
