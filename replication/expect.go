package replication

import "github.com/tickwire/tickwire/internal/prefetch"

// A client's update reads a few dozen scattered cache lines, and does little
// with each. These start the loads early, so that the waits overlap. None changes anything.

// expectPeers loads the next peers, a step further for the nearer, since each step needs the pointers of the last.
func expectPeers(next []*Peer) {
	if len(next) > 2 {
		prefetch.All(next[2])
	}
	if len(next) > 1 {
		p := next[1]
		prefetch.All(p.view)
		prefetch.Start(p.debts)
		p.flight.packets.expect()
		p.flight.records.expect()
		p.flight.shared.expect()
	}
	if len(next) > 0 {
		p := next[0]
		runs, _ := p.source.feed.Runs(p.view)
		prefetch.Start(runs)
		if pokes := p.source.feed.Pokes(p.view); len(pokes) > 0 {
			p.expectSuspects(pokes[:1])
		}
	}
}

// expect loads both ends of the queue.
func (q *fifo[T]) expect() {
	if len(q.items) > 0 {
		prefetch.Hint(&q.items[q.head])
		prefetch.Hint(&q.items[len(q.items)-1])
	}
}

func (p *Peer) expectSuspects(suspects []uint32) {
	for _, i := range suspects {
		prefetch.Hint(&p.source.motions[i])
		prefetch.Hint(p.known.homeOf(i))
	}
}

func (p *Peer) expectRecords(records []sentRecord) {
	for _, r := range records {
		if r.kind == kindWhole || r.kind == kindLeave {
			prefetch.Hint(p.known.homeOf(r.id))
		}
	}
}

// maxExpected is about as many wholes as one update can hold.
const maxExpected = 128

// expectWholes loads the fields of the entities that have just entered, which are among the debts from first on.
func (p *Peer) expectWholes(first int) {
	for _, d := range p.debts[first:min(first+maxExpected, len(p.debts))] {
		if k := p.known.find(d.index); k != nil && k.stage == owedWhole {
			f := &p.source.details[d.index].fields
			prefetch.Start(f.entries)
			prefetch.Start(f.data)
		}
	}
}
