package snapshot

import "github.com/tickwire/tickwire/ecs"

// RedundantTicks bounds how old the changes are that a shared record repeats, if it stands for the changes of so many ticks.
func RedundantTicks(age ecs.Tick) ecs.Tick { return max(2*age, steadyTicks) }
