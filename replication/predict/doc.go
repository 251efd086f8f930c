// Package predict hides network latency: a player's own entities respond at once, the others move smoothly, and shots
// hit what the player saw.
//
// Declare an input, and write one shared system that acts on it:
//
//	//tickwire:input
//	type Move struct{ Dir ecs.Vec2 }
//
//	for player, in := range predict.Inputs[Move](w) { ... }
//
// The client calls [SetInput]. Its world then runs that system ahead of the server, and is corrected when the server
// disagrees.
//
// By task:
//
//   - Inputs: [SetInput], [ClearInputs], [Inputs].
//   - One-shot actions: [Issue], [Commands].
//   - Shared systems: [Predicted], [Spawn], [SpawnFrom], [Tick], [Replaying], [Predicting].
//   - Drawing: [Interpolator.Transform], [Interpolator.Transform3], [Lerp], [Interpolator.Tick].
//   - Lag compensation: [History.Seen], [History.Seen3], [History.InRadius], [History.InSphere], [Rewind],
//     [History.Tick].
//   - Statistics and debugging: [StatsOf], [OnMisprediction], [IsPredicted].
//
// A game with no input or command type, interpolator or history pays nothing for this package. Everything here belongs
// to the world's goroutine.
package predict
