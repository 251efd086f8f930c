package login_test

import (
	"bytes"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tickwire/tickwire"
	"github.com/tickwire/tickwire/events"
	"github.com/tickwire/tickwire/kit/login"
	"github.com/tickwire/tickwire/kit/login/internal/testdb"
)

func TestTheThrottleOutlastsAConnection(t *testing.T) {
	s := oneServer(t)
	s.create("Ada").sleep().say("q")
	s.create("Bob").sleep().say("q")
	c := s.join("192.0.2.1")
	for range 4 {
		c.say("Ada", "wrong").is(login.GetName, login.WrongPassword)
	}
	c.say("ADA", "wrong").isDropped("too many failed attempts")

	c = s.join("192.0.2.1").say("Ada", password).is(login.GetName, login.Throttled)
	c.say("Bob", password).is(login.Playing, "")
	s.join("192.0.2.2").say("Ada", password).is(login.Playing, "")
	s.rig.pass(15 * time.Minute)
	s.join("192.0.2.1").say("Ada", password).is(login.Playing, "")
}

func TestAnAccountCanBeThrottledAcrossAddresses(t *testing.T) {
	s := oneServer(t, func(c *login.Config) { c.Throttle = login.Throttle{PerAccount: 3, Window: time.Minute} })
	s.create("Ada").sleep().say("q")
	s.create("Bob").sleep().say("q")
	for i := range 3 {
		s.join(fmt.Sprint("192.0.2.", i+1)).say("Ada", "wrong").is(login.GetName, login.WrongPassword)
	}
	c := s.join("192.0.2.9").say("Ada", password).is(login.GetName, login.Throttled)
	s.join("192.0.2.1").say("Bob", password).is(login.Playing, "")
	s.rig.pass(time.Minute)
	c.say("Ada", password).is(login.Playing, "")
}

func TestGuessesSentSideBySideAreThrottled(t *testing.T) {
	// At the default cost, the hashes take long enough to overlap.
	s := oneServer(t, func(c *login.Config) { c.Hashers, c.Cost = 8, login.Cost{} })
	s.create("Ada")
	var guessers []*client
	for range 12 {
		guessers = append(guessers, s.connect().say("Ada"))
	}
	for _, c := range guessers {
		require.NoError(t, c.login.Reply("wrong"))
	}
	s.rig.pass(2 * time.Second)
	problems := map[login.Problem]int{}
	for _, c := range guessers {
		problems[c.prompt().Problem]++
	}
	assert.Equal(t, map[login.Problem]int{login.WrongPassword: 5, login.Throttled: 7}, problems)
}

func TestAClassicConnectionIsNeverAskedForAPassword(t *testing.T) {
	c := oneServer(t).join("127.0.0.1", func(c *tickwire.ClientConfig) { c.Net.Classic = true })
	c.isDropped("sealed")
	assert.Empty(t, c.prompts)
}

func TestAClientWillNotSendAPasswordInClear(t *testing.T) {
	r := newRig(t, "")
	srv, err := tickwire.NewServer(tickwire.ServerConfig{Socket: r.socket("127.0.0.1")}, login.Register, registerWave)
	require.NoError(t, err)
	srv.OnJoin(func(s *tickwire.Session) {
		require.NoError(t, events.Send(srv.Bus(), s.ID(), login.Prompt{State: login.GetPassword, Secret: true}))
	})
	r.servers, r.racing = []*server{{Server: srv, rig: r}}, true
	c := r.servers[0].join("127.0.0.1", func(c *tickwire.ClientConfig) { c.Net.Classic = true })
	assert.ErrorIs(t, c.login.Reply(password), login.ErrNotSealed)
	assert.NoError(t, srv.Close(""))
}

func TestAReplyDoesNotPrint(t *testing.T) {
	reply := login.Reply{Serial: 1, Text: password}
	var out bytes.Buffer
	fmt.Fprintf(&out, "%v %+v %#v %s", reply, &reply, reply, []login.Reply{reply})
	slog.New(slog.NewJSONHandler(&out, nil)).Info("", "reply", reply, "list", []login.Reply{reply})
	slog.New(slog.NewTextHandler(&out, nil)).Info("", "reply", &reply)
	assert.NotContains(t, out.String(), password)
}

func TestACheapHashIsReplacedAtLogin(t *testing.T) {
	r := newRig(t, testdb.SQLite(t))
	stored := func() (hash string) {
		require.NoError(t, r.db.SQL(t).QueryRow(`SELECT password_hash FROM login_accounts`).Scan(&hash))
		return hash
	}
	weak, strong := r.serve(), r.serve(func(c *login.Config) { c.Cost = login.Cost{} })
	weak.create("Ada").sleep()
	assert.Regexp(t, `^\$argon2id\$v=19\$m=8,t=1,p=1\$`, stored())
	strong.connect().say("Ada", password).is(login.Playing, "").sleep()
	upgraded := stored()
	assert.Regexp(t, `^\$argon2id\$v=19\$m=19456,t=2,p=1\$[^$]{22}\$[^$]{43}$`, upgraded)
	weak.connect().say("Ada", password).is(login.Playing, "")
	assert.Equal(t, upgraded, stored())
}

func TestBansAtConnectLoginAndReload(t *testing.T) {
	file := filepath.Join(t.TempDir(), "bans")
	require.NoError(t, os.WriteFile(file, []byte("~ada@198.51.100.7\n*@198.51.100.0/24\nspam*@*\n"), 0o600))
	bans, err := login.LoadBans(file)
	require.NoError(t, err)
	s := oneServer(t, func(c *login.Config) { c.Bans = bans })

	stranger := s.join("198.51.100.8")
	stranger.isDropped("banned")
	assert.Empty(t, stranger.prompts)
	s.connect().say("SpamBot").isDropped("banned")
	s.join("198.51.100.7").say("Bob").isDropped("banned")
	ada := s.join("198.51.100.7").say("Ada", password, password, "n", "d").is(login.Playing, "")
	bob := s.create("Bob")
	bob.give(1)

	require.NoError(t, os.WriteFile(file, []byte("bob@*\noops\n"), 0o600))
	require.ErrorContains(t, bans.Reload(), "bans:2:")
	require.ErrorIs(t, bans.Reload(), login.ErrInvalid)
	s.connect().say("SpamBot").isDropped("banned")
	require.NoError(t, os.WriteFile(file, []byte("bob@*\n"), 0o600))
	require.NoError(t, bans.Reload())
	bob.isDropped("banned")
	ada.is(login.Playing, "")
	s.connect().say("SpamBot").is(login.GetPassword, "")
	assert.Equal(t, []int{1}, itemsIn(saved(t, s.rig.db, "bob")))
}

func TestLongestReply(t *testing.T) {
	longest := strings.Repeat("x", login.MaxReply)
	c := oneServer(t).connect().say("Ada")
	require.ErrorIs(t, c.login.Reply(longest+"x"), events.ErrTooLarge)
	c.say(longest, longest).is(rollStat, "")
}

func TestMistakesInSetup(t *testing.T) {
	r := newRig(t, testdb.SQLite(t))
	db := r.db.Store(t)
	srv, err := tickwire.NewServer(tickwire.ServerConfig{Socket: r.socket("127.0.0.1")})
	require.NoError(t, err)
	defer func() { require.NoError(t, srv.Close("")) }()
	step := gameConfig(nil).Steps[0]
	taken := step
	taken.State = login.GetName
	for want, cfg := range map[string]login.Config{
		"login.Register":         {},
		"negative":               {SaveInterval: -1},
		"of Throttle":            {Throttle: login.Throttle{PerAccount: -1}},
		"out of range":           {Cost: login.Cost{MemoryKiB: 1}},
		"Steps[0] needs a State": {Steps: []login.Step{{}}},
		`named "roll_stat"`:      {Steps: []login.Step{step, step}},
		`named "get_name"`:       {Steps: []login.Step{taken}},
	} {
		_, err := login.New(srv, db, cfg)
		require.ErrorContains(t, err, want)
		require.Equal(t, want != "login.Register", errors.Is(err, login.ErrInvalid), want)
	}
	c, err := tickwire.NewClient(tickwire.ClientConfig{Addr: srv.Addr().String(), Socket: r.socket("127.0.0.1")})
	require.NoError(t, err)
	_, err = login.NewClient(c, nil)
	assert.ErrorContains(t, err, "login.Register")
}
