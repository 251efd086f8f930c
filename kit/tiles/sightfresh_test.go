package tiles_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tickwire/tickwire/ecs"
	"github.com/tickwire/tickwire/events"
	"github.com/tickwire/tickwire/kit/tiles"
	"github.com/tickwire/tickwire/kit/tiles/internal/sightgame"
)

func TestAnEventAboutANewEntityDoesNotPassAWall(t *testing.T) {
	inRoom, outside := ecs.Vec2{X: 1}, ecs.Vec2{X: 6}
	for name, c := range map[string]struct {
		from, to     ecs.Vec2
		prepare      func(r *cellRig, shot ecs.Entity)
		heard, holds bool
	}{
		"in sight":                     {from: inRoom, to: inRoom, heard: true, holds: true},
		"behind the wall":              {from: outside, to: outside},
		"moved into sight in its tick": {from: outside, to: inRoom, holds: true},
		"owned": {from: outside, to: outside, heard: true, holds: true, prepare: func(r *cellRig, shot ecs.Entity) {
			r.client.Session().View().Own(shot, true)
		}},
		"revealed": {from: outside, to: outside, heard: true, holds: true, prepare: func(r *cellRig, shot ecs.Entity) {
			r.sight.Reveal(r.client.Session(), shot, true)
		}},
	} {
		t.Run(name, func(t *testing.T) {
			r, heard := newCellRig(t), false
			events.Receive(r.client.Bus(), func(events.SessionID, *sightgame.Bang) { heard = true })
			shot := r.spawnConcealed(c.from, tiles.Concealed{})
			flash := r.spawnAt(shot, ecs.Vec2{})
			if c.prepare != nil {
				c.prepare(r, shot)
			}
			require.NoError(t, events.Send(r.Server().Bus(), events.Seeing(flash), sightgame.Bang{}))
			r.moveTo(shot, c.to)
			assert.Equal(t, c.holds, r.comesToHold(shot))
			assert.Equal(t, c.heard, heard)
		})
	}
}
