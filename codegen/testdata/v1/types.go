// Package v1 stands for a user's package that was generated with the first release, and never
// again. Its output calls everything that that generator could. Do not edit or regenerate it.
package v1

import (
	"math/big"
	"net/netip"
	"time"

	"github.com/tickwire/tickwire/ecs"
	"github.com/tickwire/tickwire/events"
)

// Tree is recursive.
type Tree struct{ Branches []Tree }

// Values has a field for each way of encoding.
type Values struct {
	Bool    bool
	Int     int
	Uint    uint16
	Float   float32
	Quant   float64 `net:"quant=0.25"`
	Complex complex128
	String  string `net:"max=16,name=Text"`
	Bytes   []byte
	Digest  [2]byte
	Array   [2]int8
	Map     map[string][]int
	Pointer **int
	Time    time.Time
	Entity  ecs.Entity
	Place   ecs.Transform
	Tick    ecs.Tick
	Session events.SessionID
	Binary  netip.Addr
	Big     big.Int
	Tree    Tree
}

//tickwire:component save
type Crate struct {
	Values Values  `net:"sync"`
	Level  float64 `net:"sync,lerp"`
	Needle float64 `net:"sync,lerp=angle"`
	Code   int     `net:"sync,owner"`
}

//tickwire:component owner name=Wallet
type Purse struct {
	Coins int `net:"sync"`
}

//tickwire:component state=Blips perclient
type Radar struct{ Range float64 }

// Blips is a manual state.
type Blips struct{ At []ecs.Vec2 }

//tickwire:component local save
type Brain struct{}

//tickwire:event toserver toclient unreliable maxbytes=512 rate=5
type Parcel struct{ Values Values }

//tickwire:input
type Move struct{ Dir ecs.Vec2 }
