package netchan_test

import (
	"bytes"
	"math/rand/v2"
	"net"
	"net/netip"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/tickwire/tickwire/netchan"
	"github.com/tickwire/tickwire/netchan/link"
	"github.com/tickwire/tickwire/netchan/socket"
)

const (
	tick   = time.Second / 50
	marker = "\xff\xff\xff\xff"

	opData  = netchan.FirstOpcode
	opState = netchan.FirstOpcode + 1
)

func bothModes(t *testing.T, test func(t *testing.T, classic bool)) {
	t.Run("sealed", func(t *testing.T) { test(t, false) })
	t.Run("classic", func(t *testing.T) { test(t, true) })
}

// journal keeps copies of events.
type journal struct{ events []netchan.Event }

func (j *journal) record(event netchan.Event) {
	event.Data = bytes.Clone(event.Data)
	j.events = append(j.events, event)
}

func (j *journal) of(kind netchan.EventKind) (events []netchan.Event) {
	for _, event := range j.events {
		if event.Kind == kind {
			events = append(events, event)
		}
	}
	return events
}

func (j *journal) texts(kind netchan.EventKind) (texts []string) {
	for _, event := range j.of(kind) {
		texts = append(texts, string(event.Data))
	}
	return texts
}

// tap records what a socket sends, and can keep it from the network.
type tap struct {
	socket.Socket
	sent  [][]byte
	muted bool
}

func (s *tap) Send(now time.Time, packets []socket.Packet) error {
	for _, packet := range packets {
		s.sent = append(s.sent, bytes.Clone(packet.Data))
	}
	if s.muted {
		return nil
	}
	return s.Socket.Send(now, packets)
}

func (s *tap) last() []byte { return s.sent[len(s.sent)-1] }

func (s *tap) first(prefix string) []byte {
	for _, datagram := range s.sent {
		if bytes.HasPrefix(datagram, []byte(marker+prefix)) {
			return datagram
		}
	}
	return nil
}

// world is a server and its clients on an in-process network and a simulated clock.
type world struct {
	journal
	t       testing.TB
	now     time.Time
	random  *rand.ChaCha8
	network socket.Network
	server  *netchan.Server
	tap     *tap
	players []*player
	manual  bool // the test answers requests
}

type player struct {
	journal
	*netchan.Client
	link *link.Link
	tap  *tap
}

func newWorld(t testing.TB, seed byte, config netchan.ServerConfig) *world {
	return newWorldAt(t, "192.0.2.1:27015", seed, config)
}

func newWorldAt(t testing.TB, addr string, seed byte, config netchan.ServerConfig) *world {
	w := &world{t: t, now: time.Unix(1_000_000, 0), random: rand.NewChaCha8([32]byte{seed})}
	w.tap = &tap{Socket: w.listen(addr)}
	config.Rand = w.random
	var err error
	w.server, err = netchan.NewServer(w.tap, config)
	require.NoError(t, err)
	return w
}

func (w *world) listen(addr string) socket.Socket {
	sock, err := w.network.Listen(netip.MustParseAddrPort(addr))
	require.NoError(w.t, err)
	return sock
}

func (w *world) dialFrom(addr string, config netchan.ClientConfig) *player {
	p := &player{}
	var err error
	p.link, err = link.New(w.listen(addr), link.Conditions{}, w.random.Uint64())
	require.NoError(w.t, err)
	p.tap = &tap{Socket: p.link}
	config.Rand = w.random
	p.Client, err = netchan.NewClient(p.tap, w.server.LocalAddr(), config)
	require.NoError(w.t, err)
	w.players = append(w.players, p)
	return p
}

func (w *world) dial(config netchan.ClientConfig) *player {
	return w.dialFrom("198.51.100.1:0", config)
}

func (w *world) join(config netchan.ClientConfig) (*player, *netchan.Peer) {
	p := w.dial(config)
	return p, w.await(p)
}

// await runs until p is active, and returns its peer.
func (w *world) await(p *player) *netchan.Peer {
	w.until(func() bool { return p.State() == netchan.StateActive || p.Err() != nil })
	require.NoError(w.t, p.Err())
	for _, peer := range w.server.Peers() {
		if peer.ID() == p.ID() {
			return peer
		}
	}
	w.t.Fatal("the server has no such peer")
	return nil
}

func (w *world) failure(p *player) error {
	w.until(func() bool { return p.Err() != nil })
	return p.Err()
}

func (w *world) handle(event netchan.Event) {
	w.record(event)
	if event.Kind == netchan.EventRequest && !w.manual {
		peer, err := event.Request.Accept([]byte("welcome"))
		require.NoError(w.t, err)
		peer.MarkJoined()
	}
}

func (w *world) step() {
	w.now = w.now.Add(tick)
	openOrClosed := func(err error) {
		if err != nil {
			require.ErrorIs(w.t, err, net.ErrClosed)
		}
	}
	for _, p := range w.players {
		openOrClosed(p.Pump(w.now, p.record))
		openOrClosed(p.Flush(w.now))
	}
	openOrClosed(w.server.Pump(w.now, w.handle))
	openOrClosed(w.server.Flush(w.now))
}

func (w *world) run(d time.Duration) {
	for range d / tick {
		w.step()
	}
}

func (w *world) until(done func() bool) {
	w.t.Helper()
	for range 30 * time.Minute / tick {
		if done() {
			return
		}
		w.step()
	}
	w.t.Fatal("it never happened")
}

func (w *world) inject(from socket.Socket, to netip.AddrPort, datagram []byte) {
	require.NoError(w.t, from.Send(w.now, []socket.Packet{{Addr: to, Data: datagram}}))
}

func (w *world) drain(sock socket.Socket) (datagrams []string) {
	packets, _, err := sock.Receive(w.now)
	require.NoError(w.t, err)
	for _, packet := range packets {
		datagrams = append(datagrams, string(packet.Data))
	}
	return datagrams
}

// ask sends the server connectionless text, and returns its replies joined and without their markers.
func (w *world) ask(from socket.Socket, text string) string {
	w.inject(from, w.server.LocalAddr(), []byte(marker+text))
	w.step()
	return strings.ReplaceAll(strings.Join(w.drain(from), ""), marker, "")
}

func (w *world) challenge(from socket.Socket) string {
	return strings.Fields(w.ask(from, "getchallenge\n"))[1]
}

func (w *world) bytes(n int) []byte {
	data := make([]byte, n)
	_, err := w.random.Read(data)
	require.NoError(w.t, err)
	return data
}
