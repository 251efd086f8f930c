package game

import (
	"errors"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/tickwire/tickwire"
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
	if err := Predict(b.Client().World(), bots.SystemName); err != nil {
		panic(err) // the world is new, so only a second call of Wander can cause it
	}
	bot := newWanderer(b.Client(), b.Rand())
	bot.light = b.Light()
	return bot.tick
}

func newWanderer(client *tickwire.Client, random *rand.Rand) *wanderer {
	bot := &wanderer{
		client: client, rand: random, errandEvery: turnEvery, chatEvery: chatEvery,
		lines: []string{"Hello.", "Has anyone seen my crowbar?", "Which way is the bar?", "All quiet here."},
	}
	bot.turn()
	return bot
}

// Loiter makes a client a bot that keeps people company. It is [Wander], but stays near where it arrived, and has more to say.
func Loiter(client *tickwire.Client, random *rand.Rand) error {
	bot := &wanderer{client: client, rand: random, leash: ViewRange, errandEvery: 4 * turnEvery, chatEvery: 2 * chatEvery, lines: []string{
		"Hello.", "Has anyone seen my crowbar?", "Which way is the bar?", "All quiet here.", "Hold the shuttle!",
		"Who left this crate here?", "That gauge was green a minute ago.", "Mind the doors.", "Is it lunch yet?",
		"I have been round this hangar nine times.", "Somebody should water the plants.", "Nice boots.",
	}}
	bot.turn()
	w := client.World()
	return errors.Join(w.AddSystem(ecs.System{Name: "loiter", Side: ecs.ClientSide, Run: bot.tick}), Predict(w, "loiter"))
}

func (b *wanderer) tick(w *ecs.World) {
	me := b.client.Entity()
	if me.IsZero() && !b.light {
		return
	}
	if b.sometimes(turnEvery) || b.light && b.sometimes(TickRate) {
		b.turn()
	}
	if !me.IsZero() {
		b.stayNearHome(w, me)
		b.runErrand(w, me)
		b.findWay(w, me)
		if b.sometimes(rummageEvery) {
			b.rummage(w, me)
		}
	}
	if b.sometimes(b.chatEvery) {
		_ = events.SendToServer(events.BusOf(w), Say{Text: b.lines[b.rand.IntN(len(b.lines))]}) // a bot can do without it
	}
	if b.rides(w, me) {
		SendInput(w, Input{})
	} else {
		SendInput(w, b.heading)
	}
}

type wanderer struct {
	client *tickwire.Client
	rand   *rand.Rand
	light  bool
	// It says one of its lines about every chatEvery ticks.
	lines     []string
	chatEvery int
	// leash, if set, is how far it strays from home, which is where it arrived.
	leash float64
	home  *ecs.Vec2

	heading Input
	// patience is the ticks until it will ask for a door again.
	patience int
	// errand is the crate or shuttle that it makes for, for errandLeft more ticks. It looks for one about every errandEvery.
	errandEvery int
	errand      ecs.Entity
	errandLeft  int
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
	if b.errandLeft == 0 && b.sometimes(b.errandEvery) {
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
		b.headFor(way)
	}
}

// stayNearHome turns a bot that has strayed back, though not at every tick, so that it finds its way round walls.
func (b *wanderer) stayNearHome(w *ecs.World, me ecs.Entity) {
	if b.leash == 0 {
		return
	}
	_, pos := Ground(w, me)
	if b.home == nil {
		b.home = new(pos)
	}
	if way := b.home.Sub(pos); way.Len() > b.leash && b.sometimes(TickRate) {
		b.headFor(way)
	}
}

// headFor takes the heading that is nearest to a way, which is not zero.
func (b *wanderer) headFor(way ecs.Vec2) {
	way = way.Scale(1 / way.Len())
	b.heading = Input{X: int8(math.Round(way.X)), Y: int8(math.Round(way.Y))}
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
