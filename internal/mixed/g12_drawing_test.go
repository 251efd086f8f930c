package mixed

import (
	"fmt"
	"time"

	"github.com/tickwire/tickwire/ecs"
	"github.com/tickwire/tickwire/replication/predict"
)

const continuousDrawing promise = "12. Drawing is continuous"

const (
	// haste is how many times its real speed an entity may be drawn at, while the picture catches up: its clock and an ease may each hurry by half.
	haste = 2.5
	// easeTime is how long an ease may take: twice the longest time for which a client goes without news.
	easeTime = 12 * time.Second
	// easeShare is how much of the gap that it began with an ease may make up in a frame.
	easeShare = 0.3
	// teleportDistance is the interpolator's default for a correction that is drawn as a jump.
	teleportDistance = 4
	// longOutage is the silence at whose end drawing may jump.
	longOutage = 250 * time.Millisecond
	// joltTime is how long after a jolt at any end a client may yet have to draw it.
	joltTime = 6 * time.Second
)

var (
	strideBounded         = expect(1000, "an entity's move between two frames is bounded")
	strideAfterCorrection = expect(0.1, "that follows a correction of its place")
	strideAfterReparent   = expect(2, "that follows a change of its parent")
)

// A sprite is how an entity was last drawn. It is a component of the client's own.
type sprite struct {
	frame         int
	drawnAt       time.Time
	drawn, actual ecs.Vec3
	parent        ecs.Entity
	// gap is how far it has lately been drawn from its place in the world, at the most.
	gap float64
	// tick is the one that was on screen.
	tick float64
	// teleportBy is the tick by which it is drawn making a teleport that the world has made already, or zero.
	teleportBy float64
}

type drawingCheck struct {
	view    *predict.Interpolator
	sprites *ecs.Store[sprite]
	frame   int
	// newest is the tick of the client's newest state, which came at heardAt. A long outage last ended at outageEnd.
	newest             ecs.Tick
	heardAt, outageEnd time.Time
}

func (c *client) watchDrawing() {
	c.drawing = drawingCheck{view: predict.NewInterpolator(c.w, predict.InterpolatorConfig{}), sprites: ecs.StoreOf[sprite](c.w)}
}

// checkDrawingIsContinuous draws a frame of what moves, and bounds how far each has moved since the last.
func (c *client) checkDrawingIsContinuous(now time.Time) {
	d := &c.drawing
	d.frame++
	if now.Sub(d.heardAt) > longOutage {
		d.outageEnd = now
	}
	if tick := c.Replica().Tick(); tick != d.newest {
		d.newest, d.heardAt = tick, now
	}
	if c.visit == nil {
		return
	}
	// The end of an outage lasts until its losses have been repaired, which they can't be while the server hears nothing.
	repairing := now.Sub(d.outageEnd) < 2*longOutage+c.roundTrip()
	if repairing && c.weather.sky == outage {
		d.outageEnd = now
	}
	// What a spent budget leaves out is drawn as stopping and starting.
	mayJump := repairing || c.visit.wasChoked()
	for e, tag := range c.tags.All() {
		if tag.Kind == Avatar || tag.Kind == Crate || tag.Kind == Shot || tag.Kind == Drone {
			c.draw(e, now, mayJump)
		}
	}
	c.checkDrawingDelay(now)
}

func (c *client) draw(e ecs.Entity, now time.Time, mayJump bool) {
	d, last := &c.drawing, valueOf(c.drawing.sprites, e)
	next := sprite{
		frame: d.frame, drawnAt: now, parent: c.w.Parent(e), tick: d.view.Tick(now),
		drawn: d.view.Transform3(e, now).Pos, actual: c.w.WorldTransform3(e).Pos,
	}
	if last.frame == d.frame-1 {
		next.gap = max(last.gap*0.95, next.actual.Sub(last.drawn).Len(), valueOf(d.sprites, next.parent).gap)
		teleports := d.followTeleport(last, &next)
		if !mayJump && !teleports && next.gap < teleportDistance && !c.wasJolted(e) && !c.wasJolted(next.parent) {
			c.checkStride(e, last, next)
		}
	}
	d.sprites.Set(e, next)
}

// followTeleport reports whether a frame draws a teleport. The world has one first, and the picture once it reaches that tick.
func (d *drawingCheck) followTeleport(last sprite, next *sprite) bool {
	if next.actual.Sub(last.actual).Len() > teleportDistance {
		next.teleportBy = float64(d.newest + maxInterval - 1)
	} else if last.tick < last.teleportBy {
		next.teleportBy = last.teleportBy
	}
	// The entity's own motion in the frame may take something off the distance.
	if next.teleportBy == 0 || next.drawn.Sub(last.drawn).Len() < teleportDistance-haste*topSpeed {
		return false
	}
	next.teleportBy = 0
	return true
}

func (c *client) wasJolted(e ecs.Entity) bool {
	return c.match.since(c.match.jolted[valueOf(c.tags, e).ID]) < joltTime
}

func (c *client) checkStride(e ecs.Entity, last, next sprite) {
	speed := topSpeed
	if c.kindOf(e) == Crate {
		speed += walkTurn * 2 * reach // it swings round with whoever carries it
	}
	if c.visit.server.deckMoves {
		speed += deckSpeed + deckTurn*areaOf(false).hi.Len()
	}
	frames := float64(next.drawnAt.Sub(last.drawnAt)) / float64(frameTime) // more than one after a hitch
	stride := next.drawn.Sub(last.drawn).Len() / frames
	if limit := haste*speed*tickRate/frameRate + easeShare*next.gap; !(stride <= limit) {
		c.fail(continuousDrawing, "the server's %v jumps %.2f, past %.2f, from %.2f to %.2f, and is at %.2f",
			c.Replica().Remote(e), stride, limit, last.drawn, next.drawn, next.actual)
	}
	c.match.meet(strideBounded, true)
	c.match.meet(strideAfterCorrection, e == c.Entity() && next.actual.Sub(last.actual).Len() > 2*speed)
	c.match.meet(strideAfterReparent, next.parent != last.parent)
}

// checkDrawnAtRest plays until every ease has ended, and everything is drawn where the world has it.
func (m *match) checkDrawnAtRest() {
	for _, c := range m.clients {
		m.await(continuousDrawing, c, easeTime, func() error {
			for e, s := range c.drawing.sprites.All() {
				if !(s.drawn.Sub(s.actual).Len() < 0.1) {
					return fmt.Errorf("at rest the server's %v is drawn at %.2f, and is at %.2f", c.Replica().Remote(e), s.drawn, s.actual)
				}
			}
			return nil
		})
	}
}
