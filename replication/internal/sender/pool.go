package sender

import (
	"sync"
	"sync/atomic"
)

// A pool runs a job for every client. Its goroutines last one run, so a sender needs no Close.
type pool struct {
	workers []*worker
	// helpers has a function for each worker but the first. They are made once, so that a run allocates nothing.
	helpers []func()

	clients []*Client
	job     func(*worker, *Client)
	batch   int
	next    atomic.Int64
	done    sync.WaitGroup
}

// A worker takes clients a batch at a time: long enough to prefetch along, and short enough to share the work out evenly.
const (
	minBatch         = 8
	maxBatch         = 32
	batchesPerWorker = 4
)

func (p *pool) start(s *Sender, workers int) {
	for n := range workers {
		w := &worker{sender: s, snapshot: s.snapshot, number: n, updateView: s.interest.NewViewUpdater(), encoder: s.snapshot.NewEncoder()}
		p.workers = append(p.workers, w)
		if n > 0 {
			p.helpers = append(p.helpers, func() {
				defer p.done.Done()
				p.work(w)
			})
		}
	}
}

func (p *pool) run(clients []*Client, job func(*worker, *Client)) {
	p.clients, p.job = clients, job
	p.batch = min(max(len(clients)/(batchesPerWorker*len(p.workers)), minBatch), maxBatch)
	p.next.Store(0)
	helpers := p.helpers[:min(len(p.helpers), max((len(clients)-1)/(2*minBatch), 0))]
	p.done.Add(len(helpers))
	for _, helper := range helpers {
		go helper()
	}
	p.work(p.workers[0])
	p.done.Wait()
}

func (p *pool) work(w *worker) {
	for {
		from := int(p.next.Add(int64(p.batch))) - p.batch
		if from >= len(p.clients) {
			return
		}
		batch := p.clients[from:min(from+p.batch, len(p.clients))]
		for i, c := range batch {
			prefetchClients(batch[i+1:])
			p.job(w, c)
		}
	}
}
