package mixed

import (
	"fmt"
	"time"

	"github.com/tickwire/tickwire"
	"github.com/tickwire/tickwire/ecs"
	"github.com/tickwire/tickwire/events"
	"github.com/tickwire/tickwire/kit/simtest"
	"github.com/tickwire/tickwire/netchan/link"
	"github.com/tickwire/tickwire/replication"
	"github.com/tickwire/tickwire/replication/predict"
)

// This file sets the clients up, and follows their connections.

const (
	frameRate = 30
	frameTime = time.Second / frameRate
	// narrowRate is the bytes a second of a client whose budget is often used up.
	narrowRate = 3000
)

// playerNames tell a server which client is which.
var playerNames = []string{"ann", "bob", "cy"}

type client struct {
	*simtest.Client
	world
	match *match
	index int
	// careful is set for the one player who is alone in the yard, so that all it does can be predicted.
	careful bool
	// renders is set if it has a render loop, and not one of fixed steps.
	renders bool
	// narrow is set if it has the narrowRate.
	narrow bool
	// updateRate is its updates in a second, and updateTicks is the most ticks between two of them.
	updateRate, updateTicks int
	// room is nil unless the match is in rooms.
	room *server

	// visit is the present connection, or nil between two, and newest is the present one or else the last.
	visit, newest *visit
	weather       clientWeather
	taping        taping

	// Each of these belongs to the check of one guarantee.
	stall   stallCheck
	handles handleCheck
	inputs  inputCheck
	drawing drawingCheck
}

func (c *client) String() string { return fmt.Sprintf("client %d (%v build)", c.index, c.build) }

// addClients adds three, among which are both builds, and one at least that asks for fewer updates.
func (m *match) addClients() {
	slow, odd, usual := m.Rand().IntN(3), m.Rand().IntN(3), oneOf(m, olderBuild, newerBuild)
	for index := range playerNames {
		c := &client{match: m, index: index, careful: index == 0, renders: m.chance(0.3), narrow: m.chance(0.15), updateRate: tickRate}
		if index == slow || m.chance(0.1) {
			c.updateRate = oneOf(m, 7, 10, 13, 16)
		}
		c.updateTicks = (tickRate + c.updateRate - 1) / c.updateRate
		if index == odd {
			c.join(!usual)
		} else {
			c.join(usual)
		}
		m.clients = append(m.clients, c)
	}
}

func (c *client) join(b build) {
	m := c.match
	schema, err := replication.NewSchema(b.register)
	m.must(err)
	c.weather.calm = link.Conditions{Lag: m.between(20*time.Millisecond, 220*time.Millisecond), Jitter: oneOf(m, 0, 10*time.Millisecond)}
	cfg := tickwire.ClientConfig{Schema: schema, Link: c.weather.calm}
	cfg.Net.Name, cfg.Net.UpdateRate = playerNames[c.index], c.updateRate
	if c.narrow {
		cfg.Net.Rate = narrowRate
	}
	if m.inRooms() {
		cfg.Addr = "/" + m.servers[0].roomName()
		c.Client, err = m.rooms.Join(cfg)
		m.must(err)
		c.followRooms()
	} else {
		c.Client, err = m.servers[0].process.Join(cfg)
		m.must(err)
	}

	c.world = newWorld(c.World(), b)
	m.addRules(&c.world, c)
	c.OnConnect(c.connected)
	c.OnDisconnect(c.disconnected)
	c.watchHandles()
	c.watchDrawing()
	predict.OnMisprediction(c.w, c.checkCorrectionHasCause)
	events.Receive(c.Bus(), c.checkNotice)
	if c.renders {
		m.must(c.RunFrames(frameRate, c.checkDrawingIsContinuous))
	} else {
		m.must(c.Draw(frameRate, c.checkDrawingIsContinuous))
	}
}

func (c *client) connected() {
	for _, s := range c.match.servers {
		if s == c.room || c.room == nil && s.host.Addr() == c.Transport().Addr() {
			c.visit = s.visitOf(c.ID(), c)
		}
	}
	c.countTrip()
	c.newest = c.visit
	c.startTapeIfDue()
}

func (c *client) disconnected(error) {
	if c.visit != nil {
		c.visit.ended, c.visit = true, nil
		c.endTape()
	}
}

// check runs after each step in which the client has a session.
func (c *client) check() {
	c.checkHandlesAreStable()
	for _, held := range c.handles.inView {
		if c.w.Alive(held.handle) {
			c.checkNotTorn(held)
			c.checkNoTrace(held)
			c.checkReference(held)
		}
		c.checkHeldIsVisible(held)
		c.countBook(held)
		c.checkNotBackwards(held)
	}
	c.checkOneLossStallsNothing()
	c.checkUnhurtByOthers()
	c.checkNoResync()
	c.checkInputDelay()
	c.observeForTape()
}

func (c *client) asCopy() copyOf { return copyOf{&c.world, c.Replica(), c.visit.server, c.visit} }

// fail is [match.fail] for a client that may be between two connections.
func (c *client) fail(p promise, format string, args ...any) {
	if c.visit == nil {
		c.match.fail(p, c, format, args...)
	} else {
		c.match.fail(p, c.visit, format, args...)
	}
}

func (c *client) sawControl(_ ecs.Entity, in Control) {
	c.inputs.stepped = max(c.inputs.stepped, in.Serial)
	if step := c.firstRunOfStep(); step != nil {
		step.walk = in.Walk
	}
}

func (c *client) sawAct(_ ecs.Entity, act Act) {
	if step := c.firstRunOfStep(); step != nil {
		step.lastAct, step.acts = act.Serial, step.acts+1
		c.visit.corrections.lastPredictedAct = act.Serial
	}
	if act.Verb == Smash {
		c.handles.smashed[act.Target] = true
		for child := range c.w.Children(act.Target) {
			c.handles.smashed[child] = true
		}
	}
}
