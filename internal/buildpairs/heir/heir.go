// Package heir is a later release of the frozen package codegen/testdata/v1, whose code the first generator wrote.
package heir

import (
	"math/big"
	"net/netip"
	"time"

	"github.com/tickwire/tickwire/ecs"
)

//go:generate go tool tickwire-gen

// Tree has gained a field.
type Tree struct {
	Age      uint8
	Branches []Tree
}

// Values has lost some fields, gained one, and changed the order and the types of the rest.
type Values struct {
	Tree    Tree
	Big     big.Int
	Binary  netip.Addr
	Added   string
	Entity  ecs.Entity
	Time    time.Time
	Pointer **int16
	Map     map[string][]int32
	Array   [2]int64
	Digest  [2]byte
	Bytes   []byte
	Text    string `net:"max=99"`
	Complex complex128
	Quant   float32 `net:"quant=0.125"`
	Float   float64
	Uint    int32
	Bool    bool
}

// A Crate has lost its other fields.
//
//tickwire:component
type Crate struct {
	Values Values `net:"sync"`
}

// A Parcel has become reliable.
//
//tickwire:event toserver toclient
type Parcel struct{ Values Values }
