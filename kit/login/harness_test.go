package login_test

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"log/slog"
	"net/netip"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/tickwire/tickwire"
	"github.com/tickwire/tickwire/codegen/wire"
	"github.com/tickwire/tickwire/ecs"
	"github.com/tickwire/tickwire/ecs/save"
	"github.com/tickwire/tickwire/events"
	"github.com/tickwire/tickwire/kit/login"
	"github.com/tickwire/tickwire/kit/login/internal/testdb"
	"github.com/tickwire/tickwire/netchan/socket"
	"github.com/tickwire/tickwire/replication"
)

// The tests' game has heroes that carry numbered items, and two creation steps.

type hero struct {
	Name  string
	Rolls int
}

type item struct{ ID int }

// wave is the game's own event.
type wave struct{}

func registerWave(r *replication.Registry) {
	replication.RegisterEvent(r, events.Codec[wave]{
		Name: "wave", ToServer: true,
		Write: func(_ *wave, w *wire.Writer) { w.Bool(true) },
		Read:  func(_ *wave, r *wire.Reader) { r.Bool() },
	})
}

const (
	rollStat    login.State = "roll_stat"
	changeClass login.State = "change_class"
	password                = "correct horse"
	tickRate                = 10
)

var cheap = login.Cost{MemoryKiB: 8, Passes: 1}

func registerGame(w *ecs.World) error {
	return cmp.Or(ecs.Register[hero](w, "Hero", ecs.TypeOptions{Save: true}), ecs.Register[item](w, "Item", ecs.TypeOptions{Save: true}))
}

func gameConfig(w *ecs.World) login.Config {
	step := func(state login.State, accept string) login.Step {
		return login.Step{
			State: state,
			Text:  func(s *tickwire.Session) string { return fmt.Sprint("rolls: ", tickwire.Data[hero](s).Rolls) },
			Reply: func(s *tickwire.Session, text string) login.Outcome {
				switch text {
				case accept:
					return login.Advance
				case "q":
					return login.Abandon
				}
				tickwire.Data[hero](s).Rolls++
				return login.Repeat
			},
		}
	}
	steps := []login.Step{step(rollStat, "n"), step(changeClass, "d")}
	steps[0].Begin = func(s *tickwire.Session) { *tickwire.Data[hero](s) = hero{} }
	return login.Config{Steps: steps, Cost: cheap, Create: func(s *tickwire.Session, name string) (ecs.Entity, error) {
		e := w.Spawn()
		ecs.StoreOf[hero](w).Set(e, hero{name, tickwire.Data[hero](s).Rolls})
		ecs.StoreOf[ecs.Transform](w).Set(e, ecs.Transform{})
		return e, nil
	}}
}

func botConfig(name string) login.BotConfig {
	return login.BotConfig{Name: name, Password: password, Steps: map[login.State]string{rollStat: "n", changeClass: "d"}}
}

func give(w *ecs.World, to ecs.Entity, id int) ecs.Entity {
	e := w.Spawn()
	ecs.StoreOf[item](w).Set(e, item{id})
	if err := w.SetParent(e, to); err != nil {
		panic(err)
	}
	return e
}

func itemsIn(w *ecs.World) []int {
	var ids []int
	for _, it := range ecs.StoreOf[item](w).All() {
		ids = append(ids, it.ID)
	}
	slices.Sort(ids)
	return ids
}

// saved loads what the database has of a character into a world of its own.
func saved(t testing.TB, db testdb.DB, key string) *ecs.World {
	t.Helper()
	var data []byte
	conn := db.SQL(t)
	require.NoError(t, conn.QueryRow(`SELECT character_save FROM login_accounts WHERE name_key = $1`, key).Scan(&data), key)
	require.NoError(t, conn.Close())
	w := ecs.NewWorld()
	require.NoError(t, registerGame(w))
	_, err := save.Load(w, data, save.Options{Strict: true})
	require.NoError(t, err)
	return w
}

// rig is servers and clients on one database and one made-up network and clock.
type rig struct {
	t       *testing.T
	db      testdb.DB
	network socket.Network
	now     time.Time
	servers []*server
	clients []*client
	log     bytes.Buffer
	// racing lets jobs run across ticks, as they do in earnest.
	racing bool
	// admit and resumeWindow go into the configuration of each server.
	admit        func(context.Context, *tickwire.Applicant) error
	resumeWindow time.Duration
}

type server struct {
	*tickwire.Server
	rig     *rig
	service *login.Service
	frozen  bool
}

type client struct {
	*tickwire.Client
	server   *server
	login    *login.Client
	prompts  []login.Prompt
	refusals []login.Refusal
	err      error
	frozen   bool
}

func newRig(t *testing.T, db testdb.DB) *rig { return &rig{t: t, db: db, now: time.Unix(1e9, 0)} }

func oneServer(t *testing.T, adjust ...func(*login.Config)) *server {
	return newRig(t, testdb.SQLite(t)).serve(adjust...)
}

func (r *rig) socket(ip string) socket.Socket {
	sock, err := r.network.Listen(netip.AddrPortFrom(netip.MustParseAddr(ip), 0))
	require.NoError(r.t, err)
	return sock
}

func (r *rig) serve(adjust ...func(*login.Config)) *server {
	log := slog.New(slog.NewTextHandler(&r.log, &slog.HandlerOptions{Level: slog.LevelDebug}))
	srv, err := tickwire.NewServer(tickwire.ServerConfig{
		Socket: r.socket("127.0.0.1"), TickRate: tickRate, Logger: log, Admit: r.admit, ResumeWindow: r.resumeWindow,
	}, login.Register, registerWave)
	require.NoError(r.t, err)
	require.NoError(r.t, registerGame(srv.World()))
	cfg := gameConfig(srv.World())
	cfg.Logger = log
	for _, f := range adjust {
		f(&cfg)
	}
	s := &server{Server: srv, rig: r}
	s.service, err = login.New(srv, r.db.Store(r.t), cfg)
	require.NoError(r.t, err)
	r.servers = append(r.servers, s)
	r.t.Cleanup(func() {
		require.NoError(r.t, s.shutDown(time.Minute))
		require.NotContains(r.t, r.log.String(), password)
	})
	return s
}

func (s *server) shutDown(patience time.Duration) error {
	s.frozen = true
	ctx, cancel := context.WithTimeout(context.Background(), patience)
	defer cancel()
	return cmp.Or(s.Close("closing"), s.service.Close(ctx))
}

func (s *server) heroes() int { return ecs.StoreOf[hero](s.World()).Len() }

func (r *rig) tick() {
	r.now = r.now.Add(time.Second / tickRate)
	for _, s := range r.servers {
		if s.frozen {
			continue
		}
		require.NoError(r.t, s.Tick(r.now))
		if !r.racing {
			s.service.Settle()
		}
	}
	for _, c := range r.clients {
		if c.err == nil && !c.frozen {
			c.err = c.Tick(r.now)
		}
	}
	// Admit runs on a goroutine of its own, which the made-up clock must not leave behind.
	connecting := func(c *client) bool { return c.err == nil && !c.frozen && !c.Connected() }
	if r.racing || r.admit != nil && slices.ContainsFunc(r.clients, connecting) {
		time.Sleep(time.Millisecond)
	}
}

func (r *rig) pass(d time.Duration) {
	for range d * tickRate / time.Second {
		r.tick()
	}
}

func (r *rig) until(what string, done func() bool) {
	r.t.Helper()
	for i := 0; !done(); i++ {
		require.Less(r.t, i, 30_000, "waiting for %s; log:\n%s", what, &r.log)
		r.tick()
	}
}

// dial makes a client that has not asked to join.
func (s *server) dial(ip string, adjust ...func(*tickwire.ClientConfig)) *client {
	cfg := tickwire.ClientConfig{Addr: s.Addr().String(), Socket: s.rig.socket(ip)}
	for _, f := range adjust {
		f(&cfg)
	}
	tc, err := tickwire.NewClient(cfg, login.Register, registerWave)
	require.NoError(s.rig.t, err)
	c := &client{Client: tc, server: s}
	events.Receive(c.Bus(), func(_ events.SessionID, r *login.Refusal) { c.refusals = append(c.refusals, *r) })
	events.Receive(c.Bus(), func(_ events.SessionID, p *login.Prompt) { c.prompts = append(c.prompts, *p) })
	s.rig.clients = append(s.rig.clients, c)
	return c
}

// join returns a client that has its first prompt, or has been dropped.
func (s *server) join(ip string, adjust ...func(*tickwire.ClientConfig)) *client {
	c := s.dial(ip, adjust...)
	c.next(func() (err error) {
		c.login, err = login.NewClient(c.Client, nil)
		return err
	})
	return c
}

func (s *server) connect() *client { return s.join("127.0.0.1") }

func (s *server) create(name string) *client {
	return s.connect().say(name, password, password, "n", "d").is(login.Playing, "")
}

// next does something, and waits for a prompt or the end of the connection.
func (c *client) next(act func() error) *client {
	c.server.rig.t.Helper()
	seen := len(c.prompts)
	require.NoError(c.server.rig.t, act())
	c.server.rig.until("a prompt", func() bool { return len(c.prompts) > seen || c.err != nil })
	return c
}

func (c *client) say(replies ...string) *client {
	c.server.rig.t.Helper()
	for _, text := range replies {
		c.next(func() error { return c.login.Reply(text) })
	}
	return c
}

func (c *client) request(a login.Action) *client {
	return c.next(func() error { return c.login.Request(a) })
}

func (c *client) sleep() *client {
	return c.next(func() error { return c.server.service.Leave(c.session(), "You sleep.") })
}

func (c *client) prompt() login.Prompt {
	if len(c.prompts) == 0 {
		return login.Prompt{State: login.Connected}
	}
	return c.prompts[len(c.prompts)-1]
}

func (c *client) is(state login.State, problem login.Problem) *client {
	t := c.server.rig.t
	t.Helper()
	require.NoError(t, c.err)
	require.Equal(t, state, c.prompt().State, "%+v", c.prompt())
	require.Equal(t, problem, c.prompt().Problem, "%+v", c.prompt())
	return c
}

func (c *client) isDropped(reason string) {
	c.server.rig.t.Helper()
	c.server.rig.until("the end of the connection", func() bool { return c.err != nil })
	require.ErrorContains(c.server.rig.t, c.err, reason)
}

func (c *client) session() *tickwire.Session { return c.server.Session(c.ID()) }

func (c *client) give(id int) ecs.Entity { return give(c.server.World(), c.session().Entity(), id) }
