package prototype_test

import (
	"fmt"
	"log"
	"strings"
	"testing/fstest"

	"github.com/tickwire/tickwire/ecs"
	"github.com/tickwire/tickwire/ecs/prototype"
)

func ExampleLoad() {
	type Health struct{ Max, Current int }
	w := ecs.NewWorld()
	if err := ecs.Register[Health](w, "Health", ecs.TypeOptions{}); err != nil {
		log.Fatal(err)
	}

	// A game would use an embed.FS or os.DirFS.
	files := fstest.MapFS{"walls.yml": {Data: []byte(`
prototypes:
  - id: Structure
    abstract: true
    components:
      Health: {max: 100, current: 100}
  - id: CrackedWall
    parent: Structure
    components:
      Health: {current: 40}
`)}}
	library, err := prototype.Load(w, files)
	if err != nil {
		log.Fatal(err)
	}
	wall, err := library.Lookup("CrackedWall")
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("%+v\n", *ecs.StoreOf[Health](w).Get(w.SpawnFrom(wall)))

	_, err = library.Lookup("CrakedWall")
	fmt.Println(err)
	// Output:
	// {Max:100 Current:40}
	// unknown prototype "CrakedWall"; did you mean "CrackedWall"?
}

func ExampleMap_Spawn() {
	m, err := prototype.ReadMap("shuttle.csv", strings.NewReader(`uid,proto,parent,x,y
2,Chair,1,0.5,2
1,,0,100,0
`))
	if err != nil {
		log.Fatal(err)
	}

	// Library.Lookup fits here too. This function makes prototypes up instead.
	w := ecs.NewWorld()
	entities, err := m.Spawn(w, func(name string) (*ecs.Prototype, error) {
		return ecs.NewPrototype(name), nil
	})
	if err != nil {
		log.Fatal(err)
	}
	ecs.StoreOf[ecs.Grid](w).Set(entities[1], ecs.Grid{})

	chair := entities[2]
	at := w.WorldTransform(chair).Pos
	fmt.Println(w.PrototypeOf(chair).Name(), at.X, at.Y)
	// Output: Chair 100.5 2
}
