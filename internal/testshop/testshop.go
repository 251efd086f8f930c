// Package testshop declares the requests that Tickwire's own tests play with. It is apart from
// package testgame, whose schema is that of a game with no requests.
package testshop

import (
	"github.com/tickwire/tickwire/ecs"
	"github.com/tickwire/tickwire/events"
)

//go:generate go tool tickwire-gen

// ErrSoldOut is a refusal that both ends know.
const ErrSoldOut = events.RefusalError("that is sold out")

// Buy is a request with tight limits.
//
//tickwire:event toserver reply=Receipt maxbytes=64 rate=5
type Buy struct {
	Item ecs.Entity
	Note string
}

// Receipt is the reply to a Buy.
type Receipt struct {
	Item  ecs.Entity
	Price int
	Note  string `net:"max=100000"`
}

// Offer is a request to a client.
//
//tickwire:event toclient reply=Choice maxbytes=64
type Offer struct {
	Item ecs.Entity
}

// Choice is the reply to an Offer.
type Choice struct {
	Item ecs.Entity
	Note string `net:"max=100"`
}

// Echo is a request that goes both ways, and is its own reply.
//
//tickwire:event toserver toclient reply=Echo rate=2000
type Echo struct {
	N    int
	Text string
}

// Chat is a reliable event that goes both ways.
//
//tickwire:event toserver toclient
type Chat struct {
	N int
}
