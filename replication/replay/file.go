package replay

import (
	"bytes"
	"compress/flate"
	"encoding/json"
	"fmt"
	"io"
	"time"

	"github.com/tickwire/tickwire/ecs"
	"github.com/tickwire/tickwire/internal/replayfile"
	"github.com/tickwire/tickwire/replication/internal/schema"
)

// These errors report why a file can't be read: it is not a replay, its format version is unknown, or it is damaged.
var (
	ErrFormat  = replayfile.ErrFormat
	ErrVersion = replayfile.ErrVersion
	ErrCorrupt = replayfile.ErrCorrupt
)

// Info describes a recording.
type Info struct {
	// Version is that of the file's layout, and Protocol that of the state and events in it.
	Version, Protocol int
	// ClientView is set if it is what one client was sent, and not the whole world.
	ClientView bool
	// Game and Map are the server's, in a recording of the whole world.
	Game, Map string
	Started   time.Time
	TickRate  int
	// Schema is the schema hash of the build that recorded it.
	Schema uint64
	// Types describes that build's networked types, as JSON. "Schema files" in docs/builds.md gives the keys.
	Types string
	// First and Last are the server's ticks. Both are zero if there are none.
	First, Last ecs.Tick
	Checkpoints int
	// Bytes is the file's size, and RawBytes that of its ticks before compression.
	Bytes, RawBytes int64
	// Complete is false if the recording was not closed, or the file was cut off.
	Complete bool
}

// Duration returns the length of play.
func (i Info) Duration() time.Duration {
	if i.Last == 0 {
		return 0
	}
	return (time.Duration(i.Last-i.First) + 1) * time.Second / time.Duration(i.TickRate)
}

// Inspect describes a file. It reads only the headers of its blocks, and does not check their contents. The error for a
// bad file matches [ErrFormat], [ErrVersion] or [ErrCorrupt].
func Inspect(r io.ReadSeeker) (Info, error) {
	f, err := scan(r)
	if err != nil {
		return Info{}, err
	}
	return f.info, nil
}

type file struct {
	r      io.ReadSeeker
	info   Info
	types  schema.Manifest
	blocks []block

	stored   []byte
	inflater io.Reader
	items    bytes.Buffer
}

type block struct {
	replayfile.BlockHead
	offset int64 // of what is stored
}

func (b block) end() int64 { return b.offset + int64(b.Stored) }

func (b block) damaged() error {
	return fmt.Errorf("%w: in the block of ticks %d to %d", ErrCorrupt, b.First, b.Last)
}

func scan(r io.ReadSeeker) (*file, error) {
	f := &file{r: r}
	if err := f.readBlockHeads(); err != nil {
		return nil, fmt.Errorf("replay: %w", err)
	}
	for _, b := range f.blocks {
		if b.Kind == replayfile.Checkpoint {
			f.info.Checkpoints++
			continue
		}
		if f.info.First == 0 {
			f.info.First = b.First
		}
		f.info.Last = b.Last
		f.info.RawBytes += int64(b.Size)
	}
	return f, nil
}

func (f *file) readBlockHeads() error {
	size, err := f.r.Seek(0, io.SeekEnd)
	if err == nil {
		_, err = f.r.Seek(0, io.SeekStart)
	}
	if err != nil {
		return err
	}
	h, at, err := replayfile.ReadHeader(f.r)
	if err != nil {
		return err
	}
	if err := json.Unmarshal(h.Manifest, &f.types); err != nil {
		return fmt.Errorf("%w: in its header", ErrCorrupt)
	}
	f.info = Info{
		Version: h.Version, Protocol: f.types.Protocol, Types: string(f.types.JSON()),
		ClientView: h.ClientView, Game: h.Game, Map: h.Map,
		Started: h.Started, TickRate: h.TickRate, Schema: h.Schema, Bytes: size,
	}
	var last ecs.Tick
	for size-at >= replayfile.BlockHeadLen {
		var raw [replayfile.BlockHeadLen]byte
		if err := f.readAt(raw[:], at); err != nil {
			return err
		}
		head, ok := replayfile.ParseBlockHead(&raw)
		b := block{head, at + replayfile.BlockHeadLen}
		switch {
		case !ok || b.end() > size:
			return f.dropTornBlock()
		case b.Kind == replayfile.End:
			f.info.Complete = true
			return nil
		case b.Kind == replayfile.Ticks && b.First <= last, b.Kind == replayfile.Checkpoint && (last == 0 || b.First != last || b.Last != last):
			return b.damaged()
		}
		f.blocks, last, at = append(f.blocks, b), b.Last, b.end()
	}
	return f.dropTornBlock()
}

// dropTornBlock allows for a crash that left a file its length, but not its last bytes.
func (f *file) dropTornBlock() error {
	if len(f.blocks) == 0 {
		return nil
	}
	intact, err := f.readStored(f.blocks[len(f.blocks)-1])
	if !intact {
		f.blocks = f.blocks[:len(f.blocks)-1]
	}
	return err
}

func (f *file) readAt(dst []byte, offset int64) error {
	if _, err := f.r.Seek(offset, io.SeekStart); err != nil {
		return err
	}
	_, err := io.ReadFull(f.r, dst)
	return err
}

func (f *file) readStored(b block) (intact bool, err error) {
	f.stored = append(f.stored[:0], make([]byte, b.Stored)...)
	err = f.readAt(f.stored, b.offset)
	return replayfile.Checksum(f.stored) == b.Sum, err
}

// read returns a block's items, which are valid until the next call. They are whole, and their ticks are in order.
func (f *file) read(b block) ([]byte, error) {
	if intact, err := f.readStored(b); err != nil {
		return nil, fmt.Errorf("reading the block of ticks %d to %d: %v", b.First, b.Last, err) //nolint:errorlint // io.EOF must mean only the end of play
	} else if !intact {
		return nil, b.damaged()
	}
	if f.inflater == nil {
		f.inflater = flate.NewReader(nil)
	}
	if err := f.inflater.(flate.Resetter).Reset(bytes.NewReader(f.stored), nil); err != nil {
		return nil, err
	}
	f.items.Reset()
	if n, err := f.items.ReadFrom(io.LimitReader(f.inflater, int64(b.Size)+1)); err != nil || n != int64(b.Size) {
		return nil, b.damaged()
	}
	tick := b.First
	for rest := f.items.Bytes(); len(rest) > 0; {
		it, after, ok := replayfile.CutItem(rest)
		if !ok || it.Tick < tick {
			return nil, b.damaged()
		}
		tick, rest = it.Tick, after
	}
	if tick != b.Last {
		return nil, b.damaged()
	}
	return f.items.Bytes(), nil
}
