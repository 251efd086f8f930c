package tickwire

import (
	"context"
	"fmt"
	"io"
	"math"
	"slices"

	"github.com/tickwire/tickwire/ecs"
	"github.com/tickwire/tickwire/events"
	"github.com/tickwire/tickwire/internal/replayfile"
	"github.com/tickwire/tickwire/internal/seam"
	"github.com/tickwire/tickwire/pvs"
	"github.com/tickwire/tickwire/replication"
)

// ErrRecordingBehind ends a recording when 128 MiB of it are waiting to be written.
var ErrRecordingBehind = replayfile.ErrBacklog

// A Recording writes a replay, for package replay to play. It writes on a goroutine of its own, so a slow disk never
// holds up a tick. If writing fails, the game continues, the error is reported, and the file plays up to that point.
type Recording struct {
	file *replayfile.Writer
	core *core

	// A server's recording is a peer that is sent everything.
	peer   *replication.Peer
	events [][]byte // of this tick

	started  bool // it has its header
	detached bool // the ticks no longer feed it
}

func (c *core) record(w io.Writer, schema *replication.Schema) (*Recording, error) {
	if c.isClosed() {
		return nil, ErrClosed
	}
	writer, err := replayfile.NewWriter(w, schema)
	if err != nil {
		return nil, err
	}
	r := &Recording{file: writer, core: c}
	c.recordings = append(c.recordings, r)
	return r, nil
}

// Close ends the recording, and waits until all of it is written or ctx ends. It does not close the writer. Call it on
// the tick's goroutine, or once the ticks have stopped, also after a failure.
//
// The error wraps the writer's error, [ErrRecordingBehind] or the context's error.
//
// To avoid blocking a tick, pass a context that has already ended. Any goroutine may then call Close again to wait.
func (r *Recording) Close(ctx context.Context) error {
	r.detach()
	if err := r.file.Close(ctx); err != nil {
		return fmt.Errorf("tickwire: recording: %w", err)
	}
	return nil
}

func (r *Recording) detach() {
	if r.detached {
		return
	}
	r.detached = true
	// A loop may be on the old list.
	r.core.recordings = slices.DeleteFunc(slices.Clone(r.core.recordings), func(o *Recording) bool { return o == r })
	if r.peer != nil {
		r.peer.Close()
	}
}

// checkRecordings stops feeding those that have failed.
func (c *core) checkRecordings() {
	for _, r := range c.recordings {
		if err := r.file.Err(); err != nil {
			r.detach()
			c.report(fmt.Errorf("tickwire: recording: %w", err))
		}
	}
}

// Record starts to record the whole world, from this tick on: every map and layer, and the contents of containers, and
// every event that is sent to a playing session. It leaves out owner-only fields and server-only entities, and whatever
// clients send. A [replication.Filter] or per-client state is evaluated for session 0. On a closed server, the error is
// [ErrClosed].
func (s *Server) Record(w io.Writer) (*Recording, error) {
	r, err := s.record(w, s.schema)
	if err != nil {
		return nil, err
	}
	r.peer, err = s.source.Join(replication.PeerConfig{Lossless: true, Send: r.addTick})
	if err != nil {
		_ = r.Close(context.Background()) // it has written nothing, so it has nothing to wait for
		return nil, err
	}
	r.peer.View().SeeAll(true)
	r.peer.View().SetLayers(math.MaxUint32)
	for e, v := range ecs.StoreOf[pvs.Visibility](s.world).All() {
		r.peer.View().Open(e, v.Container || v.Private)
	}
	return r, nil
}

// prepareRecordings starts new recordings, and opens new containers to them. It runs after the systems and before replication.
func (s *Server) prepareRecordings() {
	s.checkRecordings()
	for _, r := range s.recordings {
		if !r.started {
			r.started = true
			r.file.Start(replayfile.Header{TickRate: s.cfg.TickRate, Started: s.now, Game: s.cfg.Game, Map: s.cfg.Map})
		}
		for e, v := range ecs.StoreOf[pvs.Visibility](s.world).Changed() {
			r.peer.View().Open(e, v.Container || v.Private)
		}
	}
}

// addTick records a tick's packets and events. It runs on a worker. The events come last, so that they find the entities that they speak of.
func (r *Recording) addTick(_ int, packets [][]byte) {
	tick := r.core.world.Tick()
	for _, packet := range packets {
		r.file.Add(replayfile.Item{Kind: replayfile.State, Tick: tick, Data: packet})
	}
	for _, payload := range r.events {
		r.file.Add(replayfile.Item{Kind: replayfile.Event, Tick: tick, Data: payload})
	}
	r.events = slices.Delete(r.events, 0, len(r.events))
}

// recordEvent keeps an event for the recordings. It passes over one that is only for sessions outside the game, such as the answer to a login.
func (s *Server) recordEvent(to []events.SessionID, payload []byte) {
	playing := func(id events.SessionID) bool { return s.byID[id] != nil && s.byID[id].playing }
	if len(s.recordings) == 0 || len(to) > 0 && !slices.ContainsFunc(to, playing) {
		return
	}
	payload = slices.Clone(payload)
	for _, r := range s.recordings {
		r.events = append(r.events, payload)
	}
}

// Record starts to record everything that this client receives while it is playing, including owner-only fields and
// events. It does not record what the client sends or predicts. For a light client, the error matches
// [netchan.ErrInvalid].
//
// A recording covers one connection, and ends when the client starts another. You must still call its Close.
func (c *Client) Record(w io.Writer) (*Recording, error) {
	if c.light {
		return nil, invalidf("a light client has no world to record")
	}
	return c.record(w, c.schema)
}

// endRecordings finishes those that have started, since a replay holds one server's game. It does not wait for their writers.
func (c *Client) endRecordings() {
	ended, end := context.WithCancel(context.Background())
	end()
	for _, r := range c.recordings {
		if r.started {
			_ = r.Close(ended) // the game's own call of Close reports any failure
		}
	}
}

// recordState records a packet that the replica has taken. A recording starts with a checkpoint in place of its first.
func (c *Client) recordState(packet []byte) {
	c.checkRecordings()
	for _, r := range c.recordings {
		if r.started {
			r.file.Add(replayfile.Item{Kind: replayfile.State, Tick: c.replica.Tick(), Data: packet})
		} else {
			r.started = true
			r.file.StartAdapted(replayfile.Header{ClientView: true, TickRate: c.tickRate, Started: c.now}, c.adapted)
			r.file.Add(replayfile.Item{Kind: replayfile.Snapshot, Tick: c.replica.Tick(), Data: seam.Of(c.replica).AppendCheckpoint(nil)})
			r.file.Add(replayfile.Item{Kind: replayfile.Attach, Tick: c.replica.Tick(), Data: encodeAttach(c.attached)})
		}
	}
}

func (c *Client) recordItem(kind replayfile.ItemKind, data []byte) {
	for _, r := range c.recordings {
		if r.started {
			r.file.Add(replayfile.Item{Kind: kind, Tick: c.replica.Tick(), Data: data})
		}
	}
}
