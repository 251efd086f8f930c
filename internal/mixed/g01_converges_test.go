package mixed

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"time"

	"github.com/tickwire/tickwire/ecs"
	"github.com/tickwire/tickwire/kit/tiles"
)

const converges promise = "1. It converges"

// patience is how long a client may take to converge.
const patience = 20 * time.Second

var tileCompared = expect(60, "a tile is read at rest, and compared with the model")

// checkConverges plays until every client equals its view.
func (m *match) checkConverges() {
	// Until then acts may be on their way, and sight may linger.
	m.rest(time.Second)
	for _, c := range m.clients {
		m.await(converges, c, patience, c.differenceAtRest)
	}
}

func (c *client) differenceAtRest() error {
	v := c.visit
	if v == nil || v.session == nil || v.ended || v.avatar.IsZero() || c.Replica().Remote(c.Entity()) != v.avatar {
		return errors.New("it has no avatar")
	}
	if v.acts.acted < v.acts.issued || v.server.motions.Len() > 0 {
		return errors.New("the game has yet to come to rest")
	}
	now := v.server.history.newest()
	for e := range c.w.Entities() {
		if remote := c.Replica().Remote(e); !v.sightings.any(remote, now, now) {
			return fmt.Errorf("it has %v, the server's %v, which is not in its view", e, remote)
		}
		if err := c.asCopy().compare(e, now); err != nil {
			return err
		}
	}
	for _, l := range v.server.history.living {
		held := c.handles.find(l.entity)
		if (v.sightings.any(l.entity, now, now) || v.mustSee(l.entity)) && (held == nil || !c.w.Alive(held.handle)) {
			return fmt.Errorf("it lacks the server's %v, which is\n%+v", l.entity, *l.latest())
		}
	}
	return cmp.Or(c.differenceInTiles(), v.session.Compare(c.Client.Client))
}

// mustSee reports, without asking the view, whether an entity on the deck is near the avatar and can't be hidden.
func (v *visit) mustSee(e ecs.Entity) bool {
	s := v.server
	return s.w.Parent(e) == s.deck && !v.forbids(e) && (s.is3D(e) || !s.concealed.Has(e)) &&
		s.placeOf(e).Pos.Sub(s.placeOf(v.avatar).Pos).Len() < viewRange
}

// differenceInTiles reads the layers as a game would, and compares it with the chunks that the model has in view.
func (c *client) differenceInTiles() error {
	h := &c.visit.server.history
	want := map[tiles.Cell]Tile{}
	for _, l := range h.living {
		if chunk := l.latest().chunk; chunk.layer != "" && c.visit.sightings.any(l.entity, h.newest(), h.newest()) {
			chunk.addTo(want)
		}
	}
	got := map[tiles.Cell]Tile{}
	for layer := range c.terrain.Layers() {
		for cell, tile := range layer.All() {
			got[cell] = tile
			c.match.meet(tileCompared, true)
		}
	}
	if !maps.Equal(got, want) {
		return fmt.Errorf("it has the tiles\n%v, and not\n%v", got, want)
	}
	return nil
}

// addTo puts the chunk's tiles in a plain map. No cell has a tile in both layers.
func (p chunkPortrait) addTo(cells map[tiles.Cell]Tile) {
	for bit := range 64 {
		cell := tiles.Cell{X: p.corner.X + bit%8, Y: p.corner.Y + bit/8}
		if p.rock>>bit&1 != 0 {
			cells[cell] = Rock
		} else if p.glass>>bit&1 != 0 {
			cells[cell] = Glass
		}
	}
}
