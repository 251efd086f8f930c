package guide

import "time"

// An IDCard needs no network code: the generator writes its state from the tags.
//
//tickwire:component
type IDCard struct {
	FullName string    `net:"sync,max=64"`
	JobTitle string    `net:"sync,max=64"`
	PIN      int       `net:"sync,owner"` // only its owner is sent this
	Issued   time.Time // stays on the server
}
