package pvs

import "github.com/tickwire/tickwire/ecs"

// GridsNear returns how many grids of the default space a viewer or a query would visit for a square.
func (ix *Index) GridsNear(centre ecs.Vec2, half float64) int {
	b := boxAround(in3D(centre), cube(half))
	return len(ix.space.grids.near(nil, &b))
}

// Strips returns how many strips the index has ever needed at once.
func (ix *Index) Strips() int { return len(ix.strips) }
