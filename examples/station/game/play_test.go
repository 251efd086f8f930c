package game_test

import (
	"bytes"
	"maps"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tickwire/tickwire"
	"github.com/tickwire/tickwire/ecs"
	"github.com/tickwire/tickwire/events"
	"github.com/tickwire/tickwire/examples/station/game"
	"github.com/tickwire/tickwire/netchan/console"
)

func TestInputWalksAPlayerUntilItStops(t *testing.T) {
	r := newRig(t, drawn("@"))
	client, player := r.join("walker")
	require.NoError(t, game.Predict(client.World()))
	from := position(r.world, player)
	for range 2 * game.TickRate {
		for range 3 { // sending more often buys no speed
			game.SendInput(client.World(), game.Input{X: 1})
		}
		r.step(1)
	}
	predicted := position(client.World(), client.Entity())
	game.SendInput(client.World(), game.Input{})
	r.step(game.TickRate)
	stopped := position(r.world, player)
	assert.InDelta(t, 9, stopped.X-from.X, 0.01)
	assert.Equal(t, predicted, stopped)
	r.step(game.TickRate)
	assert.Equal(t, stopped, position(r.world, player))
	assert.NoError(t, r.server.Session(client.ID()).Compare(client))
}

func TestDoorsOpenAndThenCloseOnceTheWayIsClear(t *testing.T) {
	r := newRig(t, drawn("X@+  +"))
	client, player := r.join("walker")
	w := client.World()
	isOpen := func(e ecs.Entity) bool { return ecs.StoreOf[game.Door](w).Get(e).Open }
	near, far, bolted := named(w, "Airlock")[0], named(w, "Airlock")[1], named(w, "BoltedDoor")[0]
	if position(w, near).X > position(w, far).X {
		near, far = far, near
	}
	assert.Equal(t, -0.5+slack, walk(r.world, player, game.Input{X: 1}, 10).X)

	for _, door := range []ecs.Entity{near, far, bolted} {
		ask(r, client, game.Use{Target: door})
	}
	assert.True(t, isOpen(near))
	assert.False(t, isOpen(far), "it is out of reach")
	assert.False(t, isOpen(bolted))

	require.Greater(t, walk(r.world, player, game.Input{X: 1}, 5).X, 0.0)
	r.step(8 * game.TickRate)
	assert.True(t, isOpen(near), "the player is in the doorway")
	walk(r.world, player, game.Input{X: 1}, 10)
	r.step(2 * game.TickRate)
	assert.False(t, isOpen(near))
}

func TestItemsArePickedUpAndDropped(t *testing.T) {
	r := newRig(t, drawn("*@*", " * "))
	client, player := r.join("collector")
	w, me := client.World(), client.Entity()
	require.Equal(t, game.StartingItems, game.CountChildren(w, me))

	items := named(w, "Item")
	for _, item := range items {
		ask(r, client, game.Use{Target: item})
	}
	assert.Equal(t, 12, game.CountChildren(w, me), "the third is one too many")

	at := walk(r.world, player, game.Input{X: 1}, 20)
	ask(r, client, game.Drop{Item: items[0]})
	assert.Equal(t, w.Parent(me), w.Parent(items[0]))
	assert.InDelta(t, at.X, position(w, items[0]).X, 1.0/64)
}

func TestPlayersCannotTakeOrDropWhatIsNotTheirs(t *testing.T) {
	r := newRig(t, drawn("@#"))
	_, victim := r.join("victim")
	thief, _ := r.join("thief")
	w := thief.World()
	targets := append(named(w, "Wall"), ecs.Entity{}, thief.Entity(), w.Parent(thief.Entity()))
	for item := range w.Children(thief.Replica().Local(victim)) {
		targets = append(targets, item)
	}
	require.Len(t, targets, 4+game.StartingItems)
	for _, target := range targets {
		ask(r, thief, game.Use{Target: target})
		ask(r, thief, game.Drop{Item: target})
	}
	assert.Equal(t, game.StartingItems, game.CountChildren(r.world, victim))
	assert.Equal(t, game.StartingItems, game.CountChildren(w, thief.Entity()))
	assert.Equal(t, ecs.Vec2{X: -0.5, Y: -1.5}, position(w, named(w, "Wall")[0]))
}

func listen(c *tickwire.Client) *[]game.Said {
	heard := new([]game.Said)
	events.Receive(c.Bus(), func(_ events.SessionID, said *game.Said) { *heard = append(*heard, *said) })
	return heard
}

func TestChatReachesThoseWhoSeeTheSpeakerAsPlainText(t *testing.T) {
	r := newRig(t, drawn("@"))
	speaker, speakerOnServer := r.join("speaker")
	near, _ := r.join("near")
	far, farOnServer := r.join("far")
	walk(r.world, farOnServer, game.Input{Y: 1}, 10*game.TickRate)
	r.step(5)
	heardNear, heardFar := listen(near), listen(far)

	ask(r, speaker, game.Say{Text: " \x1b[2Jhé\u202ello\nthere\xff "})
	ask(r, speaker, game.Say{Text: "\x07 "})
	assert.Equal(t, []game.Said{{Speaker: near.Replica().Local(speakerOnServer), Name: "speaker", Text: "[2Jhéllo there"}}, *heardNear)
	assert.Empty(t, *heardFar)

	require.NoError(t, r.server.Console().Post(console.Line{Text: "announce Lunch is served", Operator: true}))
	r.step(20)
	assert.Equal(t, []game.Said{{Name: "Station", Text: "Lunch is served"}}, *heardFar)
}

func TestALeavingGuestTakesItsThingsAlong(t *testing.T) {
	r := newRig(t, drawn("@"))
	before := r.world.Len()
	client, _ := r.join("guest")
	require.Equal(t, before+1+game.StartingItems, r.world.Len())
	require.NoError(t, client.Close())
	r.clients = nil
	r.step(2)
	assert.Equal(t, before, r.world.Len())
}

func TestReloadChangesThePlayersWhoAreThere(t *testing.T) {
	r := newRig(t, drawn("@"))
	c, _ := r.join("ada")
	folder := t.TempDir()
	require.NoError(t, os.CopyFS(folder, os.DirFS("prototypes")))
	crew, err := os.ReadFile(filepath.Join(folder, "crew.yml"))
	require.NoError(t, err)
	require.NoError(t, os.WriteFile(filepath.Join(folder, "crew.yml"), bytes.Replace(crew, []byte("speed: 4.5"), []byte("speed: 9"), 1), 0o600))

	require.NoError(t, r.server.Console().Post(console.Line{Text: "reload " + folder, Operator: true}))
	r.step(5)
	assert.Equal(t, 9.0, ecs.StoreOf[game.Player](c.World()).Get(c.Entity()).Speed)
	assert.Equal(t, "9", maps.Collect(r.server.Console().Public())["player_walk_speed"])
}
