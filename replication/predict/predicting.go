package predict

import (
	"github.com/tickwire/tickwire/ecs"
	"github.com/tickwire/tickwire/replication/internal/prediction"
)

// Predicting reports whether a shared system is running on a client that predicts, so that what it
// writes will be compared with the server's state. It is for code that can be called from anywhere,
// and has to choose between [Spawn] and [ecs.World.Spawn].
func Predicting(w *ecs.World) bool {
	c := prediction.Of(w).Client
	return c != nil && c.Predicting()
}
