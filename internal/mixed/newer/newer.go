// Package newer has the types that are particular to the newer build of the game in package mixed.
package newer

//go:generate go tool tickwire-gen

// Wear counts how often an entity has been used. The older build has no Scratches, and a narrower Uses.
//
//tickwire:component
type Wear struct {
	Scratches int   `net:"sync"`
	Uses      int32 `net:"sync"`
}

// Paint is a component that the older build lacks.
//
//tickwire:component
type Paint struct {
	Coats int `net:"sync"`
}

// Cheer is an event that the older build lacks. It also gives the events after it other numbers on the wire.
//
//tickwire:event toclient
type Cheer struct{}
