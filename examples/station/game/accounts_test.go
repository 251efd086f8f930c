package game_test

import (
	"context"
	"path/filepath"
	"regexp"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tickwire/tickwire"
	"github.com/tickwire/tickwire/ecs"
	"github.com/tickwire/tickwire/ecs/prototype"
	"github.com/tickwire/tickwire/events"
	"github.com/tickwire/tickwire/examples/station/game"
	"github.com/tickwire/tickwire/kit/login"
	"github.com/tickwire/tickwire/kit/login/sqlite"
)

// A member is the one client of a station with accounts.
type member struct {
	*rig
	client  *tickwire.Client
	account *login.Client
	service *login.Service
	prompt  login.Prompt
}

func newMember(t *testing.T, file string, m *prototype.Map) *member {
	r := &rig{t: t, now: time.Unix(1e9, 0)}
	db, err := sqlite.Open(t.Context(), file)
	require.NoError(t, err)
	cfg := tickwire.ServerConfig{Socket: r.socket(), ViewRange: game.ViewRange, OnError: func(err error) { t.Error(err) }}
	cfg.Replication.Audit = true
	r.server, err = tickwire.NewServer(cfg, game.Register)
	require.NoError(t, err)
	r.world = r.server.World()
	r.station, err = game.New(r.world, 1)
	require.NoError(t, err)
	require.NoError(t, r.station.LoadMap(m))
	r.station.Host(r.server)

	p := &member{rig: r}
	p.service, err = r.station.RequireLogin(r.server, db, login.Config{Cost: login.Cost{MemoryKiB: 8, Passes: 1}, SaveInterval: time.Hour})
	require.NoError(t, err)
	t.Cleanup(func() {
		assert.NoError(t, r.server.Close(""))
		assert.NoError(t, p.service.Close(context.Background()))
		assert.NoError(t, db.Close())
	})
	p.client, err = tickwire.NewClient(tickwire.ClientConfig{Addr: r.server.Addr().String(), Socket: r.socket()}, game.Register)
	require.NoError(t, err)
	r.clients = append(r.clients, p.client)
	p.account, err = login.NewClient(p.client, func(prompt login.Prompt) { p.prompt = prompt })
	require.NoError(t, err)
	p.await()
	return p
}

func (p *member) await() login.Prompt {
	for serial, deadline := p.prompt.Serial, time.Now().Add(time.Minute); p.prompt.Serial == serial; time.Sleep(time.Millisecond) {
		require.True(p.t, time.Now().Before(deadline), "no prompt came")
		p.step(1)
	}
	p.step(3)
	return p.prompt
}

func (p *member) say(replies ...string) login.Prompt {
	for _, text := range replies {
		require.NoError(p.t, p.account.Reply(text))
		p.await()
	}
	return p.prompt
}

func (p *member) use(target ecs.Entity) login.Prompt {
	require.NoError(p.t, events.SendToServer(p.client.Bus(), game.Use{Target: p.client.Replica().Local(target)}))
	return p.await()
}

func (p *member) player() ecs.Entity { return p.server.Session(p.client.ID()).Entity() }

func accountsFile(t *testing.T) string { return filepath.Join(t.TempDir(), "accounts.db") }

func TestMakingACharacter(t *testing.T) {
	p := newMember(t, accountsFile(t), drawn("@"))
	stats := func(prompt login.Prompt) (values []string) {
		require.Equal(t, game.RollStat, prompt.State)
		for _, match := range regexp.MustCompile(`\(\d\) \w+ (\d+)`).FindAllStringSubmatch(prompt.Text, -1) {
			values = append(values, match[1])
		}
		require.Len(t, values, 7)
		return values
	}
	assert.Equal(t, login.InvalidName, p.say("station").Problem)
	assert.Equal(t, login.PlayAgain, p.say("Ada", "pw", "pw", "q").State)
	assert.Equal(t, login.PlayAgain, p.say("a", "Ada", "pw", "pw", "n", "q").State)

	first := stats(p.say("a", "Ada", "pw", "pw"))
	rolled := stats(p.say("y"))
	assert.NotEqual(t, first, rolled)
	assert.Equal(t, rolled, stats(p.say("", "18", "01", "1", "é")))
	slices.Reverse(rolled)
	assert.Equal(t, rolled, stats(p.say("17", "2 6", "53")))
	kept := p.prompt.Text

	assert.Contains(t, p.say("n").Text, "engineer")
	assert.Contains(t, p.say("", "x", "y", "n", "").Text, "cook")
	require.Equal(t, login.Playing, p.say("d").State)
	character := ecs.StoreOf[game.Character](p.world).Get(p.player())
	assert.Equal(t, "cook", character.Class)
	assert.Contains(t, kept, character.Stats.String())
	assert.Equal(t, game.StartingItems+1, game.CountChildren(p.world, p.player()))
}

func TestSleepingAndDying(t *testing.T) {
	m := drawn("@ b    ")
	m.Rows = append(m.Rows, prototype.Row{UID: 99, Proto: "Machine", Parent: 2, Pos: ecs.Vec2{X: 4.5, Y: -1.5}})
	p := newMember(t, accountsFile(t), m)
	p.say("Ada", "pw", "pw", "n", "d")
	bed, machine := named(p.world, "Bed")[0], named(p.world, "Machine")[0]
	bedside := ecs.Vec2{X: -0.25, Y: -1.5}
	ecs.StoreOf[ecs.Transform](p.world).Mut(p.player()).Pos = bedside
	assert.Contains(t, p.use(bed).Notice, "asleep")
	assert.Zero(t, ecs.StoreOf[game.Player](p.world).Len())

	p.say("a", "Ada", "pw")
	assert.Equal(t, bedside, position(p.world, p.player()))
	assert.Equal(t, p.world.Parent(bed), p.world.Parent(p.player()))

	ecs.StoreOf[ecs.Transform](p.world).Mut(p.player()).Pos.X = 4
	ecs.StoreOf[game.Machine](p.world).Mut(machine).Reading = 100
	assert.Contains(t, p.use(machine).Notice, "you die")
	require.Equal(t, login.Playing, p.say("a", "Ada", "pw").State)
	assert.Equal(t, bedside, position(p.world, p.player()))
	assert.Zero(t, game.CountChildren(p.world, p.player()))
	assert.Equal(t, game.StartingItems+1, ecs.StoreOf[game.Item](p.world).Len(), "what was carried is on the floor, once")
}

// The first server stops ticking, as if it had crashed, and the second has a wall where the player stood.
func TestADroppedItemStaysDroppedAndAnotherMapHasAPlace(t *testing.T) {
	file := accountsFile(t)
	p := newMember(t, file, drawn("@"))
	p.say("Ada", "pw", "pw", "n", "d")
	item := slices.Collect(p.client.World().Children(p.client.Entity()))[0]
	ask(p.rig, p.client, game.Drop{Item: item})
	landed := false
	for p.service.Save(func(err error) { landed = assert.NoError(t, err) }); !landed && !t.Failed(); time.Sleep(time.Millisecond) {
		p.step(1) // a save of nobody lands after those before it
	}

	next := newMember(t, file, drawn("#  @"))
	require.Equal(t, login.Playing, next.say("Ada", "pw").State)
	assert.Equal(t, game.StartingItems, game.CountChildren(next.world, next.player()))
	assert.Equal(t, ecs.Vec2{X: 1.5, Y: -1.5}, position(next.world, next.player()))
}

func TestWhoeverLeavesAboardTheShuttleWakesAtHome(t *testing.T) {
	p := newMember(t, accountsFile(t), drawn("@         S"))
	p.say("Ada", "pw", "pw", "n", "d")
	grid, home, shuttle := p.world.Parent(p.player()), position(p.world, p.player()), named(p.world, "Shuttle")[0]
	ecs.StoreOf[ecs.Transform](p.world).Mut(p.player()).Pos = position(p.world, shuttle)
	p.step(2)
	require.Equal(t, shuttle, p.world.Parent(p.player()))
	require.NoError(t, p.service.Leave(p.server.Session(p.client.ID()), "Goodbye."))
	p.await()

	require.Equal(t, login.Playing, p.say("a", "Ada", "pw").State)
	assert.Equal(t, grid, p.world.Parent(p.player()))
	assert.Equal(t, home, position(p.world, p.player()))
}
