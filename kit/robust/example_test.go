package robust_test

import (
	"fmt"
	"log"
	"os"

	"github.com/tickwire/tickwire/ecs"
	"github.com/tickwire/tickwire/kit/robust"
	"github.com/tickwire/tickwire/kit/tiles"
)

func Example() {
	w := newWorld() // with Door and the game's other components registered
	library, skipped, err := robust.Load(w, os.DirFS("testdata"), "Prototypes")
	if err != nil {
		log.Fatal(err)
	}
	for _, s := range skipped {
		fmt.Println("skipped", s)
	}

	m, err := robust.ReadMapFile("testdata/outpost.yml")
	if err != nil {
		log.Fatal(err)
	}
	terrain := tiles.Of[Terrain](w)
	spawned, err := robust.SpawnWithTiles(w, m, library.Lookup, terrain, func(t robust.Tile) (Tile, error) {
		return Tile{Name: t.Name, Variant: t.Variant}, nil
	})
	if err != nil {
		log.Fatal(err)
	}
	grid, door := spawned.Entities[2], spawned.Entities[3]
	fmt.Println("the door closes after", ecs.StoreOf[Door](w).Get(door).CloseTime)
	fmt.Println("it stands on", terrain.Layer(grid, "floor").Get(tiles.Cell{X: 1}).Name)
	// Output:
	// skipped Prototypes/doors.yml:13: Clickable
	// skipped Prototypes/doors.yml:24: Door.bumpOpen
	// the door closes after 2m0s
	// it stands on Plating
}
