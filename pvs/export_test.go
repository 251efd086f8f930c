package pvs

import "github.com/tickwire/tickwire/ecs"

// GridsNear returns how many grids of the default space a viewer or a query would visit for a square.
func (ix *Index) GridsNear(centre ecs.Vec2, half float64) int {
	corner := ecs.Vec2{X: half, Y: half}
	return len(ix.space.grids.near(nil, centre.Sub(corner), centre.Add(corner)))
}
