package game

import (
	"errors"
	"math/rand/v2"

	"github.com/tickwire/tickwire/ecs"
	"github.com/tickwire/tickwire/ecs/prototype"
	"github.com/tickwire/tickwire/ecs/save"
	"github.com/tickwire/tickwire/events"
)

// A Station is the server's side of the game.
type Station struct {
	world      *ecs.World
	bus        *events.Bus
	rand       *rand.Rand
	library    *prototype.Library
	prototypes map[string]*ecs.Prototype
	settings   settings
	walls      *wallBuilder

	// These are listed when a map or a save is loaded, to be drawn from at random.
	spawnPoints, machines []ecs.Entity
	// floors is where players arrive on a map that has tiles, and no spawn points.
	floors []tile
	// meeting holds the tiles on which the first players arrive, if [Station.Gather] has been called.
	meeting []tile
}

// settings are what an operator can change at the console.
type settings struct {
	still           bool
	chat            bool
	doorTicks       int
	machinesPerTick int
}

// New adds the game's systems and handlers to a server's world, which must know the types of [Register].
func New(w *ecs.World, seed uint64) (*Station, error) {
	library, err := prototype.Load(w, prototypeFiles)
	if err != nil {
		return nil, err
	}
	s := &Station{
		world: w, bus: events.BusOf(w), rand: rand.New(rand.NewPCG(seed, 0)), library: library, prototypes: map[string]*ecs.Prototype{},
		settings: settings{chat: true, doorTicks: 5 * TickRate, machinesPerTick: 7}, walls: newWallBuilder(w),
	}
	for p := range library.All() {
		s.prototypes[p.Name()] = p
	}
	events.SubscribeOn(s.bus, s.holdDoor)
	return s, errors.Join(
		w.AddSystem(ecs.System{Name: "freeze", Side: ecs.ServerSide, Run: s.freeze}),
		w.AddSystem(ecs.System{Name: "walls", Side: ecs.ServerSide, Run: func(*ecs.World) { s.walls.build() }}),
		Predict(w, "freeze", "walls"),
		s.addSystem("doors", s.closeDoors, "walk"),
		s.addSystem("machines", s.runMachines),
	)
}

func (s *Station) addSystem(name string, run func(), after ...string) error {
	return s.world.AddSystem(ecs.System{Name: name, Side: ecs.ServerSide, After: after, Run: func(*ecs.World) {
		if !s.settings.still {
			run()
		}
	}})
}

// HoldStill stops the systems and ignores the players, or ends that. Replication
// carries on, so every client comes to hold exactly what the server does.
func (s *Station) HoldStill(still bool) { s.settings.still = still }

// LoadMap adds a map's entities to the world.
func (s *Station) LoadMap(m *prototype.Map) error {
	entities, err := m.Spawn(s.world, s.Prototype)
	if err != nil {
		return err
	}
	// A CSV file has no components. Of its parents with no prototype, a root is a map, and a map's child is a grid.
	maps, grids := ecs.StoreOf[ecs.Map](s.world), ecs.StoreOf[ecs.Grid](s.world)
	var frames []ecs.Entity
	for _, row := range m.Rows {
		if e := entities[row.UID]; row.Proto == "" && !maps.Has(e) && !grids.Has(e) && CountChildren(s.world, e) > 0 {
			frames = append(frames, e)
		}
	}
	for _, e := range frames {
		if s.world.Parent(e).IsZero() {
			maps.Set(e, ecs.Map{})
		}
	}
	for _, e := range frames {
		if maps.Has(s.world.Parent(e)) {
			grids.Set(e, ecs.Grid{})
		}
	}
	shuttles := ecs.StoreOf[Shuttle](s.world)
	for _, row := range m.Rows {
		if shuttle := shuttles.Mut(entities[row.UID]); shuttle != nil {
			shuttle.Centre = row.Pos
		}
	}
	s.survey()
	return nil
}

// LoadSave adds a station that [save.World] wrote to the world.
func (s *Station) LoadSave(data []byte) error {
	if _, err := save.Load(s.world, data, save.Options{Prototypes: s.Prototype}); err != nil {
		return err
	}
	s.survey()
	return nil
}

// LoadWith is [Station.LoadMap] for a map in another format, whose entities and tiles spawn adds to the world.
func (s *Station) LoadWith(spawn func(*ecs.World) error) error {
	if err := spawn(s.world); err != nil {
		return err
	}
	s.survey()
	return nil
}

func (s *Station) survey() {
	s.walls.build()
	s.machines, s.spawnPoints = entitiesWith[Machine](s.world), entitiesWith[SpawnPoint](s.world)
	if len(s.spawnPoints) == 0 {
		s.floors = s.freeFloors()
	}
	if len(s.spawnPoints)+len(s.floors) == 0 {
		s.spawnPoints = entitiesWith[Appearance](s.world)
	}
}

func entitiesWith[T any](w *ecs.World) []ecs.Entity {
	var list []ecs.Entity
	for e := range ecs.StoreOf[T](w).All() {
		list = append(list, e)
	}
	return list
}

// SpawnPlayer puts a new member of the crew on a free tile, with [StartingItems] things.
func (s *Station) SpawnPlayer(name string) ecs.Entity {
	w, at := s.world, s.freeTile()
	player := w.SpawnFrom(s.prototypes["Player"])
	ecs.StoreOf[Player](w).Mut(player).Name = name
	place(w, player, at.grid, at.Centre())
	for _, item := range [StartingItems]string{
		"Jumpsuit", "Boots", "Headset", "IDCard", "Pen", "Ration", "Crowbar", "Wrench", "Screwdriver", "Flashlight",
	} {
		place(w, w.SpawnFrom(s.prototypes[item]), player, ecs.Vec2{})
	}
	return player
}

func (s *Station) freeTile() tile {
	var at tile
	if len(s.meeting) > 0 && ecs.StoreOf[Player](s.world).Len() < maxGathered {
		at = s.meeting[s.rand.IntN(len(s.meeting))]
	} else if len(s.spawnPoints) > 0 {
		at = tileOf(s.world, s.spawnPoints[s.rand.IntN(len(s.spawnPoints))])
	} else if len(s.floors) > 0 {
		at = s.floors[s.rand.IntN(len(s.floors))]
	}
	for blocked(s.world, at) {
		at.X++
	}
	return at
}

// runMachines gives the station its background of small changes.
func (s *Station) runMachines() {
	machines := ecs.StoreOf[Machine](s.world)
	for range min(s.settings.machinesPerTick, len(s.machines)) {
		if m := machines.Mut(s.machines[s.rand.IntN(len(s.machines))]); m != nil {
			step := float32(1 + s.rand.IntN(5))
			if s.rand.Float32()*100 < m.Reading { // the fuller it is, the likelier to fall
				step = -step
			}
			m.Reading = min(max(m.Reading+step, 0), 100)
		}
	}
}
