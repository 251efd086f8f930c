package dirty

import (
	"github.com/tickwire/tickwire/ecs"
	"github.com/tickwire/tickwire/events"
)

func climbs(w *ecs.World, e ecs.Entity) {
	ecs.StoreOf[ecs.Transform3](w).Get(e).Pos.Z++ // want `Transform3.Pos`
}

func spins(row ecs.Row1[ecs.Transform3]) {
	row.A().Rot = ecs.Quat{} // want `Transform3.Rot`
}

func climbsAndDirties(w *ecs.World, e ecs.Entity) {
	ecs.StoreOf[ecs.Transform3](w).Mut(e).Pos.Z++
}

func boards(w *ecs.World, e, ship ecs.Entity) {
	ecs.StoreOf[ecs.Transform3](w).Get(e).Pos = ecs.Vec3{}
	_ = w.SetParent(e, ship)
}

func warps(w *ecs.World, e ecs.Entity) {
	w.SetWorldTransform3(e, ecs.Transform3{})
	ecs.StoreOf[ecs.Transform3](w).Get(e).Pos.Z++
	ecs.StoreOf[ecs.Transform](w).Get(e).Angle++ // want `Transform.Angle`
}

func dirtiesTheOtherKind(w *ecs.World, e, other ecs.Entity) {
	w.SetWorldTransform(other, ecs.Transform{})
	ecs.StoreOf[ecs.Transform3](w).Get(e).Pos.Z++ // want `Transform3.Pos`
}

func levelsOnBoarding(bus *events.Bus) {
	events.SubscribeOn(bus, func(_ ecs.Entity, t *ecs.Transform3, _ *events.Reparented) { t.Rot = ecs.Quat{} })
}
