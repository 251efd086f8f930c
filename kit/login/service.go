package login

import (
	"cmp"
	"context"
	"crypto/rand"
	"fmt"
	"time"

	"github.com/tickwire/tickwire"
	"github.com/tickwire/tickwire/ecs"
	"github.com/tickwire/tickwire/events"
	"github.com/tickwire/tickwire/kit/login/internal/store"
)

// SystemName names the system that a [Service] adds, for others to order themselves against.
const SystemName = "login"

const (
	// queryTimeout bounds each use of the database, and each save of a transaction.
	queryTimeout = 10 * time.Second
	// These spread a crowd's loads and periodic saves over several ticks.
	maxResultsPerTick = 64
	maxSavesPerTick   = 16
)

// A Service runs the life cycle of every session of one server.
type Service struct {
	cfg    Config
	server *tickwire.Server
	world  *ecs.World
	db     *store.Store
	id     string // of this run, in the database

	// now is the time since the start, counted in ticks.
	now     time.Duration
	players map[events.SessionID]*player
	bans    *banRules // those that the players were last checked against
	closed  bool
	// panicked is the first panic that protect has put off.
	panicked error

	holds    map[string]*hold // by key, until they are released
	byEntity map[ecs.Entity]*hold
	writer   writer
	dbDown   bool
	trips    tripWatch

	// Jobs run on goroutines of their own: at most one for each session, one for
	// the writer and one for the trips. Each ends by handing the tick a function to run.
	ctx      context.Context
	stop     context.CancelFunc
	jobs     int
	results  chan func()
	hashers  hashers
	throttle throttle
}

// New makes the server's clients log in. Call it before the first tick, on a server that was given [Register]. The game
// must not spawn players in a join hook: it has [Config.Create] and [Config.OnEnter] for that. The error matches
// [ErrInvalid] for a bad config or a nil store, and [events.ErrUndeclared] if Register is missing.
func New(server *tickwire.Server, db *Store, cfg Config) (*Service, error) {
	cfg, err := cfg.resolved()
	if err != nil {
		return nil, fmt.Errorf("login: %w config: %w", ErrInvalid, err)
	}
	if db == nil {
		return nil, fmt.Errorf("login: %w store: it is nil; open one with package login/sqlite or login/postgres", ErrInvalid)
	}
	if err := events.Send(server.Bus(), events.Sessions{}, Prompt{}); err != nil {
		return nil, fmt.Errorf("login: pass login.Register to NewServer: %w", err)
	}
	s := &Service{
		cfg: cfg, server: server, world: server.World(), db: (*store.Store)(db), id: rand.Text(),
		players: map[events.SessionID]*player{}, holds: map[string]*hold{}, byEntity: map[ecs.Entity]*hold{},
		writer:  writer{queued: map[*hold]store.Write{}},
		results: make(chan func()), hashers: make(hashers, cfg.Hashers),
		throttle: throttle{limits: cfg.Throttle, records: map[guesser]*record{}},
	}
	if err := s.world.AddSystem(ecs.System{Name: SystemName, Side: ecs.ServerSide, Run: s.tick}); err != nil {
		return nil, fmt.Errorf("login: %w", err)
	}
	s.ctx, s.stop = context.WithCancel(context.Background())
	server.OnJoin(s.join)
	server.OnLeave(func(session *tickwire.Session, _ error) {
		if p := s.players[session.ID()]; p != nil {
			s.forget(p)
		}
	})
	receive(s, s.onReply)
	receive(s, s.onRequest)
	receive(s, s.onInfoRequest)
	return s, nil
}

func receive[E any](s *Service, handle func(*player, *E)) {
	events.AllowEarly[E](s.server.Bus())
	events.Receive(s.server.Bus(), func(from events.SessionID, event *E) {
		if p := s.players[from]; p != nil {
			handle(p, event)
		}
	})
}

// Account returns the name under which a session has a character in the world, or "". For an outside account that is
// "id:" and then [Identity.ID], which can't be the name of a password account.
func (s *Service) Account(session *tickwire.Session) string {
	if p := s.inWorld(session); p != nil {
		return p.name
	}
	return ""
}

func (s *Service) inWorld(session *tickwire.Session) *player {
	if session == nil {
		return nil
	}
	if p := s.players[session.ID()]; p != nil && p.hold != nil {
		return p
	}
	return nil
}

// Close drops any clients that remain, and waits until every character is in
// the database or ctx ends. Call it when the server no longer ticks. If saves
// were lost, the error matches [ErrUnavailable].
func (s *Service) Close(ctx context.Context) error {
	if s.closed {
		return nil
	}
	s.closed = true
	defer s.stop()
	defer s.forgetTrips()
	for _, p := range s.players {
		s.drop(p, "the server is shutting down")
	}
	clock := time.NewTicker(closeStep)
	defer clock.Stop()
	for s.write(); s.jobs > 0 || len(s.writer.queued) > 0; s.write() {
		select {
		case finish := <-s.results:
			finish()
		case <-clock.C:
			s.now += closeStep
		case <-ctx.Done():
			return s.unsaved(ctx.Err())
		}
	}
	return nil
}

// closeStep is how often Close moves the clock, in place of ticks, so that failed writes are retried.
const closeStep = 50 * time.Millisecond

func (s *Service) tick(*ecs.World) {
	if s.closed {
		return
	}
	s.now += time.Second / time.Duration(s.server.TickRate())
	s.collect()
	bans := s.cfg.Bans.current()
	reloaded := bans != s.bans
	s.bans = bans

	saves := 0
	for _, p := range s.players {
		if reloaded || p.addr != p.session.Addr().Addr() {
			s.dropIfBanned(p)
		}
		switch {
		case p.gone:
		case p.hold != nil && !s.intact(p.hold):
			s.leave(p, "Your character is gone.")
		case (p.state != Playing || p.waiting) && s.now >= p.deadline:
			s.expire(p)
		case p.claim != nil:
			s.pursue(p)
		case p.hold != nil && p.hold.arrivedOn != "" && p.session.Arrived():
			s.confirmArrival(p.hold)
			p.hold.saveAt = s.now // so that the last save has it at the gate
		case p.hold != nil && s.now >= p.hold.saveAt && saves < maxSavesPerTick:
			saves++
			s.Save(nil, p.session)
		}
	}
	s.write()
	s.watchTrips()
	if err := s.panicked; err != nil {
		s.panicked = nil
		panic(err)
	}
}

func (s *Service) collect() {
	for range maxResultsPerTick {
		select {
		case finish := <-s.results:
			finish()
		default:
			return
		}
	}
}

// start runs job off the tick, and then on the tick the function that it returns.
func (s *Service) start(job func() (finish func())) {
	s.jobs++
	go func() {
		finish := job()
		select {
		case s.results <- func() { s.jobs--; finish() }:
		case <-s.ctx.Done():
		}
	}()
}

// protect runs game code whose panic must not keep the service from what it has yet to do.
// Unless the server recovers from panics, it is raised again at the end of the service's tick.
func (s *Service) protect(name string, f func()) {
	if err := s.world.Protect(name, f); err != nil {
		s.cfg.Logger.Error("panic in game code", "error", err)
		s.panicked = cmp.Or(s.panicked, err)
	}
}

// query gives one use of the database its deadline.
func query(ctx context.Context, f func(context.Context) error) error {
	ctx, cancel := context.WithTimeout(ctx, queryTimeout)
	defer cancel()
	return f(ctx)
}

// noteDatabase logs an outage once at its start and once at its end, however many it affects.
func (s *Service) noteDatabase(err error) {
	switch {
	case err != nil && !s.dbDown:
		s.cfg.Logger.Error("the account database is unavailable; logins are refused and saves will be retried", "error", err)
	case err == nil && s.dbDown:
		s.cfg.Logger.Info("the account database is back")
	}
	s.dbDown = err != nil
}
