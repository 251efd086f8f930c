package local_test

import (
	"errors"
	"flag"
	"fmt"
	"maps"
	"math/rand/v2"
	"os/exec"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tickwire/tickwire"
	"github.com/tickwire/tickwire/ecs"
	"github.com/tickwire/tickwire/internal/testsize"
	"github.com/tickwire/tickwire/kit/rooms"
	"github.com/tickwire/tickwire/kit/travel"
	"github.com/tickwire/tickwire/kit/travel/local"
	"github.com/tickwire/tickwire/netchan"
	"github.com/tickwire/tickwire/netchan/link"
)

var (
	seeds     = flag.Int("seeds", testsize.Choose(1, 2), "how many random games the travellers play")
	firstSeed = flag.Uint64("seed", 1, "the seed of the first")

	errClosedForRepairs = errors.New("closed for repairs")
	toBlue              = travel.Destination{Addr: "/blue", Gate: "north"}
)

func TestATripMovesTheCharacterToANewRoom(t *testing.T) {
	g := newRig(t, 1, rooms.Config{})
	ada, bob := g.enter("/red"), g.enter("/red")
	red := ada.room()
	require.NoError(t, red.server.World().SetParent(bob.session().Entity(), ada.session().Entity()))
	g.pass(3 * time.Second)
	ada.hero().ReadyAt = red.server.World().Tick() + 1000
	var ticksLeft ecs.Tick
	g.setup = func(r *room, cfg *local.Config) error {
		arrive := cfg.Travel.OnArrive
		cfg.Travel.OnArrive = func(s *tickwire.Session, e ecs.Entity, gate string) {
			ticksLeft = ecs.StoreOf[hero](r.server.World()).Get(e).ReadyAt - r.server.World().Tick()
			arrive(s, e, gate)
		}
		return nil
	}

	trip := ada.travel(toBlue)
	assert.Equal(t, 1, g.heroes(), "the character leaves at once")
	g.until("the outcome", trip.isKnown)
	require.NoError(t, trip.err)
	require.True(t, ada.playsIn("blue")())
	assert.Equal(t, []int{1, 3}, ada.items())
	assert.Equal(t, []string{"north"}, ada.room().gates)
	assert.EqualValues(t, 1000, ticksLeft)
	assert.True(t, bob.playsIn("red")(), "a rider stays behind")
	assert.Equal(t, 2, g.heroes(), "the hero that the join hook spawned is gone")
	assert.Empty(t, g.gone)
	assert.Zero(t, g.host.Load().Reserved)
}

// A round trip is what the client's transport measures: the link's delay, and the wait for a tick at each end.
func TestAnUndisturbedTripTakesUnderSixRoundTrips(t *testing.T) {
	for _, lag := range []time.Duration{50 * time.Millisecond, 99 * time.Millisecond, 100 * time.Millisecond, 199 * time.Millisecond, 200 * time.Millisecond} {
		g := newRig(t, 1, rooms.Config{})
		g.link.Lag = lag
		ada := g.enter("/room0")
		g.pass(3 * time.Second)
		roundTrip := ada.Transport().Stats().RTT
		var slowest time.Duration
		for i := 1; i <= 20; i++ {
			start, target := g.now, fmt.Sprint("room", i%3)
			ada.travel(travel.Destination{Addr: "/" + target})
			g.until("the arrival", ada.playsIn(target))
			slowest = max(slowest, g.now.Sub(start))
		}
		t.Logf("lag %v, round trip %v: at most %v, which is %.1f round trips",
			lag, roundTrip.Round(time.Millisecond), slowest.Round(time.Millisecond), float64(slowest)/float64(roundTrip))
		assert.Less(t, slowest, 6*roundTrip)
		assert.Len(t, ada.ends, 20, "no attempt has failed")
	}
}

func TestATripThatCannotStartChangesNothing(t *testing.T) {
	g := newRig(t, 1, rooms.Config{Seats: 1, MaxRooms: 3})
	ada := g.enter("/red")
	g.enter("/full")
	g.enter("/draining").room().server.StartDrain()
	character := ada.session().Entity()
	for to, want := range map[travel.Destination]error{
		{Addr: "/full"}: netchan.ErrServerFull, {Addr: "/draining"}: netchan.ErrDraining, {Addr: "/fourth"}: rooms.ErrTooManyRooms,
		{}: travel.ErrInvalid, {Addr: "/"}: travel.ErrInvalid, {Addr: "/no spaces"}: travel.ErrInvalid, {Addr: hostAddr + "/full"}: travel.ErrInvalid,
		{Addr: "/full", Gate: strings.Repeat("g", travel.MaxGate+1)}: travel.ErrInvalid,
	} {
		assert.ErrorIs(t, ada.travel(to).err, want, to.Addr)
	}
	var err error
	g.rooms["full"].service.Travel(ada.session(), toBlue, func(e error) { err = e })
	require.ErrorIs(t, err, travel.ErrNotPlaying)
	g.pass(time.Second)
	assert.Equal(t, character, ada.session().Entity())
	assert.Empty(t, ada.ends)
	assert.Zero(t, g.host.Load().Reserved)
}

// The source is private and has one seat, and would close as empty before the client is back.
func TestATravellerThatIsTurnedAwayComesBack(t *testing.T) {
	after := func(f func(*room, *tickwire.Session)) func(*room, *local.Config) error {
		return func(r *room, cfg *local.Config) error {
			arrive := cfg.Travel.OnArrive
			cfg.Travel.OnArrive = func(s *tickwire.Session, e ecs.Entity, gate string) { arrive(s, e, gate); f(r, s) }
			return nil
		}
	}
	for name, c := range map[string]struct {
		setup func(*room, *local.Config) error
		items []int
	}{
		"can't be opened":    {func(*room, *local.Config) error { return errClosedForRepairs }, []int{1}},
		"is not in the hub":  {func(r *room, _ *local.Config) error { r.skip = true; return nil }, []int{1}},
		"panics at once":     {func(r *room, _ *local.Config) error { r.doomed = true; return nil }, []int{1}},
		"panics in OnArrive": {after(func(*room, *tickwire.Session) { panic("no") }), []int{1, 2}},
		"panics later":       {after(func(r *room, _ *tickwire.Session) { r.doomed = true }), []int{1, 2}},
		"kicks":              {after(func(_ *room, s *tickwire.Session) { s.Kick("no") }), []int{1, 2}},
		"can't load": {func(_ *room, cfg *local.Config) error {
			cfg.Load.Prototypes = func(string) (*ecs.Prototype, error) { return nil, errClosedForRepairs }
			return nil
		}, []int{1}},
	} {
		t.Run(name, func(t *testing.T) {
			g := newRig(t, 1, rooms.Config{EmptyTimeout: 100 * time.Millisecond})
			seats, err := g.host.Reserve(rooms.Reservation{Room: rooms.Spec{Name: "red", Seats: 1, Private: true}, Create: true, Seats: 1})
			require.NoError(t, err)
			ada := g.enter(tickwire.JoinAddr("", "red", seats[0]))
			w := ada.room().server.World()
			deck := w.Spawn()
			require.NoError(t, w.SetParent(ada.session().Entity(), deck))
			w.SetPrototype(ada.session().Entity(), ecs.NewPrototype("Human"))
			g.setup = c.setup
			start, trip := g.now, ada.travel(toBlue)
			g.until("the return", func() bool { return trip.isKnown() && ada.playsIn("red")() })
			assert.Less(t, g.now.Sub(start), 2*time.Second)
			require.ErrorIs(t, trip.err, travel.ErrReturned)
			assert.Equal(t, c.items, ada.items())
			assert.Equal(t, deck, w.Parent(ada.session().Entity()))
			assert.Equal(t, 1, g.heroes())
			assert.Empty(t, g.gone)
			assert.Zero(t, g.host.Load().Reserved)

			require.NoError(t, ada.Close())
			g.pass(time.Second)
			assert.Zero(t, g.host.Load().Taken, "the seat is kept only once")
		})
	}
}

func TestATravellerThatCannotTravelOnStillComesBack(t *testing.T) {
	for name, c := range map[string]struct {
		onward    travel.Destination
		kickFirst bool
		want      error
	}{
		"it has been turned away": {travel.Destination{Addr: "/green"}, true, travel.ErrNotPlaying},
		"there is no such place":  {travel.Destination{Addr: "green"}, false, travel.ErrInvalid},
	} {
		t.Run(name, func(t *testing.T) {
			g := newRig(t, 1, rooms.Config{})
			ada := g.enter("/red")
			var onward error
			g.setup = func(r *room, cfg *local.Config) error {
				arrive := cfg.Travel.OnArrive
				cfg.Travel.OnArrive = func(s *tickwire.Session, e ecs.Entity, gate string) {
					arrive(s, e, gate)
					if c.kickFirst {
						s.Kick("no")
					}
					r.service.Travel(s, c.onward, func(err error) { onward = err })
					s.Kick("no")
				}
				return nil
			}
			trip := ada.travel(toBlue)
			g.until("the trip's end", trip.isKnown)
			require.ErrorIs(t, trip.err, travel.ErrReturned)
			require.ErrorIs(t, onward, c.want)
			g.until("the return", ada.playsIn("red"))
			assert.Equal(t, []int{1, 2}, ada.items())
			assert.Equal(t, 1, g.heroes())
			assert.Zero(t, g.host.Load().Reserved)
		})
	}
}

func TestTickets(t *testing.T) {
	type tickets struct {
		*rig
		trip      *outcome
		out, back tickwire.Destination
	}
	show := func(g *rig, room string, to tickwire.Destination) *player {
		p := g.dial("/"+room, to.Token)
		g.until("the verdict", func() bool { return p.err != nil || p.plays() })
		return p
	}
	for name, test := range map[string]func(*testing.T, tickets){
		"work once": func(t *testing.T, g tickets) {
			require.NoError(t, g.rooms["blue"].service.CheckTicket(g.out.Token))
			there := show(g.rig, "blue", g.out)
			require.NoError(t, there.err)
			require.ErrorIs(t, g.rooms["blue"].service.CheckTicket(g.out.Token), travel.ErrBadTicket)
			require.ErrorIs(t, show(g.rig, "blue", g.out).err, travel.ErrBadTicket)
			// This client never says that it has arrived, so the character can still be called back.
			there.room().give(there.session().Entity())
			back := show(g.rig, "red", g.back)
			assert.Equal(t, []int{1, 2, 3}, back.items())
			require.ErrorIs(t, show(g.rig, "red", g.back).err, travel.ErrBadTicket)
			assert.Error(t, there.err)
			assert.Equal(t, 1, g.heroes())
		},
		"are void once the character has travelled on": func(t *testing.T, g tickets) {
			show(g.rig, "blue", g.out).travel(travel.Destination{Addr: "/green"})
			require.ErrorIs(t, show(g.rig, "red", g.back).err, travel.ErrBadTicket)
			assert.NoError(t, g.trip.err)
		},
		"work only in their own room": func(t *testing.T, g tickets) {
			require.ErrorIs(t, show(g.rig, "green", g.out).err, travel.ErrBadTicket)
			require.ErrorIs(t, show(g.rig, "blue", g.back).err, travel.ErrBadTicket)
			assert.NoError(t, show(g.rig, "blue", g.out).err)
		},
		"expire": func(t *testing.T, g tickets) {
			g.until("the outcome", g.trip.isKnown)
			require.ErrorIs(t, g.trip.err, travel.ErrAbandoned)
			assert.Equal(t, map[string][]int{"p0#1": {1}}, g.gone)
			require.ErrorIs(t, show(g.rig, "blue", g.out).err, travel.ErrBadTicket)
			require.ErrorIs(t, show(g.rig, "red", g.back).err, travel.ErrBadTicket)
			assert.Zero(t, g.heroes())
		},
		"outlive their source": func(t *testing.T, g tickets) {
			g.rooms["red"].doomed = true
			g.until("the outcome", g.trip.isKnown)
			require.ErrorIs(t, g.trip.err, travel.ErrOutcomeUnknown)
			assert.Equal(t, []int{1, 2}, show(g.rig, "blue", g.out).items())
		},
	} {
		t.Run(name, func(t *testing.T) {
			g := tickets{rig: newRig(t, 1, rooms.Config{})}
			g.trip, g.out, g.back = g.enter("/red").keepTickets(toBlue)
			test(t, g)
		})
	}
}

// Each fault strikes at each tick of a trip. A character leaves the game only with a room that its client plays in, or with its client.
func TestAFaultAtEveryStepOfATrip(t *testing.T) {
	for name, fault := range map[string]func(*rig, *player){
		"the target panics": func(g *rig, _ *player) { g.rooms["blue"].doomed = true },
		"the target closes": func(g *rig, _ *player) { g.rooms["blue"].Close("closing") },
		"the target drains": func(g *rig, _ *player) { g.rooms["blue"].server.StartDrain() },
		"the source panics": func(g *rig, _ *player) { g.rooms["red"].doomed = true },
		"the client stops":  func(_ *rig, ada *player) { ada.frozen = true },
	} {
		t.Run(name, func(t *testing.T) {
			const steps = 26
			for step := range steps {
				g := newRig(t, 1, rooms.Config{EmptyTimeout: time.Minute})
				_, err := g.host.Create(rooms.Spec{Name: "blue"})
				require.NoError(t, err)
				ada := g.enter("/red")
				who, trip := ada.hero().Name, ada.travel(toBlue)
				g.pass(time.Duration(step) * interval)
				require.True(t, trip.isKnown() || step < steps-1, "the steps cover a whole trip")
				hasBeenSent := len(g.rooms["blue"].gates) > 0
				fault(g, ada)
				g.pass(lifetime + time.Second)

				require.True(t, trip.isKnown(), "step %d", step)
				if items, isGone := g.gone[who]; isGone {
					assert.Equal(t, g.ledger.Items(who), items, "step %d", step)
					assert.Zero(t, g.heroes(), "step %d", step)
					assert.True(t, ada.frozen || hasBeenSent && strings.HasPrefix(name, "the target"), "step %d: %v", step, ada.ends)
					continue
				}
				require.True(t, ada.plays(), "step %d: %v", step, ada.ends)
				assert.Equal(t, g.ledger.Items(who), ada.items(), "step %d", step)
				assert.Equal(t, 1, g.heroes(), "step %d", step)
			}
		})
	}
}

// The character plays on, or leaves the game once and with all that it has, also when no room is left.
func TestATripThatFailsAfterItsSourceHasClosedLosesNothing(t *testing.T) {
	closeBoth := func(g *rig) {
		for _, room := range g.host.Rooms() {
			if room.Name != "green" {
				g.host.Room(room.Name).Close("closing")
			}
		}
	}
	for name, fault := range map[string]func(*rig){
		"the host drains": func(g *rig) { g.host.StartDrain() },
		"both close":      closeBoth,
		"both close, and another room stays": func(g *rig) {
			_, err := g.host.Create(rooms.Spec{Name: "green", Keep: true})
			require.NoError(g.t, err)
			closeBoth(g)
		},
		"both close, and then the room that took the trip over": func(g *rig) {
			green, err := g.host.Create(rooms.Spec{Name: "green", Keep: true})
			require.NoError(g.t, err)
			closeBoth(g)
			g.pass(2 * time.Second)
			green.Close("closing")
		},
	} {
		t.Run(name, func(t *testing.T) {
			for step := 0; step < 26; step += 2 {
				g := newRig(t, 1, rooms.Config{})
				ada := g.enter("/red")
				who, trip := ada.hero().Name, ada.travel(toBlue)
				g.pass(time.Duration(step) * interval)
				fault(g)
				g.pass(lifetime + time.Second)

				require.True(t, trip.isKnown(), "step %d", step)
				if ada.plays() {
					assert.Equal(t, g.ledger.Items(who), ada.items(), "step %d", step)
					assert.Empty(t, g.gone, "step %d", step)
				} else {
					assert.Equal(t, map[string][]int{who: g.ledger.Items(who)}, g.gone, "step %d", step)
					assert.Zero(t, g.heroes(), "step %d", step)
				}
			}
		})
	}
}

// This is how a match ends: its players are sent on, to a room that has yet to open, and it closes.
func TestATripGoesOnWhenTheOnlyOpenRoomCloses(t *testing.T) {
	g := newRig(t, 1, rooms.Config{})
	ada := g.enter("/red")
	red := ada.room()
	ada.travel(toBlue)
	red.Close("the match is over")
	g.until("the arrival", ada.playsIn("blue"))
	g.pass(lifetime + time.Second)
	assert.Equal(t, []int{1, 2}, ada.items())
	assert.Empty(t, g.gone)
}

func TestReconnectAfterATripMakesTheRoomAgain(t *testing.T) {
	g := newRig(t, 1, rooms.Config{})
	ada := g.enter("/red")
	g.until("the outcome", ada.travel(toBlue).isKnown)
	ada.room().Close("closing")
	g.until("the goodbye", func() bool { return ada.err != nil })
	ada.err = ada.Reconnect()
	g.until("a new session", func() bool { return ada.err != nil || ada.playsIn("blue")() })
	assert.NoError(t, ada.err)
}

func TestRandomTravelsAgainstTheLedger(t *testing.T) {
	for seed := *firstSeed; seed < *firstSeed+uint64(*seeds); seed++ {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) { playRandomTravels(t, seed) })
	}
}

func playRandomTravels(t *testing.T, seed uint64) {
	const players = 8
	g, random := newRig(t, seed, rooms.Config{Seats: 5, EmptyTimeout: time.Second}), rand.New(rand.NewPCG(seed, 0))
	g.link = link.Conditions{Lag: 80 * time.Millisecond, Jitter: 30 * time.Millisecond, Loss: 5, Reorder: 2, Duplicate: 2}
	anyRoom := func() string { return fmt.Sprint("room", random.IntN(4)) }
	var active []*player
	for range players {
		active = append(active, g.dial("/"+anyRoom(), nil))
	}
	var outcomes []*outcome
	names := map[string]bool{}
	for range 90 * time.Second / interval {
		for i, p := range active {
			if p.err != nil || random.IntN(1500) == 0 {
				p.frozen = true
				active[i] = g.dial("/"+anyRoom(), nil)
			}
			if !p.plays() || p.frozen {
				continue
			}
			r, e, name := p.room(), p.session().Entity(), p.hero().Name
			names[name] = true
			if random.IntN(10) == 0 {
				r.give(e)
			}
			if items := slices.Collect(r.server.World().Children(e)); len(items) > 0 && random.IntN(8) == 0 {
				r.server.World().Delete(items[random.IntN(len(items))])
				g.ledger.Change(name, r.place, p.items())
			}
			if random.IntN(15) == 0 {
				outcomes = append(outcomes, p.travel(travel.Destination{Addr: "/" + anyRoom()}))
			}
		}
		if r := g.rooms[anyRoom()]; r != nil && random.IntN(90) == 0 {
			[]func(){func() { r.doomed = true }, func() { r.Close("closing") }, func() { r.server.StartDrain() }}[random.IntN(3)]()
		}
		g.step()
	}
	g.pass(lifetime + 15*time.Second)

	// Each character is now in one room or has left the game once, with what the ledger says.
	found := maps.Clone(g.gone)
	for _, r := range g.rooms {
		for e, h := range ecs.StoreOf[hero](r.server.World()).All() {
			require.NotContains(t, found, h.Name)
			found[h.Name] = carried(r.server.World(), e)
		}
	}
	for name := range names {
		require.Contains(t, found, name, "it is lost")
		require.Equal(t, g.ledger.Items(name), found[name], name)
	}
	counts := map[string]int{}
	for _, o := range outcomes {
		require.True(t, o.isKnown())
		text := fmt.Sprint(o.err)
		counts[text[strings.LastIndex(text, ":")+1:]]++
	}
	t.Log(len(outcomes), "trips:", counts)
	require.Greater(t, counts["<nil>"], 20)
	assert.Zero(t, g.host.Load().Reserved)
}

func TestNoDatabaseIsLinked(t *testing.T) {
	deps, err := exec.CommandContext(t.Context(), "go", "list", "-deps", ".").Output()
	require.NoError(t, err)
	require.Contains(t, string(deps), "kit/rooms")
	assert.NotContains(t, string(deps), "database/sql")
	assert.NotContains(t, string(deps), "kit/login")
}
