package tickwire_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tickwire/tickwire"
	"github.com/tickwire/tickwire/ecs"
	"github.com/tickwire/tickwire/events"
	"github.com/tickwire/tickwire/internal/testgame"
	"github.com/tickwire/tickwire/kit/simtest"
	"github.com/tickwire/tickwire/netchan"
)

type arrival[E any] struct {
	from  events.SessionID
	event E
}

func record[E any](bus *events.Bus) *[]arrival[E] {
	var list []arrival[E]
	events.Receive(bus, func(from events.SessionID, event *E) { list = append(list, arrival[E]{from, *event}) })
	return &list
}

func TestReliableEventsArriveOnceInOrderWithTheirSenderAndEntities(t *testing.T) {
	a := newArena(t, tickwire.ServerConfig{})
	a.enter(tickwire.ClientConfig{})
	c := a.enter(tickwire.ClientConfig{Link: badLink})
	says, notices := record[testgame.Say](a.srv.Bus()), record[testgame.Notice](c.Bus())
	var wantSays []arrival[testgame.Say]
	var wantNotices []arrival[testgame.Notice]
	for i := range 40 {
		text := fmt.Sprint(i)
		require.NoError(t, events.SendToServer(c.Bus(), testgame.Say{Text: text, About: c.Entity()}))
		wantSays = append(wantSays, arrival[testgame.Say]{c.ID(), testgame.Say{Text: text, About: c.Session().Entity()}})
		text = strings.Repeat(text, 10*i)
		require.NoError(t, events.Send(a.srv.Bus(), c.ID(), testgame.Notice{Text: text, About: c.Session().Entity()}))
		wantNotices = append(wantNotices, arrival[testgame.Notice]{events.Server, testgame.Notice{Text: text, About: c.Entity()}})
		a.run(200 * time.Millisecond)
	}
	events.Raise(a.srv.Bus(), testgame.Say{Text: "local, so not received"})
	a.run(30 * time.Second)
	assert.Equal(t, wantSays, *says)
	assert.Equal(t, wantNotices, *notices)
}

func TestAudiences(t *testing.T) {
	a := newArena(t, tickwire.ServerConfig{})
	var clients []*simtest.Client
	var heard []*[]arrival[testgame.Notice]
	for range 3 {
		c := a.enter(tickwire.ClientConfig{})
		clients, heard = append(clients, c), append(heard, record[testgame.Notice](c.Bus()))
	}
	one, two, three := clients[0].ID(), clients[1].ID(), clients[2].ID()
	for _, test := range []struct {
		to   events.Audience
		want []int
	}{
		{two, []int{0, 1, 0}},
		{events.SessionID(99), []int{0, 0, 0}},
		{events.Sessions{three, one, three}, []int{1, 0, 1}},
		{events.Everyone(), []int{1, 1, 1}},
		{events.Except(events.Everyone(), one), []int{0, 1, 1}},
		{events.Seeing(clients[2].Session().Entity()), []int{0, 0, 1}},
	} {
		require.NoError(t, events.Send(a.srv.Bus(), test.to, testgame.Notice{}))
		a.run(time.Second)
		for i, want := range test.want {
			assert.Len(t, *heard[i], want, "%v", test.to)
			*heard[i] = nil
		}
	}
}

func TestEventWaitsForTheStateOfItsTickButNotForEver(t *testing.T) {
	a := newArena(t, tickwire.ServerConfig{Net: netchan.ServerConfig{MinUpdateRate: 1}})
	c := a.enter(tickwire.ClientConfig{Net: netchan.ClientConfig{UpdateRate: 10}})
	var alive []bool
	events.Receive(c.Bus(), func(_ events.SessionID, n *testgame.Notice) { alive = append(alive, c.World().Alive(n.About)) })
	announce := func() {
		e := a.spawnAt(100)
		require.NoError(t, events.Send(a.srv.Bus(), events.Seeing(e), testgame.Notice{About: e}))
	}
	for range 9 { // most of these ticks send no state
		announce()
		require.NoError(t, a.Step())
	}
	a.run(time.Second)
	assert.Equal(t, []bool{true, true, true, true, true, true, true, true, true}, alive)

	alive = nil
	c.Session().Conn().SetUpdateRate(1)
	a.run(time.Second)
	last := c.Replica().Tick()
	a.await(func() bool { return c.Replica().Tick() != last }) // and now there is no state for a second
	announce()
	a.run(tickwire.MaxEventWait - 100*time.Millisecond)
	assert.Empty(t, alive)
	a.run(300 * time.Millisecond)
	assert.Equal(t, []bool{false}, alive)
}

func TestSenderIsToldOfEveryRefusal(t *testing.T) {
	a := newArena(t, tickwire.ServerConfig{})
	c := a.dial(tickwire.ClientConfig{})
	assert.ErrorIs(t, events.SendToServer(c.Bus(), testgame.Ping{}), netchan.ErrNotConnected)
	a.run(time.Second)
	server := a.srv.Bus()

	assert.ErrorIs(t, events.SendToServer(events.BusOf(ecs.NewWorld()), testgame.Say{}), events.ErrNoNetwork)
	assert.ErrorIs(t, events.SendToServer(c.Bus(), 7), events.ErrUndeclared)
	assert.ErrorIs(t, events.SendToServer(c.Bus(), testgame.Notice{}), events.ErrDirection)
	assert.ErrorIs(t, events.Send(server, c.ID(), testgame.Say{}), events.ErrDirection)
	assert.ErrorIs(t, events.Send(c.Bus(), events.Everyone(), testgame.Ping{}), events.ErrDirection)
	assert.ErrorIs(t, events.SendToServer(c.Bus(), testgame.Say{Text: strings.Repeat("x", 64)}), events.ErrTooLarge)
	assert.ErrorIs(t, events.Send(server, c.ID(), testgame.Notice{Text: strings.Repeat("x", events.MaxReliableBytes)}), events.ErrTooLarge)

	// A client that sends as fast as it is let is never dropped for it.
	says, sent := record[testgame.Say](server), 0
	for range 60 * 30 {
		if err := events.SendToServer(c.Bus(), testgame.Say{}); err == nil {
			sent++
		} else {
			require.ErrorIs(t, err, events.ErrTooFast)
		}
		require.NoError(t, a.Step())
	}
	a.run(time.Second)
	assert.InDelta(t, 62*5, sent, 2)
	assert.Len(t, *says, sent)

	notices, queued := record[testgame.Notice](c.Bus()), 0
	var err error
	for ; err == nil && queued < 100; queued++ {
		err = events.Send(server, c.ID(), testgame.Notice{Text: strings.Repeat("x", 50_000)})
	}
	require.ErrorIs(t, err, netchan.ErrBacklogFull)
	a.await(func() bool { return len(*notices) == queued-1 })
}

func TestClientThatBreaksTheRulesIsDroppedWithTheReason(t *testing.T) {
	// The event types by name: Notice, Ping, Say.
	const opAck, opEvent, notice, say = 65, 67, 0, 2
	emptySay := []byte{say, 0x92, 0xa0, 0xc0}
	for reason, send := range map[string]func(conn *netchan.Client) error{
		"not declared for this direction": func(c *netchan.Client) error { return c.Send(opEvent, []byte{notice, 0x92, 0xa0, 0xc0}) },
		"not a registered":                func(c *netchan.Client) error { return c.Send(opEvent, []byte{99}) },
		"too large":                       func(c *netchan.Client) error { return c.Send(opEvent, append([]byte{say}, make([]byte, 100)...)) },
		"receiving Say":                   func(c *netchan.Client) error { return c.Send(opEvent, []byte{say, 0xdd, 0xff, 0xff, 0xff, 0xff}) },
		"left over":                       func(c *netchan.Client) error { return c.Send(opEvent, append(emptySay, 0)) },
		"malformed acknowledgement":       func(c *netchan.Client) error { return c.Send(opAck, nil) },
		"unknown message 90":              func(c *netchan.Client) error { return c.Send(90, nil) },
		"sent too often": func(c *netchan.Client) (err error) {
			for i := 0; i < 200 && err == nil; i++ {
				err = c.Send(opEvent, emptySay)
			}
			return err
		},
	} {
		a := newArena(t, tickwire.ServerConfig{})
		bystander, c := a.enter(tickwire.ClientConfig{}), a.enter(tickwire.ClientConfig{})
		require.NoError(t, send(c.Transport()))
		assert.ErrorContains(t, a.awaitEnd(c), reason)
		assert.NoError(t, bystander.Err())
	}
}

func TestRawMessagesPassBelowEvents(t *testing.T) {
	a := newArena(t, tickwire.ServerConfig{})
	c := a.enter(tickwire.ClientConfig{})
	a.srv.OnRaw(func(e netchan.Event) { assert.NoError(t, e.Peer.Send(e.Opcode+1, e.Data)) })
	var got string
	c.OnRaw(func(e netchan.Event) { got = fmt.Sprintf("%d %s", e.Opcode, e.Data) })
	require.NoError(t, c.Transport().Send(tickwire.FirstRawOpcode, []byte("voice")))
	a.run(time.Second)
	assert.Equal(t, "97 voice", got)
}
