package tiles_test

import (
	"fmt"
	"log"

	"github.com/tickwire/tickwire/ecs"
	"github.com/tickwire/tickwire/kit/tiles"
)

// A game declares a type of tile, and a component for its chunks. With the directive
// "tickwire:component save" on the component, the tiles are replicated and saved.
type (
	Material uint8
	Ground   struct{ tiles.Chunk[Material] }
)

const (
	Grass Material = iota + 1
	Rock
)

func Example() {
	world := ecs.NewWorld()
	island := world.Spawn()
	ecs.StoreOf[ecs.Map](world).Set(island, ecs.Map{})

	ground := tiles.Of[Ground](world).Layer(island, "ground")
	for x, material := range []Material{Grass, Grass, Rock} {
		if err := ground.Set(tiles.Cell{X: x}, material); err != nil {
			log.Fatal(err)
		}
	}
	for cell, material := range ground.All() {
		fmt.Println(cell, material == Rock)
	}
	// Output:
	// {0 0} false
	// {1 0} false
	// {2 0} true
}

// newCliff returns a world with a wall of rock along an X of 5.
func newCliff() (*ecs.World, *tiles.Collision) {
	world := ecs.NewWorld()
	ground := tiles.Of[Ground](world)
	for y := range 10 {
		if err := ground.Layer(ecs.Entity{}, "ground").Set(tiles.Cell{X: 5, Y: y}, Rock); err != nil {
			log.Fatal(err)
		}
	}
	walls := ground.Walls(func(_ string, material Material) bool { return material == Rock })
	collision, err := tiles.NewCollision(walls, tiles.CollisionConfig{})
	if err != nil {
		log.Fatal(err)
	}
	return world, collision
}

func ExampleCollision_Move() {
	world, collision := newCliff()
	player := world.Spawn()
	ecs.StoreOf[ecs.Transform](world).Set(player, ecs.Transform{Pos: ecs.Vec2{X: 1.5, Y: 1.5}})
	ecs.StoreOf[tiles.Collider](world).Set(player, tiles.Collider{Radius: 0.5})

	for _, hit := range collision.Move(player, ecs.Vec2{X: 6, Y: 6}) {
		fmt.Println("hit the tile at", hit.Cell)
	}
	fmt.Printf("slid to %.1f\n", world.WorldTransform(player).Pos)
	// Output:
	// hit the tile at {5 4}
	// slid to {4.5 7.5}
}

func ExampleCollision_Ray() {
	_, collision := newCliff()
	for hit := range collision.Ray(ecs.Entity{}, ecs.Vec2{Y: 2.5}, ecs.Vec2{X: 100, Y: 2.5}) {
		fmt.Printf("stopped at %.1f\n", hit.Pos)
	}
	// Output: stopped at {5.0 2.5}
}
