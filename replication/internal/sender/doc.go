// Package sender is the server's work for each client: what it may see, what it lacks, and the packets that bring it up to date.
//
// It only reads the snapshot, so many clients are served at once. One client's update is these steps:
//
//	turns.go       decide whether it is the client's turn; if not, only the next step is taken
//	visibility.go  judge the candidates: this is where an entity enters or leaves the view
//	acks.go        process acknowledgements, and find the packets that were lost
//	repair.go      enqueue again what a lost packet held
//	budget.go      work out how many bytes may be sent
//	update.go      fill the packets, by the paths below
//
// An entity reaches a client by one of four paths:
//
//	shared.go      shared records: the ranges of the change set that the view covers are copied as they are
//	priority.go    the send queue: what must be encoded for this client goes by priority, while the budget lasts
//	enterleave.go  the enter and leave queues: simple entities that cross the view's border go in bulk, untracked
//	joinqueue.go   the join queue: after a join or a teleport, simple entities are ranked once and let in a window at a time
//
// far.go sends the far part of a view less often, and firstviews.go paces the clients that join.
// bundles.go writes one record for the many in those queues that rest in one chunk, or that one carrier holds.
// states.go has the state of an entity for one client, and every transition. full.go sends a full state together
// with the ancestors that it needs, and fragments.go a record that fits no packet. reparent.go spares a large entity
// its full state when its parent changes, and parked.go holds what waits for a large record to arrive.
package sender
