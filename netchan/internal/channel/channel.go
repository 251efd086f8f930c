package channel

import (
	"crypto/cipher"
	"encoding/binary"
	"errors"
	"time"

	"github.com/tickwire/tickwire/internal/prefetch"
	"github.com/tickwire/tickwire/netchan/internal/stream"
)

// Sizes on the wire.
const (
	HeaderSize = 8
	IDSize     = 4
	TagSize    = 16
	// UDPOverhead stands for the IP and UDP headers when the rate is charged.
	UDPOverhead = 28
	// MaxDatagram is the longest datagram that the engine reads.
	MaxDatagram = 4009
	// maxBlock is the longest reliable block sent. The engine goes up to 3,990
	// and splits the datagram, which multiplies its chance of being lost.
	maxBlock = 1200
	// MaxFragment is the longest fragment that ReHLDS accepts.
	MaxFragment = 1024
	// maxTransfer is the longest run of messages on the normal stream, also after inflating.
	maxTransfer = 65536

	minClassicPacket = 16
	maxResendPacket  = 1400
	nop              = 1

	sequenceMask = 1<<30 - 1
	fragmentFlag = 1 << 30
	reliableFlag = 1 << 31
	// lastSequence leaves room for goodbyes below the values that would read as the connectionless and split markers.
	lastSequence = sequenceMask - 16
)

// Why Receive refused a packet. The channel is unchanged.
var (
	errMalformed = errors.New("malformed packet")
	ErrStale     = errors.New("duplicate or overtaken packet")
	ErrJump      = errors.New("sequence or acknowledgement out of range")
	ErrForged    = errors.New("packet failed authentication")
	ErrStalled   = errors.New("reliable block before the last one was acknowledged")
)

// ErrBroken means that acknowledged reliable data was unusable, so the channel cannot go on.
var ErrBroken = stream.ErrBroken

// Keys seals a channel. Each direction has its own key.
type Keys struct {
	Send, Receive cipher.AEAD
	ID            uint32 // lets the server find the session when its address changes
	// V1 selects the first version of sealed mode, which has the engine's reliable block in place of a [Window].
	V1 bool
}

// Config is fixed for the life of a channel.
type Config struct {
	Server       bool
	Keys         *Keys // nil in classic mode
	FragmentSize int
	MaxJump      uint32 // how far a sequence may run ahead of the last one received; a Window has no limit
	MaxFile      int    // the largest file accepted
	// MayInflate, if set, charges a server's limit that several channels share.
	MayInflate func() bool
}

// Channel is one end of a connection. If it has a Window, that queues and sends in place of the reliable block.
type Channel struct {
	Config
	Meter

	Window *Window // nil in classic mode and with Keys.V1

	outSeq, inSeq, inAck  uint32
	lastReliable          uint32 // the latest packet that carried the block
	outBit, inBit, ackBit bool
	ackPending            bool

	block       []byte // in flight, descriptors included
	fragmented  bool   // the block starts with descriptors
	blockUnsent bool
	outbox      outbox
	inbox       inbox

	nonce [12]byte // a field, since a local would escape through the AEAD interface
}

// New returns a channel at sequence 1.
func New(config Config, rate int) *Channel {
	c := &Channel{Config: config, Meter: Meter{Rate: rate}, outSeq: 1}
	if config.Keys != nil && !config.Keys.V1 {
		c.Window = newWindow(c)
	}
	return c
}

// Prefetch starts to load what every packet reads of the channel.
func (c *Channel) Prefetch() {
	prefetch.All(c)
	if c.Window != nil {
		prefetch.All(c.Window)
		prefetch.All(c.Keys)
	}
}

// AddTo adds the same to a footprint.
func (c *Channel) AddTo(f *prefetch.Footprint) {
	prefetch.Add(f, c)
	if c.Window != nil {
		prefetch.Add(f, c.Window)
		prefetch.Add(f, c.Keys)
	}
}

// Exhausted reports that the sequence numbers, and so the nonces, are about to
// run out. Only a goodbye may be sent after that.
func (c *Channel) Exhausted() bool { return c.outSeq >= lastSequence }

// Urgent reports whether a packet now would move reliable data along in either direction.
func (c *Channel) Urgent() bool {
	return c.ackPending || c.blockDue() || len(c.block) == 0 && !c.outbox.empty()
}

// Waiting reports whether a block is unacknowledged. Only further packets can reveal its loss.
func (c *Channel) Waiting() bool { return len(c.block) > 0 }

func (c *Channel) blockDue() bool {
	lost := c.inAck > c.lastReliable && c.ackBit != c.outBit
	return len(c.block) > 0 && (c.blockUnsent || lost)
}

// Prepare starts the next block if none is in flight, and returns how many
// reliable bytes the next packet will carry.
func (c *Channel) Prepare() int {
	if len(c.block) == 0 && !c.outbox.empty() {
		c.block, c.fragmented = c.outbox.appendBlock(c.block, c.FragmentSize, c.sharedBlockSize())
		c.outBit = !c.outBit
		c.blockUnsent = true
	}
	if !c.blockDue() {
		return 0
	}
	return len(c.block)
}

// sharedBlockSize returns the most bytes of messages and of a file that go in one block together.
// The engine does not count the descriptors. A sealed channel does, to fit its tag in IPv6's minimum MTU.
func (c *Channel) sharedBlockSize() int {
	if c.Keys != nil {
		return maxBlock - streams*descriptorSize
	}
	return maxBlock - 1
}

// AppendPacket appends the next packet to dst. As in the engine, unreliable
// bytes that don't fit are left out; callers avoid that by asking Prepare.
func (c *Channel) AppendPacket(dst []byte, now time.Time, unreliable []byte) []byte {
	if c.Prepare() == 0 {
		return c.AppendBare(dst, now, unreliable)
	}
	limit := MaxDatagram
	if !c.blockUnsent {
		limit = maxResendPacket
		c.Resends++
	}
	if HeaderSize+len(c.block)+len(unreliable) > limit {
		unreliable = nil
	}
	flags := uint32(reliableFlag)
	if c.fragmented {
		flags |= fragmentFlag
	}
	c.blockUnsent = false
	c.lastReliable = c.outSeq
	return c.appendPacket(dst, now, flags, c.block, unreliable)
}

// AppendBare appends a packet that carries no reliable block, even if one is due.
func (c *Channel) AppendBare(dst []byte, now time.Time, unreliable []byte) []byte {
	if c.Window != nil {
		c.Window.setClock(now)
		return c.Window.AppendPacket(dst, now, unreliable, 0)
	}
	return c.appendPacket(dst, now, 0, nil, unreliable)
}

func (c *Channel) appendPacket(dst []byte, now time.Time, flags uint32, block, unreliable []byte) []byte {
	if c.outSeq >= sequenceMask-1 {
		panic("channel: packet sent after the sequence numbers ran out")
	}
	start := len(dst)
	dst = binary.LittleEndian.AppendUint32(dst, c.outSeq|flags)
	dst = binary.LittleEndian.AppendUint32(dst, c.ackWord())
	if c.Keys != nil && !c.Server {
		dst = binary.LittleEndian.AppendUint32(dst, c.Keys.ID)
	}
	body := len(dst)
	dst = append(dst, block...)
	dst = append(dst, unreliable...)
	if c.Keys != nil {
		dst = append(dst, make([]byte, TagSize)...)
		plain := dst[body : len(dst)-TagSize]
		c.Keys.Send.Seal(plain[:0], c.nonceFor(c.outSeq), plain, dst[start:body])
	} else {
		for len(dst)-start < minClassicPacket {
			dst = append(dst, nop)
		}
		scramble(dst[body:], byte(c.outSeq))
	}
	c.sent(now, c.outSeq, len(dst)-start)
	c.outSeq++
	c.ackPending = false
	return dst
}

// ackWord returns the second word of the next packet's header.
func (c *Channel) ackWord() uint32 {
	switch {
	case c.Stalled():
		return c.inbox.compressed.ack
	case c.inBit:
		return c.inSeq | reliableFlag
	}
	return c.inSeq
}

// nonceFor uses the layout that Noise gives AES-GCM: four zeros and a big-endian counter.
func (c *Channel) nonceFor(sequence uint32) []byte {
	binary.BigEndian.PutUint32(c.nonce[8:], sequence)
	return c.nonce[:]
}

// ConnectionID returns the id that a sealed packet from a client would have.
func ConnectionID(packet []byte) (id uint32, ok bool) {
	if len(packet) < HeaderSize+IDSize+TagSize {
		return 0, false
	}
	return binary.LittleEndian.Uint32(packet[HeaderSize:]), true
}

// Delivery is what one packet brought, in the order in which to handle it.
type Delivery struct {
	Reliable []byte // messages completed on a Window's streams
	Payload  []byte // a block's messages, and then the unreliable ones; part of the packet
	Transfer []byte // messages completed on the normal stream
	File     *File
	Files    []File // a Window's, since one packet can end several
	Late     bool   // the packet was overtaken, and a Window has taken its reliable data alone
}

// Overtaken reports whether a packet claims a sequence number that is not above the highest received.
func (c *Channel) Overtaken(packet []byte) bool {
	return len(packet) >= HeaderSize && binary.LittleEndian.Uint32(packet)&sequenceMask <= c.inSeq
}

// Receive decodes a packet in place. On a server it may leave the channel [Channel.Stalled].
func (c *Channel) Receive(now time.Time, packet []byte) (Delivery, error) {
	if len(packet) < HeaderSize || len(packet) > MaxDatagram {
		return Delivery{}, errMalformed
	}
	if c.Window != nil {
		return c.Window.receive(now, packet)
	}
	first, second := binary.LittleEndian.Uint32(packet), binary.LittleEndian.Uint32(packet[4:])
	sequence, ack := first&sequenceMask, second&sequenceMask
	reliable, fragmented := first&reliableFlag != 0, first&fragmentFlag != 0
	switch {
	case second&fragmentFlag != 0 || fragmented && !reliable:
		return Delivery{}, errMalformed
	case sequence <= c.inSeq:
		return Delivery{}, ErrStale
	case sequence-c.inSeq > c.MaxJump || ack >= c.outSeq:
		return Delivery{}, ErrJump
	case reliable && c.Stalled():
		return Delivery{}, ErrStalled
	}
	body, err := c.open(packet, sequence)
	if err != nil {
		return Delivery{}, err
	}
	var fragments [streams]descriptor
	if fragmented {
		fragments, body, err = parseDescriptors(body)
		if err != nil {
			return Delivery{}, err
		}
		c.inbox.compressed.ack = c.ackWord()
	}

	gap := sequence - c.inSeq - 1
	c.received(now, gap, len(packet))
	if ack > c.inAck {
		c.acknowledged(now, ack)
	}
	c.inSeq, c.inAck, c.ackBit = sequence, ack, second&reliableFlag != 0
	if c.ackBit == c.outBit && ack >= c.lastReliable && !c.blockUnsent {
		c.block = c.block[:0]
	}
	if reliable {
		c.inBit = !c.inBit
	}
	// A gap may have held a block, which the sender repeats only once it hears from us.
	c.ackPending = c.ackPending || reliable || gap > 0
	if !fragmented {
		return Delivery{Payload: body}, nil
	}
	delivery, err := c.inbox.accept(&c.Config, fragments, body)
	if err != nil {
		return Delivery{}, err
	}
	return c.inflateInto(now, delivery)
}

func (c *Channel) open(packet []byte, sequence uint32) ([]byte, error) {
	if c.Keys == nil {
		unscramble(packet[HeaderSize:], byte(sequence))
		return packet[HeaderSize:], nil
	}
	start := HeaderSize
	if c.Server {
		start += IDSize
	}
	if len(packet) < start+TagSize {
		return nil, errMalformed
	}
	body, err := c.Keys.Receive.Open(packet[start:start], c.nonceFor(sequence), packet[start:], packet[:start])
	if err != nil {
		return nil, ErrForged
	}
	return body, nil
}
