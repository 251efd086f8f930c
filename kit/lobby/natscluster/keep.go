package natscluster

import (
	"context"
	"errors"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
)

// checkInterval is how often a node checks its connection and its bucket.
const checkInterval = time.Second

// A connection is what a node has while the NATS client keeps reconnecting by itself.
type connection struct {
	*nats.Conn
	js     jetstream.JetStream
	bucket jetstream.KeyValue // after a new dial, the closed connection's until it has been opened again
}

func (c *Cluster) dial() (*connection, error) {
	conn, err := nats.Connect(c.url, c.options...)
	if err != nil {
		return nil, err
	}
	js, err := jetstream.New(conn)
	if err != nil {
		conn.Close()
		return nil, err
	}
	return &connection{Conn: conn, js: js}, nil
}

// subscribe has a connection deliver this node's messages. The NATS client repeats that when it reconnects.
func (c *Cluster) subscribe(conn *connection) error {
	for _, node := range []string{c.node, everyNode} {
		if _, err := conn.Subscribe(c.prefix+node, func(m *nats.Msg) { c.deliver(m.Data) }); err != nil {
			return err
		}
	}
	return conn.Flush()
}

// openBucket makes the bucket if there is none, and gives it to the writers.
func (c *Cluster) openBucket(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	conn := c.conn.Load()
	bucket, err := conn.js.CreateOrUpdateKeyValue(ctx, c.bucketConfig)
	if err == nil {
		c.conn.Store(&connection{conn.Conn, conn.js, bucket})
	}
	return err
}

// keep watches the bucket until ctx ends, and restores it and the connection whenever they are lost.
func (c *Cluster) keep(ctx context.Context) {
	defer func() { c.conn.Load().Close() }() // Close misses one that was being dialled
	for {
		c.watch(ctx)
		for complained := false; ; complained = true {
			if !pause(ctx) {
				return
			}
			err := c.restore(ctx)
			if err == nil {
				break
			}
			if !complained && ctx.Err() == nil {
				c.log.Warn("cannot restore the lobby's bucket on NATS; still trying", "reason", err)
			}
		}
	}
}

func (c *Cluster) restore(ctx context.Context) error {
	// The NATS client closes for good on any error from the server that it does not know.
	if closed := c.conn.Load(); closed.IsClosed() {
		conn, err := c.dial()
		if err != nil {
			return err
		}
		conn.bucket = closed.bucket
		c.conn.Store(conn)
		if err := c.subscribe(conn); err != nil {
			conn.Close()
			return err
		}
		c.log.Info("connected to NATS again", "server", conn.ConnectedAddr(), "after", closed.LastError())
	}
	return c.openBucket(ctx)
}

// watch delivers what the bucket holds, and then each change. It returns when ctx ends, or the bucket or the connection is lost.
func (c *Cluster) watch(ctx context.Context) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	conn := c.conn.Load()
	first, err := conn.stream(ctx)
	if err != nil {
		return
	}
	watcher, err := conn.bucket.WatchAll(ctx, jetstream.IgnoreDeletes())
	if err != nil {
		return
	}
	c.workers.Go(func() {
		defer cancel()
		for entry := range watcher.Updates() { // until ctx ends
			if entry != nil {
				c.deliver(entry.Value())
			}
		}
	})
	if conn.awaitLoss(ctx, first) {
		c.log.Warn("the lobby's bucket on NATS was lost; opening it again", "bucket", c.bucketConfig.Bucket)
	}
}

// awaitLoss reports whether the bucket was lost before ctx or the connection ended. It is in memory, so a restart of its servers loses it.
// Another node may already have made a new one, whose first records a watcher of the old one would skip.
func (c *connection) awaitLoss(ctx context.Context, last *jetstream.StreamInfo) bool {
	ticker := time.NewTicker(checkInterval)
	defer ticker.Stop()
	for !c.IsClosed() {
		select {
		case <-ctx.Done():
			return false
		case <-ticker.C:
		}
		switch info, err := c.stream(ctx); {
		case errors.Is(err, jetstream.ErrStreamNotFound):
			return true
		case err != nil: // NATS is away, or is electing a leader
		case !info.Created.Equal(last.Created) || info.State.LastSeq < last.State.LastSeq:
			return true
		default:
			last = info
		}
	}
	return false
}

// stream describes the stream that stores the bucket.
func (c *connection) stream(ctx context.Context) (*jetstream.StreamInfo, error) {
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	stream, err := c.js.Stream(ctx, "KV_"+c.bucket.Bucket())
	if err != nil {
		return nil, err
	}
	return stream.CachedInfo(), nil
}
