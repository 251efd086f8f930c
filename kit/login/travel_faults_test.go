package login_test

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tickwire/tickwire"
	"github.com/tickwire/tickwire/ecs"
	"github.com/tickwire/tickwire/internal/testsize"
	"github.com/tickwire/tickwire/kit/login"
	"github.com/tickwire/tickwire/kit/login/internal/testdb"
	"github.com/tickwire/tickwire/kit/simtest"
	"github.com/tickwire/tickwire/netchan"
	"github.com/tickwire/tickwire/netchan/link"
)

var (
	seeds     = flag.Int("seeds", testsize.Choose(1, 2), "how many random games the travellers play")
	firstSeed = flag.Uint64("seed", 1, "the seed of the first")
)

// Each fault strikes at each tick of a trip, from the call until after the source has learned of the arrival.
func TestAFaultAtEveryStepOfATrip(t *testing.T) {
	const (
		outage = 8 * time.Second // longer than the HandoverTimeout
		steps  = 16
	)
	// A fault returns what ends it, if it does not end by itself.
	type fault func(z *zone, ada *wanderer) (end func())
	set := func(flag interface{ Store(bool) }) func() {
		flag.Store(true)
		return func() { flag.Store(false) }
	}
	faults := map[string]fault{
		"restarts":       func(z *zone, _ *wanderer) func() { z.crash(); return nil },
		"dies":           func(z *zone, _ *wanderer) func() { z.freeze(time.Hour); return z.crash },
		"freezes":        func(z *zone, _ *wanderer) func() { z.freeze(outage); return nil },
		"loses database": func(z *zone, _ *wanderer) func() { return set(&z.link.down) },
		"loses answers":  func(z *zone, _ *wanderer) func() { return set(&z.link.losesAnswers) },
		"freezes while the player logs in elsewhere": func(z *zone, ada *wanderer) func() {
			z.freeze(outage)
			require.NoError(z.realm.t, ada.Connect(tickwire.Destination{Addr: z.realm.zones[1-z.index].Addr().String()}))
			return nil
		},
		"is out of reach for a while": func(_ *zone, ada *wanderer) func() {
			ada.Block(simtest.BothWays)
			return func() { ada.Block(0) }
		},
		"loses the client": func(z *zone, ada *wanderer) func() {
			ada.Block(simtest.BothWays)
			return func() {
				ada.Block(0)
				require.NoError(z.realm.t, ada.Connect(tickwire.Destination{Addr: z.Addr().String()}))
			}
		},
	}
	for name, fault := range faults {
		for victim, role := range []string{"source", "target"} {
			t.Run(role+" "+name, func(t *testing.T) {
				t.Parallel()
				cfg := tickwire.ServerConfig{TickRate: tickRate}
				r := newRealm(t, 1, testdb.SQLite(t), nil, cfg, cfg)
				for step := range steps {
					ada := r.zones[0].enter(fmt.Sprint("Ada", step))
					ada.pickUp()
					trip := ada.travel(r.zones[1].destination(""))
					for range step {
						r.step()
					}
					hadTicket, hadArrived := ada.ticket != nil, ada.playsAt(r.zones[1])()
					// What a server has sent outlives it, so a client may yet arrive at one that has just died.
					mayArrive := len(r.zones[1].gates) > 0
					require.True(t, hadArrived || step < steps-2, "the steps cover a whole trip")
					end := fault(r.zones[victim], ada)
					play := func(d time.Duration) {
						for range d * tickRate / time.Second {
							ada.stayConnected()
							r.step()
						}
					}
					play(outage)
					if ada.plays() && !ada.zone().isFrozen() {
						ada.pickUp() // which a server that wakes must not write over
					}
					if end != nil {
						end()
					}
					play(2 * time.Second)
					r.until("play", func() bool { ada.stayConnected(); return ada.plays() })
					play(time.Second)

					assert.Equal(t, 1, r.zones[0].heroes()+r.zones[1].heroes(), "step %d", step)
					assert.Equal(t, r.ledger.Items(ada.name), ada.items(), "step %d", step)
					// Only the crash of the server that it is playing on may cost a player its login.
					crashed := name == "restarts" || name == "dies"
					isOnVictim := victim == 0 && !hadTicket || victim == 1 && mayArrive
					// So may losing the connection before the ticket has come.
					logsIn := name == "loses the client" || name == "freezes while the player logs in elsewhere" || name == "is out of reach for a while" && !hadTicket
					if !logsIn && (!crashed || !isOnVictim) {
						assert.Zero(t, ada.passwords, "step %d: %v", step, ada.ends)
					}
					if trip.isKnown() && trip.err == nil {
						assert.NotEmpty(t, r.zones[1].gates, "step %d", step)
					}
					require.NoError(t, ada.Close())
					r.until("the exit", func() bool { return r.zones[0].heroes()+r.zones[1].heroes() == 0 })
					r.pass(time.Second)
					assert.Equal(t, r.ledger.Items(ada.name), itemsIn(saved(t, r.db, fmt.Sprint("ada", step))), "step %d", step)
					r.zones[1].gates = nil
				}
			})
		}
	}
}

func TestRandomTravelsAgainstTheLedger(t *testing.T) {
	for seed := *firstSeed; seed < *firstSeed+uint64(*seeds); seed++ {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			t.Parallel()
			playRandomTravels(t, seed)
		})
	}
}

// heirlooms is how many items each player is created with. They are only ever traded, and have negative numbers.
const heirlooms = 3

// withHeirlooms has each new character, named by a letter and its number, start with its own.
func withHeirlooms(w *ecs.World, cfg *login.Config) {
	create := cfg.Create
	cfg.Create = func(s *tickwire.Session, name string) (ecs.Entity, error) {
		var n int
		if _, err := fmt.Sscanf(name, "p%d", &n); err != nil {
			return ecs.Entity{}, err
		}
		e, err := create(s, name)
		for i := range heirlooms {
			give(w, e, -1-n*heirlooms-i)
		}
		return e, err
	}
}

// pick returns one of a character's heirlooms, or of its other items, or zero.
func pick(w *ecs.World, owner ecs.Entity, heirloom bool, random *rand.Rand) ecs.Entity {
	found := slices.DeleteFunc(slices.Collect(w.Children(owner)), func(e ecs.Entity) bool { return (ecs.StoreOf[item](w).Get(e).ID < 0) != heirloom })
	if len(found) == 0 {
		return ecs.Entity{}
	}
	return found[random.IntN(len(found))]
}

func requireEachHeirloomOnce(t *testing.T, db testdb.DB, players int) {
	var want, got []int
	for n := range players {
		got = append(got, slices.DeleteFunc(itemsIn(saved(t, db, fmt.Sprint("p", n))), func(id int) bool { return id > 0 })...)
		for i := range heirlooms {
			want = append(want, -1-n*heirlooms-i)
		}
	}
	require.ElementsMatch(t, want, got)
}

func playRandomTravels(t *testing.T, seed uint64) {
	const players, ticks = 6, 120 * tickRate
	cfg := tickwire.ServerConfig{TickRate: tickRate, Net: netchan.ServerConfig{Timeout: 10 * time.Second}}
	small := cfg
	small.Net.MaxPeers = 2
	if seed%3 == 0 {
		cfg.ResumeWindow = 15 * time.Second
	}
	r := newRealm(t, seed, testdb.SQLite(t), func(z *zone, cfg *login.Config) { withHeirlooms(z.World(), cfg) }, cfg, cfg, small)
	random := r.sim.Rand()
	// A server that is cut off can't take a trade back, so a game has either trades or such faults.
	trades := seed%2 == 0
	var all []*wanderer
	for n := range players {
		conditions := link.Conditions{Lag: 80 * time.Millisecond, Jitter: 30 * time.Millisecond, Loss: 5, Reorder: 2, Duplicate: 2}
		w := r.zones[n%2].dial(fmt.Sprint("p", n), tickwire.ClientConfig{Link: conditions, Net: netchan.ClientConfig{Timeout: 10 * time.Second}})
		r.until("the login", w.plays)
		all = append(all, w)
	}
	for _, w := range all {
		w.pickUp()
	}

	var trips []*outcome
	repairs := map[int][]func(){}
	for tick := range ticks {
		for _, repair := range repairs[tick] {
			repair()
		}
		repairLater := func(repair func()) {
			at := min(tick+1+random.IntN(10*tickRate), ticks-1)
			repairs[at] = append(repairs[at], repair)
		}
		for _, w := range all {
			if w.Err() != nil {
				require.NoError(t, w.Connect(tickwire.Destination{Addr: r.zones[random.IntN(2)].Addr().String()}))
			}
			if !w.plays() || w.zone().isFrozen() {
				continue
			}
			z, character := w.zone(), w.Session().Entity()
			if random.IntN(5) == 0 {
				w.pickUp()
			}
			if random.IntN(3) == 0 {
				z.World().Delete(pick(z.World(), character, false, random))
				r.ledger.Change(w.name, z.place(), w.items())
			}
			other, gift := all[random.IntN(players)], pick(z.World(), character, true, random)
			if trades && other != w && other.playsAt(z)() && !gift.IsZero() {
				require.NoError(t, z.World().SetParent(gift, other.Session().Entity()))
				r.ledger.Change(w.name, z.place(), w.items())
				r.ledger.Change(other.name, z.place(), other.items())
				z.service.Save(nil, w.Session(), other.Session())
			}
			if random.IntN(6) == 0 {
				trips = append(trips, w.travel(r.zones[random.IntN(3)].destination("")))
			}
		}
		if tick < ticks-1 && random.IntN(4*tickRate) == 0 {
			z, w := r.zones[random.IntN(3)], all[random.IntN(players)]
			switch fault := random.IntN(6); {
			case fault == 0:
				w.Block(simtest.Direction(1 + random.IntN(3)))
				repairLater(func() { w.Block(0) })
			case fault == 1:
				require.NoError(t, w.Connect(tickwire.Destination{Addr: z.Addr().String()}))
			case fault == 2 || trades:
				z.crash()
			case fault == 3:
				z.freeze(time.Duration(random.IntN(12_000)) * time.Millisecond)
			case fault == 4:
				z.link.down.Store(true)
				repairLater(func() { z.link.down.Store(false) })
			default:
				z.link.losesAnswers.Store(true)
				repairLater(func() { z.link.losesAnswers.Store(false) })
			}
		}
		r.step()
	}

	r.pass(15 * time.Second)
	r.until("everyone to play", func() bool {
		heroes := 0
		for _, z := range r.zones {
			heroes += z.heroes()
		}
		for _, w := range all {
			if w.Err() != nil {
				require.NoError(t, w.Connect(tickwire.Destination{Addr: r.zones[0].Addr().String()}))
			}
		}
		return heroes == players && !slices.ContainsFunc(all, func(w *wanderer) bool { return !w.plays() })
	})
	for _, w := range all {
		require.Equal(t, r.ledger.Items(w.name), w.items(), w.name)
		require.NoError(t, w.zone().service.Leave(w.Session(), ""))
		require.NoError(t, w.Close())
	}
	r.pass(time.Second)
	for _, w := range all {
		require.Equal(t, r.ledger.Items(w.name), itemsIn(saved(t, r.db, w.name)), w.name)
	}
	requireEachHeirloomOnce(t, r.db, players)

	outcomes := map[string]int{}
	for _, trip := range trips {
		if trip.isKnown() {
			kind, _, _ := strings.Cut(fmt.Sprint(trip.err), ":")
			outcomes[kind]++
		}
	}
	t.Log(len(trips), "trips:", outcomes)
	require.Greater(t, outcomes["<nil>"], 10)
}
