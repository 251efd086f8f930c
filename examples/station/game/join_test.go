package game_test

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/tickwire/tickwire"
	"github.com/tickwire/tickwire/ecs"
	"github.com/tickwire/tickwire/ecs/prototype"
	"github.com/tickwire/tickwire/examples/station/game"
	"github.com/tickwire/tickwire/kit/simtest"
	"github.com/tickwire/tickwire/netchan/link"
	"github.com/tickwire/tickwire/pvs"
)

// The time is simulated, and is counted from the start of the session to the client's hearing that its view is complete.
func TestJoiningBoxStationBringsTheWholeViewWithinASecond(t *testing.T) {
	data := os.Getenv("TICKWIRE_TESTDATA")
	if data == "" {
		t.Skip("TICKWIRE_TESTDATA does not name the folder with ss14-box.csv")
	}
	box, err := prototype.ReadMapFile(filepath.Join(data, "ss14-box.csv"))
	require.NoError(t, err)
	sim, err := simtest.New(simtest.Config{NoAudit: true, Server: tickwire.ServerConfig{ViewRange: game.ViewRange}}, game.Register)
	require.NoError(t, err)
	srv := sim.Server()
	station, err := game.New(srv.World(), 1)
	require.NoError(t, err)
	require.NoError(t, station.LoadMap(box))
	station.HoldStill(true)

	// The places are those that a player spawns at, the most crowded of many among them.
	crowd := func(e ecs.Entity) (n int) {
		index := pvs.IndexOf(srv.World())
		space, at, _ := index.Locate(e)
		for range index.InBox(space, at.Sub(ecs.Vec2{X: 17, Y: 17}), at.Add(ecs.Vec2{X: 17, Y: 17})) {
			n++
		}
		return n
	}
	var player ecs.Entity
	var joined time.Time
	srv.OnJoin(func(s *tickwire.Session) { s.Attach(player); joined = sim.Now() })
	var slowest time.Duration
	for n := range 20 {
		player = station.SpawnPlayer(fmt.Sprint("player", n))
		for range n * 2 {
			other := station.SpawnPlayer("")
			if crowd(other) > crowd(player) {
				player, other = other, player
			}
			srv.World().Delete(other)
		}
		c, err := sim.Join(tickwire.ClientConfig{Link: link.Conditions{Lag: 100 * time.Millisecond, Loss: 2}})
		require.NoError(t, err)
		require.NoError(t, sim.Await(c.Replica().Complete))
		require.NoError(t, sim.Compare())
		took := sim.Now().Sub(joined)
		t.Logf("%d entities in %v", c.World().Len(), took.Round(time.Millisecond))
		slowest = max(slowest, took)
		require.NoError(t, c.Close())
		srv.World().Delete(player)
	}
	require.LessOrEqual(t, slowest, time.Second)
}
