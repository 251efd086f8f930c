package mixed

import (
	"fmt"

	"github.com/tickwire/tickwire/replication/predict"
)

const noTrace promise = "8. Prediction leaves no trace"

var comparedAfterPrediction = expect(300, "an entity that is no longer predicted is compared with the model")

// checkNoTrace checks that an entity which prediction has let go is again just as the server had it at its version.
func (c *client) checkNoTrace(held *stay) {
	if !held.predicted || predict.IsPredicted(c.w, held.handle) {
		return
	}
	if err := c.compareWithModel(held); err != nil {
		c.fail(noTrace, "after predicting it, %v", err)
	}
	c.match.meet(comparedAfterPrediction, true)
}

func (c *client) checkNoResync() {
	if c.visit.session.Peer().Stats().Resyncs > 0 {
		c.fail(noTrace, "it has needed a resync")
	}
}

// traceAtRest complains of a predicted spawn that is left, and of anything but the avatar that is still predicted.
func (c *client) traceAtRest() error {
	for e := range c.w.Entities() {
		if c.Replica().Remote(e).IsZero() || predict.IsPredicted(c.w, e) && e != c.Entity() {
			return fmt.Errorf("at rest it still predicts %v, which is\n%+v", e, c.portray(e, c.Replica().Remote))
		}
	}
	return nil
}
