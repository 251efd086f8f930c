package tiled_test

import (
	"fmt"
	"log"
	"os"

	"github.com/tickwire/tickwire/ecs"
	"github.com/tickwire/tickwire/kit/tiles"
	"github.com/tickwire/tickwire/kit/tiles/tiled"
)

func Example() {
	m, err := tiled.ReadMap(os.DirFS("testdata"), "maps/town.tmx")
	if err != nil {
		log.Fatal(err)
	}
	w := newWorld() // with Door and the game's other components registered
	terrain := tiles.Of[Terrain](w)
	spawned, err := tiled.SpawnWithTiles(w, m, makeUp, terrain, func(t tiled.Tile) (Tile, error) {
		return Tile{Picture: t.ID + 1, Wall: t.Class == "Wall"}, nil
	})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("%+v\n", terrain.Layer(spawned.Root, "Ground").Get(tiles.Cell{X: 1, Y: 0}))
	fmt.Println("the door lets in", ecs.StoreOf[Door](w).Get(spawned.Entities[2]).Access)
	fmt.Println("skipped", spawned.Skipped)
	// Output:
	// {Picture:2 Wall:true}
	// the door lets in [crew cook]
	// skipped [maps/town.tmx:35: music]
}
