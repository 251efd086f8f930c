package sender

import "slices"

// A client's first view costs as much as hundreds of its later updates, since all that is in range is judged, ranked and perhaps
// bundled. So new clients are let in by the order of their joining, while a budget lasts. Until then a view moves, but is sent nothing.

const (
	// firstViewBudget is the entities in range, summed over the clients, after which a tick lets in no more.
	firstViewBudget = 1 << 15
	// firstViewOverhead is what a client costs whatever it sees, in entities.
	firstViewOverhead = 128
)

// Waiting returns how many clients wait for their first view.
func (s *Sender) Waiting() int { return len(s.waiting) }

// letIn moves the views of the clients that wait, and starts to serve those whose turn has come. It returns them.
func (s *Sender) letIn() []*Client {
	w, budget, first := s.pool.workers[0], firstViewBudget, len(s.clients)
	s.waiting = slices.DeleteFunc(s.waiting, func(c *Client) bool {
		if covered := w.updateView(c.view); !covered {
			s.interest.Cover(c.view)
		}
		if budget <= 0 && !c.cfg.Lossless {
			c.window.Candidates = c.window.Candidates[:0]
			if !c.away {
				c.cfg.Send(w.number, nil)
			}
			return false
		}
		c.window.RightsChanged, c.window.Jumped = true, true
		s.snapshot.BundleBuckets(c.window.Runs)
		w.candidates = s.interest.AppendInRange(w.candidates[:0], c.view)
		budget -= len(w.candidates) + firstViewOverhead
		s.clients = append(s.clients, c)
		c.setInterval(c.turn.interval) // planTurns has not seen it yet
		return true
	})
	return s.clients[first:]
}
