// Package link simulates a bad network on any socket: lag, jitter, loss in
// bursts, reordering, duplication, a bandwidth cap and partitions. It covers
// the engine's fakelag and fakeloss. Faults come from a seed and time from the
// caller, so a failure can be replayed.
//
// Wrap one end only: a [Link] affects both directions.
package link
