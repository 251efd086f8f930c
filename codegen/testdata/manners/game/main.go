// Command game takes every name that the generator would like.
package main

import (
	"fmt"
	"log"

	theirs "example.com/manners/wire"

	"example.com/manners/tagged"
	world "github.com/tickwire/tickwire/ecs"
	net "github.com/tickwire/tickwire/replication"
)

var wire, replication, ecs, min, max, copy, clear, new, field int

type (
	c struct{ N int }
	s struct{ C []c }
	w map[string]s
	r []w
	v struct{ R r }
	i [2]v
)

type DoorState uint8

type Size = int16

//tickwire:component
type Door struct {
	State    DoorState    `net:"sync"`
	Deep     i            `net:"sync"`
	Gauge    theirs.Gauge `net:"sync"`
	GetState bool
}

func (*Door) HandleState() {}

const DoorDeepField = "taken"

//tickwire:component
type lamp struct {
	Glow float32 `net:"sync,quant=0.5"`
	Size Size    `net:"sync"`
}

//tickwire:component
type Brain struct {
	Mood int
}

//tickwire:event toserver
type Knock struct{ Door world.Entity }

func Register() {}

func main() {
	door := Door{State: 2, Deep: i{{R: r{{"k": {C: []c{{7}}}}}}}}
	var state DoorNetState
	var replica Door
	door.GetNetState(&state)
	replica.HandleNetState(&state)
	fmt.Println(replica.State, replica.Deep[0].R, DoorDeepNetField, lampState{}, lampGlowField)

	schema, err := net.NewSchema(RegisterNet, tagged.Register)
	if err != nil {
		log.Fatal(err)
	}
	entities := world.NewWorld()
	if err := schema.Install(entities); err != nil {
		log.Fatal(err)
	}
	for _, name := range []string{"Door", "lamp", "Brain", "Always", "Window", "Probe"} {
		_, ok := entities.ComponentType(name)
		fmt.Println(name, ok)
	}
}
