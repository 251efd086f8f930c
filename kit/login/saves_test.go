package login_test

import (
	"fmt"
	"os"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tickwire/tickwire"
	"github.com/tickwire/tickwire/ecs"
	"github.com/tickwire/tickwire/kit/login"
	"github.com/tickwire/tickwire/kit/login/internal/testdb"
)

func TestEveryWayOutSaves(t *testing.T) {
	for name, leave := range map[string]func(*server, *client){
		"bed":        func(_ *server, c *client) { c.sleep() },
		"quit":       func(_ *server, c *client) { c.request(login.Quit).say("y") },
		"disconnect": func(s *server, c *client) { _ = c.Close(); s.rig.pass(time.Second) },
		"kick":       func(s *server, c *client) { c.session().Kick("out"); s.rig.pass(time.Second) },
		"silence":    func(s *server, c *client) { c.frozen = true; s.rig.pass(35 * time.Second) },
		"shutdown":   func(s *server, _ *client) { require.NoError(s.rig.t, s.shutDown(time.Minute)) },
	} {
		t.Run(name, func(t *testing.T) {
			var s *server
			s = oneServer(t, func(c *login.Config) {
				c.OnExit = func(_ *tickwire.Session, e ecs.Entity) { give(s.World(), e, 3) }
			})
			c := s.create("Ada")
			give(s.World(), c.give(1), 2)
			leave(s, c)
			assert.Equal(t, []int{1, 2, 3}, itemsIn(saved(t, s.rig.db, "ada")))
			assert.Zero(t, s.World().Len())
		})
	}
}

func TestPeriodicSaves(t *testing.T) {
	s := oneServer(t)
	c := s.create("Ada")
	c.give(1)
	s.rig.pass(55 * time.Second)
	assert.Empty(t, itemsIn(saved(t, s.rig.db, "ada")))
	s.rig.pass(10 * time.Second)
	assert.Equal(t, []int{1}, itemsIn(saved(t, s.rig.db, "ada")))
	c.is(login.Playing, "")
}

func TestSavingATrade(t *testing.T) {
	s := oneServer(t)
	ada, bob, stranger := s.create("Ada"), s.create("Bob"), s.connect()
	var results []error
	done := func(err error) { results = append(results, err) }
	coin := ada.give(1)
	s.service.Save(done, ada.session())
	require.NoError(t, s.World().SetParent(coin, bob.session().Entity()))
	s.service.Save(done, ada.session(), bob.session())
	s.rig.pass(time.Second)
	assert.Empty(t, itemsIn(saved(t, s.rig.db, "ada")))
	assert.Equal(t, []int{1}, itemsIn(saved(t, s.rig.db, "bob")))
	s.service.Save(done, ada.session(), stranger.session())
	assert.Equal(t, []error{nil, nil, login.ErrNotPlaying}, results)
}

func TestACarriedPlayerIsNotSavedTwice(t *testing.T) {
	s := oneServer(t)
	ada, bob := s.create("Ada"), s.create("Bob")
	bag, rider := ada.give(1), bob.session().Entity()
	bob.give(2)
	require.NoError(t, s.World().SetParent(rider, bag))
	ecs.StoreOf[ecs.Transform](s.World()).Mut(ada.session().Entity()).Pos.X = 5
	s.service.Save(nil, ada.session())
	s.rig.pass(time.Second)
	assert.Equal(t, []int{1}, itemsIn(saved(t, s.rig.db, "ada")))
	assert.Equal(t, bag, s.World().Parent(rider))

	ada.sleep()
	assert.Equal(t, []int{1}, itemsIn(saved(t, s.rig.db, "ada")))
	assert.Equal(t, []int{2}, itemsIn(s.World()))
	assert.InDelta(t, 5, s.World().WorldTransform(rider).Pos.X, 0)
	bob.is(login.Playing, "")
}

func TestAPlayerIn3DIsSavedAndSetDown(t *testing.T) {
	s := oneServer(t)
	w := s.World()
	ada, bob, cy := s.create("Ada"), s.create("Bob"), s.create("Cy")
	ship, carrier, rider, flatRider := w.Spawn(), ada.session().Entity(), bob.session().Entity(), cy.session().Entity()
	solid, flat := ecs.StoreOf[ecs.Transform3](w), ecs.StoreOf[ecs.Transform](w)
	pose := ecs.Transform3{Pos: ecs.Vec3{X: 5, Y: -0.1}, Rot: ecs.AxisAngle(ecs.Vec3{Z: 1}, 1)}
	seat := ecs.Transform3{Pos: ecs.Vec3{Z: 2}, Rot: ecs.AxisAngle(ecs.Vec3{X: 1, Y: 2}, 2)}
	solid.Set(ship, ecs.Transform3{Pos: ecs.Vec3{Z: 90}, Rot: ecs.AxisAngle(ecs.Vec3{Y: 1}, 0.7)})
	solid.Set(carrier, pose)
	solid.Set(rider, seat)
	flat.Set(flatRider, ecs.Transform{Pos: ecs.Vec2{X: 1}, Angle: 0.5})
	require.NoError(t, w.SetParent(carrier, ship))
	require.NoError(t, w.SetParent(rider, carrier))
	require.NoError(t, w.SetParent(flatRider, carrier))
	before := map[ecs.Entity]ecs.Transform3{rider: w.WorldTransform3(rider), flatRider: w.WorldTransform3(flatRider)}

	s.service.Save(nil, ada.session())
	s.rig.pass(time.Second)
	assert.Equal(t, &seat, solid.Get(rider))

	ada.sleep()
	for e, was := range before {
		now := w.WorldTransform3(e)
		assert.Equal(t, ship, w.Parent(e))
		assert.InDelta(t, 0, now.Pos.Sub(was.Pos).Len()+now.Rot.AngleTo(was.Rot), 1e-9)
	}
	assert.True(t, solid.Has(rider) && flat.Has(flatRider))

	ada.say("a", "Ada", password).is(login.Playing, "")
	assert.Equal(t, &pose, solid.Get(ada.session().Entity()))
}

func TestADeletedCharacterReturnsFromItsLastSave(t *testing.T) {
	s := oneServer(t)
	c := s.create("Ada")
	c.give(1)
	s.service.Save(nil, c.session())
	c.give(2)
	c.next(func() error { s.World().Delete(c.session().Entity()); return nil }).is(login.PlayAgain, login.BadCharacter)
	c.say("a", "Ada", password).is(login.Playing, "")
	assert.Equal(t, []int{1}, itemsIn(s.World()))
}

func TestADamagedAccountIsRefusedAndKept(t *testing.T) {
	for _, column := range []string{"character_save", "password_hash"} {
		s := oneServer(t)
		c := s.create("Ada").sleep()
		s.rig.db.Exec(t, fmt.Sprintf(`UPDATE login_accounts SET %s = 'damaged'`, column))
		c.say("a", "Ada", password).is(login.GetName, login.BadCharacter)
		require.NoError(t, s.shutDown(time.Minute))
		var value, holder string
		require.NoError(t, s.rig.db.SQL(t).QueryRow(`SELECT `+column+`, server FROM login_accounts`).Scan(&value, &holder))
		assert.Equal(t, "damaged", value)
		assert.Empty(t, holder)
	}
}

func TestANewLoginResumesTheCharacter(t *testing.T) {
	testdb.Each(t, func(t *testing.T, db testdb.DB) {
		r := newRig(t, db)
		a, b := r.serve(), r.serve()
		old, want := a.create("Ada"), []int(nil)
		for i, s := range []*server{a, b, b, a} {
			old.give(i)
			want = append(want, i)
			s.connect().say("ada", "wrong")
			old.is(login.Playing, "")
			c := s.connect().say("ada", password).is(login.Playing, "")
			old.isDropped("logged in from elsewhere")
			assert.Equal(t, want, itemsIn(s.World()))
			assert.Equal(t, 1, a.heroes()+b.heroes())
			old = c
		}
		assert.NotContains(t, r.log.String(), "level=WARN")
	})
}

func TestAStaleServerCannotOverwrite(t *testing.T) {
	testdb.Each(t, func(t *testing.T, db testdb.DB) {
		r := newRig(t, db)
		stale, fresh := r.serve(), r.serve()
		old := stale.create("Ada")
		old.give(1)
		stale.frozen = true
		c := fresh.connect().say("Ada", password).is(login.Playing, "")
		c.give(2)
		c.sleep()

		var result error
		stale.service.Save(func(err error) { result = err }, old.session())
		stale.frozen = false
		old.isDropped("logged in from elsewhere")
		r.pass(time.Second)
		require.ErrorIs(t, result, login.ErrSuperseded)
		assert.Zero(t, stale.heroes())
		assert.Equal(t, []int{2}, itemsIn(saved(t, db, "ada")))
	})
}

func TestAnOutage(t *testing.T) {
	testdb.Each(t, func(t *testing.T, db testdb.DB) {
		r := newRig(t, db)
		s := r.serve()
		stays, sleeps := s.create("Ada"), s.create("Bob")
		creates := s.reach(changeClass, "Cy")
		sleeps.give(2)
		db.Exec(t, `ALTER TABLE login_accounts RENAME TO away`)

		s.connect().say("Ada", password).is(login.GetName, login.Unavailable)
		creates.say("d").is(login.GetName, login.Unavailable)
		sleeps.sleep().is(login.PlayAgain, login.Unavailable)
		stays.request(login.ChangePassword).say(password).is(login.Playing, login.Unavailable)
		stays.give(1)
		var result error
		s.service.Save(func(err error) { result = err }, stays.session())
		r.pass(20 * time.Second)
		require.ErrorIs(t, result, login.ErrUnavailable)
		assert.True(t, stays.session().Playing())

		db.Exec(t, `ALTER TABLE away RENAME TO login_accounts`)
		sleeps.say("a", "Bob", password).is(login.Playing, "")
		assert.Equal(t, []int{1, 2}, itemsIn(s.World()))
		assert.Equal(t, []int{1}, itemsIn(saved(t, db, "ada")))

		db.Exec(t, `ALTER TABLE login_accounts RENAME TO away`)
		err := s.shutDown(100 * time.Millisecond)
		require.ErrorIs(t, err, login.ErrUnavailable)
		assert.ErrorContains(t, err, "not saved: 2")
	})
}

// The sample was written by the first release, and is never rewritten.
func TestTheFrozenDatabaseStillOpens(t *testing.T) {
	sample, err := os.ReadFile("testdata/accounts-v1.db")
	require.NoError(t, err)
	db := testdb.SQLite(t)
	require.NoError(t, os.WriteFile(string(db), sample, 0o600))
	s := newRig(t, db).serve()
	c := s.connect().say("ZOË", password).is(login.Playing, "")
	assert.Equal(t, hero{"Zoë", 1}, *ecs.StoreOf[hero](s.World()).Get(c.session().Entity()))
	assert.Equal(t, []int{1, 2}, itemsIn(s.World()))
}

func TestLoginsShareTheirPrototypes(t *testing.T) {
	s := oneServer(t)
	c := s.create("Ada")
	s.World().SetPrototype(c.session().Entity(), ecs.NewPrototype("Human"))
	comeBack := func() *ecs.Prototype {
		c.sleep().say("a", "Ada", password).is(login.Playing, "")
		return s.World().PrototypeOf(c.session().Entity())
	}
	first := comeBack()
	require.Equal(t, "Human", first.Name())
	require.Same(t, first, comeBack())
}
