package login_test

import (
	"context"
	"errors"
	"net/netip"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tickwire/tickwire"
	"github.com/tickwire/tickwire/ecs"
	"github.com/tickwire/tickwire/kit/login"
	"github.com/tickwire/tickwire/kit/login/internal/testdb"
)

// newVouchingRig returns a rig whose game takes a client's token for its name, a newline and its id.
func newVouchingRig(t *testing.T, db testdb.DB) *rig {
	r := newRig(t, db)
	r.admit = func(_ context.Context, a *tickwire.Applicant) error {
		if name, id, ok := strings.Cut(string(a.Token), "\n"); ok {
			*tickwire.Data[*login.Identity](a) = &login.Identity{ID: id, Name: name}
		}
		return nil
	}
	return r
}

func vouching(cfg *login.Config) {
	cfg.Identify = func(s *tickwire.Session) (login.Identity, bool) {
		if who := *tickwire.Data[*login.Identity](s); who != nil {
			return *who, true
		}
		return login.Identity{}, false
	}
}

func withToken(id, name string) func(*tickwire.ClientConfig) {
	return func(cfg *tickwire.ClientConfig) { cfg.Token = []byte(name + "\n" + id) }
}

func (s *server) vouch(id, name string) *client { return s.join("127.0.0.1", withToken(id, name)) }

func (s *server) createOutside(id, name string) *client {
	return s.vouch(id, name).is(rollStat, "").say("n", "d").is(login.Playing, "")
}

func (c *client) hero() hero { return *ecs.StoreOf[hero](c.server.World()).Get(c.session().Entity()) }

func (c *client) items() []int {
	var ids []int
	for child := range c.server.World().Children(c.session().Entity()) {
		ids = append(ids, ecs.StoreOf[item](c.server.World()).Get(child).ID)
	}
	return ids
}

func TestAnOutsideAccountIsSavedAndHandedOver(t *testing.T) {
	testdb.Each(t, func(t *testing.T, db testdb.DB) {
		r := newVouchingRig(t, db)
		east, west := r.serve(vouching), r.serve(vouching)
		first := east.createOutside("abc", "Ada Lovelace")
		assert.Equal(t, "id:abc", east.service.Account(first.session()))
		first.give(1)
		first.sleep().is(login.PlayAgain, "").say("a").is(login.Playing, "")
		// The key is a stored format. This is SHA-256's published value for "abc".
		assert.Equal(t, []int{1}, itemsIn(saved(t, db, "id:ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad")))

		first.give(2)
		second := west.vouch("abc", "Renamed").is(login.Playing, "")
		first.isDropped("logged in from elsewhere")
		assert.Equal(t, "Ada Lovelace", second.hero().Name)
		assert.ElementsMatch(t, []int{1, 2}, second.items())
		assert.Zero(t, east.heroes())
	})
}

func TestAccountsThatLookAlikeStayApart(t *testing.T) {
	testdb.Each(t, func(t *testing.T, db testdb.DB) {
		s := newVouchingRig(t, db).serve(vouching)
		long := strings.Repeat("x", tickwire.MaxToken-10)
		ids := []string{"ada", "Ada", "ada ", "id:ada", "a\x00\xff'; --", long + "1", long + "2"}
		clients := []*client{s.create("Ada")}
		for _, id := range ids {
			clients = append(clients, s.createOutside(id, "Ada"))
		}
		clients = append(clients, s.createOutside("grace", "Grace"), s.create("Grace"))
		accounts := map[string]bool{}
		for i, c := range clients {
			accounts[s.service.Account(c.session())] = true
			c.give(i)
			c.sleep()
		}
		assert.Len(t, accounts, len(clients))
		for i, id := range ids {
			assert.Equal(t, []int{i + 1}, s.vouch(id, "").is(login.Playing, "").items())
		}
		assert.Equal(t, []int{0}, s.connect().say("ada", password).is(login.Playing, "").items())
		s.connect().say("id:ada").is(login.GetName, login.InvalidName).say("id：ada").is(login.GetName, login.InvalidName)
	})
}

func TestAnOutsideNameIsMadeFitToStore(t *testing.T) {
	testdb.Each(t, func(t *testing.T, db testdb.DB) {
		s := newVouchingRig(t, db).serve(vouching)
		assert.Equal(t, "[31mA/B", s.createOutside("1", " \x1b[31mA/\x00\xffB").hero().Name)
		assert.Equal(t, strings.Repeat("é", login.MaxName), s.createOutside("2", strings.Repeat("é", 99)).hero().Name)
		nameless := s.createOutside("3", "")
		assert.Equal(t, nameless.session().Name(), nameless.hero().Name)
		s.vouch("", "Nobody").isDropped("could not identify")
	})
}

func TestAnOutsideAccountHasNoPassword(t *testing.T) {
	s := newVouchingRig(t, testdb.SQLite(t)).serve(vouching)
	c := s.createOutside("abc", "Ada")
	require.NoError(t, c.login.Request(login.ChangePassword))
	s.rig.until("a refusal", func() bool { return len(c.refusals) > 0 })
	assert.False(t, c.request(login.DeleteCharacter).is(login.ConfirmDelete, "").prompt().Secret)
	c.say("y").is(login.Playing, "")
	c.request(login.DeleteCharacter).say("Delete").is(login.PlayAgain, "").say("a").is(rollStat, "")
}

func TestAnOutsideAccountThatIsMadeTwiceAtOnceIsOne(t *testing.T) {
	s := newVouchingRig(t, testdb.SQLite(t)).serve(vouching)
	slow := s.vouch("abc", "Ada").say("n")
	fast := s.createOutside("abc", "Ada")
	fast.give(1)
	assert.Equal(t, []int{1}, slow.say("d").is(login.Playing, "").items())
	fast.isDropped("logged in from elsewhere")
}

func TestBansReachOutsideAccounts(t *testing.T) {
	file := filepath.Join(t.TempDir(), "bans")
	const rules = "~warden@*\n~id:staff@*\n*@203.0.113.0/24\nspam*@*\nid:mail:eve%23x@example.com@*\n"
	require.NoError(t, os.WriteFile(file, []byte(rules), 0o600))
	bans, err := login.LoadBans(file)
	require.NoError(t, err)
	s := newVouchingRig(t, testdb.SQLite(t)).serve(vouching, func(cfg *login.Config) { cfg.Bans = bans })

	s.vouch("mail:eve#x@example.com", "Eve").isDropped("banned")
	s.vouch("mail:Eve#x@example.com", "Eve").is(rollStat, "")
	s.vouch("1", "Spam/Bot").isDropped("banned")
	s.vouch("spam", "Ham").is(rollStat, "")
	s.join("203.0.113.7", withToken("warden", "warden")).isDropped("banned")
	s.join("203.0.113.7", withToken("staff", "Spammer")).is(rollStat, "")
	s.join("203.0.113.7").say("staff").isDropped("banned")

	c := s.createOutside("a/b", "Ada")
	require.NoError(t, os.WriteFile(file, []byte("id:a/b@*"), 0o600))
	require.NoError(t, bans.Reload())
	assert.True(t, bans.Banned(s.service.Account(c.session()), netip.IPv6Loopback()))
	c.isDropped("banned")

	for _, line := range []string{"id:@*", "id:steam:*@*", "id:100%@*"} {
		require.NoError(t, os.WriteFile(file, []byte(line), 0o600))
		assert.ErrorContains(t, bans.Reload(), "want one whole id", line)
	}
}

func TestABotWithAnOutsideAccount(t *testing.T) {
	var broken error
	s := newVouchingRig(t, testdb.SQLite(t)).serve(vouching, func(cfg *login.Config) {
		create := cfg.Create
		cfg.Create = func(session *tickwire.Session, name string) (ecs.Entity, error) {
			e, _ := create(session, name)
			return e, broken
		}
	})
	c := s.dial("127.0.0.1", withToken("abc", "Ada"))
	bot, err := login.NewBot(c.Client, login.BotConfig{Steps: botConfig("").Steps})
	require.NoError(t, err)
	entersAfter := func(act func() error) {
		c.next(act)
		s.rig.until("the bot to play", func() bool { return bot.State() == login.Playing })
	}
	entersAfter(func() error { return nil })
	entersAfter(func() error { return s.service.Leave(c.session(), "") })
	entersAfter(c.Reconnect)

	broken = errors.New("no room")
	require.NoError(t, bot.Request(login.DeleteCharacter))
	s.rig.until("the bot to give up", func() bool { return bot.Err() != nil })
	assert.ErrorIs(t, bot.Err(), login.ErrRefused)
	assert.Equal(t, login.BadCharacter, c.prompt().Problem)
}

func TestTheFirstReleasesDatabaseTakesOutsideAccounts(t *testing.T) {
	sample, err := os.ReadFile("testdata/accounts-v1.db")
	require.NoError(t, err)
	db := testdb.SQLite(t)
	require.NoError(t, os.WriteFile(string(db), sample, 0o600))
	s := newVouchingRig(t, db).serve(vouching)
	assert.Empty(t, s.createOutside("zoë", "Zoë").items())
	assert.Equal(t, hero{"Zoë", 1}, s.connect().say("Zoë", password).is(login.Playing, "").hero())
	assert.Equal(t, []int{1, 2}, itemsIn(s.World()))
}

func TestLoginWithASessionThatIsAway(t *testing.T) {
	for name, c := range map[string]struct{ create, logIn func(*server) *client }{
		"password": {
			func(s *server) *client { return s.create("Ada") },
			func(s *server) *client { return s.connect().say("Ada", password) },
		},
		"outside": {
			func(s *server) *client { return s.createOutside("abc", "Ada") },
			func(s *server) *client { return s.vouch("abc", "Ada") },
		},
	} {
		t.Run(name, func(t *testing.T) {
			r := newVouchingRig(t, testdb.SQLite(t))
			r.resumeWindow = time.Minute
			east, west := r.serve(vouching), r.serve(vouching)
			goAway := func(old *client) {
				old.frozen = true
				r.pass(40 * time.Second)
				require.True(t, old.session().Away())
			}
			old := c.create(east)
			character := old.session().Entity()
			goAway(old)
			old.frozen = false
			r.pass(time.Second)
			require.Equal(t, character, old.session().Entity(), "a resume needs no login")

			var want []int
			for i, s := range []*server{east, west} {
				old.give(i)
				want = append(want, i)
				goAway(old)
				began := r.now
				next := c.logIn(s).is(login.Playing, "")
				assert.Less(t, r.now.Sub(began), 4*time.Second, "it waits for no timeout")
				assert.ElementsMatch(t, want, next.items())
				assert.Equal(t, 1, east.heroes()+west.heroes())
				old.frozen = false
				old.isDropped("logged in from elsewhere")
				old = next
			}

			old.give(2)
			goAway(old)
			r.pass(30 * time.Second)
			assert.Zero(t, west.heroes(), "the window has ended")
			assert.ElementsMatch(t, []int{0, 1, 2}, c.logIn(east).is(login.Playing, "").items())
		})
	}
}

func TestASessionMayNotReturnFromABannedAddress(t *testing.T) {
	file := filepath.Join(t.TempDir(), "bans")
	require.NoError(t, os.WriteFile(file, []byte("ada@203.0.113.7"), 0o600))
	bans, err := login.LoadBans(file)
	require.NoError(t, err)
	r := newRig(t, testdb.SQLite(t))
	r.resumeWindow = time.Minute
	s := r.serve(func(cfg *login.Config) { cfg.Bans = bans })
	c := s.create("Ada")
	c.frozen = true
	r.pass(10 * time.Second)
	require.NoError(t, c.Transport().ReplaceSocket(r.socket("203.0.113.7")).Close())
	c.frozen = false
	r.pass(5 * time.Second)
	assert.ErrorContains(t, c.err, "banned")
	assert.Zero(t, s.heroes())
}
