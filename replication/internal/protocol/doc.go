// Package protocol is the state format: the packets that carry entities to a client, and its acknowledgements.
//
// Each record has a file, with its layout, its writer and its parser. Nothing outside this package knows a
// byte of the format. docs/state-protocol.md also says what a client must do with each record.
//
//	header.go      the start of a packet
//	move.go        a small change of position or angle
//	move3.go       the same in three dimensions
//	patch.go       any other change to an entity
//	interval.go    the deltas that follow are of entities that are sent less often
//	full.go        the full state of an entity
//	reparent.go    a large entity has another parent
//	leave.go       an entity has left the view, or was deleted
//	bundle.go      many entities enter or leave together
//	members.go     their full states, packed
//	prototype.go   the baseline that full states are relative to
//	fragment.go    a part of a record that fits no packet
//	entry.go       the fields within a patch, a full state or a prototype
//	pose.go        the transform within a patch or a full state
//	rotation.go    the rotation within a 3D pose
//	placement.go   the parent, and the kind of transform
//	ack.go         what the client answers
//	checkpoint.go  all that a client holds, for replays
//
// Fixed-width integers are little-endian. A block is a uvarint length and that many bytes.
package protocol
