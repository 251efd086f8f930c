package tickwire_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tickwire/tickwire"
	"github.com/tickwire/tickwire/ecs"
	"github.com/tickwire/tickwire/events"
	"github.com/tickwire/tickwire/internal/testshop"
	"github.com/tickwire/tickwire/internal/testwalk"
	"github.com/tickwire/tickwire/kit/simtest"
	"github.com/tickwire/tickwire/netchan/link"
	"github.com/tickwire/tickwire/replication/predict"
)

// openWalkInShop returns a shop whose client predicts its player.
func openWalkInShop(t *testing.T, seed uint64, loss float64) *shop {
	sim, err := simtest.New(simtest.Config{Seed: seed}, testshop.Register, testwalk.Register)
	require.NoError(t, err)
	s := &shop{Sim: sim, t: t, server: sim.Server()}
	s.server.OnJoin(func(session *tickwire.Session) { session.Attach(testwalk.SpawnWalker(s.server.World())) })
	s.client, err = sim.Join(tickwire.ClientConfig{Link: link.Conditions{Lag: 150 * time.Millisecond, Loss: loss}})
	require.NoError(t, err)
	require.NoError(t, testwalk.Setup(s.server.World()))
	require.NoError(t, testwalk.Setup(s.client.World()))
	s.run(3 * time.Second)
	return s
}

func TestARequestIsJudgedByWhereThePlayerStood(t *testing.T) {
	for _, loss := range []float64{0, 5} {
		t.Run(fmt.Sprint("loss=", loss), func(t *testing.T) {
			s := openWalkInShop(t, 1, loss)
			var behind []int
			events.Answer(s.server.Bus(), func(_ events.SessionID, e *testshop.Echo) (testshop.Echo, error) {
				behind = append(behind, e.N-int(s.server.World().WorldTransform(s.client.Session().Entity()).Pos.X))
				return *e, nil
			})
			w, got := s.client.World(), outcomes{}
			require.NoError(t, predict.SetInput(w, testwalk.Walk{Way: ecs.Vec2{X: 1}}))
			for range 100 {
				require.NoError(t, s.Step())
				events.Ask(s.client.Bus(), testshop.Echo{N: int(w.WorldTransform(s.client.Entity()).Pos.X)}, got.echo)
			}
			s.run(2 * time.Second)
			require.Equal(t, make(outcomes, 100), got)
			for n, steps := range behind {
				require.LessOrEqual(t, steps, 0, "request %d", n)
				require.True(t, steps == 0 || loss > 0, "request %d waited %d ticks too long", n, -steps)
			}
		})
	}
}

func TestARequestFollowsTheCommandsBeforeIt(t *testing.T) {
	s := openWalkInShop(t, 2, 30)
	events.Answer(s.server.Bus(), func(_ events.SessionID, e *testshop.Echo) (testshop.Echo, error) {
		assert.Equal(t, e.N, ecs.StoreOf[testwalk.Walker](s.server.World()).Get(s.client.Session().Entity()).LastOrder)
		return *e, nil
	})
	for n := 1; n <= 40; n++ {
		var got outcomes
		require.NoError(t, predict.Issue(s.client.World(), testwalk.Order{N: n}))
		events.Ask(s.client.Bus(), testshop.Echo{N: n}, got.echo)
		require.NoError(t, s.Await(func() bool { return len(got) > 0 }))
		require.NoError(t, got[0])
	}
}

func TestOnlyARequestWaitsAndItKeepsItsPlace(t *testing.T) {
	s := openWalkInShop(t, 3, 0)
	var order []int
	ticks := map[int]ecs.Tick{}
	note := func(n int) { order, ticks[n] = append(order, n), s.server.World().Tick() }
	events.Receive(s.server.Bus(), func(_ events.SessionID, c *testshop.Chat) { note(c.N) })
	events.Answer(s.server.Bus(), func(_ events.SessionID, e *testshop.Echo) (testshop.Echo, error) {
		note(e.N)
		return *e, nil
	})
	events.Answer(s.client.Bus(), func(_ events.SessionID, e *testshop.Echo) (testshop.Echo, error) {
		require.NoError(t, events.SendToServer(s.client.Bus(), testshop.Chat{N: 4}))
		return *e, nil
	})
	require.NoError(t, events.SendToServer(s.client.Bus(), testshop.Chat{N: 1}))
	events.Ask(s.client.Bus(), testshop.Echo{N: 2}, new(outcomes).echo)
	require.NoError(t, events.SendToServer(s.client.Bus(), testshop.Chat{N: 3}))
	s.run(time.Second)
	events.AskClient(s.server.Bus(), s.client.ID(), testshop.Echo{}, func(*testshop.Echo, error) { note(5) })
	s.run(time.Second)
	assert.Equal(t, []int{1, 2, 3, 4, 5}, order)
	assert.Less(t, ticks[1], ticks[2])
	assert.Equal(t, ticks[4], ticks[5], "a reply does not wait")
}

func TestHeldRequestsEndWithASessionThatTheServerEnds(t *testing.T) {
	for name, end := range map[string]func(*tickwire.Session){
		"kick":      func(s *tickwire.Session) { s.Kick("wrong PIN") },
		"redirect":  func(s *tickwire.Session) { assert.NoError(t, s.Redirect("127.0.0.1:1", [32]byte{}, nil)) },
		"transport": func(s *tickwire.Session) { s.Conn().Disconnect("wrong PIN") },
	} {
		t.Run(name, func(t *testing.T) {
			s, handled := openWalkInShop(t, 4, 0), 0
			session := s.client.Session()
			events.Answer(s.server.Bus(), func(_ events.SessionID, e *testshop.Echo) (testshop.Echo, error) {
				handled++
				end(session)
				return *e, nil
			})
			for range 3 {
				events.Ask(s.client.Bus(), testshop.Echo{}, new(outcomes).echo)
			}
			s.run(time.Second)
			assert.Equal(t, 1, handled)
		})
	}
}

func TestHeldRequestsOfAClientThatLeavesAreHandledUntilAKick(t *testing.T) {
	s, handled := openWalkInShop(t, 5, 0), 0
	events.Answer(s.server.Bus(), func(from events.SessionID, e *testshop.Echo) (testshop.Echo, error) {
		handled++
		if handled == 2 {
			s.server.Session(from).Kick("enough")
		}
		return *e, nil
	})
	require.NoError(t, predict.Issue(s.client.World(), testwalk.Order{N: 1})) // it is never sent, so the requests are still held
	for range 3 {
		events.Ask(s.client.Bus(), testshop.Echo{}, new(outcomes).echo)
	}
	require.NoError(t, s.client.Close())
	s.run(time.Second)
	assert.Equal(t, 2, handled)
}

func TestASessionThatKeepsOverflowingItsHeldEventsIsListedOnce(t *testing.T) {
	s := openWalkInShop(t, 6, 0)
	events.Answer(s.server.Bus(), func(_ events.SessionID, e *testshop.Echo) (testshop.Echo, error) { return *e, nil })
	s.Servers()[0].Freeze(time.Second) // the client gets far ahead, so the whole burst has to wait
	s.run(time.Second)
	var got outcomes
	for range 300 {
		events.Ask(s.client.Bus(), testshop.Echo{}, got.echo)
	}
	longest := 0
	require.NoError(t, s.Await(func() bool {
		longest = max(longest, s.server.Holding())
		return len(got) == 300
	}))
	assert.Equal(t, make(outcomes, 300), got)
	assert.Equal(t, 1, longest)
}
