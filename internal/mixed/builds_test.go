package mixed

import (
	"github.com/tickwire/tickwire/ecs"
	"github.com/tickwire/tickwire/internal/mixed/newer"
	"github.com/tickwire/tickwire/internal/mixed/older"
	"github.com/tickwire/tickwire/kit/tiles"
	"github.com/tickwire/tickwire/replication"
)

// This file hides from the rest which of the game's two builds an end has.

// A build is one release of the game.
type build bool

const olderBuild, newerBuild build = false, true

func (b build) String() string {
	if b == newerBuild {
		return "newer"
	}
	return "older"
}

// register registers all of the build's types.
func (b build) register(r *replication.Registry) {
	Register(r)
	tiles.Register(r)
	if b == newerBuild {
		newer.Register(r)
	} else {
		older.Register(r)
	}
}

// A wear is what an entity holds of the types in which the builds differ.
type wear struct {
	// uses is in both builds. The others are a field and a component that only this one has.
	uses   int
	marks  int
	coated bool
}

// wearStores reads and changes the wear in one world.
type wearStores interface {
	read(e ecs.Entity) wear
	// use changes every part of an entity's wear.
	use(e ecs.Entity)
	// provide gives a prototype some wear.
	provide(p *ecs.Prototype)
}

func (b build) storesOf(w *ecs.World) wearStores {
	if b == newerBuild {
		return newerStores{ecs.StoreOf[newer.Wear](w), ecs.StoreOf[newer.Paint](w)}
	}
	return olderStores{ecs.StoreOf[older.Wear](w), ecs.StoreOf[older.Dust](w)}
}

type olderStores struct {
	wear *ecs.Store[older.Wear]
	dust *ecs.Store[older.Dust]
}

func (s olderStores) read(e ecs.Entity) wear {
	w := valueOf(s.wear, e)
	return wear{int(w.Uses), w.Dents, s.dust.Has(e)}
}

func (s olderStores) use(e ecs.Entity) {
	w := valueOf(s.wear, e)
	s.wear.Set(e, older.Wear{Uses: w.Uses + 1, Dents: w.Dents + 2})
	if !s.dust.Remove(e) {
		s.dust.Set(e, older.Dust{})
	}
}

func (olderStores) provide(p *ecs.Prototype) { ecs.Provide(p, older.Wear{Uses: 7, Dents: 5}) }

type newerStores struct {
	wear  *ecs.Store[newer.Wear]
	paint *ecs.Store[newer.Paint]
}

func (s newerStores) read(e ecs.Entity) wear {
	w := valueOf(s.wear, e)
	return wear{int(w.Uses), w.Scratches, s.paint.Has(e)}
}

func (s newerStores) use(e ecs.Entity) {
	w := valueOf(s.wear, e)
	s.wear.Set(e, newer.Wear{Uses: w.Uses + 1, Scratches: w.Scratches + 3})
	if !s.paint.Remove(e) {
		s.paint.Set(e, newer.Paint{Coats: 1})
	}
}

func (newerStores) provide(p *ecs.Prototype) { ecs.Provide(p, newer.Wear{Uses: 7, Scratches: 9}) }
