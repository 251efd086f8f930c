package mixed

import (
	"time"

	"github.com/tickwire/tickwire/replication/predict"
)

const notTorn promise = "2. No entity is torn or goes backwards"

var (
	comparedWhole = expect(5000, "an entity that was never predicted is compared with the model")
	heldBack      = expect(20, "a client on a lossless link has an entity's older state, because of its Interval")
)

// checkNotTorn checks that an entity which the client has never predicted is just as the server had it at its version.
func (c *client) checkNotTorn(held *stay) {
	held.predicted = held.predicted || predict.IsPredicted(c.w, held.handle)
	if held.predicted {
		return
	}
	m, version, l := c.match, c.Replica().Version(held.handle), held.life
	if err := c.asCopy().compare(held.handle, version); err != nil {
		c.fail(notTorn, "%v", err)
	}
	m.meet(comparedWhole, true)
	m.meet(heldBack, l.slowUntil > version && l.indexAt(version) < l.indexAt(c.Replica().Tick()) && c.visit.losslessFor() > time.Second)
}

// checkNotBackwards checks that the server's word on an entity is never replaced by an older one.
func (c *client) checkNotBackwards(held *stay) {
	version := c.Replica().Version(held.handle)
	if held.life.indexAt(version) < held.life.indexAt(held.version) {
		c.fail(notTorn, "the server's %v goes back from tick %d to %d", held.life.entity, held.version, version)
	}
	held.version = version
}
