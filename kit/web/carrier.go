package web

import (
	"bytes"
	"time"
)

// A Carrier is the protocol that carries a client's datagrams. The zero value means none.
type Carrier string

// The carriers.
const (
	UDP          Carrier = "udp"
	WebSocket    Carrier = "websocket"
	WebTransport Carrier = "webtransport"
)

const (
	// protocol is the WebSocket subprotocol, and the version of everything that this package puts on the wire.
	protocol = "tickwire.1"
	// maxDatagram is the longest datagram that the transport makes.
	maxDatagram = 1400
	// connectionlessMarker starts each datagram of a handshake, and no packet of an established connection.
	connectionlessMarker = "\xff\xff\xff\xff"
	// flushPause gives a WebTransport session time to send its last datagrams, which closing it would discard.
	flushPause = 50 * time.Millisecond
)

// A pipe is one open WebSocket or WebTransport session. One goroutine may read while another writes.
type pipe interface {
	// read waits for a datagram, which is valid until the next call.
	read() ([]byte, error)
	// write sends a datagram, and may wait for room.
	write(datagram []byte) error
	// finish closes the pipe after what has been written. It may wait.
	finish()
	// abort closes the pipe at once, and ends any call that waits. It may be called many times.
	abort()
}

func isConnectionless(datagram []byte) bool {
	return bytes.HasPrefix(datagram, []byte(connectionlessMarker))
}

// A description is what a server answers a plain GET with.
type description struct {
	Protocol     string                   `json:"protocol"`
	WebTransport *webTransportDescription `json:"webTransport,omitempty"`
}

type webTransportDescription struct {
	URL string `json:"url"`
	// CertificateHashes are SHA-256 digests in hex. There are none if the certificate is signed by an authority.
	CertificateHashes []string `json:"certificateHashes,omitempty"`
}
