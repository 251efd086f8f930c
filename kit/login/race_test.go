package login_test

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tickwire/tickwire"
	"github.com/tickwire/tickwire/ecs"
	"github.com/tickwire/tickwire/kit/login"
	"github.com/tickwire/tickwire/kit/login/internal/testdb"
)

// patient keeps a slow machine from being taken for a dead server, since a race's clock outruns its jobs.
func patient(c *login.Config) { c.StateTimeout, c.HandoverTimeout, c.Hashers = time.Hour, time.Hour, 4 }

// Each login that gets into the world picks up a new item, and the last must have them all, once each.
func TestHundredLoginsRaceForOneAccount(t *testing.T) {
	for _, perTick := range []int{100, 1} {
		t.Run(fmt.Sprint(perTick, " a tick"), func(t *testing.T) {
			testdb.Each(t, func(t *testing.T, db testdb.DB) { raceLogins(t, db, perTick) })
		})
	}
}

func raceLogins(t *testing.T, db testdb.DB, perTick int) {
	r := newRig(t, db)
	var minted []int
	for i := range 2 {
		r.serve(patient, func(c *login.Config) {
			c.OnEnter = func(_ *tickwire.Session, e ecs.Entity) {
				require.Equal(t, 1, r.servers[0].heroes()+r.servers[1].heroes())
				require.Equal(t, minted, itemsIn(r.servers[i].World()))
				minted = append(minted, len(minted))
				give(r.servers[i].World(), e, len(minted)-1)
			}
		})
	}
	r.servers[0].create("Ada")
	for i := range 100 {
		r.servers[i%2].connect().say("Ada")
	}

	r.racing = true
	for wave := range slices.Chunk(r.clients[1:], perTick) {
		for _, c := range wave {
			require.NoError(t, c.login.Reply(password))
		}
		r.tick()
	}
	r.until("every login to be decided", func() bool {
		return !slices.ContainsFunc(r.clients, func(c *client) bool { return c.err == nil && c.prompt().State == login.GetPassword })
	})
	r.racing = false
	r.pass(2 * time.Second)

	winners := 0
	for _, c := range r.clients {
		switch {
		case c.err != nil:
			c.isDropped("logged in from elsewhere")
		case c.prompt().State == login.Playing:
			winners++
		default:
			c.is(login.GetName, login.Superseded)
		}
	}
	assert.Equal(t, 1, winners)
	assert.Equal(t, 1, r.servers[0].heroes()+r.servers[1].heroes())
	for _, s := range r.servers {
		require.NoError(t, s.shutDown(time.Minute))
	}
	assert.Greater(t, len(minted), 1)
	assert.Equal(t, minted, itemsIn(saved(t, db, "ada")))
	t.Logf("the character changed hands %d times", len(minted)-1)
}

func TestTwoClientsRaceForOneName(t *testing.T) {
	testdb.Each(t, func(t *testing.T, db testdb.DB) {
		r := newRig(t, db)
		a, b := r.serve(patient), r.serve(patient)
		for round := range 10 {
			name := fmt.Sprint("name", round)
			rivals := []*client{a.connect().say(name, "first", "first", "n"), b.connect().say(name, "second", "second", "n")}
			r.racing = true
			for _, c := range rivals {
				require.NoError(t, c.login.Reply("d"))
			}
			r.until("both answers", func() bool {
				return rivals[0].prompt().State != changeClass && rivals[1].prompt().State != changeClass
			})
			r.racing = false
			losing := "second"
			if rivals[1].prompt().State == login.Playing {
				slices.Reverse(rivals)
				losing = "first"
			}
			rivals[0].is(login.Playing, "")
			rivals[1].is(login.GetName, login.NameTaken).say(name, losing).is(login.GetName, login.WrongPassword)
			assert.Equal(t, round+1, a.heroes()+b.heroes())
		}
	})
}

func TestALoginThatLeavesHalfwayHoldsNothing(t *testing.T) {
	s := oneServer(t, patient)
	s.create("Ada").sleep()
	for delay := range 8 {
		c := s.connect().say("Ada")
		s.rig.racing = true
		require.NoError(t, c.login.Reply(password))
		for range 1 + delay {
			s.rig.tick()
		}
		require.NoError(t, c.Close())
		s.rig.tick()
		s.rig.racing = false
		s.rig.pass(time.Second)
		var holder string
		require.NoError(t, s.rig.db.SQL(t).QueryRow(`SELECT server FROM login_accounts`).Scan(&holder))
		assert.Empty(t, holder)
		assert.Zero(t, s.heroes())
	}
}
