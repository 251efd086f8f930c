package mixed

import (
	"time"

	"github.com/tickwire/tickwire/replication/predict"
)

const notTorn promise = "2. No entity is torn or goes backwards"

var (
	comparedWhole = expect(5000, "an entity that was never predicted is compared with the model")
	heldBack      = expect(20, "a client on a lossless link has an entity's older state, because of its Interval")
	waitsForPlace = expect(0.02, "an entity keeps its older state, since the client has predicted that its new parent is deleted")
)

// checkNotTorn checks that an entity which the client has never predicted is just as the server had it at its version.
func (c *client) checkNotTorn(held *stay) {
	held.predicted = held.predicted || predict.IsPredicted(c.w, held.handle)
	if held.predicted {
		return
	}
	m, version, l := c.match, c.Replica().Version(held.handle), held.life
	if err := c.compareWithModel(held); err != nil {
		c.fail(notTorn, "%v", err)
	}
	m.meet(comparedWhole, true)
	m.meet(heldBack, l.slowUntil > version && l.indexAt(version) < l.indexAt(c.Replica().Tick()) && c.visit.losslessFor() > time.Second)
}

// compareWithModel compares an entity with the server's at its version. While the client has predicted the deletion of the parent
// that it has there, the world has no place for that state. It must then be whole as of one tick since it was last compared.
func (c *client) compareWithModel(held *stay) error {
	version := c.Replica().Version(held.handle)
	oldest := version
	if truth := held.life.at(version); truth != nil {
		if parent := c.handles.find(truth.parent); parent != nil && !c.w.Alive(parent.handle) {
			oldest = max(held.shown, held.life.changes[0])
			c.match.meet(waitsForPlace, true)
		}
	}
	for ; oldest < version; oldest++ {
		if c.asCopy().compare(held.handle, oldest) == nil {
			held.shown = oldest
			return nil
		}
	}
	held.shown = version
	return c.asCopy().compare(held.handle, version)
}

// checkNotBackwards checks that the server's word on an entity is never replaced by an older one.
func (c *client) checkNotBackwards(held *stay) {
	version := c.Replica().Version(held.handle)
	if held.life.indexAt(version) < held.life.indexAt(held.version) {
		c.fail(notTorn, "the server's %v goes back from tick %d to %d", held.life.entity, held.version, version)
	}
	held.version = version
}
