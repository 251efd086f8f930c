// Package bridge declares the struct behind predict.Predicted, and nothing else.
//
// The released API fixes its place: predict.Predicted is an alias of a type in this package,
// so declaring the type anywhere else would change its identity.
package bridge

import "github.com/tickwire/tickwire/ecs"

// Predicted is the owner-only component that package predict exports.
type Predicted struct {
	// Born and Serial name a predicted spawn alike on both sides: the tick, and
	// how many spawns its owner had made in that tick. For a spawn that a command made, they are the
	// command's tick and a number with its top bit set. Born is zero for any other entity.
	Born   ecs.Tick
	Serial uint32
	// Fine is what rounding to the position step loses, in 256ths of a step: X in the low byte, Y in the high.
	Fine uint16
}
