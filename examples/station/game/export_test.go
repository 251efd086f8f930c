package game

import (
	"errors"
	"math/rand/v2"

	"github.com/tickwire/tickwire"
	"github.com/tickwire/tickwire/ecs"
)

// WanderInSim is [Wander] for a client that no load test runs.
func WanderInSim(client *tickwire.Client, random *rand.Rand) error {
	w, bot := client.World(), newWanderer(client, random)
	return errors.Join(w.AddSystem(ecs.System{Name: "wander", Side: ecs.ClientSide, Run: bot.tick}), Predict(w, "wander"))
}
