package client_test

import (
	"bytes"
	"encoding/binary"
	"encoding/hex"
	"fmt"
	"slices"
	"testing"

	"github.com/flynn/noise"
	"github.com/stretchr/testify/require"

	"github.com/tickwire/tickwire/internal/vectors"
)

const marker = "\xff\xff\xff\xff"

// A handshakeVector is a whole handshake, with the client's random choices.
type handshakeVector struct {
	Name             string        `json:"name"`
	CDKey            vectors.Hex   `json:"cdKey"`
	Ephemeral        vectors.Hex   `json:"ephemeral"`
	UserInfo         string        `json:"userInfo"`
	Hello            vectors.Hex   `json:"hello"`
	ChallengeRequest vectors.Hex   `json:"challengeRequest"`
	ChallengeReply   vectors.Hex   `json:"challengeReply"`
	Connects         []vectors.Hex `json:"connects"`
	Reply            vectors.Hex   `json:"reply"`
	ReplyPayload     vectors.Hex   `json:"replyPayload"`
	ClientKey        vectors.Hex   `json:"clientKey"`
	ServerKey        vectors.Hex   `json:"serverKey"`
	// Packets has the first packet of each form, and Reset answers the first that went to the server.
	Packets []packetVector `json:"packets,omitempty"`
	Reset   vectors.Hex    `json:"reset,omitempty"`
}

type packetVector struct {
	To         string      `json:"to"`
	Datagram   vectors.Hex `json:"datagram"`
	Body       vectors.Hex `json:"body"`
	Sequence   uint64      `json:"sequence"`
	Ack        uint64      `json:"ack"`
	Missed     *uint64     `json:"missed,omitempty"`
	Frames     []fields    `json:"frames,omitempty"`
	Unreliable vectors.Hex `json:"unreliable"`
}

type messageVector struct {
	Opcode uint64      `json:"opcode"`
	To     string      `json:"to"`
	Name   string      `json:"name"`
	Framed vectors.Hex `json:"framed"`
	Fields fields      `json:"fields"`
}

// A tap reads one connection's datagrams. It knows the client's random bytes, and so its keys.
type tap struct {
	handshakeVector
	t        *testing.T
	messages []messageVector
	forms    map[string]bool
	ciphers  map[string]noise.Cipher
	streams  map[string]*tappedStream
}

type tappedStream struct {
	next     uint64
	segments map[uint64][]byte
	unread   []byte
}

func (p *tap) read(to string, datagram []byte) {
	switch {
	case !bytes.HasPrefix(datagram, []byte(marker)):
		p.readPacket(to, datagram)
	case bytes.HasPrefix(datagram[4:], []byte("getchallenge")):
		p.ChallengeRequest = datagram
	case datagram[4] == 'A':
		p.ChallengeReply = datagram
	case to == "server" && p.Reply == nil:
		p.Connects = append(p.Connects, datagram)
	case bytes.HasPrefix(datagram[4:], []byte("TWS2")):
		p.Reply = datagram
		p.finishHandshake()
	}
}

// finishHandshake runs the client's side again with the Noise library alone, which must give the same first message.
func (p *tap) finishHandshake() {
	offered, err := hex.DecodeString(string(bytes.Fields(p.ChallengeReply)[6]))
	require.NoError(p.t, err)
	prologue := p.Connects[0][4 : bytes.IndexByte(p.Connects[0], '\n')+len("\nTWS2")]
	state, err := noise.NewHandshakeState(noise.Config{
		CipherSuite: noise.NewCipherSuite(noise.DH25519, noise.CipherAESGCM, noise.HashSHA256), Pattern: noise.HandshakeNK,
		Initiator: true, Prologue: prologue, PeerStatic: offered, Random: bytes.NewReader(p.Ephemeral),
	})
	require.NoError(p.t, err)
	want, _, _, err := state.WriteMessage(nil, slices.Concat([]byte{byte(len(p.UserInfo))}, []byte(p.UserInfo), p.Hello))
	require.NoError(p.t, err)
	var sent []byte
	for _, connect := range p.Connects {
		sent = append(sent, connect[4+len(prologue)+2:]...)
	}
	require.Equal(p.t, want, sent)

	payload, toServer, toClient, err := state.ReadMessage(nil, p.Reply[8:])
	require.NoError(p.t, err)
	p.ReplyPayload, p.ClientKey, p.ServerKey = payload, new(toServer.UnsafeKey())[:], new(toClient.UnsafeKey())[:]
	p.ciphers = map[string]noise.Cipher{"server": toServer.Cipher(), "client": toClient.Cipher()}
	p.forms, p.streams = map[string]bool{}, map[string]*tappedStream{}
}

func (p *tap) readPacket(to string, datagram []byte) {
	v, form := p.parsePacket(to, datagram)
	if !p.forms[form] {
		p.forms[form], p.Packets = true, append(p.Packets, v)
	}
	p.readMessages(to, v.Unreliable)
}

func (p *tap) parsePacket(to string, datagram []byte) (v packetVector, form string) {
	header := &cursor{datagram}
	flags := header.fixed(4)
	v = packetVector{To: to, Datagram: datagram, Sequence: flags & (1<<30 - 1), Ack: header.fixed(4)}
	if to == "server" {
		header.fixed(4)
	}
	var err error
	v.Body, err = p.ciphers[to].Decrypt(nil, v.Sequence, datagram[:len(datagram)-len(header.rest)], header.rest)
	require.NoError(p.t, err)

	body := &cursor{v.Body}
	if flags&(1<<30) != 0 {
		v.Missed = new(body.fixed(2))
	}
	form = fmt.Sprint(to, flags>>30)
	for more := flags&(1<<31) != 0; more; {
		head, number, data := body.fixed(1), body.fixed(2), body.block()
		v.Frames, more = append(v.Frames, fields{"stream": head & 3, "isAck": head&4 != 0, "number": number, "data": data}), head&128 != 0
		form += fmt.Sprint(head, len(data) > 0)
		if head&7 < 2 {
			p.readSegment(to, head&3, number, data)
		}
	}
	v.Unreliable = body.all()
	return v, form
}

func (p *tap) readSegment(to string, stream, number uint64, data []byte) {
	name := fmt.Sprint(to, stream)
	if p.streams[name] == nil {
		p.streams[name] = &tappedStream{segments: map[uint64][]byte{}}
	}
	s := p.streams[name]
	for s.segments[number] = data; s.segments[s.next] != nil; s.next++ {
		s.unread = append(s.unread, s.segments[s.next]...)
	}
	for size, n := binary.Uvarint(s.unread); n > 0 && n+int(size) <= len(s.unread); size, n = binary.Uvarint(s.unread) {
		p.readMessages(to, s.unread[n:n+int(size)])
		s.unread = s.unread[n+int(size):]
	}
}

func (p *tap) readMessages(to string, messages []byte) {
	for c := (&cursor{messages}); c.more(); {
		start := c.rest
		opcode, data := c.message()
		name, f := describe(opcode, data, to == "server")
		require.NotEmpty(p.t, name, "message %d has no layout", opcode)
		p.messages = append(p.messages, messageVector{opcode, to, name, start[:len(start)-len(c.rest)], f})
	}
}
