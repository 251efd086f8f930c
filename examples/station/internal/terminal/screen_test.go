package terminal

import (
	"context"
	"log/slog"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/gdamore/tcell/v2"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tickwire/tickwire"
	"github.com/tickwire/tickwire/ecs"
	"github.com/tickwire/tickwire/ecs/prototype"
	"github.com/tickwire/tickwire/events"
	"github.com/tickwire/tickwire/examples/station/game"
	"github.com/tickwire/tickwire/examples/station/internal/stationtest"
	"github.com/tickwire/tickwire/kit/login"
	"github.com/tickwire/tickwire/kit/login/sqlite"
	"github.com/tickwire/tickwire/kit/simtest"
	"github.com/tickwire/tickwire/netchan/link"
)

// A testClient is a player at a simulated screen, on a simulated link of 150 ms and 5% loss.
type testClient struct {
	t      *testing.T
	sim    *simtest.Sim
	client *simtest.Client
	screen tcell.SimulationScreen
	// shown is everything that the screen has held.
	shown map[string]bool
}

// twoRooms has its spawn point at 1, 1.
func twoRooms() *prototype.Map {
	m := &prototype.Map{Rows: []prototype.Row{{UID: 1}, {UID: 2, Parent: 1}}}
	protos := map[rune]string{'#': "Wall", '+': "Airlock", '@': "SpawnPoint", '(': "Wrench", 'b': "Bed"}
	for y, row := range []string{"#########", "#@  +  (#", "#b  #   #", "#########"} {
		for x, c := range row {
			if c != ' ' {
				pos := ecs.Vec2{X: float64(x) + 0.5, Y: float64(y) + 0.5}
				m.Rows = append(m.Rows, prototype.Row{UID: prototype.UID(len(m.Rows) + 1), Proto: protos[c], Parent: 2, Pos: pos})
			}
		}
	}
	return m
}

func newStationSim(t *testing.T, layout *prototype.Map) (*simtest.Sim, *game.Station) {
	sim, err := simtest.New(simtest.Config{Seed: 1, Server: tickwire.ServerConfig{ViewRange: game.ViewRange}}, game.Register)
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, sim.Server().Close("the test is over")) })
	station, err := game.New(sim.Server().World(), 1)
	require.NoError(t, err)
	require.NoError(t, station.LoadMap(layout))
	station.Host(sim.Server())
	return sim, station
}

func joinAtScreen(t *testing.T, sim *simtest.Sim, name string) *testClient {
	d := &testClient{t: t, sim: sim, screen: tcell.NewSimulationScreen("UTF-8"), shown: map[string]bool{}}
	require.NoError(t, d.screen.Init())
	t.Cleanup(d.screen.Fini)
	d.screen.SetSize(80, 24)
	cfg := tickwire.ClientConfig{Link: link.Conditions{Lag: 150 * time.Millisecond, Loss: 5}}
	cfg.Net.Name = name
	var err error
	d.client, err = sim.Join(cfg)
	require.NoError(t, err)
	require.NoError(t, (&screenClient{screen: d.screen, now: sim.Now}).attach(d.client.Client))
	return d
}

func guestAtScreen(t *testing.T) *testClient {
	sim, station := newStationSim(t, twoRooms())
	station.WelcomeGuests(sim.Server())
	d := joinAtScreen(t, sim, "Ada")
	d.await("Connecting to")
	d.await("Carrying 10 of 12")
	d.wait(time.Second)
	return d
}

func (d *testClient) text() string {
	cells, width, _ := d.screen.GetContents()
	var text strings.Builder
	for i, cell := range cells {
		text.WriteString(string(cell.Runes))
		if i%width == width-1 {
			text.WriteByte('\n')
		}
	}
	return text.String()
}

func (d *testClient) step() {
	require.NoError(d.t, d.sim.Step())
	d.shown[d.text()] = true
}

func (d *testClient) wait(span time.Duration) { require.NoError(d.t, d.sim.Run(span)) }

// await lets real time pass too, since the login hashes and saves on other goroutines.
func (d *testClient) await(text string) {
	d.t.Helper()
	for deadline := time.Now().Add(stationtest.Timeout); !strings.Contains(d.text(), text); time.Sleep(time.Millisecond) {
		require.True(d.t, time.Now().Before(deadline), "no %q on\n%s", text, d.text())
		d.step()
	}
}

func (d *testClient) press(key tcell.Key) {
	d.screen.InjectKey(key, 0, tcell.ModNone)
	d.step()
}

// keys types one key a tick, which is as fast as a held key repeats.
func (d *testClient) keys(text string) {
	for _, r := range text {
		if r == '\n' {
			d.press(tcell.KeyEnter)
			continue
		}
		d.screen.InjectKey(tcell.KeyRune, r, tcell.ModNone)
		d.step()
	}
}

// positions returns where the player is at each end.
func (d *testClient) positions() (client, server ecs.Vec2) {
	return localPos(d.client.World(), d.client.Entity()), localPos(d.sim.Server().World(), d.client.Session().Entity())
}

func TestScreenWalksThroughADoorAndCarries(t *testing.T) {
	t.Parallel()
	d := guestAtScreen(t)
	assert.Regexp(t, `(?s)#{18} .*##b     ##      ## .*##@     \+\+    \( ## .*#{18} `, d.text())
	assert.Regexp(t, `^ ping [12]\d\d ms  loss \d+%  in \d+\.\d kB/s  out \d+\.\d kB/s  seen 42 `, d.text())

	d.press(tcell.KeyRight)
	d.step()
	client, server := d.positions()
	assert.Greater(t, client.X, 1.5, "the key acts at once")
	assert.Equal(t, 1.5, server.X, "before the server has heard of it")
	d.wait(time.Second)
	assert.Contains(t, d.text(), "at 2, 1")

	d.keys("sss")
	d.wait(time.Second)
	assert.Contains(t, d.text(), "at 2, 1", "there is a wall")

	d.keys(strings.Repeat("d", 90))
	d.await("at 7, 1")
	assert.Regexp(t, `##\.     /     @ ##`, d.text(), "the door is open")
	assert.Contains(t, d.text(), "g: Wrench")
	d.keys("g")
	d.await("Carrying 11 of 12")

	d.press(tcell.KeyTab)
	require.Contains(t, d.text(), "> Crowbar")
	d.keys("x")
	d.await("g: Crowbar")
	require.NoError(t, d.sim.Converge())

	d.keys("q")
	d.wait(time.Second)
	assert.Empty(t, d.sim.Clients())
}

func TestScreenPushesACrateAndRidesTheShuttle(t *testing.T) {
	t.Parallel()
	sim, station := newStationSim(t, &prototype.Map{Rows: []prototype.Row{
		{UID: 1}, {UID: 2, Parent: 1},
		{UID: 3, Proto: "SpawnPoint", Parent: 2, Pos: ecs.Vec2{X: 1.5, Y: 0.5}},
		{UID: 4, Proto: "CargoCrate", Parent: 2, Pos: ecs.Vec2{X: 2.5, Y: 0.5}},
		{UID: 5, Proto: "Shuttle", Parent: 2, Pos: ecs.Vec2{X: 3.5, Y: -5.5}},
	}})
	station.WelcomeGuests(sim.Server())
	d := joinAtScreen(t, sim, "Ada")
	d.await("@ H")
	assert.InDelta(t, 5*3*tileWidth, strings.Count(d.text(), ":"), 4, "the deck is drawn whole")
	d.keys("d")
	d.wait(time.Second)
	assert.Contains(t, d.text(), ". @H")

	w, player := sim.Server().World(), d.client.Session().Entity()
	aboard := func() bool { return ecs.StoreOf[game.Shuttle](w).Has(w.Parent(player)) }
	require.NoError(t, sim.Await(aboard))
	d.wait(3 * time.Second)
	assert.Regexp(t, `: ?@|@ ?:`, d.text())
	assert.Regexp(t, `at -[23], -[345] `, d.text(), "the shuttle has carried the player along")
	d.keys(strings.Repeat("w", 60))
	d.wait(time.Second)
	assert.False(t, aboard())
}

func TestScreenShowsChatAsText(t *testing.T) {
	t.Parallel()
	d := guestAtScreen(t)
	other := joinAtScreen(t, d.sim, "Grace")
	other.await("Carrying")
	d.keys("\nwas 世界!")
	d.press(tcell.KeyBackspace2)
	assert.Regexp(t, `\nsay: was 世 ?界 +\n$`, d.text())
	d.keys("\n")
	other.await("<Ada> was 世")
	assert.Contains(t, d.text(), "at 1, 1", "letters in chat don't walk")

	// The server cleans what players say, but the client does not rely on that.
	srv := d.sim.Server()
	require.NoError(t, events.Send(srv.Bus(), events.Everyone(), game.Said{Name: "a\x1b[2J", Text: "b\x1b]0;c\a\u009b\u202e\r\nd"}))
	for e := range ecs.StoreOf[game.Bed](srv.World()).All() {
		ecs.StoreOf[game.Appearance](srv.World()).Mut(e).Glyph = "\x1b"
	}
	d.await("<a [2J> b ]0;c     d")
	d.await("##? ")

	d.keys("/password hunter2\n")
	d.await("the commands are")
	d.keys("/delete\n")
	d.await("no accounts")
	assert.NotContains(t, other.text(), "hunter2")
}

func TestScreenOfAnySize(t *testing.T) {
	t.Parallel()
	d := guestAtScreen(t)
	d.keys("\n" + strings.Repeat("0123456789", 26)[:maxChat-3] + "end, and more")
	assert.Contains(t, d.text(), "2end \n")
	for _, size := range [][2]int{{0, 0}, {1, 1}, {3, 40}, {200, 2}, {30, 10}, {300, 100}} {
		d.screen.SetSize(size[0], size[1])
		d.step()
		assert.Equal(t, size[0] > 0 && size[1] >= 10, strings.Contains(d.text(), "@"), size)
	}
	d.screen.SetSize(80, 40)
	d.keys("\n")
	d.await("2end ")
	d.await("<Ada> 0123")
	d.press(tcell.KeyCtrlC)
	d.step()
	assert.Empty(t, d.sim.Clients())
}

func screenAtLogin(t *testing.T) *testClient {
	store, err := sqlite.Open(t.Context(), filepath.Join(t.TempDir(), "accounts.db"))
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, store.Close()) })
	sim, station := newStationSim(t, twoRooms())
	service, err := station.RequireLogin(sim.Server(), store, login.Config{Logger: slog.New(slog.DiscardHandler)})
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, service.Close(context.Background())) })

	d := joinAtScreen(t, sim, "player")
	d.await("What is your name?")
	return d
}

func TestScreenLogsInWithThePasswordHidden(t *testing.T) {
	t.Parallel()
	d := screenAtLogin(t)
	d.keys("Ada")
	assert.Contains(t, d.text(), "> Ada")
	d.keys("\nsesame") // ahead of its prompt
	d.await("> ******")
	d.keys("\nsesame\nn\nd\n")
	d.await("Carrying")

	d.await("e: Bed")
	d.keys("e")
	d.await("You fall asleep.")
	d.keys("q\n")
	require.NoError(t, d.sim.Await(func() bool { return d.client.Err() != nil }))
	assert.NoError(t, ignoreGoodbye(d.client.Err()))
	for text := range d.shown {
		require.NotContains(t, text, "sesa")
	}
}

func TestAPasswordTypedAheadOfASetbackIsNotShown(t *testing.T) {
	t.Parallel()
	for name, setBack := range map[string]func(d *testClient){
		"a bad name": func(d *testClient) { d.keys("!\n") },
		"a refusal": func(d *testClient) {
			d.keys("Ada\n")
			require.NoError(d.t, events.Send(d.sim.Server().Bus(), d.client.ID(), login.Refusal{Reason: "not now"}))
		},
	} {
		t.Run(name, func(t *testing.T) {
			d := screenAtLogin(t)
			setBack(d)
			for _, r := range "sesame" {
				d.screen.InjectKey(tcell.KeyRune, r, tcell.ModNone)
			}
			for range game.TickRate {
				d.step()
				require.NotContains(t, d.text(), "sesame")
			}
		})
	}
}

func TestAGuestCannotPassForAnAnnouncement(t *testing.T) {
	t.Parallel()
	d := joinAtScreen(t, guestAtScreen(t).sim, "Station")
	d.await("Carrying")
	d.keys("\nhello\n")
	d.await("> hello")
	assert.Contains(t, d.text(), "<Guest> hello")
}
