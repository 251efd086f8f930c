package game

import (
	"math"
	"math/rand/v2"
	"slices"

	"github.com/tickwire/tickwire/ecs"
	"github.com/tickwire/tickwire/events"
	"github.com/tickwire/tickwire/kit/bots"
	"github.com/tickwire/tickwire/replication/predict"
)

// How often a bot does each thing, as the mean number of ticks between two times.
const (
	turnEvery    = 3 * TickRate
	rummageEvery = 10 * TickRate
	chatEvery    = 30 * TickRate
)

const (
	// These are how far off a crate and a shuttle draw a bot, in tiles.
	crateRange, shuttleRange = 5.0, 12.0
	// errandTicks is how long a bot makes for one, and rideTicks how long it stands on a shuttle that it has boarded.
	errandTicks = 2 * TickRate
	rideTicks   = 2 * TickRate
)

// Wander is a bot that walks about. It opens the doors in its way, pushes the crates and rides the shuttles
// that it comes across, and now and then picks something up, drops something or speaks. A light one walks blind.
func Wander(b *bots.Bot) func(*ecs.World) {
	bot := &wanderer{rand: b.Rand()}
	bot.turn()
	if err := Predict(b.Client().World(), bots.SystemName); err != nil {
		panic(err) // the world is new, so only a second call of Wander can cause it
	}
	return func(w *ecs.World) {
		me := b.Client().Entity()
		if me.IsZero() && !b.Light() {
			return
		}
		if bot.sometimes(turnEvery) || b.Light() && bot.sometimes(TickRate) {
			bot.turn()
		}
		if !me.IsZero() {
			bot.runErrand(w, me)
			bot.findWay(w, me)
			if bot.sometimes(rummageEvery) {
				bot.rummage(w, me)
			}
		}
		if bot.sometimes(chatEvery) {
			lines := []string{"Hello.", "Has anyone seen my crowbar?", "Which way is the bar?", "All quiet here."}
			_ = events.SendToServer(events.BusOf(w), Say{Text: lines[bot.rand.IntN(len(lines))]}) // a bot can do without it
		}
		if bot.rides(w, me) {
			SendInput(w, Input{})
		} else {
			SendInput(w, bot.heading)
		}
	}
}

type wanderer struct {
	rand    *rand.Rand
	heading Input
	// patience is the ticks until it will ask for a door again.
	patience int
	// errand is the crate or shuttle that it makes for, for errandLeft more ticks.
	errand     ecs.Entity
	errandLeft int
	// ticksAboard counts how long it has been on a shuttle.
	ticksAboard int
}

// request issues a command that a bot can do without: if the rate or the queue refuses it, another chance comes soon.
func request[C any](w *ecs.World, command C) { _ = predict.Issue(w, command) }

func (b *wanderer) sometimes(every int) bool { return b.rand.IntN(every) == 0 }

func (b *wanderer) turn() {
	for was := b.heading; b.heading == was || b.heading == (Input{}); {
		b.heading = Input{X: int8(b.rand.IntN(3) - 1), Y: int8(b.rand.IntN(3) - 1)}
	}
}

// runErrand now and then picks a shuttle or a crate nearby, and heads for it for a while.
func (b *wanderer) runErrand(w *ecs.World, me ecs.Entity) {
	offset := func(e ecs.Entity) ecs.Vec2 { return positionOf(w, e).Sub(positionOf(w, me)) }
	near := func(e ecs.Entity) bool {
		distance := offset(e).Len()
		inRange := distance <= crateRange || distance <= shuttleRange && ecs.StoreOf[Shuttle](w).Has(e)
		return inRange && w.Parent(e) == w.Parent(me)
	}
	if b.errandLeft == 0 && b.sometimes(turnEvery) {
		choices := append(entitiesWith[Shuttle](w), entitiesWith[Crate](w)...)
		if i := slices.IndexFunc(choices, near); i >= 0 {
			b.errand, b.errandLeft = choices[i], errandTicks
		}
	}
	if b.errandLeft == 0 {
		return
	}
	b.errandLeft--
	if way := offset(b.errand); near(b.errand) && way != (ecs.Vec2{}) {
		way = way.Scale(1 / way.Len())
		b.heading = Input{X: int8(math.Round(way.X)), Y: int8(math.Round(way.Y))}
	}
}

// rides reports whether the bot stands still on a shuttle, which it does once it has walked a tile on to the deck.
func (b *wanderer) rides(w *ecs.World, me ecs.Entity) bool {
	const boardingTicks = TickRate / 4
	if !aboard(w, me) {
		b.ticksAboard = 0
		return false
	}
	b.ticksAboard++
	return b.ticksAboard > boardingTicks && b.ticksAboard <= boardingTicks+rideTicks
}

// findWay turns away from walls, but not from doors.
func (b *wanderer) findWay(w *ecs.World, me ecs.Entity) {
	const maxTurns = 8
	b.patience--
	grid, pos := w.Parent(me), positionOf(w, me)
	for range maxTurns {
		// Two feelers, one for each shoulder.
		way := b.heading.direction()
		ahead, aside := pos.Add(way.Scale(0.9)), ecs.Vec2{X: -way.Y, Y: way.X}.Scale(radius)
		if b.passable(w, tileAt(grid, ahead.Add(aside))) && b.passable(w, tileAt(grid, ahead.Sub(aside))) {
			return
		}
		b.turn()
	}
}

// passable asks for any door on the tile to be opened.
func (b *wanderer) passable(w *ecs.World, t tile) bool {
	if IsWall(w, t.grid, t.Centre()) {
		return false
	}
	door := shutDoorOn(w, t)
	if door.IsZero() {
		return true
	}
	if ecs.StoreOf[Door](w).Get(door).Bolted {
		return false
	}
	if b.patience <= 0 {
		request(w, Use{Target: door})
		b.patience = TickRate / 2
	}
	return true
}

// rummage keeps the bot within one of the number of items that it came with.
func (b *wanderer) rummage(w *ecs.World, me ecs.Entity) {
	carried := CountChildren(w, me)
	if carried > StartingItems || carried == StartingItems && b.sometimes(2) {
		for item := range w.Children(me) {
			request(w, Drop{Item: item})
			return
		}
	}
	for item := range ecs.StoreOf[Item](w).All() {
		if InReach(w, me, item) {
			request(w, Use{Target: item})
			return
		}
	}
}
