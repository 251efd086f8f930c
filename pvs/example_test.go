package pvs_test

import (
	"fmt"

	"github.com/tickwire/tickwire/ecs"
	"github.com/tickwire/tickwire/pvs"
)

func ExampleIndex_InRadius() {
	w := ecs.NewWorld()
	for _, x := range []float64{1, 4, 40} {
		ecs.StoreOf[ecs.Transform](w).Set(w.Spawn(), ecs.Transform{Pos: ecs.Vec2{X: x}})
	}

	for _, pos := range pvs.IndexOf(w).InRadius(pvs.DefaultSpace(), ecs.Vec2{}, 5) {
		fmt.Println("caught in the blast at", pos.X)
	}
	// Unordered output:
	// caught in the blast at 1
	// caught in the blast at 4
}
