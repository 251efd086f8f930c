package replication

import (
	"sync"
	"sync/atomic"
)

// A pool runs a job for every peer. Its goroutines last one run, so a source needs no Close.
type pool struct {
	workers []*worker
	helpers []func() // one for each worker but the first, made once so that a run allocates nothing

	peers []*Peer
	job   func(*worker, *Peer)
	batch int
	next  atomic.Int64
	done  sync.WaitGroup
}

// A worker takes peers a batch at a time: long enough to prefetch along, and short enough to share the work out evenly.
const (
	minBatch         = 8
	maxBatch         = 32
	batchesPerWorker = 4
)

func (pl *pool) start(s *Source, workers int) {
	for n := range workers {
		w := &worker{source: s, number: n, look: s.feed.NewLooker()}
		pl.workers = append(pl.workers, w)
		if n > 0 {
			pl.helpers = append(pl.helpers, func() {
				defer pl.done.Done()
				pl.work(w)
			})
		}
	}
}

func (pl *pool) run(peers []*Peer, job func(*worker, *Peer)) {
	pl.peers, pl.job = peers, job
	pl.batch = min(max(len(peers)/(batchesPerWorker*len(pl.workers)), minBatch), maxBatch)
	pl.next.Store(0)
	helpers := pl.helpers[:min(len(pl.helpers), max((len(peers)-1)/(2*minBatch), 0))]
	pl.done.Add(len(helpers))
	for _, helper := range helpers {
		go helper()
	}
	pl.work(pl.workers[0])
	pl.done.Wait()
}

func (pl *pool) work(w *worker) {
	for {
		from := int(pl.next.Add(int64(pl.batch))) - pl.batch
		if from >= len(pl.peers) {
			return
		}
		batch := pl.peers[from:min(from+pl.batch, len(pl.peers))]
		for i, p := range batch {
			expectPeers(batch[i+1:])
			pl.job(w, p)
		}
	}
}
