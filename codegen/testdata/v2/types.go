// Package v2 stands for a user's package that was generated with the second release, and never again. It uses what that
// generator added to the first one's. The frozen replays, save and schema file of that release hold these types too.
// Do not edit or regenerate it.
package v2

import (
	"net/netip"

	"github.com/tickwire/tickwire/ecs"
	"github.com/tickwire/tickwire/kit/tiles"
)

// Heading is a type that is defined from a quaternion.
type Heading ecs.Quat

// Space has a field for each way of encoding a 3D value.
type Space struct {
	Point   ecs.Vec3
	Rounded ecs.Vec3 `net:"quant=0.25"`
	Turn    ecs.Quat
	Coarse  ecs.Quat `net:"quant=0.002"`
	Heading Heading  `net:"quant=0.01"`
	Place   ecs.Transform3
	Near    ecs.Transform3 `net:"quant=0.5"`
	Path    []ecs.Vec3     `net:"max=4"`
	Aim     *ecs.Quat
}

//tickwire:component save
type Drone struct {
	Velocity ecs.Vec3       `net:"sync,lerp"`
	Facing   ecs.Quat       `net:"sync,lerp"`
	Arm      ecs.Transform3 `net:"sync,lerp,quant=0.125"`
	Dish     Heading        `net:"sync,lerp"`
}

// Jam has a deadline inside a struct, beside a tick that is not one.
type Jam struct {
	Until  ecs.Tick `save:"deadline"`
	Length ecs.Tick
}

//tickwire:component save
type Gun struct {
	ReadyAt ecs.Tick            `net:"sync" save:"deadline"`
	Burst   []ecs.Tick          `save:"deadline"`
	Locks   map[string]ecs.Tick `save:"deadline"`
	Fuse    *ecs.Tick           `save:"deadline"`
	Jam     Jam
}

// Tile is what a cell of Terrain holds.
type Tile struct{ Kind, Variant uint8 }

//tickwire:component save
type Terrain struct{ tiles.Chunk[Tile] }

//tickwire:component save
type Sign struct {
	Text   string     `net:"sync"`
	Count  int        `net:"sync"`
	Target ecs.Entity `net:"sync"`
	Host   netip.Addr `net:"sync"`
	Pin    int        `net:"sync,owner"`
}

//tickwire:component sync
type Beacon struct{ Range float64 }

//tickwire:event toclient
type News struct {
	Text  string
	About ecs.Entity
}

//tickwire:event toserver toclient unreliable
type Survey struct{ Space Space }

//tickwire:event toserver toclient reply=Receipt maxbytes=64 rate=10 name=Purchase
type Buy struct {
	Item  ecs.Entity
	Count int
}

// Receipt is the reply to Buy.
type Receipt struct {
	Item ecs.Entity
	Note string `net:"max=32"`
}

//tickwire:input
type Steer struct {
	Thrust ecs.Vec3 `net:"quant=0.125"`
	Look   ecs.Quat `net:"quant=0.002"`
}

//tickwire:command maxbytes=48 rate=2.5 name=Operate
type Use struct {
	Target ecs.Entity
	At     ecs.Vec3
}

//tickwire:command
type Jump struct{}
