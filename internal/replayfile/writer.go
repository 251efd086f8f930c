package replayfile

import (
	"bytes"
	"cmp"
	"compress/flate"
	"context"
	"errors"
	"fmt"
	"io"
	"sync"

	"github.com/tickwire/tickwire/ecs"
	"github.com/tickwire/tickwire/internal/seam"
	"github.com/tickwire/tickwire/replication"
)

const (
	// maxBacklog bounds the bytes that wait for the disk.
	maxBacklog = 128 << 20
	// checkpointSeconds is the least play between two checkpoints.
	checkpointSeconds = 10
	// fullBlock ends a block before its second is up.
	fullBlock = 4 << 20
	// maxManifestBytes leaves room for the rest of the header.
	maxManifestBytes = maxHeaderBytes - numbers - 2*(1+maxText)
)

// ErrBacklog ends a recording whose file does not keep up.
var ErrBacklog = errors.New("the recording is too far ahead of its file")

// A Writer takes items from the tick, and does all else on a goroutine of its own. That
// goroutine plays the items into a replica to make the checkpoints, so they cost the tick nothing.
type Writer struct {
	wake chan struct{}
	// own is the schema that the writer was made with, and manifest its description.
	own      *replication.Schema
	manifest []byte

	mu      sync.Mutex
	header  *Header
	schema  *replication.Schema // that of the items
	queue   []byte              // of items
	closing bool
	err     error

	done chan struct{}
}

// NewWriter starts a recording, which must be closed.
func NewWriter(out io.Writer, schema *replication.Schema) (*Writer, error) {
	world := ecs.NewWorld()
	replica, err := replication.NewReplica(world, schema)
	if err != nil {
		return nil, err
	}
	types, err := describe(schema)
	if err != nil {
		return nil, err
	}
	w := &Writer{wake: make(chan struct{}, 1), done: make(chan struct{}), own: schema, manifest: types}
	go w.run(&file{out: out, world: world, replica: replica})
	return w, nil
}

func describe(schema *replication.Schema) ([]byte, error) {
	types := seam.Of(schema).Description().JSON()
	if size := len(types); size > maxManifestBytes {
		return nil, fmt.Errorf("the description of the game's types takes %d bytes, and the limit is %d", size, maxManifestBytes)
	}
	return types, nil
}

// Start must come before the first item. It fills in what the header says of the schema.
func (w *Writer) Start(h Header) { w.StartAdapted(h, w.own) }

// StartAdapted is Start for a client that may have adapted the writer's schema. The items, and so the file, are then of the server's build.
func (w *Writer) StartAdapted(h Header, schema *replication.Schema) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.header, w.schema = &h, schema
	w.signal()
}

// Add copies an item, whose tick must not be before the last one's. It never waits for the file.
func (w *Writer) Add(it Item) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if len(w.queue)+len(it.Data) > maxBacklog {
		w.err = cmp.Or(w.err, ErrBacklog)
	}
	if w.err == nil && !w.closing {
		w.queue = it.Append(w.queue)
		w.signal()
	}
}

func (w *Writer) signal() {
	select {
	case w.wake <- struct{}{}:
	default:
	}
}

// Err returns why the recording has failed, or nil.
func (w *Writer) Err() error {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.err
}

// Close writes what is left, and the end block.
func (w *Writer) Close(ctx context.Context) error {
	w.mu.Lock()
	w.closing = true
	w.signal()
	w.mu.Unlock()
	select {
	case <-w.done:
		return w.Err()
	case <-ctx.Done():
		return ctx.Err()
	}
}

func (w *Writer) run(f *file) {
	defer close(w.done)
	var items []byte
	for range w.wake {
		w.mu.Lock()
		items, w.queue = w.queue, items[:0]
		header, schema, failed, closing := w.header, w.schema, w.err != nil, w.closing
		w.header = nil
		w.mu.Unlock()

		if header != nil {
			header.Schema, header.Manifest = seam.Of(schema).WireHash(), w.manifest
			f.start(*header, schema)
		}
		f.take(items)
		// After a failure the last tick may be partial, so it is left out with its block.
		if closing && !failed {
			f.finish()
		}
		w.mu.Lock()
		w.err = cmp.Or(w.err, f.err)
		w.mu.Unlock()
		if closing || failed || f.err != nil {
			return
		}
	}
}

// file is the goroutine's own. After its first error it does nothing.
type file struct {
	out     io.Writer
	world   *ecs.World
	replica *replication.Replica
	err     error

	tickRate    ecs.Tick
	items       []byte // of the open block
	first, last ecs.Tick
	attached    []byte

	checkpoint     []byte
	checkpointTick ecs.Tick
	sinceThen      int // bytes of items

	deflater *flate.Writer
	stored   bytes.Buffer
}

func (f *file) start(h Header, schema *replication.Schema) {
	f.tickRate = ecs.Tick(h.TickRate)
	f.deflater, _ = flate.NewWriter(nil, flate.BestSpeed) // the level is valid
	if seam.Of(schema).Mapping() != nil {
		seam.Of(f.replica).AdaptTo(schema)
		h.Manifest, f.err = describe(schema)
	}
	if f.err == nil {
		_, f.err = f.out.Write(h.Encode())
	}
}

func (f *file) take(items []byte) {
	for len(items) > 0 && f.err == nil {
		var it Item
		it, items, _ = CutItem(items)
		if it.Tick != f.last {
			f.endTick(it.Tick)
		}
		if len(f.items) == 0 {
			f.first = it.Tick
		}
		f.items, f.last = it.Append(f.items), it.Tick
		switch it.Kind {
		case State:
			f.err = cmp.Or(f.err, seam.Of(f.replica).Follow(it.Data))
		case Snapshot:
			f.err = cmp.Or(f.err, seam.Of(f.replica).LoadCheckpoint(it.Data))
		case Attach:
			f.attached = append(f.attached[:0], it.Data...)
		}
	}
}

func (f *file) endTick(next ecs.Tick) {
	f.world.EndTick()
	if len(f.items) == 0 {
		f.checkpointTick = next
		return
	}
	if next-f.first < f.tickRate && len(f.items) < fullBlock {
		return
	}
	f.sinceThen += len(f.items)
	f.write(Ticks, f.first, f.items)
	f.items = f.items[:0]
	// In a quiet world they are put off, so that they never take more than about half of the file.
	if next-f.checkpointTick < checkpointSeconds*f.tickRate || f.sinceThen < len(f.checkpoint) {
		return
	}
	f.checkpoint, f.checkpointTick, f.sinceThen = seam.Of(f.replica).AppendCheckpoint(f.checkpoint[:0]), next, 0
	items := Item{Snapshot, f.last, f.checkpoint}.Append(nil)
	if f.attached != nil {
		items = Item{Attach, f.last, f.attached}.Append(items)
	}
	f.write(Checkpoint, f.last, items)
}

func (f *file) finish() {
	if f.deflater == nil {
		f.err = errors.New("nothing was recorded: it was closed before any state came")
		return
	}
	if len(f.items) > 0 {
		f.write(Ticks, f.first, f.items)
	}
	f.write(End, f.last, nil)
}

func (f *file) write(kind BlockKind, first ecs.Tick, items []byte) {
	if len(items) > maxBlockBytes {
		f.err = cmp.Or(f.err, fmt.Errorf("tick %d takes %d bytes, and the limit is %d", f.last, len(items), maxBlockBytes))
	}
	if f.err != nil {
		return
	}
	f.stored.Reset()
	f.stored.Write(make([]byte, BlockHeadLen))
	f.deflater.Reset(&f.stored)
	_, _ = f.deflater.Write(items) // a buffer takes everything
	_ = f.deflater.Close()
	block := f.stored.Bytes()
	body := block[BlockHeadLen:]
	copy(block, BlockHead{kind, first, f.last, uint32(len(items)), uint32(len(body)), Checksum(body)}.Encode())
	_, f.err = f.out.Write(block)
}
