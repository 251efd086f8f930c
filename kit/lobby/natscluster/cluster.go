package natscluster

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"log/slog"
	"net/url"
	"sync"
	"sync/atomic"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
	"golang.org/x/time/rate"

	"github.com/tickwire/tickwire/netchan"
)

const (
	// maxQueued bounds the records that wait to be stored, what waits to be sent, and what waits for Receive. More is dropped.
	maxQueued = 1 << 17
	// maxMessage is above anything that a lobby sends.
	maxMessage = 2048
	// writers store records at once, since each waits for the replicas.
	writers        = 16
	requestTimeout = 2 * time.Second
	retryInterval  = 250 * time.Millisecond
	// A server that leaves two pings unanswered is given up.
	pingInterval = time.Second
	// logInterval spaces the reports of errors from NATS, after the first few.
	logInterval = 10 * time.Second

	defaultTTL      = 15 * time.Second
	clusterReplicas = 3
	everyNode       = "all"
)

// Config configures a [Cluster]. The zero value works.
type Config struct {
	// URL names one or more NATS servers, with commas between. Default "nats://127.0.0.1:4222".
	URL string
	// Options are for credentials and TLS.
	Options []nats.Option
	// Bucket names the lobby, so that several can share a NATS cluster. Default "tickwire-lobby".
	Bucket string
	// Replicas is how many servers store the bucket. Default: 3 in a NATS cluster, and otherwise 1.
	Replicas int
	// TTL is how long the bucket keeps a record: three of the lobby's heartbeats. Default 15 s.
	TTL time.Duration
	// Logger reports when the connection or the bucket is lost, and when the connection is regained. Default
	// [slog.Default].
	Logger *slog.Logger
}

// A Cluster is one node's connection. Give it to lobby.ServerConfig.
type Cluster struct {
	url          string
	options      []nats.Option
	bucketConfig jetstream.KeyValueConfig
	log          *slog.Logger

	conn    atomic.Pointer[connection]
	node    string
	prefix  string
	writes  chan write
	outbox  chan letter
	stop    context.CancelFunc
	workers sync.WaitGroup
	dropped atomic.Uint64

	mu    sync.Mutex
	inbox [][]byte
}

type write struct {
	game   netchan.PublicKey
	record []byte
}

type letter struct {
	node    string
	message []byte
	posted  time.Time
}

// Connect joins the cluster, and makes the bucket if there is none. While
// JetStream has no leader it keeps trying, until ctx ends. Afterwards it reconnects for ever,
// also while NATS refuses its credentials, and makes the bucket again whenever that is lost.
func Connect(ctx context.Context, cfg Config) (*Cluster, error) {
	cfg.Bucket = cmp.Or(cfg.Bucket, "tickwire-lobby")
	log := cmp.Or(cfg.Logger, slog.Default())
	// Refused credentials are an error on every attempt to reconnect.
	complaints := rate.Sometimes{First: 4, Interval: logInterval}
	options := append([]nats.Option{
		nats.Name("tickwire lobby"), nats.NoEcho(), nats.MaxReconnects(-1), nats.ReconnectWait(retryInterval),
		nats.IgnoreAuthErrorAbort(), // or it gives up after two, whatever MaxReconnects says
		nats.PingInterval(pingInterval), nats.MaxPingsOutstanding(2), nats.FlusherTimeout(requestTimeout),
		nats.DisconnectErrHandler(func(_ *nats.Conn, err error) {
			if err != nil {
				log.Warn("lost NATS; reconnecting", "reason", err)
			}
		}),
		nats.ReconnectHandler(func(conn *nats.Conn) { log.Info("reconnected to NATS", "server", conn.ConnectedAddr()) }),
		nats.ErrorHandler(func(_ *nats.Conn, _ *nats.Subscription, err error) {
			complaints.Do(func() { log.Warn("NATS", "error", err) })
		}),
	}, cfg.Options...)
	c := &Cluster{
		url: cmp.Or(cfg.URL, nats.DefaultURL), options: options, log: log,
		bucketConfig: jetstream.KeyValueConfig{
			Bucket: cfg.Bucket, TTL: cmp.Or(cfg.TTL, defaultTTL), Replicas: cfg.Replicas,
			// Hosts write it all again within a heartbeat.
			Storage: jetstream.MemoryStorage, MaxValueSize: maxMessage,
		},
		node: rand.Text(), prefix: "tickwire.lobby." + cfg.Bucket + ".",
		writes: make(chan write, maxQueued), outbox: make(chan letter, maxQueued),
	}
	conn, err := c.dial()
	if _, malformed := errors.AsType[*url.Error](err); malformed {
		// The parser's own error quotes the URL, password and all.
		return nil, errors.New("natscluster: connect: a URL is malformed; want nats://[USER:PASSWORD@]HOST[:PORT], with special characters %-escaped")
	}
	if err != nil {
		return nil, fmt.Errorf("natscluster: connect: %w", err)
	}
	c.conn.Store(conn)
	if err := c.awaitBucket(ctx); err != nil {
		conn.Close()
		return nil, fmt.Errorf("natscluster: bucket %q: %w", cfg.Bucket, err)
	}
	life, stop := context.WithCancel(context.WithoutCancel(ctx))
	c.stop = stop
	c.workers.Go(func() { c.keep(life) })
	c.workers.Go(func() { c.publish(life) })
	for range writers {
		c.workers.Go(func() { c.store(life) })
	}
	return c, nil
}

// awaitBucket opens the bucket for the first time.
func (c *Cluster) awaitBucket(ctx context.Context) error {
	conn := c.conn.Load()
	if c.bucketConfig.Replicas == 0 && conn.ConnectedClusterName() != "" {
		c.bucketConfig.Replicas = clusterReplicas
	}
	for {
		err := c.openBucket(ctx)
		if err == nil {
			return c.subscribe(conn)
		}
		if hopeless(err, conn.ConnectedClusterName() != "") || !pause(ctx) {
			return errors.Join(ctx.Err(), err)
		}
	}
}

// hopeless reports whether waiting for an election can't cure an error.
func hopeless(err error, clustered bool) bool {
	return !clustered || errors.Is(err, jetstream.ErrInvalidBucketName)
}

func pause(ctx context.Context) bool {
	select {
	case <-ctx.Done():
		return false
	case <-time.After(retryInterval):
		return true
	}
}

// publish keeps the NATS client off the lobby's tick: it blocks while it reconnects, and when a server stops reading.
func (c *Cluster) publish(ctx context.Context) {
	for {
		select {
		case <-ctx.Done():
			return
		case l := <-c.outbox:
			// While there is no connection the client would keep it, and deliver it when it is stale.
			conn := c.conn.Load()
			fresh := conn.IsConnected() && time.Since(l.posted) < requestTimeout
			if !fresh || conn.Publish(c.prefix+l.node, l.message) != nil {
				c.dropped.Add(1)
			}
		}
	}
}

func (c *Cluster) store(ctx context.Context) {
	for {
		select {
		case <-ctx.Done():
			return
		case w := <-c.writes:
			attempt, cancel := context.WithTimeout(ctx, requestTimeout)
			_, err := c.conn.Load().bucket.Put(attempt, w.game.String(), w.record)
			cancel()
			if err != nil {
				c.discardWrites()
			}
		}
	}
}

// discardWrites empties the queue after a failure. By the time the bucket is
// back, those records could be of games that have ended.
func (c *Cluster) discardWrites() {
	for {
		c.dropped.Add(1)
		select {
		case <-c.writes:
		default:
			return
		}
	}
}

func (c *Cluster) deliver(data []byte) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if len(c.inbox) == maxQueued || len(data) > maxMessage {
		c.dropped.Add(1)
		return
	}
	c.inbox = append(c.inbox, data)
}

// Node returns this node's name, which is random.
func (c *Cluster) Node() string { return c.node }

// Put implements lobby.Cluster.
func (c *Cluster) Put(game netchan.PublicKey, record []byte) {
	c.Send("", record)
	select {
	case c.writes <- write{game, record}:
	default:
		c.dropped.Add(1)
	}
}

// Send implements lobby.Cluster.
func (c *Cluster) Send(node string, message []byte) {
	select {
	case c.outbox <- letter{cmp.Or(node, everyNode), message, time.Now()}:
	default:
		c.dropped.Add(1)
	}
}

// Receive implements lobby.Cluster.
func (c *Cluster) Receive() [][]byte {
	c.mu.Lock()
	defer c.mu.Unlock()
	inbox := c.inbox
	c.inbox = nil
	return inbox
}

// Dropped counts the records and messages that could not be sent, stored or queued.
func (c *Cluster) Dropped() uint64 { return c.dropped.Load() }

// Close leaves the cluster. Call it after the lobby has closed.
func (c *Cluster) Close() error {
	c.stop()
	c.conn.Load().Close()
	c.workers.Wait()
	return nil
}
