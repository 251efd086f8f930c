package netchan_test

import (
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tickwire/tickwire/netchan"
	"github.com/tickwire/tickwire/netchan/link"
	"github.com/tickwire/tickwire/netchan/socket"
)

// crowd is a server and sealed clients on loopback UDP, with a clock of its own.
type crowd struct {
	now      time.Time
	server   *netchan.Server
	clients  []*netchan.Client
	peers    []*netchan.Peer
	up, down int // messages received
}

func newCrowd(t testing.TB, size int, conditions link.Conditions) *crowd {
	c := &crowd{now: time.Unix(1, 0)}
	c.server = must(netchan.NewServer(must(socket.Listen("127.0.0.1:0")), netchan.ServerConfig{}))
	t.Cleanup(func() { require.NoError(t, c.server.Close("")) })
	for i := range size {
		sock := must(link.New(must(socket.Open(c.server.LocalAddr())), conditions, uint64(i)))
		client := must(netchan.NewClient(sock, c.server.LocalAddr(), netchan.ClientConfig{}))
		t.Cleanup(func() { require.NoError(t, client.Close()) })
		c.clients = append(c.clients, client)
	}
	c.until(t, func() bool {
		for _, client := range c.clients {
			if client.State() != netchan.StateActive {
				return false
			}
		}
		return true
	})
	return c
}

func (c *crowd) until(t testing.TB, done func() bool) {
	for range 400 {
		if done() {
			return
		}
		c.pump()
		c.flush()
		time.Sleep(time.Millisecond)
	}
	t.Fatal("it never happened")
}

func (c *crowd) pump() {
	c.now = c.now.Add(time.Second / 30)
	for _, client := range c.clients {
		check(client.Pump(c.now, func(event netchan.Event) {
			if event.Kind == netchan.EventMessage {
				c.down++
			}
		}))
	}
	check(c.server.Pump(c.now, func(event netchan.Event) {
		switch event.Kind {
		case netchan.EventRequest:
			peer := must(event.Request.Accept(nil))
			peer.MarkJoined()
			c.peers = append(c.peers, peer)
		case netchan.EventMessage:
			c.up++
		}
	}))
}

func (c *crowd) flush() {
	check(c.server.Flush(c.now))
	for _, client := range c.clients {
		check(client.Flush(c.now))
	}
}

// play is one tick of a game: input up, state down, and a reliable event.
func (c *crowd) play(state []byte) {
	c.pump()
	for i, peer := range c.peers {
		check(c.clients[i].SendUnreliable(opState, state[:20]))
		check(peer.SendUnreliable(opState, state))
		check(peer.Send(opData, state[:10]))
	}
	c.flush()
}

func TestWorkersSendInParallel(t *testing.T) {
	const workers, ticks = 4, 20
	c := newCrowd(t, 40, link.Conditions{})
	for range ticks {
		var group sync.WaitGroup
		for worker := range workers {
			group.Go(func() {
				batch := c.server.NewBatch()
				for i := worker; i < len(c.peers); i += workers {
					assert.NoError(t, c.peers[i].Send(opData, make([]byte, 500)))
					assert.Positive(t, batch.Transmit(c.now, c.peers[i]))
				}
				assert.NoError(t, batch.Flush())
			})
		}
		group.Wait()
		c.pump()
		c.flush()
	}
	c.until(t, func() bool { return c.down == ticks*len(c.clients) })
}

func TestSocketIsReplacedInMidGame(t *testing.T) {
	c := newCrowd(t, 1, link.Conditions{})
	client, peer := c.clients[0], c.peers[0]
	require.NoError(t, client.ReplaceSocket(must(socket.Open(c.server.LocalAddr()))).Close())
	require.NoError(t, peer.Send(opData, nil))
	c.until(t, func() bool { return c.down == 1 })
	require.Equal(t, client.LocalAddr(), peer.Addr())
}

func TestSteadyTrafficAllocatesNothing(t *testing.T) {
	for _, conditions := range []link.Conditions{{}, {Lag: 100 * time.Millisecond}} {
		c := newCrowd(t, 40, conditions)
		state := make([]byte, 600)
		for range 100 {
			c.play(state)
		}
		c.up, c.down = 0, 0
		require.Zero(t, testing.AllocsPerRun(100, func() { c.play(state) }))
		require.Positive(t, min(c.up, c.down))
	}
}

// BenchmarkTick is both ends of 1,000 sealed connections over loopback, on one goroutine.
func BenchmarkTick(b *testing.B) {
	const clients = 1000
	before := liveHeap()
	c := newCrowd(b, clients, link.Conditions{})
	state := make([]byte, 600)
	for range 10 {
		c.play(state) // lets the buffers reach their size
	}
	b.ReportAllocs()
	for b.Loop() {
		c.play(state)
	}
	b.ReportMetric(float64(b.Elapsed().Microseconds())/float64(b.N*clients), "µs/connection")
	b.ReportMetric(float64(liveHeap()-before)/clients, "heap-B/connection")
}
