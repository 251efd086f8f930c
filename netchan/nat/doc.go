// Package nat opens UDP paths through routers that translate addresses.
//
//   - A [Puncher] does hole punching: two ends send to each other at once, so that each router takes the other end's
//     packets for replies.
//   - An [Allocation] is a TURN client, for routers that defeat punching.
//   - [Subnets] and [Broadcast] find the way to hosts behind the same router.
//
// Something else has to introduce the two ends: package kit/lobby does, and is what a game normally uses.
//
// Both types share the game's socket, since a router's mapping belongs to one socket. The caller reads it, offers each
// packet to Handle, and calls Tick. They read no clock and start no goroutine, and one goroutine at a time may use
// them.
package nat
