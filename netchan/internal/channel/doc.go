// Package channel is the GoldSrc netchan with no I/O: it is handed the time and
// the bytes. Integers are little-endian.
//
//	u32  bits 0-29 sequence, bit 30 fragment descriptors follow, bit 31 a reliable block follows
//	u32  bits 0-29 highest sequence received, bit 30 zero, bit 31 parity of the blocks received
//	     [descriptors] [reliable block] [unreliable bytes]
//
// A classic body is padded to 8 bytes and scrambled. One reliable block is in flight at a time. It
// is sent again when a later packet is acknowledged with the wrong parity, so there is no timer.
//
// A sealed body is encrypted with the sequence as its nonce and everything before it as associated
// data; from a client, a u32 connection id comes between the header and the body. In the first version
// of sealed mode the body is the engine's. Otherwise it is a [Window]'s, which window.go describes: its
// reliable data goes by package stream, and its rate by package congestion.
package channel
