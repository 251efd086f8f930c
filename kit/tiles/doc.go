// Package tiles is for games that are played on a grid of squares: layers of tiles, collision against them, and walls
// that hide players.
//
// A game declares its own type of tile, and a component that embeds a [Chunk] of them:
//
//	type Tile struct{ Kind, Variant uint8 }
//
//	//tickwire:component save
//	type Terrain struct{ tiles.Chunk[Tile] }
//
//	floor := tiles.Of[Terrain](world).Layer(grid, "floor")
//	err := floor.Set(tiles.Cell{X: 3, Y: 4}, Tile{Kind: Steel})
//
// Each chunk is an ordinary entity, so tiles are replicated, predicted, saved and recorded as everything else is. A
// tile is one unit wide, and the zero tile is empty.
//
// # By task
//
//   - Read and write tiles: [Of], [Store.Layer], [Layer.Get], [Layer.Set], [Layer.In].
//   - Choose which tiles are walls: [Store.Walls].
//   - Move bodies and cast rays: [Collider], [NewCollision], [Collision.Move], [Collision.Ray], [Collision.Overlaps].
//   - Step on and off grids: [Collision.TransformOn].
//   - Hide players behind walls: [NewSight], [Concealed], [AddDoors], [Sight.Reveal], [Sight.SeeThrough].
//
// Everything here belongs to the world's goroutine, even the calls that only read.
package tiles

//go:generate go run ../../cmd/tickwire-gen
