package protocol

const (
	// MaxPacketBytes bounds a state packet.
	MaxPacketBytes = 1200
	// MaxRecordBytes is the longest record that fits a packet. A longer one is sent in fragments.
	MaxRecordBytes = MaxPacketBytes - HeaderLen
	// MaxEntityBytes bounds the encoded fields of one entity: 1 MiB, and room for their framing.
	MaxEntityBytes = 1<<20 + 1<<12
	// MaxLargeRecordBytes bounds a record that is sent in fragments. It has room for
	// an entity's fields with their ids, its edits, and the fields that differ by client.
	MaxLargeRecordBytes = 4 * MaxEntityBytes
	// MaxEdits bounds the edits of one field in one patch.
	MaxEdits = 1024
	// MaxPrototypes is the highest id of a prototype.
	MaxPrototypes = 1 << 16
	// MaxPrototypeName bounds the name of a prototype, in bytes.
	MaxPrototypeName = 1 << 10
)
