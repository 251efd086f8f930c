package netchan_test

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"net/netip"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/tickwire/tickwire/netchan"
	"github.com/tickwire/tickwire/netchan/internal/seal"
	"github.com/tickwire/tickwire/netchan/socket"
)

// firstRelease is one end of a sealed connection as the first release spoke it, written from that release's
// manual. It has only unreliable messages, which are all that a lobby uses.
type firstRelease struct {
	*world
	sock     socket.Socket
	other    netip.AddrPort
	isServer bool
	session  seal.Session
	id       []byte
	sequence uint32
}

// dialAsFirstRelease returns the server's plain refusal, or else its decrypted verdict.
func (w *world) dialAsFirstRelease(hello string) (*firstRelease, string) {
	end := &firstRelease{world: w, sock: w.listen("198.51.100.1:0"), other: w.server.LocalAddr()}
	offer := strings.Fields(w.ask(end.sock, "getchallenge sealed1\n"+strings.Repeat("\x00", 83)))
	require.Equal(w.t, []string{"3", "0", "0", "sealed1", w.server.Key().Public().String()}, offer[2:7])
	line := fmt.Sprintf(`connect 48 %s "\prot\3\unique\-1\raw\steam\cdkey\%x" "\name\sealed"`, offer[1], w.bytes(16))
	initiator := must(seal.Initiate(w.random, w.server.Key().Public(), []byte(line), []byte("\x09\\name\\old"+hello)))
	reply := w.ask(end.sock, line+"\nTWS1"+string(initiator.Message))
	message, sealed := strings.CutPrefix(reply, "TWS1")
	if !sealed {
		return nil, reply
	}
	const noiseOverhead = 48
	verdict, session, err := initiator.Finish([]byte(message[:min(len(message), noiseOverhead+len("\x01userconnwelcome"))]))
	require.NoError(w.t, err)
	end.session, end.id = session, verdict[5:9]
	return end, string(verdict)
}

// serveAsFirstRelease starts a client, and answers its request for a challenge.
func (w *world) serveAsFirstRelease(key netchan.Key, config netchan.ClientConfig) (*firstRelease, *player) {
	end := &firstRelease{world: w, sock: w.listen("192.0.2.9:27015"), isServer: true, id: []byte("conn")}
	p := &player{}
	p.Client = must(netchan.NewClient(w.listen("198.51.100.1:0"), end.sock.LocalAddr(), config))
	w.players, end.other = append(w.players, p), p.LocalAddr()
	w.step()
	request := w.drain(end.sock)[0][len(marker):]
	require.Equal(w.t, []string{"getchallenge", "sealed1"}, strings.Fields(request)[:2])
	require.GreaterOrEqual(w.t, len(request), 104)
	w.inject(end.sock, end.other, []byte(marker+"A00000000 7 3 0 0 sealed1 "+key.Public().String()+"\n\x00"))
	w.step()
	return end, p
}

func firstReleaseNonce(sequence uint32) []byte {
	return binary.BigEndian.AppendUint32(make([]byte, 8), sequence)
}

// send skips a sequence each time, as if a packet had been lost.
func (f *firstRelease) send(messages string) {
	f.sequence += 2
	header := append(binary.LittleEndian.AppendUint32(nil, f.sequence), 0, 0, 0, 0)
	if !f.isServer {
		header = append(header, f.id...)
	}
	f.inject(f.sock, f.other, f.session.Send.Seal(bytes.Clone(header), firstReleaseNonce(f.sequence), []byte(messages), header))
}

// receive returns the bodies of the packets that have come, joined.
func (f *firstRelease) receive() (messages string) {
	for _, datagram := range f.drain(f.sock) {
		packet, headerSize := []byte(datagram), 8
		if f.isServer {
			require.Equal(f.t, f.id, packet[8:12])
			headerSize = 12
		}
		sequence, ack := binary.LittleEndian.Uint32(packet), binary.LittleEndian.Uint32(packet[4:])
		require.Zero(f.t, (sequence|ack)>>30, "a flag would announce a reliable block")
		body, err := f.session.Receive.Open(nil, firstReleaseNonce(sequence), packet[headerSize:], packet[:headerSize])
		require.NoError(f.t, err)
		messages += string(body)
	}
	return messages
}

func TestAFirstReleaseClientIsToldOfTheVersion(t *testing.T) {
	w := newWorld(t, 1, netchan.ServerConfig{})
	_, refusal := w.dialAsFirstRelease("")
	require.Regexp(t, "^9This server is using a newer sealed protocol.*\n\x00$", refusal)
	require.Empty(t, w.events)
}

func TestAFirstReleaseServerGivesErrVersion(t *testing.T) {
	for _, config := range []netchan.ClientConfig{{}, {AllowSealedV1: true, Hello: make([]byte, netchan.MaxClassicHello+1)}} {
		w := newWorld(t, 1, netchan.ServerConfig{})
		server, p := w.serveAsFirstRelease(must(netchan.NewKey(w.random)), config)
		require.ErrorIs(t, p.Err(), netchan.ErrVersion)
		require.ErrorContains(t, p.Err(), `"sealed1"`)
		require.Empty(t, w.drain(server.sock))
	}
}

func TestAServerMayServeTheFirstRelease(t *testing.T) {
	w := newWorld(t, 1, netchan.ServerConfig{AllowSealedV1: true, ResumeWindow: time.Minute})
	client, verdict := w.dialAsFirstRelease("hello")
	require.Equal(t, "\x01\x01\x00\x00\x00"+string(client.id)+"welcome", verdict)
	require.Equal(t, "hello", string(w.events[0].Request.Hello))
	peer := w.server.Peers()[0]
	for range 3 {
		client.send("\x40\x02up")
		w.step()
		require.NoError(t, peer.SendUnreliable(opData, []byte("down")))
		w.run(200 * time.Millisecond)
		require.Equal(t, "\x40\x04down", client.receive())
	}
	require.Equal(t, []string{"up", "up", "up"}, w.texts(netchan.EventMessage))
	w.run(5 * time.Second)
	require.False(t, peer.Away())
	peer.DisconnectWith(netchan.ErrShutdown)
	require.Equal(t, strings.Repeat("\x02the server is shutting down\x00", 3), client.receive())

	modern, _ := w.join(netchan.ClientConfig{AllowSealedV1: true})
	require.Contains(t, string(modern.tap.first("connect")), "\nTWS2")
}

func TestAClientMayUseAServerOfTheFirstRelease(t *testing.T) {
	w := newWorld(t, 1, netchan.ServerConfig{})
	key := must(netchan.NewKey(w.random))
	server, p := w.serveAsFirstRelease(key, netchan.ClientConfig{AllowSealedV1: true, Hello: []byte("hello")})
	line, ticket, _ := strings.Cut(w.drain(server.sock)[0][len(marker):], "\nTWS1")
	responder, request, err := seal.Respond(w.random, key.Pair(), []byte(line), []byte(ticket))
	require.NoError(t, err)
	require.Equal(t, "hello", string(request[1+request[0]:]))
	var accept []byte
	accept, server.session, err = responder.Finish([]byte(marker+"TWS1"), []byte("\x01\x05\x00\x00\x00connwelcome"))
	require.NoError(t, err)
	w.inject(server.sock, server.other, accept)
	for range 3 {
		server.send("\x40\x04down")
		w.step()
		require.NoError(t, p.SendUnreliable(opData, []byte("up")))
		w.run(200 * time.Millisecond)
		require.Equal(t, "\x40\x02up", server.receive())
	}
	require.Equal(t, 5, p.ID())
	require.Equal(t, []string{"welcome"}, p.texts(netchan.EventConnected))
	require.Equal(t, []string{"down", "down", "down"}, p.texts(netchan.EventMessage))
	server.send("\x02The lobby is closing.\x00")
	require.EqualError(t, w.failure(p), "closed by the other end: The lobby is closing.")
}
