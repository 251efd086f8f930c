package loadtest

import (
	"context"
	"errors"
	"net/netip"
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tickwire/tickwire"
	"github.com/tickwire/tickwire/ecs"
	"github.com/tickwire/tickwire/examples/station/game"
	"github.com/tickwire/tickwire/examples/station/internal/host"
	"github.com/tickwire/tickwire/examples/station/internal/stationtest"
	"github.com/tickwire/tickwire/kit/bots"
	"github.com/tickwire/tickwire/netchan/socket"
	"github.com/tickwire/tickwire/replication"
)

// openInMemory opens a host on a network in memory, on which a test can run in simulated time. The function puts a bot on that network.
func openInMemory(t *testing.T, cfg host.Config) (*host.Host, func(context.Context, *bots.Bot, *tickwire.ClientConfig) error) {
	var network socket.Network
	var err error
	cfg.Server.Addr = ""
	cfg.Server.Socket, err = network.Listen(netip.AddrPort{})
	require.NoError(t, err)
	return stationtest.Open(t, cfg), func(_ context.Context, _ *bots.Bot, client *tickwire.ClientConfig) (err error) {
		client.Socket, err = network.Listen(netip.AddrPort{})
		return err
	}
}

func TestBotsUseDoorsCratesAndTheShuttleAndStillConverge(t *testing.T) {
	t.Parallel()
	synctest.Test(t, func(t *testing.T) {
		// The bots arrive between two doors and a crate, just behind the shuttle's deck.
		mapFile := stationtest.WriteFile(t, "dock.csv", `uid,proto,parent,x,y
1,,0,0,0
2,,1,0,0
3,SpawnPoint,2,0.5,0.5
4,Airlock,2,-0.5,0.5
5,Airlock,2,0.5,-0.5
6,CargoCrate,2,1.5,0.5
7,Shuttle,2,-5.5,3.5
`)
		h, join := openInMemory(t, stationtest.HostConfig(mapFile))
		h.Station.WelcomeGuests(h.Server)
		var opened, pushed, boarded bool
		require.NoError(t, h.Server.World().AddSystem(ecs.System{Name: "watch", Run: func(w *ecs.World) {
			opened = opened || ecs.StoreOf[game.Closing](w).Len() > 0
			for e := range ecs.StoreOf[game.Crate](w).All() {
				pushed = pushed || ecs.StoreOf[ecs.Transform](w).Get(e).Pos != ecs.Vec2{X: 1.5, Y: 0.5}
			}
			for e := range ecs.StoreOf[game.Shuttle](w).All() {
				boarded = boarded || game.CountChildren(w, e) > 0
			}
		}}))
		result, err := play(t.Context(), h, bots.Config{
			Client: tickwire.ClientConfig{Addr: h.Server.Addr().String()}, Join: join,
			Bots: 24, Duration: 3 * time.Second, Play: game.Wander, Verify: compareWith(h),
		})
		require.NoError(t, err)
		assert.Empty(t, result.Report.Failures)
		assert.Equal(t, 24, result.BotsConverged)
		assert.Equal(t, 7, result.MapEntities)
		assert.Equal(t, [3]bool{true, true, true}, [3]bool{opened, pushed, boarded})
	})
}

func TestAlteringOneFieldOfOneBotFailsTheComparison(t *testing.T) {
	t.Parallel()
	synctest.Test(t, func(t *testing.T) {
		h, join := openInMemory(t, stationtest.HostConfig(stationtest.SmallMap(t)))
		h.Station.WelcomeGuests(h.Server)

		// One bot is altered only once all have matched, so that nothing else can be the difference.
		var verdicts []error
		verify := func(ctx context.Context, all []*bots.Bot) []error {
			verdicts = compareWith(h)(ctx, all)
			if len(all) < 3 || errors.Join(verdicts...) != nil {
				return slices.Repeat([]error{errors.New("not all have converged yet")}, len(all))
			}
			victim := all[1].Client()
			ecs.StoreOf[game.Player](victim.World()).Get(victim.Entity()).Speed++
			verdicts = compareWith(h)(ctx, all)
			return make([]error, len(all))
		}
		result, err := play(t.Context(), h, bots.Config{
			Client: tickwire.ClientConfig{Addr: h.Server.Addr().String()}, Join: join,
			Bots: 3, Duration: time.Second, Play: game.Wander, Verify: verify,
		})
		require.NoError(t, err)
		require.Empty(t, result.Report.Failures)

		assert.NoError(t, verdicts[0])
		assert.NoError(t, verdicts[2])
		require.ErrorIs(t, verdicts[1], replication.ErrDiffers)
		var difference *replication.EntityError
		require.ErrorAs(t, verdicts[1], &difference)
		assert.Equal(t, "Speed", difference.Field)
	})
}

func TestAStallAtTheEndLowersTheTickRate(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		server, err := tickwire.NewServer(tickwire.ServerConfig{Addr: "127.0.0.1:0"})
		require.NoError(t, err)
		ticks, err := measureTicks(server, 10*time.Second)
		require.NoError(t, err)
		for range 150 {
			require.NoError(t, server.Tick(time.Now()))
			time.Sleep(time.Second / 30)
		}
		time.Sleep(5100 * time.Millisecond)
		require.NoError(t, server.Tick(time.Now()))
		require.NoError(t, server.Close("the test is over"))
		assert.InDelta(t, 15, ticks.rate(), 0.5)
	})
}
