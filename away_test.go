package tickwire_test

import (
	"fmt"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tickwire/tickwire"
	"github.com/tickwire/tickwire/ecs"
	"github.com/tickwire/tickwire/events"
	"github.com/tickwire/tickwire/internal/testgame"
	"github.com/tickwire/tickwire/internal/testshop"
	"github.com/tickwire/tickwire/internal/testwalk"
	"github.com/tickwire/tickwire/kit/simtest"
	"github.com/tickwire/tickwire/netchan"
	"github.com/tickwire/tickwire/netchan/console"
	"github.com/tickwire/tickwire/replication"
	"github.com/tickwire/tickwire/replication/predict"
)

// logSessions lists what the hooks of a server are told.
func logSessions(s *simtest.Server) *[]string {
	var log []string
	s.OnAway(func(session *tickwire.Session) { log = append(log, fmt.Sprint("away ", session.Away())) })
	s.OnResume(func(session *tickwire.Session) { log = append(log, fmt.Sprint("return ", session.Away())) })
	s.OnLeave(func(session *tickwire.Session, _ error) { log = append(log, fmt.Sprint("leave ", session.Away())) })
	return &log
}

func countLeft(c *simtest.Client) *int {
	left := 0
	events.Subscribe(c.Bus(), func(*replication.Left) { left++ })
	return &left
}

func TestFrozenClientPlaysAgainWithinASecond(t *testing.T) {
	for name, meanwhile := range map[string]func(*simtest.Client) error{
		"same address":  func(*simtest.Client) error { return nil },
		"new address":   (*simtest.Client).ChangeAddress,
		"broken socket": func(c *simtest.Client) error { c.BreakSocket(); return nil },
	} {
		t.Run(name, func(t *testing.T) {
			cfg := resuming(2 * time.Minute)
			cfg.NoAudit = true
			r := newRealm(t, cfg)
			w, hooks := r.home.World(), logSessions(r.home)
			var things []ecs.Entity
			for range 2000 {
				things = append(things, spawnThing(w, "a thing that stays"))
			}
			c := r.enter()
			r.converge()
			session, walker, left, chats := c.Session(), c.Entity(), countLeft(c), record[testshop.Chat](c.Bus())
			handle, joinBytes := c.Replica().Local(things[0]), session.Peer().Stats().Bytes
			view := predict.NewInterpolator(c.World(), predict.InterpolatorConfig{})
			r.walk(c, east)
			r.run(time.Second)

			c.Freeze(60 * time.Second)
			for n := range 60 {
				require.NoError(t, events.Send(r.home.Bus(), events.Everyone(), testshop.Chat{N: n}))
				ecs.StoreOf[testgame.Body](w).Mut(things[n%20]).Health++
				r.run(time.Second - time.Millisecond)
			}
			require.True(t, session.Away())
			require.NoError(t, meanwhile(c))
			stateBefore, wireBefore := session.Peer().Stats().Bytes, session.Conn().Stats().BytesSent

			took := r.timeToPlay(c)
			state, wire := session.Peer().Stats().Bytes-stateBefore, session.Conn().Stats().BytesSent-wireBefore
			t.Logf("it played after %v, and was sent %d bytes of state, %d in all; joining took %d of state", took, state, wire, joinBytes)
			assert.Less(t, took, time.Second)
			assert.Less(t, state, joinBytes/20)
			assert.Equal(t, 3, ecs.StoreOf[testgame.Body](c.World()).Get(handle).Health)
			assert.Equal(t, walker, c.Entity())
			assert.Same(t, session, c.Session())
			assert.Zero(t, *left)
			assert.InDelta(t, float64(w.Tick()), view.Tick(r.Now()), 10)
			assert.Equal(t, []string{"away true", "return false"}, *hooks)
			require.Len(t, *chats, 60)
			for n, chat := range *chats {
				require.Equal(t, n, chat.event.N)
			}
			r.run(time.Second)
			r.requireSmoothPlay(c)
		})
	}
}

// The stamp on a message of inputs wraps after 4,096 ticks, and a state packet's number after 65,536.
func TestAnySilenceHeals(t *testing.T) {
	silences := map[string]func(*simtest.Client, time.Duration){
		"uplink":        func(c *simtest.Client, _ time.Duration) { c.Block(simtest.ToServer) },
		"downlink":      func(c *simtest.Client, _ time.Duration) { c.Block(simtest.ToClient) },
		"both":          func(c *simtest.Client, _ time.Duration) { c.Block(simtest.BothWays) },
		"frozen client": (*simtest.Client).Freeze,
		"frozen server": func(c *simtest.Client, d time.Duration) { c.Server().Freeze(d) },
	}
	for _, length := range []struct{ tickRate, ticks int }{{30, 40}, {30, 2048}, {30, 4100}, {128, 4090}, {128, 10000}} {
		for name, silence := range silences {
			for _, window := range []time.Duration{0, time.Hour} {
				t.Run(fmt.Sprint(name, length, window), func(t *testing.T) {
					t.Parallel()
					healsAfter(t, length.tickRate, length.ticks, window, silence)
				})
			}
		}
	}
	t.Run("downlink, past the packet numbers", func(t *testing.T) { healsAfter(t, 128, 1<<16, time.Hour, silences["downlink"]) })
}

func healsAfter(t *testing.T, tickRate, ticks int, window time.Duration, silence func(*simtest.Client, time.Duration)) {
	cfg, clientCfg := resuming(window), tickwire.ClientConfig{}
	cfg.Server.TickRate, clientCfg.Link.Lag = tickRate, 100*time.Millisecond
	if window == 0 {
		cfg.Server.Net.Timeout, clientCfg.Net.Timeout = time.Hour, time.Hour
	}
	r := newRealm(t, cfg)
	w, c := r.home.World(), r.dial(clientCfg)
	var orders []int
	require.NoError(t, w.AddSystem(ecs.System{Name: "orders", Run: func(w *ecs.World) {
		for _, order := range predict.Commands[testwalk.Order](w) {
			orders = append(orders, order.N)
		}
	}}))
	thing := spawnThing(w, "thing")
	r.awaitArrival(c, r.home)
	r.walk(c, east)
	r.run(time.Second)
	walker, part := c.Entity(), time.Duration(ticks)*time.Second/time.Duration(4*tickRate)

	silence(c, 4*part)
	for n := range 4 {
		require.NoError(t, predict.Issue(c.World(), testwalk.Order{N: n}))
		ecs.StoreOf[testgame.Body](w).Mut(thing).Health++
		r.run(part)
	}
	c.Block(0)

	assert.Less(t, r.timeToPlay(c), 1200*time.Millisecond)
	require.Len(t, orders, 5)
	assert.Equal(t, []int{0, 1, 2, 3}, orders[:4])
	assert.Equal(t, walker, c.Entity())
	r.run(2 * time.Second)
	r.requireSmoothPlay(c)
	assert.Zero(t, c.Session().Peer().Stats().Resyncs)
}

func liveHeap() int {
	var stats runtime.MemStats
	runtime.GC()
	runtime.ReadMemStats(&stats)
	return int(stats.HeapAlloc)
}

func TestAwaySessionIsSentNothingAndHoldsLittle(t *testing.T) {
	r := newRealm(t, resuming(time.Hour))
	c, w := r.enter(), r.home.World()
	session := c.Session()
	var things []ecs.Entity
	require.NoError(t, w.AddSystem(ecs.System{Name: "churn", Run: func(w *ecs.World) {
		things = append(things, spawnThing(w, "brief"))
		if len(things) > 50 {
			require.NoError(t, events.Send(r.home.Bus(), events.Everyone(), testgame.Ping{N: 1}))
			w.Delete(things[0])
			things = things[1:]
		}
	}}))
	r.walk(c, east)
	r.run(time.Second)
	c.Block(simtest.BothWays)
	assert.InDelta(t, netchan.AwayAfter, r.await(session.Away), float64(200*time.Millisecond))
	r.run(5 * time.Second)
	assert.True(t, c.Away())
	assert.True(t, c.Connected())
	assert.Equal(t, 1, r.home.Stats().Away)

	built, sent, at, heap := session.Peer().Stats().Packets, session.Conn().Stats().BytesSent, positionOf(c), liveHeap()
	r.run(5 * time.Minute)
	assert.Equal(t, built, session.Peer().Stats().Packets)
	assert.Equal(t, sent, session.Conn().Stats().BytesSent)
	assert.Equal(t, at, positionOf(c), "its inputs are zero")
	assert.Less(t, liveHeap()-heap, 64<<10, "9,000 entities came and went")

	var status string
	require.NoError(t, r.home.Console().Post(console.Line{Text: "status", Operator: true, Reply: func(s string) { status = s }}))
	r.run(time.Millisecond)
	assert.Contains(t, status, "away for 5m7s")

	c.Block(0)
	r.await(func() bool { return !c.Away() })
	assert.False(t, session.Away())
	assert.Zero(t, r.home.Stats().Away)
	assert.EqualValues(t, 1, r.home.Stats().Resumes)
}

func TestSessionEndsWithItsResumeWindow(t *testing.T) {
	r := newRealm(t, resuming(time.Minute))
	hooks, c := logSessions(r.home), r.enter()
	var reason error
	r.home.OnLeave(func(_ *tickwire.Session, err error) { reason = err })
	c.Block(simtest.BothWays)

	assert.InDelta(t, time.Minute+netchan.AwayAfter, r.await(func() bool { return reason != nil }), float64(time.Second))
	assert.ErrorIs(t, reason, netchan.ErrTimeout)
	assert.ErrorIs(t, r.awaitEnd(c), netchan.ErrTimeout)
	assert.Equal(t, []string{"away true", "leave false"}, *hooks)
	assert.Zero(t, r.home.Stats().Away)
}

func TestOverflowEndsAnAwaySessionWithNoGapInItsEvents(t *testing.T) {
	cfg := resuming(time.Minute)
	cfg.Server.Net.MaxBacklog = 100 << 10
	r := newRealm(t, cfg)
	c := r.enter()
	notices := record[testgame.Notice](c.Bus())
	var reason error
	r.home.OnLeave(func(_ *tickwire.Session, err error) { reason = err })
	c.Block(simtest.BothWays)
	r.await(c.Session().Away)

	kept := 0
	for events.Send(r.home.Bus(), events.Everyone(), testgame.Notice{Text: strings.Repeat("x", 5000)}) == nil {
		kept++
	}
	require.NoError(t, events.Send(r.home.Bus(), events.Everyone(), testgame.Notice{Text: "small enough to fit"}))
	r.run(10 * time.Second)
	assert.ErrorIs(t, reason, netchan.ErrBacklogFull)

	c.Block(0)
	assert.ErrorIs(t, r.awaitEnd(c), netchan.ErrBacklogFull)
	assert.LessOrEqual(t, len(*notices), kept)
	require.NotEmpty(t, *notices)
	for _, notice := range *notices {
		assert.Len(t, notice.event.Text, 5000, "nothing comes from after the gap")
	}
}

func TestEventsOfALongPartitionAreNotTakenForAFlood(t *testing.T) {
	r := newRealm(t, resuming(5*time.Minute))
	c, says := r.enter(), record[testgame.Say](r.home.Bus())
	c.Block(simtest.BothWays)
	for range 600 {
		require.NoError(t, events.SendToServer(c.Bus(), testgame.Say{})) // at the type's full rate
		r.run(200 * time.Millisecond)
	}
	c.Block(0)
	r.run(3 * time.Second)
	require.NoError(t, c.Err())
	assert.Len(t, *says, 600)
}

func TestAResumeWindowDoesNotLetANewSessionFlood(t *testing.T) {
	const opEvent, say, rate = 67, 2, 5
	emptySay := []byte{say, 0x92, 0xa0, 0xc0}
	a := newArena(t, tickwire.ServerConfig{ResumeWindow: time.Hour})
	c, says := a.enter(tickwire.ClientConfig{}), record[testgame.Say](a.srv.Bus())
	for range 1000 {
		require.NoError(t, c.Transport().Send(opEvent, emptySay))
	}
	a.run(time.Second)
	assert.ErrorContains(t, c.Err(), events.ErrTooFast.Error())
	assert.InDelta(t, 32*rate, len(*says), rate)
}

func TestRedirectReachesAClientWhenItReturns(t *testing.T) {
	r := newRealm(t, resuming(time.Minute))
	c, other := r.enter(), r.addServer(tickwire.ServerConfig{})
	c.Freeze(40 * time.Second)
	r.run(10 * time.Second)
	r.redirect(c, other)
	r.run(time.Second)
	assert.Zero(t, r.home.Stats().Sessions)
	assert.Zero(t, r.home.Stats().Away)
	r.awaitArrival(c, other)
}

func TestRedirectReachesAClientThatWasHeardButHeardNothing(t *testing.T) {
	r := newRealm(t, resuming(time.Minute))
	c, other := r.enter(), r.addServer(tickwire.ServerConfig{})
	c.Block(simtest.ToClient) // so its session is never away
	r.redirect(c, other)
	r.run(20 * time.Second)
	c.Block(0)
	r.await(func() bool { return c.Err() != nil || c.Server() == other })
	require.NoError(t, c.Err())
	r.awaitArrival(c, other)
}

// BenchmarkAwaySessions times a server's tick with 1,000 movers in view of each of 100 sessions.
func BenchmarkAwaySessions(b *testing.B) {
	for _, state := range []string{"playing", "away", "none"} {
		b.Run(state, func(b *testing.B) {
			sim, err := simtest.New(simtest.Config{Server: tickwire.ServerConfig{ResumeWindow: netchan.MaxResumeWindow}, NoAudit: true}, testgame.Register)
			require.NoError(b, err)
			w := sim.Server().World()
			sim.Server().OnJoin(func(s *tickwire.Session) { s.Attach(spawnThing(w, "player")) })
			for range 1000 {
				spawnThing(w, "mover")
			}
			require.NoError(b, w.AddSystem(ecs.System{Name: "move", Run: func(w *ecs.World) {
				for e := range ecs.StoreOf[ecs.Transform](w).All() {
					ecs.StoreOf[ecs.Transform](w).Mut(e).Pos.X += float64(w.Tick()%2)/4 - 0.125
				}
			}}))
			for n := 0; n < 100 && state != "none"; n++ {
				_, err := sim.Join(tickwire.ClientConfig{Light: true, Net: netchan.ClientConfig{Rate: 1 << 20}})
				require.NoError(b, err)
			}
			require.NoError(b, sim.Run(5*time.Second))
			for _, c := range sim.Clients() {
				if state == "away" {
					c.Freeze(netchan.MaxResumeWindow)
				}
			}
			require.NoError(b, sim.Run(3*time.Second))
			var spent time.Duration
			for b.Loop() {
				require.NoError(b, sim.Step())
				spent += sim.Server().Stats().Receive + sim.Server().Stats().Send
			}
			b.ReportMetric(float64(spent.Microseconds())/float64(b.N), "server-µs/tick")
		})
	}
}
