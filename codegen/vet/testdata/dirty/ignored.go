package dirty

import (
	. "example.com/game/parts"
	"github.com/tickwire/tickwire/ecs"
)

func (g *game) silenced(e ecs.Entity) {
	g.doors.Get(e).Open = true //tickwire:ignore dirty the audit must catch this
	g.doors.Get(e).Open = true // want `Door.Open`

	//tickwire:ignore dirty the reason may go on
	// for another line.
	g.doors.Get(e).Open = true
	g.doors.Get(e).Open = true // want `Door.Open`

	//tickwire:ignore dirty it silences one finding
	g.doors.Get(e).Open, g.healths.Get(e).HP = true, 0 // want `Health.HP`

	//tickwire:ignore dirty the door
	//tickwire:ignore dirty the health
	g.doors.Get(e).Open, g.healths.Get(e).HP = true, 0

	//tickwire:ignore dirty
	g.doors.Get(e).Open = true // want `Door.Open`

	//tickwire:ignore keep it names another check
	g.doors.Get(e).Open = true // want `Door.Open`

	//tickwire:ignore dirty nothing is wrong here // want `silences no finding of dirty`
	*g.bags.Mut(e) = Bag{}
}
