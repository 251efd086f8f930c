package login_test

import (
	"bufio"
	"encoding/json"
	"flag"
	"fmt"
	"hash/fnv"
	"io"
	"math/rand/v2"
	"net"
	"os"
	"os/exec"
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
	"github.com/tickwire/tickwire/kit/travel"
	"github.com/tickwire/tickwire/netchan"
)

var tripsFlag = flag.Int("trips", 40, "how many trips to make between two processes that are being killed")

const zoneVariable = "TICKWIRE_LOGIN_ZONE_DB"

// An entry is one line for the ledger. All processes write theirs to one pipe, before they act on it, which puts them in order.
type entry struct {
	Kind, Name, Place string
	How               ledger.How
	Items             []int
}

func (e entry) writeTo(pipe io.Writer) {
	if err := json.NewEncoder(pipe).Encode(e); err != nil {
		panic(err)
	}
}

// serveZone serves until it is killed, or its parent goes. Its characters find, lose and trade items, and soon travel on.
func serveZone(db testdb.DB, place, addr, other string) error {
	ctx := untilParentGoes()
	accounts, err := db.Open(ctx)
	if err != nil {
		return err
	}
	srv, err := tickwire.NewServer(tickwire.ServerConfig{Addr: addr, TickRate: 60, Logger: quiet}, login.Register)
	if err != nil {
		return err
	}
	w := srv.World()
	if err := registerGame(w); err != nil {
		return err
	}
	seed := fnv.New64()
	_, _ = io.WriteString(seed, place)
	random := rand.New(rand.NewPCG(seed.Sum64(), 0))
	note := func(kind string, how ledger.How, e ecs.Entity) {
		entry{kind, ecs.StoreOf[hero](w).Get(e).Name, place, how, carried(w, e)}.writeTo(os.Stdout)
	}
	cfg := gameConfig(w)
	withHeirlooms(w, &cfg)
	cfg.Steps, cfg.Logger, cfg.Addr, cfg.HandoverTimeout = nil, quiet, addr, 2*time.Second
	cfg.OnEnter = func(s *tickwire.Session, e ecs.Entity) { note("enter", howEntered(s), e) }
	cfg.OnExit = func(_ *tickwire.Session, e ecs.Entity) {
		give(w, e, 1+random.IntN(1<<30))
		note("exit", "", e)
	}
	service, err := login.New(srv, accounts, cfg)
	if err != nil {
		return err
	}
	play := func(*ecs.World) {
		sessions := slices.Collect(srv.Sessions())
		for _, s := range sessions {
			e, partner := s.Entity(), sessions[random.IntN(len(sessions))]
			if e.IsZero() {
				continue
			}
			switch gift := pick(w, e, true, random); random.IntN(12) {
			case 0:
				give(w, e, 1+random.IntN(1<<30))
				note("change", "", e)
			case 1, 2, 3:
				w.Delete(pick(w, e, false, random))
				note("change", "", e)
			case 4:
				if partner != s && !partner.Entity().IsZero() && !gift.IsZero() {
					_ = w.SetParent(gift, partner.Entity()) // both are alive
					note("change", "", e)
					note("change", "", partner.Entity())
					service.Save(nil, s, partner)
				}
			case 5:
				service.Travel(s, travel.Destination{Addr: other}, nil)
			}
		}
	}
	if err := w.AddSystem(ecs.System{Name: "play", Run: play}); err != nil {
		return err
	}
	return srv.Run(ctx)
}

// A zoneProcess is one of the two child processes.
type zoneProcess struct {
	addr, other, place string
	cmd                *exec.Cmd
}

func (z *zoneProcess) start(t *testing.T, db testdb.DB, place string, pipe *os.File) {
	z.place = place
	z.cmd = exec.CommandContext(t.Context(), os.Args[0], place, z.addr, z.other)
	z.cmd.Env, z.cmd.Stdout, z.cmd.Stderr = append(os.Environ(), zoneVariable+"="+string(db)), pipe, os.Stderr
	_, err := z.cmd.StdinPipe()
	require.NoError(t, err)
	require.NoError(t, z.cmd.Start())
}

func (z *zoneProcess) kill(t *testing.T, pipe *os.File) {
	require.NoError(t, z.cmd.Process.Kill())
	require.ErrorContains(t, z.cmd.Wait(), "killed", "the zone ended by itself")
	entry{Kind: "killed", Place: z.place}.writeTo(pipe)
}

func freeAddr(t *testing.T) string {
	conn, err := net.ListenPacket("udp", "127.0.0.1:0")
	require.NoError(t, err)
	defer func() { require.NoError(t, conn.Close()) }()
	return conn.LocalAddr().String()
}

func TestTravelBetweenProcessesThatAreKilled(t *testing.T) {
	const players, minKills = 8, 3
	db := testdb.Postgres(t)
	seed := rand.Uint64()
	t.Log("seed", seed)
	random := rand.New(rand.NewPCG(seed, 0))

	lines, pipe, err := os.Pipe()
	require.NoError(t, err)
	entries := make(chan entry, 1<<16)
	go func() {
		defer close(entries)
		for scanner := bufio.NewScanner(lines); scanner.Scan(); {
			var e entry
			if err := json.Unmarshal(scanner.Bytes(), &e); err != nil {
				e.Kind = err.Error()
			}
			entries <- e
		}
	}()
	zones := []*zoneProcess{{addr: freeAddr(t)}, {addr: freeAddr(t)}}
	zones[0].other, zones[1].other = zones[1].addr, zones[0].addr
	runs := 0
	start := func(z *zoneProcess) {
		runs++
		z.start(t, db, fmt.Sprintf("run %d of %d", runs, seed), pipe)
	}
	start(zones[0])
	start(zones[1])

	var book ledger.Ledger
	entered, lastPlace := map[ledger.How]int{}, map[string]string{}
	apply := func(e entry) {
		switch e.Kind {
		case "enter":
			require.NoError(t, book.Enter(e.Name, e.Place, e.How, e.Items))
			entered[e.How]++
			lastPlace[e.Name] = e.Place
		case "change":
			book.Change(e.Name, e.Place, e.Items)
		case "exit":
			book.Exit(e.Name, e.Place, e.Items)
		case "redirected":
			book.Redirected(e.Name, lastPlace[e.Name])
		default:
			require.Equal(t, "killed", e.Kind)
			book.Disturb(e.Place)
		}
	}

	var clients []*tickwire.Client
	for n := range players {
		name := fmt.Sprint("p", n)
		c, err := tickwire.NewClient(tickwire.ClientConfig{Addr: zones[n%2].addr, Logger: quiet, Net: netchan.ClientConfig{ConnectTimeout: 3 * time.Second}}, login.Register)
		require.NoError(t, err)
		_, err = login.NewBot(c, botConfig(name))
		require.NoError(t, err)
		events.Receive(c.Bus(), func(_ events.SessionID, p *login.Prompt) {
			require.False(t, p.State == login.ConfirmPassword && lastPlace[name] != "", "%s has been forgotten", name)
		})
		var last []byte
		c.OnRedirect(func(to *tickwire.Destination) error {
			if given, _ := ticket.Parse(to.Token); !given.IsReturn() && !slices.Equal(given, last) {
				last = given
				entry{Kind: "redirected", Name: name}.writeTo(pipe)
			}
			return nil
		})
		c.OnDisconnect(func(error) { _ = c.Reconnect() })
		clients = append(clients, c)
	}
	play := func() {
		time.Sleep(10 * time.Millisecond)
		for _, c := range clients {
			require.NoError(t, c.Tick(time.Now()))
		}
		for len(entries) > 0 {
			apply(<-entries)
		}
	}
	// playUntil fails if the players go for a minute without a trip.
	playUntil := func(done func() bool) {
		for trips, deadline := entered[ledger.Arrive], time.Now().Add(time.Minute); !done(); play() {
			require.True(t, entered[ledger.Arrive] > trips || time.Now().Before(deadline), "the players are stuck")
			if entered[ledger.Arrive] > trips {
				trips, deadline = entered[ledger.Arrive], time.Now().Add(time.Minute)
			}
		}
	}

	playUntil(func() bool { return len(lastPlace) == players })
	kills := 0
	for ; entered[ledger.Arrive] < *tripsFlag || kills < minKills; kills++ {
		killAt, before := time.Now().Add(time.Duration(random.IntN(2500))*time.Millisecond), entered[ledger.Arrive]
		playUntil(func() bool { return time.Now().After(killAt) && entered[ledger.Arrive] > before })
		for range random.IntN(10) {
			play()
		}
		victim := zones[random.IntN(2)]
		victim.kill(t, pipe)
		start(victim)
	}
	// Every player gets its character back, and travels on.
	clear(lastPlace)
	deadline := time.Now().Add(time.Minute)
	playUntil(func() bool { return len(lastPlace) == players || time.Now().After(deadline) })
	require.Len(t, lastPlace, players)

	for _, c := range clients {
		require.NoError(t, c.Close())
	}
	for _, z := range zones {
		z.kill(t, pipe)
	}
	require.NoError(t, pipe.Close())
	for e := range entries {
		apply(e)
	}
	require.NoError(t, lines.Close())
	for name := range lastPlace {
		require.NoError(t, book.Enter(name, "the database", ledger.Login, itemsIn(saved(t, db, name))))
	}
	requireEachHeirloomOnce(t, db, players)
	t.Logf("%d trips, %d returns and %d logins by password, through %d kills", entered[ledger.Arrive], entered[ledger.Return], entered[ledger.Login], kills)
}
