// Package roomsbench measures a host of many small matches, through the whole stack: sealed
// connections, inputs, prediction and replication. Every client is a full one, and is verified.
//
// [Simulate] drives the host tick by tick on an in-memory network, for its time and its memory.
// [OverUDP] runs it on the real clock, with bots on loopback, for its tick rate.
package roomsbench
