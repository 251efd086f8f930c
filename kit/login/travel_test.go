package login_test

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tickwire/tickwire"
	"github.com/tickwire/tickwire/ecs"
	"github.com/tickwire/tickwire/kit/internal/ticket"
	"github.com/tickwire/tickwire/kit/login"
	"github.com/tickwire/tickwire/kit/login/internal/testdb"
	"github.com/tickwire/tickwire/kit/travel"
	"github.com/tickwire/tickwire/netchan"
)

func TestATripMovesTheCharacterWithNoPassword(t *testing.T) {
	testdb.Each(t, func(t *testing.T, db testdb.DB) {
		r, source, target := twoZones(t, db, nil)
		ada := source.enter("Ada")
		bag, dropped := ada.pickUp(), ada.pickUp()
		give(source.World(), bag, r.mint())
		require.NoError(t, source.World().SetParent(dropped, ecs.Entity{}))

		const gate = "north\x00 \xff 'gate'"
		trip := ada.travel(target.destination(gate))
		assert.Zero(t, source.heroes(), "the character leaves at once")
		r.until("the outcome", trip.isKnown)
		require.NoError(t, trip.err)
		require.True(t, ada.playsAt(target)())
		assert.Equal(t, []int{1, 3, 4}, ada.items(), "the last was picked up in OnExit")
		assert.Equal(t, []int{2}, itemsIn(source.World()))
		assert.Equal(t, []string{gate}, target.gates)
		assert.Equal(t, "Ada", target.service.Account(ada.Session()))
		assert.Equal(t, login.Playing, ada.bot.State())
		assert.Zero(t, ada.passwords)
		assert.Empty(t, ada.problems)

		require.NoError(t, ada.Reconnect())
		r.until("a login that shows no used ticket", func() bool { return ada.passwords == 1 && ada.playsAt(target)() })
	})
}

// A round trip is what the client's transport measures: the link's delay, and the wait for a tick at each end.
func TestAnUndisturbedTripTakesUnderSixRoundTrips(t *testing.T) {
	for _, c := range []struct {
		tickRate int
		lag      time.Duration
	}{
		{30, 50 * time.Millisecond},
		{30, 99 * time.Millisecond}, {30, 100 * time.Millisecond}, {30, 199 * time.Millisecond}, {30, 200 * time.Millisecond}, {60, 100 * time.Millisecond},
	} {
		cfg := tickwire.ServerConfig{TickRate: c.tickRate}
		r := newRealm(t, 1, testdb.SQLite(t), nil, cfg, cfg)
		r.lag = c.lag
		ada := r.zones[0].enter("Ada")
		r.pass(3 * time.Second)
		roundTrip := ada.Transport().Stats().RTT
		var slowest time.Duration
		// More trips than MaxRedirects, each at another moment between two polls of the database.
		for i := 1; i <= 20; i++ {
			for range i {
				r.step()
			}
			start, target := r.sim.Now(), r.zones[i%2]
			ada.travel(target.destination(""))
			r.until("the arrival", ada.playsAt(target))
			slowest = max(slowest, r.sim.Now().Sub(start))
		}
		t.Logf("%d Hz, lag %v, round trip %v: at most %v, which is %.1f round trips",
			c.tickRate, c.lag, roundTrip.Round(time.Millisecond), slowest.Round(time.Millisecond), float64(slowest)/float64(roundTrip))
		assert.Less(t, slowest, 6*roundTrip)
		assert.Len(t, ada.ends, 20, "no attempt has failed")
	}
}

var errClosedForRepairs = errors.New("closed for repairs")

func TestATravellerThatIsTurnedAwayComesBack(t *testing.T) {
	kick := func(_ *zone, cfg *login.Config) {
		cfg.Travel.OnArrive = func(s *tickwire.Session, _ ecs.Entity, _ string) { s.KickWith(errClosedForRepairs) }
	}
	for name, c := range map[string]struct {
		server  tickwire.ServerConfig
		adjust  func(*zone, *login.Config)
		prepare func(target *zone, ada *wanderer, to *travel.Destination)
		reason  error
	}{
		"full": {
			server:  tickwire.ServerConfig{Net: netchan.ServerConfig{MaxPeers: 1}},
			prepare: func(z *zone, _ *wanderer, _ *travel.Destination) { z.enter("Bob") }, reason: netchan.ErrServerFull,
		},
		"draining":          {prepare: func(z *zone, _ *wanderer, _ *travel.Destination) { z.StartDrain() }, reason: netchan.ErrDraining},
		"dead":              {prepare: func(z *zone, _ *wanderer, _ *travel.Destination) { z.freeze(time.Hour) }, reason: netchan.ErrNoAnswer},
		"no database":       {prepare: func(z *zone, _ *wanderer, _ *travel.Destination) { z.link.down.Store(true) }, reason: login.ErrUnavailable},
		"another key":       {prepare: func(_ *zone, _ *wanderer, to *travel.Destination) { to.Key[0] = 9 }, reason: netchan.ErrKeyMismatch},
		"kicked on arrival": {adjust: kick, reason: errClosedForRepairs},
		"another address": {
			adjust: func(z *zone, cfg *login.Config) { cfg.Addr = fmt.Sprintf("zone%d.test:1", z.index) }, reason: travel.ErrBadTicket,
		},
		"can't load": {reason: netchan.ErrKicked, adjust: func(z *zone, cfg *login.Config) {
			if z.index == 1 {
				cfg.Load.Prototypes = func(string) (*ecs.Prototype, error) { return nil, errClosedForRepairs }
			}
		}},
		"the client refuses": {reason: errClosedForRepairs, prepare: func(_ *zone, ada *wanderer, _ *travel.Destination) {
			ada.OnRedirect(func(*tickwire.Destination) error { return errClosedForRepairs })
		}},
	} {
		t.Run(name, func(t *testing.T) {
			r := newRealm(t, 1, testdb.SQLite(t), c.adjust, tickwire.ServerConfig{}, c.server)
			source, target := r.zones[0], r.zones[1]
			ada, to := source.enter("Ada"), target.destination("")
			ada.pickUp()
			source.World().SetPrototype(ada.Session().Entity(), ecs.NewPrototype("Human"))
			if c.prepare != nil {
				c.prepare(target, ada, &to)
			}
			start := r.sim.Now()
			trip := ada.travel(to)
			r.until("the return", func() bool { return trip.isKnown() && ada.playsAt(source)() && len(ada.problems) > 0 })
			assert.Less(t, r.sim.Now().Sub(start), 5*time.Second)
			assert.ErrorIs(t, trip.err, travel.ErrReturned)
			assert.ErrorIs(t, ada.ends[len(ada.ends)-1], c.reason)
			assert.Equal(t, r.ledger.Items("Ada"), ada.items())
			assert.Equal(t, []login.Problem{login.TravelFailed}, ada.problems)
			assert.Equal(t, 1, source.returns)
			assert.Zero(t, ada.passwords)
			assert.NotContains(t, itemsIn(target.World()), 1)
		})
	}
}

func TestWithNoDatabaseThePlayerStays(t *testing.T) {
	r, source, target := twoZones(t, testdb.SQLite(t), nil)
	ada := source.enter("Ada")
	ada.pickUp()
	source.link.down.Store(true)
	trip := ada.travel(target.destination(""))
	r.until("the outcome", trip.isKnown)
	require.ErrorIs(t, trip.err, login.ErrUnavailable)
	r.pass(time.Second)
	require.True(t, ada.playsAt(source)())
	assert.Empty(t, ada.ends, "it has kept its connection")
	assert.Equal(t, []int{1, 2}, ada.items())
	assert.Equal(t, 1, source.returns)

	source.link.down.Store(false)
	r.pass(time.Second)
	assert.Equal(t, []int{1, 2}, itemsIn(saved(t, r.db, "ada")))
	assert.Zero(t, countTrips(t, r.db), "the save is retried without its trip")
}

func countTrips(t *testing.T, db testdb.DB) (n int) {
	require.NoError(t, db.SQL(t).QueryRow(`SELECT COUNT(*) FROM login_trips`).Scan(&n))
	return n
}

func TestWhenTheSourceTakesNobodyTheClientKeepsTryingTheTarget(t *testing.T) {
	r := newRealm(t, 1, testdb.SQLite(t), nil, tickwire.ServerConfig{}, tickwire.ServerConfig{Net: netchan.ServerConfig{MaxPeers: 1}})
	source, target := r.zones[0], r.zones[1]
	ada, bob := source.enter("Ada"), target.enter("Bob")
	source.Transport().StartDrain()
	trip := ada.travel(target.destination(""))
	r.pass(10 * time.Second)
	assert.InDelta(t, 12, len(ada.ends), 4, "it pauses between attempts")
	require.NoError(t, bob.Close())
	r.until("the outcome", trip.isKnown)
	require.NoError(t, trip.err)
	assert.Zero(t, ada.passwords)
}

func TestADrainingSourceWaitsForTheOutcomeOfATrip(t *testing.T) {
	for _, targetDrains := range []bool{false, true} {
		r, source, target := twoZones(t, testdb.SQLite(t), nil)
		ada, end := source.enter("Ada"), target
		ada.pickUp()
		if targetDrains {
			target.StartDrain()
			end = source
		}
		drained := source.StartDrain()
		isDrained := func() bool {
			select {
			case <-drained:
				return true
			default:
				return false
			}
		}
		start, trip := r.sim.Now(), ada.travel(target.destination(""))
		r.until("the outcome", func() bool {
			require.True(t, trip.isKnown() || !isDrained())
			return trip.isKnown() && ada.playsAt(end)()
		})
		assert.Equal(t, r.ledger.Items("Ada"), ada.items())
		assert.Zero(t, ada.passwords)
		require.NoError(t, ada.Close())
		r.until("the drain", isDrained)
		assert.Less(t, r.sim.Now().Sub(start), 5*time.Second)
	}
}

func TestATripOutlivesItsSource(t *testing.T) {
	r, source, target := twoZones(t, testdb.SQLite(t), nil)
	ada := source.enter("Ada")
	trip := ada.travel(target.destination(""))
	r.until("the ticket", func() bool { return ada.ticket != nil })
	source.finishJobs()
	require.NoError(t, errors.Join(source.Close("drained"), source.service.Close(t.Context())))
	require.ErrorIs(t, trip.err, travel.ErrOutcomeUnknown)
	r.until("the arrival", ada.playsAt(target))
	assert.Zero(t, ada.passwords)
}

// keepTickets has a client stop when it is sent on a trip, and returns the two tickets that it was given.
func keepTickets(ada *wanderer, to travel.Destination) (trip *outcome, out, back []byte) {
	ada.OnRedirect(func(to *tickwire.Destination) error {
		if t, _ := ticket.Parse(to.Token); t.IsReturn() {
			back = to.Token
			return ada.Close()
		}
		return errClosedForRepairs
	})
	trip = ada.travel(to)
	ada.realm.until("the tickets", func() bool { return back != nil })
	return trip, ada.ticket, back
}

func (z *zone) refuses(token []byte) {
	z.realm.t.Helper()
	c := z.dial("Ada", tickwire.ClientConfig{Token: token})
	z.realm.until("the verdict", func() bool { return c.Err() != nil || c.plays() })
	assert.ErrorIs(z.realm.t, c.Err(), travel.ErrBadTicket)
}

func TestTickets(t *testing.T) {
	type rig struct {
		*realm
		source, target *zone
		trip           *outcome
		out, back      []byte
	}
	for name, test := range map[string]func(*testing.T, rig){
		"work once": func(t *testing.T, r rig) {
			first, second := r.target.dial("Ada", tickwire.ClientConfig{Token: r.out}), r.target.dial("Ada", tickwire.ClientConfig{Token: r.out})
			r.pass(2 * time.Second)
			assert.NotEqual(t, first.plays(), second.plays())
			assert.Equal(t, 1, r.target.heroes())
			back := r.source.dial("Ada", tickwire.ClientConfig{Token: r.back})
			r.until("the return of one that never said it had arrived", back.plays)
			assert.Zero(t, r.target.heroes())
			r.source.refuses(r.back)
			r.target.refuses(r.out)
			assert.True(t, back.plays())
		},
		"work only at their own server": func(_ *testing.T, r rig) {
			r.source.refuses(r.out)
			r.target.refuses(r.back)
			r.until("the arrival", r.target.dial("Ada", tickwire.ClientConfig{Token: r.out}).plays)
		},
		"can't be guessed": func(_ *testing.T, r rig) {
			r.out[len(r.out)-1] ^= 1
			r.target.refuses(r.out)
		},
		"expire by the source's ticks": func(t *testing.T, r rig) {
			r.until("the outcome", r.trip.isKnown)
			assert.ErrorIs(t, r.trip.err, travel.ErrAbandoned)
			r.target.refuses(r.out)
			r.source.refuses(r.back)
		},
		"expire by the database's clock": func(t *testing.T, r rig) {
			r.source.crash()
			r.db.Exec(t, `UPDATE login_trips SET expires_at = expires_at - 10000`)
			account, err := r.target.service.CheckTicket(t.Context(), r.out)
			require.NoError(t, err)
			assert.Equal(t, "Ada", account)
			r.db.Exec(t, `UPDATE login_trips SET expires_at = expires_at - 20000`)
			_, err = r.target.service.CheckTicket(t.Context(), r.out)
			require.ErrorIs(t, err, travel.ErrBadTicket)
			r.target.refuses(r.out)
			r.source.refuses(r.back)
		},
		"are voided by a login, which does not wait": func(t *testing.T, r rig) {
			start := r.sim.Now()
			r.target.enter("Ada")
			assert.Less(t, r.sim.Now().Sub(start), 2*time.Second)
			r.target.refuses(r.out)
			r.source.refuses(r.back)
			assert.ErrorIs(t, r.trip.err, login.ErrSuperseded)
		},
		"are swept away": func(t *testing.T, r rig) {
			r.pass(time.Second)
			r.db.Exec(t, `UPDATE login_trips SET expires_at = expires_at - 700000`)
			bob := r.target.enter("Bob")
			r.until("the outcome", bob.travel(r.source.destination("")).isKnown)
			assert.Equal(t, 1, countTrips(t, r.db))
		},
	} {
		t.Run(name, func(t *testing.T) {
			testdb.Each(t, func(t *testing.T, db testdb.DB) {
				var r rig
				r.realm, r.source, r.target = twoZones(t, db, nil)
				r.trip, r.out, r.back = keepTickets(r.source.enter("Ada"), r.target.destination(""))
				test(t, r)
			})
		})
	}
}

func TestArrivingVoidsTheReturnTicket(t *testing.T) {
	r, source, target := twoZones(t, testdb.SQLite(t), nil)
	ada := source.enter("Ada")
	var back []byte
	ada.OnRedirect(func(to *tickwire.Destination) error {
		if t, _ := ticket.Parse(to.Token); t.IsReturn() {
			back = to.Token
			target.freeze(0)
		}
		return nil
	})
	// The client shows its return ticket to the hook when the first attempt fails, and the source then turns it away.
	source.Transport().StartDrain()
	target.freeze(time.Hour)
	trip := ada.travel(target.destination(""))
	r.until("the outcome", trip.isKnown)
	require.NoError(t, trip.err)
	require.NotNil(t, back)
	_, err := source.service.CheckTicket(t.Context(), back)
	assert.ErrorIs(t, err, travel.ErrBadTicket)
}

func TestAnOutsideAccountTravelsPastAdmit(t *testing.T) {
	testdb.Each(t, func(t *testing.T, db testdb.DB) {
		const id = "studio:\x00\xff4711"
		var r *realm
		admit := func(index int) tickwire.ServerConfig {
			return tickwire.ServerConfig{Admit: func(ctx context.Context, a *tickwire.Applicant) error {
				if travel.IsTicket(a.Token) {
					_, err := r.zones[index].service.CheckTicket(ctx, a.Token)
					return err
				}
				*tickwire.Data[login.Identity](a) = login.Identity{ID: string(a.Token), Name: "Ada"}
				return nil
			}}
		}
		r = newRealm(t, 1, db, func(_ *zone, cfg *login.Config) {
			cfg.Identify = func(s *tickwire.Session) (login.Identity, bool) { return *tickwire.Data[login.Identity](s), true }
		}, admit(0), admit(1))
		source, target := r.zones[0], r.zones[1]
		// Admit runs on a goroutine of its own, which the simulated clock must not leave behind.
		slowly := func(done func() bool) func() bool {
			return func() bool { time.Sleep(5 * time.Millisecond); return done() }
		}
		ada := source.dial("Ada", tickwire.ClientConfig{Token: []byte(id)})
		r.until("the login", slowly(ada.plays))
		ada.travel(target.destination(""))
		r.until("the arrival", slowly(ada.playsAt(target)))
		assert.Equal(t, "id:"+id, target.service.Account(ada.Session()))

		require.NoError(t, target.service.Leave(ada.Session(), ""))
		r.until("playing again", ada.plays)
		assert.Equal(t, "id:"+id, target.service.Account(ada.Session()))
		assert.Zero(t, ada.passwords)

		late := target.dial("Ada", tickwire.ClientConfig{Token: ada.ticket})
		r.until("the refusal", slowly(func() bool { return late.Err() != nil }))
		assert.ErrorIs(t, late.Err(), netchan.ErrRejected)
		assert.ErrorIs(t, late.Err(), travel.ErrBadTicket)
	})
}

func TestARiderStaysBehind(t *testing.T) {
	r, source, target := twoZones(t, testdb.SQLite(t), nil)
	ada, bob := source.enter("Ada"), source.enter("Bob")
	require.NoError(t, source.World().SetParent(bob.Session().Entity(), ada.Session().Entity()))
	r.until("the outcome", ada.travel(target.destination("")).isKnown)
	assert.True(t, bob.playsAt(source)())
	assert.Equal(t, []int{1, 1}, []int{source.heroes(), target.heroes()})
}

func TestATripThatCannotStartChangesNothing(t *testing.T) {
	r, source, target := twoZones(t, testdb.SQLite(t), nil)
	ada := source.enter("Ada")
	character := ada.Session().Entity()
	for _, to := range []travel.Destination{{}, {Addr: "no spaces:1"}, {Addr: "127.0.0.1:0"}, target.destination(strings.Repeat("g", travel.MaxGate+1))} {
		assert.ErrorIs(t, ada.travel(to).err, login.ErrInvalid, to.Addr)
	}
	source.service.Travel(nil, target.destination(""), func(err error) { assert.ErrorIs(t, err, login.ErrNotPlaying) })
	assert.Equal(t, character, ada.Session().Entity())

	first, second := ada.travel(target.destination("")), ada.travel(target.destination(""))
	require.ErrorIs(t, second.err, travel.ErrNotPlaying)
	r.until("the outcome", first.isKnown)
	require.NoError(t, first.err)

	_, err := login.New(source.Server.Server, source.store, login.Config{Travel: travel.Config{TicketLifetime: -1}})
	assert.ErrorIs(t, err, login.ErrInvalid)
}

func TestADeadlineKeepsItsTicksOnATrip(t *testing.T) {
	type gun struct {
		ReadyAt ecs.Tick `save:"deadline"`
	}
	var ticksLeft ecs.Tick
	r, source, target := twoZones(t, testdb.SQLite(t), func(z *zone, cfg *login.Config) {
		w := z.World()
		require.NoError(t, ecs.Register[gun](w, "Gun", ecs.TypeOptions{Save: true}))
		cfg.Travel.OnArrive = func(_ *tickwire.Session, e ecs.Entity, _ string) {
			ticksLeft = ecs.StoreOf[gun](w).Get(e).ReadyAt - w.Tick()
		}
	})
	r.pass(10 * time.Second)
	target.crash() // so that the two count different ticks
	ada := source.enter("Ada")
	ecs.StoreOf[gun](source.World()).Set(ada.Session().Entity(), gun{source.World().Tick() + 90})
	r.until("the outcome", ada.travel(target.destination("")).isKnown)
	assert.EqualValues(t, 90, ticksLeft)
}
