// Package older has the types that are particular to the older build of the game in package mixed.
package older

//go:generate go tool tickwire-gen

// Wear counts how often an entity has been used. The newer build has no Dents.
//
//tickwire:component
type Wear struct {
	Uses  int16 `net:"sync"`
	Dents int   `net:"sync"`
}

// Dust is a component that the newer build lacks.
//
//tickwire:component
type Dust struct{}
