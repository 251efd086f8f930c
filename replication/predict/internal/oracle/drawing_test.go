package oracle

import (
	"math"
	"time"

	"github.com/tickwire/tickwire/ecs"
	"github.com/tickwire/tickwire/replication/predict"
)

// This file checks guarantee 12: drawing is continuous.
//
// From one frame to the next, an entity may move a few times as fast as the game can move it, and make up a share of
// the way to where the client's world has it. A correction or a change of time that is not eased makes up all of it.

var (
	restDrawn             = situation{"the picture is compared with the world after a long rest", 0.05}
	frameChecked          = situation{"an entity's move between two frames is bounded", 2000}
	frameAfterReparenting = situation{"such a frame follows a change of its parent", 1}
	frameAfterCorrection  = situation{"such a frame follows a correction of it", 2}
)

const (
	// haste is how many times its own speed an entity may be drawn at.
	haste = 3
	// easing is the share of the way that it may make up in a tick.
	easing = 0.5
	// fading is the share of that way which still counts a frame later, so that an ease may keep its speed to the end.
	fading = 0.95
	// unseenTurn is a turn, in radians, that is too small to count as a jump.
	unseenTurn = 0.005
	// teleportDistance is the interpolator's default for the move that counts as a teleport.
	teleportDistance = 4
	// longOutage is the time without news after which drawing may jump, which is as long as it extrapolates.
	longOutage = 250 * time.Millisecond
	// outageEnd is how long the end of an outage lasts.
	outageEnd = 500 * time.Millisecond
)

// A pace bounds how far an entity moves and turns in a tick, in its space.
type pace struct {
	speed, spin float64
}

// paces holds the greatest pace that each entity has had on any end, by its tag's ID. It is infinite after a teleport.
type paces map[int]pace

func (p paces) teleported(g *game, e ecs.Entity) {
	p[g.tags.Get(e).ID] = pace{math.Inf(1), math.Inf(1)}
	for child := range g.world.Children(e) {
		p.teleported(g, child)
	}
}

func (p paces) measure(g *game) {
	for e, tag := range g.tags.All() {
		if tag.Role != Probe && g.world.Parent(e).IsZero() {
			p.measureTree(g, e, pace{})
		}
	}
}

func (p paces) measureTree(g *game, e ecs.Entity, parent pace) {
	own := parent
	if lever := g.localOf(e).Pos.Len(); lever > 0 {
		own.speed += parent.spin * lever
	}
	if motion := g.motions.Get(e); motion != nil {
		own.speed, own.spin = own.speed+motion.Step.Len(), own.spin+motion.Spin
	}
	if g.avatars.Has(e) {
		own.speed, own.spin = own.speed+walkSpeed, own.spin+walkSpin
	}
	id := g.tags.Get(e).ID
	old := p[id]
	own = pace{max(own.speed, old.speed), max(own.spin, old.spin)}
	if own != old {
		p[id] = own
	}
	for child := range g.world.Children(e) {
		p.measureTree(g, child, own)
	}
}

// A sprite is an entity as it was last drawn.
type sprite struct {
	id            int
	frame         int
	drawn, actual ecs.Transform3
	spatial       bool
	parent, space ecs.Entity
	// way and arc are how far it has lately been drawn from its place in the world.
	way, arc float64
}

type drawingCheck struct {
	view    *predict.Interpolator
	sprites *ecs.Store[sprite]
	// newest is the tick of the newest state, which came at heard. Drawing may jump until excused.
	newest         ecs.Tick
	heard, excused time.Time
	// An entity that the budget leaves out of some updates is drawn as stopping and starting. That may be so until starved.
	choked    uint64
	starved   time.Time
	corrected map[ecs.Entity]bool // since the last frame

	// step is where the stepper is, and stepArrived says whether it had been drawn at rest before it went there.
	step        float64
	stepArrived bool
}

func (c *client) watchDrawing() {
	c.drawing = drawingCheck{
		view:    predict.NewInterpolator(c.world, predict.InterpolatorConfig{}),
		sprites: ecs.StoreOf[sprite](c.world), corrected: map[ecs.Entity]bool{},
	}
}

func (c *client) checkDrawing() {
	d, m := &c.drawing, c.match
	if m.now.Sub(d.heard) > longOutage {
		d.excused = m.now.Add(outageEnd)
	}
	if tick := c.host.Replica().Tick(); tick != d.newest {
		d.newest, d.heard = tick, m.now
	}
	if c.session != nil && c.session.Peer().Stats().Choked > d.choked {
		d.choked, d.starved = c.session.Peer().Stats().Choked, m.now.Add(2*outageEnd)
	}
	for e := range c.tags.All() {
		if c.world.Parent(e).IsZero() {
			c.checkTree(e, m.now.After(d.excused))
		}
	}
	clear(d.corrected)
	c.checkStepper()
	c.checkDrawingDelay()
}

// checkTree draws an entity and its descendants. Bounded is false if all of them may jump, as when an ancestor may.
func (c *client) checkTree(e ecs.Entity, bounded bool) {
	d, m := &c.drawing, c.match
	now := sprite{
		id: c.tags.Get(e).ID, frame: m.frames, parent: c.world.Parent(e), space: c.spaceOf(e),
		drawn: d.view.Transform3(e, m.now), actual: c.world.WorldTransform3(e), spatial: c.transforms3.Has(e),
	}
	last := d.sprites.Get(e)
	if parent := d.sprites.Get(now.parent); parent != nil && (last == nil || last.parent != now.parent) {
		// From now on it rides on its parent as that is drawn, with the eases that are in progress.
		now.way, now.arc = parent.way+parent.arc*c.localOf(e).Pos.Len(), parent.arc
	}
	if last == nil {
		d.sprites.Set(e, now)
	} else {
		now.way = max(now.way, last.way*fading, now.actual.Pos.Sub(last.drawn.Pos).Len())
		now.arc = max(now.arc, last.arc*fading, now.actual.Rot.AngleTo(last.drawn.Rot))
		// A spawn that a replay makes on another map has been teleported.
		same := last.id == now.id && last.space == now.space && last.frame == now.frame-1
		bounded = bounded && same && c.checkStride(e, last, &now)
		m.meet(&frameChecked, bounded)
		m.meet(&frameAfterReparenting, bounded && last.parent != now.parent)
		m.meet(&frameAfterCorrection, bounded && d.corrected[e])
		if bounded {
			c.meetPacedFrame(e)
			c.meetSpatialFrame(e, last, &now)
		}
		*last = now
	}
	for child := range c.world.Children(e) {
		c.checkTree(child, bounded)
	}
}

// checkStride checks an entity's move between two frames, and reports whether it is bounded at all.
func (c *client) checkStride(e ecs.Entity, last, now *sprite) bool {
	p := c.match.paces[now.id]
	if c.match.now.Before(c.drawing.starved) && !ecs.StoreOf[predict.Predicted](c.world).Has(e) {
		return false
	}
	if p.speed > teleportDistance || max(now.way, now.actual.Pos.Sub(last.actual.Pos).Len()) > teleportDistance {
		return false
	}
	stride := now.drawn.Pos.Sub(last.drawn.Pos).Len()
	if limit := (haste*p.speed+easing*now.way)/framesPerTick + 2*positionStep; !(stride <= limit) {
		c.fail(continuousDrawing, "%v (the server's %v) jumps %.3f, past %.3f, from\n%.3f to\n%.3f", e, c.remote(e), stride, limit, last.places(), now.places())
	}
	swing := now.drawn.Rot.AngleTo(last.drawn.Rot)
	if limit := (haste*p.spin+easing*now.arc)/framesPerTick + unseenTurn; !(swing <= limit) {
		c.fail(continuousDrawing, "%v (the server's %v) swings %.3f, past %.3f, from\n%.3f to\n%.3f", e, c.remote(e), swing, limit, last.places(), now.places())
	}
	return true
}

func (s *sprite) places() [2]ecs.Transform3 { return [2]ecs.Transform3{s.drawn, s.actual} }

// checkPictureAtRest checks that every entity is drawn where the world has it, once every ease has had time to end.
func (c *client) checkPictureAtRest() {
	c.match.meet(&restDrawn, true)
	for e, s := range c.drawing.sprites.All() {
		if s.drawn.Pos.Sub(s.actual.Pos).Len() > 0.1 || s.drawn.Rot.AngleTo(s.actual.Rot) > 0.01 {
			c.fail(continuousDrawing, "%v (the server's %v) stays drawn apart from its place: %.3f", e, c.remote(e), s.places())
		}
	}
}

// checkStepper checks that a single step is not extrapolated, in a transform or in a lerp field.
func (c *client) checkStepper() {
	d, m := &c.drawing, c.match
	e := c.handles.inView[m.server.stepper].handle
	if !c.world.Alive(e) {
		return
	}
	if x := c.localOf(e).Pos.X; x != d.step {
		// A step whose news came late is eased, and what is left of that would add to the next.
		d.stepArrived = math.Abs(c.drawing.sprites.Get(e).drawn.Pos.X-d.step) < positionStep
		d.step = x
	}
	if !d.stepArrived {
		return
	}
	if drawn := c.drawing.sprites.Get(e).drawn.Pos.X; drawn < -positionStep || drawn > 1+positionStep {
		c.fail(continuousDrawing, "a step between 0 and 1 is drawn at %v", drawn)
	}
	if drawn, _ := predict.Lerp[Mark](c.drawing.view, e, m.now); drawn.Level < -positionStep || drawn.Level > 1+positionStep {
		c.fail(continuousDrawing, "a field's step between 0 and 1 is drawn as %v", drawn.Level)
	}
	if drawn, ok := predict.Lerp[Gaze](c.drawing.view, e, m.now); ok {
		if arc := drawn.Facing.AngleTo(ecs.Quat{}) + drawn.Facing.AngleTo(ecs.AxisAngle(gazeAxis, 1)); !(arc <= 1+2*positionStep) {
			c.fail(continuousDrawing, "a field's turn of 1 radian is drawn off its arc, as %v", drawn.Facing)
		}
	}
}
