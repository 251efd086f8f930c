package game

import "github.com/tickwire/tickwire/ecs"

const (
	// TickRate is the ticks in a second.
	TickRate = 30
	// ViewRange is how far a player sees each way, which makes a square of 25 tiles.
	ViewRange = 12.5
	// Reach is how near a player must be to use something, in tiles.
	Reach = 2.0
	// StartingItems is how many things a new player carries.
	StartingItems = 10
)

// Appearance is how a terminal draws an entity. On one tile, the highest layer shows.
//
//tickwire:component
type Appearance struct {
	Glyph string `net:"sync,max=8"`
	Layer uint8  `net:"sync"`
}

// Solid fills its tile, unless it is an open door. The server keeps a [Wall] under each that is not a door.
// To move one, reparent it or add the component again.
//
//tickwire:component save sync
type Solid struct {
	// Clear is set for what can be seen through, such as a window.
	Clear bool
}

// A Door opens when it is used, and closes by itself.
//
//tickwire:component save
type Door struct {
	Open bool `net:"sync"`
	// Bolted doors stay as they are. They keep the crew out of space.
	Bolted bool `net:"sync"`
}

// Closing counts down to the closing of a door. Only open doors have it, so the rest cost nothing.
//
//tickwire:component save
type Closing struct {
	Ticks int
}

// An Item can be picked up.
//
//tickwire:component save
type Item struct{}

// A Bed is a place to rest.
//
//tickwire:component save
type Bed struct{}

// A Machine has a gauge that drifts between 0 and 100.
//
//tickwire:component save
type Machine struct {
	Reading float32 `net:"sync,quant=0.5"`
}

// A Crate blocks the way, and slides when a player walks into it.
//
//tickwire:component save
type Crate struct{}

// A Shuttle hovers over its grid, and flies round a circle nose first. Whoever is on its deck is its child.
//
//tickwire:component save
type Shuttle struct {
	// Length and Width are those of the deck, in tiles.
	Length float64 `net:"sync"`
	Width  float64 `net:"sync"`
	// Centre and Radius give the circle. [Station.LoadMap] puts the centre where the map has the shuttle.
	Centre ecs.Vec2 `net:"sync"`
	Radius float64  `net:"sync"`
	// Elapsed counts the ticks of a lap, up to LapTicks.
	LapTicks int `net:"sync"`
	Elapsed  int `net:"sync"`
	// Halted is set while the world is held still.
	Halted bool `net:"sync"`
}

// A SpawnPoint is where a new player may appear.
//
//tickwire:component local
type SpawnPoint struct{}

// A Player is a member of the crew.
//
//tickwire:component save
type Player struct {
	Name string `net:"sync,max=64"`
	// Speed is in tiles a second.
	Speed float64 `net:"sync"`
	// Capacity is how many items the player can carry.
	Capacity int `net:"sync,owner"`
}

// Frozen is on a player who can't walk or use anything.
//
//tickwire:component owner
type Frozen struct{}

// Input is the way that a player wants to walk. Only the signs count.
//
//tickwire:input
type Input struct {
	X, Y int8
}

// Use asks to use something within [Reach]: to open a door, or to pick up an item.
// Issued as a command, it is predicted. Sent as an event, it acts only once the server has answered.
//
//tickwire:command rate=30
//tickwire:event toserver rate=30
type Use struct {
	Target ecs.Entity
}

// Drop asks to put down a carried item. It is a command and an event, as [Use] is.
//
//tickwire:command rate=30
//tickwire:event toserver rate=30
type Drop struct {
	Item ecs.Entity
}

// Say asks to speak to everyone who can see the player.
//
//tickwire:event toserver rate=5
type Say struct {
	Text string `net:"max=256"`
}

// Said is a line of chat. Speaker is zero for an announcement. Its text has no control characters.
//
//tickwire:event toclient
type Said struct {
	Speaker ecs.Entity
	Name    string `net:"max=64"`
	Text    string `net:"max=256"`
}
