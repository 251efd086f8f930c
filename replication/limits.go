package replication

import (
	"github.com/tickwire/tickwire/replication/internal/protocol"
	"github.com/tickwire/tickwire/replication/internal/receiver"
)

// Limits.
const (
	// MaxPacketBytes bounds a state packet: 1,200.
	MaxPacketBytes = protocol.MaxPacketBytes
	// MaxEntityBytes bounds the encoded fields of one entity: 1 MiB, and 4 KiB
	// for their framing. A change that would pass it is an error, and is not sent.
	MaxEntityBytes = protocol.MaxEntityBytes
	// MaxPrototypes bounds the prototypes that one server replicates: 65,536.
	MaxPrototypes = protocol.MaxPrototypes
	// MaxReplicaEntities bounds the entities that a client holds or has references to: 4,194,304.
	MaxReplicaEntities = receiver.MaxEntities
	// MaxReplicaBytes bounds the encoded fields of all of a client's entities, counting each instance of a prototype in
	// full: 512 MiB.
	MaxReplicaBytes = receiver.MaxBytes
)
