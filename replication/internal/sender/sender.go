package sender

import (
	"slices"
	"sync/atomic"

	"github.com/tickwire/tickwire/ecs"
	"github.com/tickwire/tickwire/internal/interest"
	"github.com/tickwire/tickwire/pvs"
	"github.com/tickwire/tickwire/replication/internal/snapshot"
)

// A Sender serves all the clients of one snapshot.
type Sender struct {
	snapshot *snapshot.Snapshot
	interest interest.Index[*pvs.View]
	pool     pool
	large    largeRecords

	// clients are those that are being served, and waiting those that have yet to be. Both are in order of joining.
	clients, waiting []*Client
	joins            uint64
	uncovered        []*Client // scratch space
	tallies          []*Tally

	far Far
	// interval is the ticks between any client's updates, at the least.
	interval int
	// inTurns is set if some client may have an interval of its own, or was passed over on the last tick.
	inTurns atomic.Bool
	// merged has a bit for each span whose changes this tick has merged.
	merged uint64

	// perClient is set if any component differs by client.
	perClient bool
}

// New returns a sender that builds packets on so many goroutines.
func New(snap *snapshot.Snapshot, index interest.Index[*pvs.View], workers int, far Far) *Sender {
	s := &Sender{snapshot: snap, interest: index, far: far, interval: 1}
	s.pool.start(s, workers)
	return s
}

// Workers returns how many goroutines may call the clients' Send at once.
func (s *Sender) Workers() int { return len(s.pool.workers) }

// ClientOf returns the client that has a view, or nil. It finds the newest soonest.
func (s *Sender) ClientOf(view *pvs.View) *Client {
	for _, list := range [...][]*Client{s.waiting, s.clients} {
		for _, c := range slices.Backward(list) {
			if c.view == view {
				return c
			}
		}
	}
	return nil
}

// EntityAt returns the live entity with any index, or zero.
func (s *Sender) EntityAt(i uint32) ecs.Entity { return s.interest.Entity(i) }

// UsePerClientStates says that some component differs by client. Each tick then has a step that runs game code.
func (s *Sender) UsePerClientStates() { s.perClient = true }

// Send serves every client, from the snapshot's last commit.
func (s *Sender) Send() {
	s.planTurns()
	// A view that needs other buckets waits for a second round, since getting them changes the index.
	s.pool.run(s.clients, (*worker).moveViewAndServe)
	s.pool.run(s.coverViews(), (*worker).serve)
	if len(s.waiting) > 0 {
		s.pool.run(s.letIn(), (*worker).serve)
		slices.SortFunc(s.clients, inOrderOfJoining) // a recorder does not wait its turn
	}
	if s.perClient {
		for _, c := range s.clients {
			c.updatePerClientStates()
		}
		s.pool.run(s.clients, (*worker).update)
	}
}

// moveViewAndServe moves a client's view, and serves the client unless the view needs other buckets.
func (w *worker) moveViewAndServe(c *Client) {
	covered := w.updateView(c.view)
	if covered {
		w.serve(c)
	} else {
		w.uncovered = append(w.uncovered, c)
	}
}

// serve updates the visibility of a client whose view is up to date. It also sends
// the client's packets, unless the game must first be asked for per-client states.
func (w *worker) serve(c *Client) {
	w.updateVisibility(c)
	if !w.sender.perClient {
		w.update(c)
	}
}

// coverViews gives the views that the workers set aside their buckets, has what rests there bundled, and returns their clients.
func (s *Sender) coverViews() []*Client {
	clear(s.uncovered)
	s.uncovered = s.uncovered[:0]
	for _, w := range s.pool.workers {
		s.uncovered = append(s.uncovered, w.uncovered...)
		w.uncovered = slices.Delete(w.uncovered, 0, len(w.uncovered))
	}
	// They go in order, so that buckets are numbered alike whichever worker had which client.
	slices.SortFunc(s.uncovered, inOrderOfJoining)
	for _, c := range s.uncovered {
		s.interest.Cover(c.view)
		s.snapshot.BundleBuckets(c.window.Gained)
	}
	return s.uncovered
}
