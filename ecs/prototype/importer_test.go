package prototype_test

import (
	"fmt"
	"log"
	"strings"

	"github.com/tickwire/tickwire/ecs"
	"github.com/tickwire/tickwire/ecs/prototype"
)

// This reads a format of its own, which has one "Component.field=value" to a line.
func ExampleImporter() {
	w := ecs.NewWorld()
	if err := ecs.Register[Health](w, "Health", ecs.TypeOptions{}); err != nil {
		log.Fatal(err)
	}
	var settings []prototype.Setting
	for i, line := range []string{"Health.max=250", "Health.regen=2", "Lamp.on=true", "Health.current=full"} {
		name, text, _ := strings.Cut(line, "=")
		component, field, _ := strings.Cut(name, ".")
		at := prototype.Place{File: "door.ini", Line: i + 1}
		settings = append(settings, prototype.Setting{Component: component, Field: field, Value: at.Scalar(text)})
	}

	var importer prototype.Importer
	name := prototype.Place{File: "door.ini"}.Scalar("Door")
	door, err := importer.Prototype(w, name, settings[:3])
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(ecs.Provided[Health](door).Max, importer.Skipped())
	_, err = importer.Prototype(w, name, settings)
	fmt.Println(err)
	// Output:
	// 250 [door.ini:2: Health.regen door.ini:3: Lamp]
	// door.ini:4: prototype "Door": Health: Current: expected a whole number that fits int, found "full"
}
