package browser_test

import (
	"fmt"
	"maps"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tickwire/tickwire"
	"github.com/tickwire/tickwire/ecs"
	"github.com/tickwire/tickwire/events"
	"github.com/tickwire/tickwire/internal/testgame"
	"github.com/tickwire/tickwire/internal/testwalk"
	"github.com/tickwire/tickwire/netchan"
	"github.com/tickwire/tickwire/replication/predict"
)

// checkAllSeeAndHearAll has the players in the tabs, and a bot on UDP, walk and speak. Each must notice all the others.
func (g *wasmGame) checkAllSeeAndHearAll(t *testing.T, tabs map[string]browser) {
	names := append(slices.Sorted(maps.Keys(tabs)), "udp")
	noticedByBot := g.startBot(t)

	for _, tab := range tabs {
		evaluate[int](tab, "speed = 1/64, toSay.push('hello')")
	}
	for own, tab := range tabs {
		for _, name := range names {
			tab.until(fmt.Sprintf("seen.x[%q] > 0.25 && seen.chat.includes(%q)", name, name+": hello"))
		}
		tab.until("seen.predicted")
		g.checkEcho(t, own)
	}
	require.Eventually(t, func() bool { return noticedByBot() == len(names) }, browserPatience, 50*time.Millisecond, "the bot sees and hears all")
}

// startBot has a Go client on UDP walk and say hello. The result counts the players that it has seen move and heard say so.
func (g *wasmGame) startBot(t *testing.T) (noticed func() int) {
	bot, err := tickwire.NewClient(tickwire.ClientConfig{Addr: g.srv.Addr().String(), Net: netchan.ClientConfig{Name: "udp"}}, testwalk.Register, testgame.Register)
	require.NoError(t, err)
	require.NoError(t, testwalk.Setup(bot.World()))
	require.NoError(t, predict.SetInput(bot.World(), testwalk.Walk{Way: ecs.Vec2{X: 1.0 / 64}}))
	heard := map[string]bool{}
	events.Receive(bot.Bus(), func(_ events.SessionID, n *testgame.Notice) { heard[n.Text] = true })
	runUntilCleanup(t, bot.Run)
	g.until(t, "udp", (*tickwire.Session).Playing)
	require.NoError(t, bot.Do(t.Context(), func() { assert.NoError(t, events.SendToServer(bot.Bus(), testgame.Say{Text: "hello"})) }))

	return func() (count int) {
		assert.NoError(t, bot.Do(t.Context(), func() {
			for e, body := range ecs.StoreOf[testgame.Body](bot.World()).All() {
				if ecs.StoreOf[ecs.Transform](bot.World()).Get(e).Pos.X > 0.25 && heard[body.Name+": hello"] {
					count++
				}
			}
		}))
		return count
	}
}
