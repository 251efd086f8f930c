package netchan

import (
	"net/netip"
	"time"

	"github.com/tickwire/tickwire/netchan/internal/channel"
	"github.com/tickwire/tickwire/netchan/internal/oob"
)

// Protocol is the version of the GoldSrc protocol that this package speaks.
const Protocol = 48

// Sizes of what can be sent, in bytes.
const (
	MaxUnreliable     = 1200  // the data of an unreliable message
	MaxReliable       = 65530 // the data of a reliable message, or the text of a print or command
	MaxHello          = 8448  // what a sealed client attaches to its request
	MaxWelcome        = 512   // what a server attaches to its accept
	MaxReason         = 1000  // longer reasons for a rejection or disconnection are cut
	MaxName           = 31    // longer player names are cut
	MaxFileName       = 200   // the name of a file
	MaxConnectionless = 1396  // a connectionless payload
)

// What a packet adds to the messages in it, in bytes.
const (
	// classicOverhead is the header. Shorter packets are padded to 16 bytes.
	classicOverhead = channel.HeaderSize
	// SealedOverhead is the header and the tag, from server to client. See also [Conn.Overhead].
	SealedOverhead = channel.HeaderSize + channel.TagSize
	// sealedClientOverhead adds the connection id, from client to server.
	sealedClientOverhead = SealedOverhead + channel.IDSize
	// UDPOverhead is charged to the rate for each packet's IP and UDP headers.
	UDPOverhead = channel.UDPOverhead
	// MessageOverhead is the most framing that an unreliable message gets. Under 128 bytes it gets 2.
	MessageOverhead = 3
)

const (
	// maxPayload fits a full block with its descriptors, or the largest unreliable
	// message, and keeps an IPv4 packet within 1,280 bytes.
	maxPayload = 1224
	// maxIPv6Datagram is what IPv6's minimum MTU leaves after the headers of IPv6 and UDP, and of a
	// TURN channel. A server cannot tell which of its peers are relayed, so every packet leaves room for that.
	maxIPv6Datagram = 1280 - 40 - 8 - 4
	// maxUnreliableQueue bounds the unreliable bytes that wait for a transmit.
	maxUnreliableQueue = 256 << 10
	// The files that may wait to be sent on one connection.
	maxQueuedFiles     = 256
	maxQueuedFileBytes = 64 << 20
	// maxSequenceJump is above what a classic connection sends before it times out, and
	// leaves a blind forger one chance in 16,000.
	maxSequenceJump = 1 << 16
	// maxPumpDatagrams keeps a flood from holding a pump for ever.
	maxPumpDatagrams = 1 << 15
	// maxPumpHandshakes bounds the key exchanges of one pump. The other clients retry.
	maxPumpHandshakes = 64
	// maxRemembered bounds the sealed connects that are kept to recognise replays.
	maxRemembered = 1 << 16
	// The compressed transfers that a server inflates each second. Fifty bytes can cost
	// it many milliseconds, so the limit must not grow with a sender's connections.
	inflationsPerAddress = 4
	inflationsInAll      = 16

	// keepAlive is the longest that Flush leaves a connection quiet. It is short
	// because a lost reliable block shows only in a later acknowledgement.
	keepAlive = 100 * time.Millisecond
	// chokedKeepAlive spaces the empty packets that go in spite of the rate, so
	// that paying off a large burst does not time the connection out.
	chokedKeepAlive = time.Second
	// A sealed flush may send unreliableBurst's worth of the rate at once. Of the unreliable messages
	// that it holds back, the newest unreliableHeld's worth are kept when more are queued.
	unreliableBurst = 500 * time.Millisecond
	unreliableHeld  = 100 * time.Millisecond
	// goodbyeCopies of a goodbye are sent, since nothing repeats it afterwards.
	goodbyeCopies = 3

	defaultTimeout    = 30 * time.Second
	defaultRate       = 100_000
	defaultUpdateRate = 128
	defaultBacklog    = 1 << 20
)

// maxDatagramTo returns the longest datagram that is made for an address.
func maxDatagramTo(addr netip.AddrPort) int {
	if addr.Addr().Unmap().Is6() {
		return maxIPv6Datagram
	}
	return oob.MaxWhole
}
