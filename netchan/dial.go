package netchan

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"io"
	"math/rand/v2"
	"strings"
	"time"

	"github.com/tickwire/tickwire/netchan/internal/channel"
	"github.com/tickwire/tickwire/netchan/internal/oob"
	"github.com/tickwire/tickwire/netchan/internal/seal"
)

// A step of the handshake is repeated after a random time in this range, so
// that clients which start together don't stay together.
const (
	minRetry = 200 * time.Millisecond
	maxRetry = 600 * time.Millisecond
)

// dial is a client's handshake in progress.
type dial struct {
	userInfo  string
	cdKey     [16]byte // random, which makes each classic connect distinct
	jitter    *rand.Rand
	started   time.Time
	nextSend  time.Time
	roundTrip time.Duration // how long the challenge took to come, which is one or more
	connect   [][]byte      // the datagrams, the same for every retry
	firstPart int           // of the next retry
	modern    bool          // the server offered the current sealed form
	initiator *seal.Initiator
	serverKey PublicKey
}

func newDial(config ClientConfig) (*dial, error) {
	userInfo, err := config.userInfo()
	if err != nil {
		return nil, err
	}
	d := &dial{userInfo: userInfo}
	if _, err := io.ReadFull(config.Rand, d.cdKey[:]); err != nil {
		return nil, fmt.Errorf("read Rand: %w", err)
	}
	d.jitter = rand.New(rand.NewPCG(binary.LittleEndian.Uint64(d.cdKey[:]), 0))
	return d, nil
}

func (c *Client) advanceDial() {
	d := c.dial
	if d.started.IsZero() {
		d.started = c.now
	}
	if c.now.Sub(d.started) >= c.config.ConnectTimeout {
		reason := fmt.Sprintf("after %v, while %v", c.config.ConnectTimeout, c.state)
		// A socket with no address, such as a WebSocket, leads to one server whatever the client calls that.
		if c.out.socket.LocalAddr().IsValid() {
			reason = c.addr.String() + ", " + reason
		}
		if c.out.lastErr != nil {
			reason += " (" + c.out.lastErr.Error() + ")"
		}
		c.end(&DisconnectError{Cause: ErrNoAnswer, Reason: reason})
		return
	}
	if c.now.Before(d.nextSend) {
		return
	}
	d.nextSend = c.now.Add(minRetry + time.Duration(d.jitter.Int64N(int64(maxRetry-minRetry))))
	switch {
	case c.state == StateConnecting:
		// A narrow line loses the end of a burst, so the parts take turns at going first.
		for i := range d.connect {
			c.out.add(c.now, c.addr, d.connect[(d.firstPart+i)%len(d.connect)])
		}
		d.firstPart += len(d.connect)/3 + 1
	case c.config.Classic:
		c.out.addText(c.now, c.addr, "getchallenge steam\n")
	default:
		request := "getchallenge " + sealedFormV1 + " " + sealedForm + "\n"
		c.out.addText(c.now, c.addr, request+strings.Repeat("\x00", sealedChallengeSize-len(request)))
	}
}

func isHandshakeReply(payload []byte) bool {
	for _, prefix := range [...]string{challengePrefix, sealedMagic, sealedMagicV1, "B ", "8", "9", "l" + reasonBanned} {
		if bytes.HasPrefix(payload, []byte(prefix)) {
			return true
		}
	}
	return false
}

// receiveHandshake takes each reply only in the state that expects it, since
// nothing in a classic reply ties it to a request.
func (c *Client) receiveHandshake(payload []byte) {
	text, rest, _ := bytes.Cut(payload, []byte{0})
	kind, connecting := payload[0], c.state == StateConnecting
	switch {
	case c.dial != nil && kind == 'l':
		c.end(refusalError(reasonBanned, ""))
	case c.state == StateChallenging && kind == 'A':
		c.receiveChallenge(text[len(challengePrefix):])
	case connecting && kind == '9' && string(text[1:]) == reasonBadChallenge:
		c.state = StateChallenging // it expired, or our address changed
	case connecting && kind == '9':
		c.end(refusalError(string(text[1:]), ""))
	case connecting && kind == '8' && c.config.Classic:
		c.end(refusalError(reasonBadPassword, ""))
	case connecting && kind == 'B' && c.config.Classic:
		idText, _, _ := oob.Token(text[1:])
		id, _ := oob.Uint32(idText)
		c.establish(id, nil, rest)
	case connecting && kind == sealedMagic[0] && !c.config.Classic:
		c.receiveVerdict(payload[len(sealedMagic):])
	default:
		c.drops.add(DropStale)
	}
}

func (c *Client) receiveChallenge(text []byte) {
	d := c.dial
	challengeText, text, _ := oob.Token(text)
	challenge, ok := oob.Uint32(challengeText)
	if !ok {
		c.drops.add(DropMalformed)
		return
	}
	if c.config.Classic {
		d.connect = [][]byte{append(oob.Datagram(connectLine(challenge, d.cdKey[:], d.userInfo)+"\n"+helloMagic), c.config.Hello...)}
	} else if err := c.sealConnect(challenge, text); err != nil {
		c.end(err)
		return
	}
	c.state, d.nextSend, d.roundTrip = StateConnecting, c.now, c.now.Sub(d.started)
}

// sealConnect builds the connect from the rest of the challenge reply, which offers the server's key.
func (c *Client) sealConnect(challenge uint32, offer []byte) *DisconnectError {
	d := c.dial
	_, offer, _ = bytes.Cut(offer, []byte(" "+sealedFamily))
	version, keyText, _ := bytes.Cut(offer, []byte(" "))
	if d.serverKey.UnmarshalText(keyText) != nil {
		return &DisconnectError{Cause: ErrNotSealed}
	}
	form := sealedFamily + string(version)
	d.modern = form == sealedForm
	if !d.modern && (form != sealedFormV1 || !c.config.AllowSealedV1 || len(c.config.Hello) > MaxClassicHello) {
		return &DisconnectError{Cause: ErrVersion, Reason: fmt.Sprintf("the server speaks %.16q, and this client %q", form, sealedForm)}
	}
	if pinned := c.config.ServerKey; pinned != (PublicKey{}) && pinned != d.serverKey {
		return &DisconnectError{Cause: ErrKeyMismatch, Reason: "it offered " + d.serverKey.String()}
	}
	// A server tells sealed connects apart by their lines, so a second attempt needs another.
	if d.initiator != nil {
		binary.LittleEndian.PutUint64(d.cdKey[:], d.jitter.Uint64())
	}
	line := connectLine(challenge, d.cdKey[:], `\name\sealed`)
	var err error
	d.initiator, err = seal.Initiate(c.config.Rand, d.serverKey, sealedPrologue([]byte(line), d.modern), sealedRequest(d.userInfo, c.config.Hello))
	if err != nil {
		return &DisconnectError{Cause: ErrProtocol, Reason: err.Error()}
	}
	if d.modern {
		d.connect = connectDatagrams(line, d.initiator.Message)
	} else {
		d.connect = [][]byte{append(oob.Datagram(line+"\n"+sealedMagicV1), d.initiator.Message...)}
	}
	return nil
}

func (c *Client) receiveVerdict(message []byte) {
	payload, session, err := c.dial.initiator.Finish(message)
	switch {
	case err != nil:
		c.drops.add(DropForged)
	case len(payload) > 0 && payload[0] == verdictReject:
		c.receiveRejection(string(payload[1:]))
	case len(payload) > 0 && payload[0] == verdictAccept:
		c.receiveAccept(payload[1:], session)
	default:
		c.end(&DisconnectError{Cause: ErrProtocol, Reason: "malformed answer to connect"})
	}
}

func (c *Client) receiveRejection(reason string) {
	var named causes
	if c.dial.modern {
		named, reason = parseExplanation(reason)
	}
	c.end(refusalError(reason, named))
}

func (c *Client) receiveAccept(data []byte, session seal.Session) {
	g, welcome, ok := parseGrant(data, c.dial.modern)
	if !ok {
		c.end(&DisconnectError{Cause: ErrProtocol, Reason: "malformed accept"})
		return
	}
	c.serverKey, c.reset = c.dial.serverKey, resetWatch{token: g.resetToken, needsProof: g.keyWasGiven, minRTT: c.dial.roundTrip}
	if g.resumeLimit > 0 {
		c.timeout = max(c.timeout, g.resumeLimit+resumeGrace)
	}
	c.establish(g.userID, &channel.Keys{Send: session.Send, Receive: session.Receive, ID: g.connectionID, V1: !c.dial.modern}, welcome)
}

func (c *Client) establish(userID uint32, keys *channel.Keys, welcome []byte) {
	c.channel = channel.New(channel.Config{
		Keys: keys, FragmentSize: channel.MaxFragment, MaxJump: maxSequenceJump, MaxFile: c.config.MaxFile,
	}, c.config.Rate)
	c.channel.LastHeard = c.now
	c.id, c.state, c.dial = int(userID), StateConnected, nil
	c.events.push(Event{Kind: EventConnected, Data: welcome})
}
