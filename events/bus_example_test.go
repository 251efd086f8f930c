package events_test

import (
	"fmt"

	"github.com/tickwire/tickwire/ecs"
	"github.com/tickwire/tickwire/events"
)

func ExampleSubscribeOn() {
	w := ecs.NewWorld()
	bus := events.BusOf(w)
	events.SubscribeOn(bus, func(_ ecs.Entity, armour *Armour, hit *Hit) {
		hit.Damage -= armour.Absorbs
		hit.Cancelled = hit.Damage <= 0
	}, events.Priority(1))
	events.SubscribeOn(bus, func(_ ecs.Entity, _ *Flesh, hit *Hit) {
		fmt.Println("took", hit.Damage)
	})

	knight := w.Spawn()
	ecs.StoreOf[Armour](w).Set(knight, Armour{Absorbs: 5})
	ecs.StoreOf[Flesh](w).Set(knight, Flesh{Points: 20})
	events.RaiseOn(bus, knight, Hit{Damage: 8})
	fmt.Println("cancelled:", events.RaiseOn(bus, knight, Hit{Damage: 2}).Cancelled)
	// Output:
	// took 3
	// cancelled: true
}
