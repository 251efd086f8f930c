package game

import (
	"math/rand/v2"

	"github.com/tickwire/tickwire/ecs"
	"github.com/tickwire/tickwire/events"
	"github.com/tickwire/tickwire/kit/bots"
)

// How often a bot does each thing, as the mean number of ticks between two times.
const (
	turnEvery    = 3 * TickRate
	rummageEvery = 10 * TickRate
	chatEvery    = 30 * TickRate
)

// Wander is a bot that never stops walking. It opens the doors in its way, and now and
// then picks something up, drops something or speaks. A light one walks blind.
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
			bot.findWay(w, me)
			if bot.sometimes(rummageEvery) {
				bot.rummage(w, me)
			}
		}
		if bot.sometimes(chatEvery) {
			lines := []string{"Hello.", "Has anyone seen my crowbar?", "Which way is the bar?", "All quiet here."}
			request(w, Say{Text: lines[bot.rand.IntN(len(lines))]})
		}
		SendInput(w, bot.heading)
	}
}

type wanderer struct {
	rand    *rand.Rand
	heading Input
	// patience is the ticks until it will ask for a door again.
	patience int
}

// request sends what a bot can do without: if the rate or the queue refuses it, another chance comes soon.
func request[E any](w *ecs.World, event E) { _ = events.SendToServer(events.BusOf(w), event) }

func (b *wanderer) sometimes(every int) bool { return b.rand.IntN(every) == 0 }

func (b *wanderer) turn() {
	for was := b.heading; b.heading == was || b.heading == (Input{}); {
		b.heading = Input{X: int8(b.rand.IntN(3) - 1), Y: int8(b.rand.IntN(3) - 1)}
	}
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
	f := floorOf(w)
	for _, e := range f.on(t) {
		door := f.doors.Get(e)
		if door == nil || door.Bolted && !door.Open {
			return false
		}
		if !door.Open && b.patience <= 0 {
			request(w, Use{Target: e})
			b.patience = TickRate / 2
		}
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
