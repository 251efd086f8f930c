package login_test

import (
	"cmp"
	"errors"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tickwire/tickwire"
	"github.com/tickwire/tickwire/ecs"
	"github.com/tickwire/tickwire/events"
	"github.com/tickwire/tickwire/kit/login"
)

var (
	outside = []login.State{login.Connected, login.GetName, login.GetPassword, login.ConfirmPassword, rollStat, changeClass, login.PlayAgain}
	inside  = []login.State{login.Playing, login.ConfirmQuit, login.OldPassword, login.NewPassword, login.ConfirmNewPassword, login.ConfirmDelete}
)

// reach takes a new client, under a name that has no account, to a state.
func (s *server) reach(state login.State, name string) *client {
	switch state {
	case login.Connected:
		c := s.dial("127.0.0.1")
		s.rig.until("the session", func() bool { return c.Connected() && c.session() != nil })
		return c
	case login.GetName:
		return s.connect()
	case login.GetPassword:
		return s.connect().say(name)
	case login.ConfirmPassword:
		return s.connect().say(name, password)
	case rollStat:
		return s.connect().say(name, password, password)
	case changeClass:
		return s.connect().say(name, password, password, "n")
	case login.PlayAgain:
		return s.create(name).sleep()
	case login.ConfirmQuit:
		return s.create(name).request(login.Quit)
	case login.OldPassword:
		return s.create(name).request(login.ChangePassword)
	case login.NewPassword:
		return s.create(name).request(login.ChangePassword).say(password)
	case login.ConfirmNewPassword:
		return s.create(name).request(login.ChangePassword).say(password, "new")
	case login.ConfirmDelete:
		return s.create(name).request(login.DeleteCharacter)
	default:
		return s.create(name)
	}
}

func TestEveryReply(t *testing.T) {
	s := oneServer(t)
	for i, tc := range []struct {
		from    login.State
		reply   string
		to      login.State
		problem login.Problem
		inWorld bool
	}{
		{login.GetName, " Zoë_2 ", login.GetPassword, "", false},
		{login.GetName, "", login.GetName, login.InvalidName, false},
		{login.GetName, "two words", login.GetName, login.InvalidName, false},
		{login.GetPassword, password, login.ConfirmPassword, "", false},
		{login.GetPassword, "", login.GetName, login.InvalidPassword, false},
		{login.ConfirmPassword, password, rollStat, "", false},
		{login.ConfirmPassword, password + " ", login.GetName, login.Mismatch, false},
		{rollStat, "y", rollStat, "", false},
		{rollStat, "n ", changeClass, "", false},
		{rollStat, "q", login.PlayAgain, "", false},
		{changeClass, "x", changeClass, "", false},
		{changeClass, "d", login.Playing, "", true},
		{changeClass, "q", login.PlayAgain, "", false},
		{login.ConfirmQuit, "Y", login.PlayAgain, "", false},
		{login.ConfirmQuit, "", login.Playing, "", true},
		{login.OldPassword, password, login.NewPassword, "", true},
		{login.OldPassword, "wrong", login.Playing, login.WrongPassword, true},
		{login.NewPassword, "new", login.ConfirmNewPassword, "", true},
		{login.NewPassword, "", login.Playing, login.InvalidPassword, true},
		{login.ConfirmNewPassword, "new", login.Playing, "", true},
		{login.ConfirmNewPassword, "other", login.Playing, login.Mismatch, true},
		{login.ConfirmDelete, password, login.PlayAgain, "", false},
		{login.ConfirmDelete, "wrong", login.Playing, login.WrongPassword, true},
		{login.ConfirmDelete, "", login.Playing, "", true},
		{login.PlayAgain, "a", login.GetName, "", false},
		{login.PlayAgain, "x", login.PlayAgain, "", false},
	} {
		t.Logf("%q in %s", tc.reply, tc.from)
		before := s.heroes()
		c := s.reach(tc.from, "p"+strings.Repeat("x", i)).is(tc.from, "")
		assert.Equal(t, strings.Contains(string(tc.from), "password") || tc.from == login.ConfirmDelete, c.prompt().Secret)
		c.say(tc.reply).is(tc.to, tc.problem)
		s.rig.pass(time.Second / 2)
		assert.Equal(t, tc.inWorld, c.session().Playing())
		assert.Equal(t, tc.inWorld, !c.Entity().IsZero())
		assert.Equal(t, tc.inWorld, s.service.Account(c.session()) != "")
		assert.Equal(t, tc.inWorld, s.heroes() > before)
		assert.Empty(t, c.refusals)
	}
	s.reach(login.PlayAgain, "leaver").say("q").isDropped(login.Goodbye)
}

func TestEveryMessageInEveryWrongState(t *testing.T) {
	s := oneServer(t, func(c *login.Config) {
		c.Info = func(topic string) (string, bool) { return "be kind", topic == "rules" }
	})
	for _, state := range append(outside, inside...) {
		t.Log(state)
		c := s.reach(state, string(state))
		prompts, serial := len(c.prompts), c.prompt().Serial
		actions := []login.Action{"", "unknown"}
		if state != login.Connected {
			actions = append(actions, login.Join)
		}
		if state != login.Playing {
			actions = append(actions, login.Quit, login.ChangePassword, login.DeleteCharacter)
		}
		serials := []uint32{serial - 1, serial + 1}
		if state == login.Connected || state == login.Playing {
			serials = append(serials, serial)
		}
		for _, action := range actions {
			require.NoError(t, events.SendToServer(c.Bus(), login.Request{Action: action}))
		}
		for _, serial := range serials {
			require.NoError(t, events.SendToServer(c.Bus(), login.Reply{Serial: serial, Text: "y"}))
		}
		var infos []login.Info
		events.Receive(c.Bus(), func(_ events.SessionID, i *login.Info) { infos = append(infos, *i) })
		require.NoError(t, events.SendToServer(c.Bus(), login.InfoRequest{Topic: "rules"}))
		s.rig.pass(2 * time.Second)

		require.NoError(t, c.err)
		assert.Len(t, c.refusals, len(actions)+len(serials))
		assert.Len(t, c.prompts, prompts)
		assert.Equal(t, []login.Info{{Topic: "rules", Text: "be kind", Found: true}}, infos)
		if state != login.Connected && state != login.Playing {
			c.say("x") // the prompt is still open
		}
	}
}

func TestMessagesWhileTheServerWorksAreRefused(t *testing.T) {
	s := oneServer(t)
	c := s.create("Ada").sleep().say("a", "Ada")
	s.rig.racing = true
	release := s.service.BlockHashers()
	require.NoError(t, c.login.Reply(password))
	require.ErrorIs(t, c.login.Reply(password), login.ErrNoPrompt)
	for _, serial := range []uint32{c.prompt().Serial, c.prompt().Serial + 1} {
		require.NoError(t, events.SendToServer(c.Bus(), login.Reply{Serial: serial, Text: password}))
	}
	require.NoError(t, c.login.Request(login.Quit))
	s.rig.until("three refusals, from ticks that the hash does not hold up", func() bool { return len(c.refusals) == 3 })
	c.next(func() error { release(); return nil }).is(login.Playing, "")
	assert.Equal(t, 1, s.heroes())
}

func TestStrangersSeeNothingAndMayNotAct(t *testing.T) {
	heard := 0
	s := oneServer(t)
	r := s.rig
	events.Receive(s.Bus(), func(events.SessionID, *wave) { heard++ })
	player := s.create("Ada")
	s.World().Spawn() // one without a place is everywhere
	for _, state := range outside {
		c := s.reach(state, string(state))
		require.NoError(t, events.SendToServer(c.Bus(), wave{}))
		r.pass(time.Second)
		assert.Zero(t, c.World().Len(), state)
		assert.NoError(t, c.err)
	}
	assert.Zero(t, heard)
	assert.EqualValues(t, len(outside), s.Stats().DroppedEvents)

	require.NoError(t, events.SendToServer(player.Bus(), wave{}))
	r.pass(time.Second)
	assert.Equal(t, 1, heard)
	assert.NotZero(t, player.World().Len())
}

func TestEveryStateHasADeadline(t *testing.T) {
	const timeout = 40 * time.Second // longer than the transport's own patience with a client that is sent no state
	s := oneServer(t, func(c *login.Config) { c.StateTimeout = timeout })
	for _, state := range append(outside, inside...) {
		c := s.reach(state, string(state))
		s.rig.pass(timeout - 2*time.Second)
		c.is(state, "")
		if state == login.GetName {
			c.say("not a name") // asking again wins no time
		}
		s.rig.pass(4 * time.Second)
		switch {
		case state == login.Playing:
			c.is(login.Playing, "")
		case c.err == nil:
			assert.Contains(t, inside, state)
			c.is(login.Playing, login.TimedOut)
		default:
			assert.Contains(t, outside, state)
			c.isDropped("timed out in " + string(state))
		}
	}
}

func TestReturning(t *testing.T) {
	s := oneServer(t)
	c := s.connect().say("Straße", password, password, "y", "y", "n", "d")
	c.give(7)
	assert.Equal(t, "You sleep. Your character has been saved.", c.sleep().prompt().Notice)
	assert.Zero(t, s.World().Len())
	require.ErrorIs(t, s.service.Leave(c.session(), ""), login.ErrNotPlaying)

	c.say("a", "STRASSE", "wrong").is(login.GetName, login.WrongPassword).say("STRASSE", password).is(login.Playing, "")
	assert.Equal(t, "Straße", s.service.Account(c.session()))
	assert.Equal(t, hero{"Straße", 2}, *ecs.StoreOf[hero](s.World()).Get(c.session().Entity()))
	assert.Equal(t, []int{7}, itemsIn(s.World()))
}

func TestAbandonedCreationLeavesNothing(t *testing.T) {
	c := oneServer(t).connect().say("Ada", password, password, "y", "q", "a", "Ada", "other").is(login.ConfirmPassword, "")
	assert.Equal(t, "rolls: 0", c.say("other").prompt().Text)
}

func TestChangingThePassword(t *testing.T) {
	c := oneServer(t).create("Ada").request(login.ChangePassword).say(password, "caf\u00e9", "caf\u00e9").sleep()
	c.say("a", "Ada", password).is(login.GetName, login.WrongPassword).say("Ada", "cafe\u0301").is(login.Playing, "")
}

func TestDeletingFreesTheName(t *testing.T) {
	c := oneServer(t).create("Ada").request(login.DeleteCharacter).say(password)
	c.say("a", "Ada", password).is(login.ConfirmPassword, "")
}

func TestTheGamesOwnRules(t *testing.T) {
	refuse := func(bad string) func(string) error {
		return func(text string) error { return map[string]error{bad: errors.New("that is too obvious")}[text] }
	}
	s := oneServer(t, func(c *login.Config) {
		c.CheckName, c.CheckPassword, c.Steps, c.Create = refuse("admin"), refuse("123"), nil, nil
	})
	c := s.connect().say("admin").is(login.GetName, login.InvalidName)
	assert.Equal(t, "That is too obvious.", c.prompt().Notice)
	c.say("Ada", "123").is(login.GetName, login.InvalidPassword).say("Ada", password, password).is(login.Playing, "")
}

func TestAFailedCreateMakesNoAccount(t *testing.T) {
	s := oneServer(t, func(c *login.Config) {
		c.Create = func(*tickwire.Session, string) (ecs.Entity, error) { return ecs.Entity{}, errors.New("no room") }
	})
	s.reach(changeClass, "Ada").say("d").is(login.GetName, login.BadCharacter).say("Ada", password).is(login.ConfirmPassword, "")
	assert.Contains(t, s.rig.log.String(), "no room")
}

func TestBots(t *testing.T) {
	s := oneServer(t)
	start := func(cfg login.BotConfig) (*client, *login.Bot) {
		c := s.dial("127.0.0.1")
		bot, err := login.NewBot(c.Client, cfg)
		require.NoError(t, err)
		s.rig.until("the bot", func() bool { return bot.State() == login.Playing || c.err != nil })
		return c, bot
	}
	c, bot := start(botConfig("Ada"))
	c.give(1)
	c.sleep()
	s.rig.until("the bot's return", func() bool { return bot.State() == login.Playing })
	assert.Equal(t, []int{1}, itemsIn(s.World()))
	require.NoError(t, cmp.Or(bot.Err(), c.err))

	for reason, cfg := range map[string]login.BotConfig{
		"Wrong password": {Name: "Ada", Password: "wrong"},
		"roll_stat":      {Name: "Bob", Password: password, Steps: map[login.State]string{rollStat: "y"}},
		"change_class":   {Name: "Bob", Password: password, Steps: map[login.State]string{rollStat: "n"}},
	} {
		_, bot := start(cfg)
		require.ErrorIs(t, bot.Err(), login.ErrRefused)
		require.ErrorContains(t, bot.Err(), reason)
	}
}
