package login_test

import (
	"cmp"
	"fmt"
	"log/slog"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/tickwire/tickwire"
	"github.com/tickwire/tickwire/ecs"
	"github.com/tickwire/tickwire/events"
	"github.com/tickwire/tickwire/kit/internal/ledger"
	"github.com/tickwire/tickwire/kit/internal/ticket"
	"github.com/tickwire/tickwire/kit/login"
	"github.com/tickwire/tickwire/kit/login/internal/testdb"
	"github.com/tickwire/tickwire/kit/simtest"
	"github.com/tickwire/tickwire/kit/travel"
	"github.com/tickwire/tickwire/netchan/link"
)

var quiet = slog.New(slog.DiscardHandler)

// carried returns the sorted items among the descendants of e.
func carried(w *ecs.World, e ecs.Entity) []int {
	var ids []int
	for child := range w.Children(e) {
		if it := ecs.StoreOf[item](w).Get(child); it != nil {
			ids = append(ids, it.ID)
		}
		ids = append(ids, carried(w, child)...)
	}
	slices.Sort(ids)
	return ids
}

// howEntered tells a character's ways into a world apart. A session's ticket accounts only for its first.
func howEntered(s *tickwire.Session) ledger.How {
	type entered bool
	again := tickwire.Data[entered](s)
	defer func() { *again = true }()
	t, hasTicket := ticket.Parse(s.Token())
	switch {
	case bool(*again) || hasTicket && t.IsReturn():
		return ledger.Return
	case hasTicket:
		return ledger.Arrive
	}
	return ledger.Login
}

// A realm is several zones on one database, in simulated time. A ledger checks each character that enters one.
type realm struct {
	t         *testing.T
	seed      uint64
	sim       *simtest.Sim
	db        testdb.DB
	zones     []*zone
	ledger    ledger.Ledger
	minted    int
	enteredAt map[string]time.Time
	// adjust changes each zone's login, and lag is the round trip of each client's link.
	adjust func(*zone, *login.Config)
	lag    time.Duration
}

type zone struct {
	*simtest.Server
	realm   *realm
	service *login.Service
	store   *login.Store
	link    faultyLink
	index   int
	runs    int
	// finished is the jobs whose end the zone has yet to see.
	finished             []func()
	frozeAt, frozenUntil time.Time
	isWaking             bool     // from a freeze until the end of its next tick
	gates                []string // of its arrivals
	returns              int
}

// A wanderer is a bot that logs in again whenever its connection has ended for good.
type wanderer struct {
	*simtest.Client
	realm     *realm
	name      string
	bot       *login.Bot
	passwords int
	problems  []login.Problem
	ends      []error
	// ticket is the last outward one that it was given.
	ticket []byte
}

func newRealm(t *testing.T, seed uint64, db testdb.DB, adjust func(*zone, *login.Config), servers ...tickwire.ServerConfig) *realm {
	r := &realm{t: t, seed: seed, db: db, adjust: adjust, enteredAt: map[string]time.Time{}, lag: 100 * time.Millisecond}
	for i, cfg := range servers {
		cfg.Logger = quiet
		var err error
		if i == 0 {
			r.sim, err = simtest.New(simtest.Config{Seed: seed, Server: cfg}, login.Register)
		} else {
			_, err = r.sim.AddServer(cfg)
		}
		require.NoError(t, err)
		z := &zone{Server: r.sim.Servers()[i], realm: r, index: i}
		z.link.db = db
		if db.IsPostgres() {
			z.store = db.Store(t)
		} else {
			z.store = z.link.open(t)
		}
		r.zones = append(r.zones, z)
		z.start()
	}
	return r
}

func twoZones(t *testing.T, db testdb.DB, adjust func(*zone, *login.Config)) (r *realm, source, target *zone) {
	r = newRealm(t, 1, db, adjust, tickwire.ServerConfig{}, tickwire.ServerConfig{})
	return r, r.zones[0], r.zones[1]
}

// place names one run of the zone.
func (z *zone) place() string { return fmt.Sprintf("zone %d, run %d", z.index, z.runs) }

func (z *zone) start() {
	r, w := z.realm, z.World()
	z.runs++
	place := z.place()
	require.NoError(r.t, registerGame(w))
	cfg := gameConfig(w)
	cfg.Steps, cfg.Logger, cfg.Addr = nil, quiet, z.Addr().String()
	cfg.OnEnter = func(s *tickwire.Session, e ecs.Entity) {
		name, how := ecs.StoreOf[hero](w).Get(e).Name, howEntered(s)
		// A zone that froze with a character in hand can't know that it has moved on since. Nothing of that copy may last.
		if z.isWaking && r.enteredAt[name].After(z.frozeAt) {
			return
		}
		r.enteredAt[name] = r.sim.Now()
		require.NoError(r.t, r.ledger.Enter(name, place, how, carried(w, e)), "seed %d", r.seed)
	}
	cfg.OnExit = func(_ *tickwire.Session, e ecs.Entity) {
		give(w, e, r.mint()) // so that something changes during each call of Travel
		r.ledger.Exit(ecs.StoreOf[hero](w).Get(e).Name, place, carried(w, e))
	}
	cfg.Travel = travel.Config{
		TicketLifetime: 30 * time.Second,
		OnArrive:       func(_ *tickwire.Session, _ ecs.Entity, gate string) { z.gates = append(z.gates, gate) },
		OnReturn:       func(*tickwire.Session, ecs.Entity) { z.returns++ },
	}
	if r.adjust != nil {
		r.adjust(z, &cfg)
	}
	var err error
	z.service, err = login.New(z.Server.Server, z.store, cfg)
	require.NoError(r.t, err)
	require.NoError(r.t, w.AddSystem(ecs.System{Name: "jobs", Before: []string{login.SystemName}, Run: func(*ecs.World) { z.finishJobs() }}))
}

func (z *zone) finishJobs() {
	for _, finish := range z.finished {
		finish()
	}
	z.finished, z.isWaking = nil, false
}

func (r *realm) mint() int {
	r.minted++
	return r.minted
}

// crash restarts the zone. What its jobs have done in the database stands, and it never learns of that.
func (z *zone) crash() {
	z.realm.ledger.Disturb(z.place())
	z.finished, z.frozenUntil, z.isWaking = nil, time.Time{}, false
	require.NoError(z.realm.t, z.Restart())
	z.start()
}

func (z *zone) freeze(d time.Duration) {
	z.Freeze(d)
	if !z.isWaking {
		z.frozeAt = z.realm.sim.Now()
	}
	z.frozenUntil, z.isWaking = z.realm.sim.Now().Add(d), true
}

func (z *zone) isFrozen() bool { return z.realm.sim.Now().Before(z.frozenUntil) }

func (z *zone) destination(gate string) travel.Destination {
	return travel.Destination{Addr: z.Addr().String(), Gate: gate}
}

func (z *zone) heroes() int { return ecs.StoreOf[hero](z.World()).Len() }

// step plays one tick. Each job ends before the next, in which its zone sees that unless it is frozen.
func (r *realm) step() {
	for _, z := range r.zones {
		if z.isFrozen() || z.link.down.Load() || z.link.losesAnswers.Load() {
			r.ledger.Disturb(z.place())
		}
	}
	require.NoError(r.t, r.sim.Step())
	for _, z := range r.zones {
		z.awaitJobs()
	}
}

func (z *zone) awaitJobs() {
	for finish := z.service.AwaitJob(len(z.finished)); finish != nil; finish = z.service.AwaitJob(len(z.finished)) {
		z.finished = append(z.finished, finish)
	}
}

func (r *realm) pass(d time.Duration) {
	for end := r.sim.Now().Add(d); r.sim.Now().Before(end); {
		r.step()
	}
}

func (r *realm) until(what string, done func() bool) {
	r.t.Helper()
	for end := r.sim.Now().Add(3 * time.Minute); !done(); r.step() {
		require.True(r.t, r.sim.Now().Before(end), "seed %d: waiting for %s", r.seed, what)
	}
}

// dial adds a client that has yet to connect.
func (z *zone) dial(name string, cfg tickwire.ClientConfig) *wanderer {
	r := z.realm
	cfg.Link, cfg.Logger = cmp.Or(cfg.Link, link.Conditions{Lag: r.lag}), quiet
	c, err := z.Join(cfg)
	require.NoError(r.t, err)
	w := &wanderer{Client: c, realm: r, name: name}
	w.bot, err = login.NewBot(c.Client, botConfig(name))
	require.NoError(r.t, err)
	events.Receive(c.Bus(), func(_ events.SessionID, p *login.Prompt) {
		if p.State == login.GetPassword {
			w.passwords++
		}
		if p.Problem != "" {
			w.problems = append(w.problems, p.Problem)
		}
	})
	events.Receive(c.Bus(), func(_ events.SessionID, refusal *login.Refusal) {
		r.t.Errorf("%s was refused: %s", name, refusal.Reason)
	})
	var place string
	c.OnConnect(func() { place = w.zone().place() })
	c.OnDisconnect(func(reason error) { w.ends = append(w.ends, reason) })
	c.OnRedirect(func(to *tickwire.Destination) error {
		if t, ok := ticket.Parse(to.Token); ok && !t.IsReturn() && !slices.Equal(to.Token, w.ticket) {
			w.ticket = to.Token
			r.ledger.Redirected(name, place)
		}
		return nil
	})
	return w
}

// enter adds a client and waits until it plays. Its first password is not counted.
func (z *zone) enter(name string) *wanderer {
	w := z.dial(name, tickwire.ClientConfig{})
	z.realm.until(name+" to play", w.plays)
	w.passwords = 0
	return w
}

func (w *wanderer) zone() *zone {
	return w.realm.zones[slices.Index(w.realm.sim.Servers(), w.Server())]
}

// plays reports whether both ends agree that the client has its character.
func (w *wanderer) plays() bool {
	s := w.Session()
	return w.Err() == nil && w.Connected() && !w.Entity().IsZero() && s != nil && !s.Entity().IsZero()
}

func (w *wanderer) playsAt(z *zone) func() bool {
	return func() bool { return w.plays() && w.zone() == z }
}

func (w *wanderer) items() []int { return carried(w.zone().World(), w.Session().Entity()) }

func (w *wanderer) pickUp() ecs.Entity {
	z := w.zone()
	e := give(z.World(), w.Session().Entity(), w.realm.mint())
	w.realm.ledger.Change(w.name, z.place(), w.items())
	return e
}

// An outcome is what a trip's done has been told.
type outcome struct {
	calls int
	err   error
}

func (o *outcome) isKnown() bool { return o.calls > 0 }

func (w *wanderer) travel(to travel.Destination) *outcome {
	o := &outcome{}
	w.zone().service.Travel(w.Session(), to, func(err error) {
		o.calls++
		o.err = err
		require.Equal(w.realm.t, 1, o.calls, "done is called once")
	})
	return o
}

// stayConnected logs in again, as a game would, if the connection has ended for good.
func (w *wanderer) stayConnected() {
	if w.Err() != nil {
		require.NoError(w.realm.t, w.Reconnect())
	}
}
