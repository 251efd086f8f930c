package oracle

import (
	"net/netip"
	"slices"
	"time"

	"github.com/tickwire/tickwire"
	"github.com/tickwire/tickwire/ecs"
	"github.com/tickwire/tickwire/netchan"
	"github.com/tickwire/tickwire/replication/predict"
)

// This file is a client: its loop, and the player at its controls.

// fullRate is a rate, in bytes a second, that these games do not use up.
const fullRate = 1_000_000

type client struct {
	*game
	index   int
	host    *tickwire.Client
	session *tickwire.Session
	route   *route
	// rate and updateRate are what it asks of the server.
	rate, updateRate int
	// Its loop calls Frame on every frame if it renders, and otherwise Tick on the frame of each tick that phase gives.
	renders bool
	phase   int
	// upset is when its loop or its route last stalled.
	upset time.Time

	// steps are its first runs of each tick, and applied is what the server's latest tick took from it.
	steps    map[ecs.Tick]*stepLog
	stepping *stepLog // nil in a replay
	newest   ecs.Tick
	applied  stepLog
	// lastActive is the newest tick on which either end ran a command of this client's, or an input that does something.
	lastActive ecs.Tick

	handles     handleCheck
	corrections correctionCheck
	inputs      inputCheck
	commands    commandCheck
	drawing     drawingCheck
	delay       delayCheck
	notices     noticeCheck
	recording   recordingCheck
}

// A stepLog is what one end's shared systems were given, for one client and one tick.
type stepLog struct {
	hasInput           bool
	input, lastCommand int     // serial numbers
	flight             *flight // what the client sent after the step
}

func newClient(m *match, index int) *client {
	c := &client{
		index: index, renders: m.chance(0.5), phase: m.rand.IntN(framesPerTick), steps: map[ecs.Tick]*stepLog{},
		rate: oneOf(m, fullRate, fullRate, fullRate, 20_000, 8_000), updateRate: oneOf(m, 30, 30, 30, 15, 10),
	}
	c.route = &route{
		match: m, addr: netip.AddrPortFrom(serverAddr.Addr(), uint16(2+index)), onArrival: c.recording.sawDatagram,
		lag: m.upTo(130 * time.Millisecond), jitter: oneOf(m, 0, 0, 10*time.Millisecond, 50*time.Millisecond),
	}
	m.t.Logf("client %d: renders %t, rate %d, %d updates a second, lag %v and jitter %v each way",
		index, c.renders, c.rate, c.updateRate, c.route.lag, c.route.jitter)
	m.server.hub.routes = append(m.server.hub.routes, c.route)
	var err error
	c.host, err = tickwire.NewClient(tickwire.ClientConfig{
		Addr: serverAddr.String(), Socket: c.route,
		Net:     netchan.ClientConfig{Rate: c.rate, UpdateRate: c.updateRate, Rand: m.entropy},
		OnError: func(err error) { c.fail(noTrace, "it reports: %v", err) },
	}, Register)
	m.must(err)
	c.game = newGame(m, c.host.World())
	c.addSystems(c)
	c.watchHandles()
	c.watchCorrections()
	c.watchDrawing()
	c.watchNotices()
	return c
}

// frame is one turn of the client's loop.
func (c *client) frame() {
	m := c.match
	due, before := m.frames%framesPerTick == c.phase, c.world.Tick()
	c.route.flight = &flight{}
	if due {
		c.play()
	}
	if c.renders {
		m.must(c.host.Frame(m.now))
	} else if due {
		m.must(c.host.Tick(m.now))
	}
	if c.world.Tick() != before {
		c.checkUnpredicted()
		c.checkHandles()
		c.checkCorrections()
		c.checkInputDelay()
		c.observeForRecording()
		m.paces.measure(c.game)
	}
	c.checkDrawing()
}

// play sets inputs and issues commands at random.
func (c *client) play() {
	m, r := c.match, c.match.round
	if !r.covers(m.server.tick) || r.kind == faithful && c.index != r.star {
		if c.inputs.current.active() {
			c.setInput(Control{})
		}
		return
	}
	// A slow server has fewer ticks than the client, and each value needs one of them.
	heldEnough := r.serverFrames == framesPerTick || m.now.Sub(c.inputs.lastSet()) >= 3*tickTime
	if heldEnough && len(c.inputs.values)-c.inputs.stepped < maxWaiting && m.chance(0.3) {
		in := Control{Walk: ecs.Vec2{X: oneOf(m, 0.0, 1, 1)}.Rotate(m.rand.Float64() * 7)}
		if m.chance(0.3) {
			// Only a command may name an entity that the server has yet to confirm.
			unconfirmed := func(e ecs.Entity) bool { return c.remote(e).IsZero() }
			in.Held = m.drawDeed(c.host.Entity(), slices.DeleteFunc(c.having(Toy), unconfirmed))
		}
		c.setInput(in)
	}
	for m.chance(r.commands) {
		c.commands.issued++
		deed := m.drawDeed(c.host.Entity(), c.having(Toy))
		m.must(predict.Issue(c.world, Act{Client: c.index, Serial: c.commands.issued, Deed: deed}))
	}
}

// remote returns the server's name for one of the client's entities.
func (c *client) remote(e ecs.Entity) ecs.Entity { return c.host.Replica().Remote(e) }

func (c *client) afterServerTick() {
	if c.session == nil {
		return
	}
	step := c.steps[c.match.server.tick]
	if step == nil {
		step = &stepLog{}
	}
	c.checkNoResync()
	c.noteLateness(step)
	c.checkInputApplied(step)
	c.excuseDroppedCommands()
	if !c.applied.hasInput {
		c.delay.unplayable = c.match.now
	}
}

func (c *client) sawStep() {
	c.stepping = nil
	if !predict.Replaying(c.world) {
		c.stepping = &stepLog{flight: c.route.flight}
		c.steps[predict.Tick(c.world)] = c.stepping
		c.newest = max(c.newest, predict.Tick(c.world))
		c.inputs.blindSteps++
	}
}

func (c *client) sawInput(_ ecs.Entity, in *Control) {
	if c.stepping != nil {
		c.stepping.hasInput, c.stepping.input = true, in.Serial
		c.checkInputStepped(in.Serial)
		c.noteActivity(c.world, in.active())
	}
}

func (c *client) sawCommand(_ ecs.Entity, act *Act) {
	if c.stepping != nil {
		c.stepping.lastCommand = act.Serial
		c.noteActivity(c.world, true)
	}
}

func (c *client) noteActivity(w *ecs.World, active bool) {
	if active {
		c.lastActive = max(c.lastActive, predict.Tick(w))
	}
}

func (in *Control) active() bool { return in.Walk != ecs.Vec2{} || in.Held != Deed{} }

func (c *client) sawDeletion(e ecs.Entity) { c.handles.doomed[e], c.handles.rearranged = true, true }

func (c *client) sawReparenting() { c.handles.rearranged = true }

func (c *client) sawConversion() { c.match.meet(&kindChangePredicted, c.stepping != nil) }

func (c *client) fail(g guarantee, format string, args ...any) {
	c.match.t.Helper()
	c.match.fail(g, "client %d, with the state of tick %d: "+format, append([]any{c.index, c.host.Replica().Tick()}, args...)...)
}
