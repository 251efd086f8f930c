package oob

import (
	"context"
	"errors"
	"net"
	"net/netip"
	"os"
	"time"
)

// pollInterval is how soon a blocked Receive notices that its context has ended.
const pollInterval = 50 * time.Millisecond

// ErrQuiet means that nothing came within the time given to Receive.
var ErrQuiet = errors.New("nothing received")

// Exchange is a blocking connectionless conversation with one server, for tools.
type Exchange struct {
	conn   *net.UDPConn
	joiner Joiner
	buffer []byte
}

// Dial opens a socket that talks to server alone.
func Dial(server netip.AddrPort) (*Exchange, error) {
	conn, err := net.DialUDP("udp", nil, net.UDPAddrFromAddrPort(server))
	if err != nil {
		return nil, err
	}
	_ = conn.SetReadBuffer(1 << 20) // long output comes in one burst; a smaller buffer still works
	return &Exchange{conn: conn, buffer: make([]byte, 1<<16)}, nil
}

// Send sends text behind the marker.
func (e *Exchange) Send(text string) error {
	_, err := e.conn.Write(Datagram(text))
	return err
}

// Receive returns the next payload that is not empty, joined if it was split.
// It is valid until the next call.
func (e *Exchange) Receive(ctx context.Context, until time.Time) ([]byte, error) {
	for {
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		wait := min(time.Until(until), pollInterval)
		if wait <= 0 {
			return nil, ErrQuiet
		}
		if err := e.conn.SetReadDeadline(time.Now().Add(wait)); err != nil {
			return nil, err
		}
		n, err := e.conn.Read(e.buffer)
		if errors.Is(err, os.ErrDeadlineExceeded) {
			continue
		}
		if err != nil {
			return nil, err
		}
		datagram := e.buffer[:n]
		if IsPart(datagram) {
			datagram, _ = e.joiner.Add(datagram) // a bad part is as good as lost
		}
		if payload, ok := Payload(datagram); ok && len(payload) > 0 {
			return payload, nil
		}
	}
}

// Ask sends request up to tries times, interval apart, until wanted accepts a payload.
func (e *Exchange) Ask(ctx context.Context, request string, tries int, interval time.Duration,
	wanted func(payload []byte) bool,
) ([]byte, error) {
	for range tries {
		if err := e.Send(request); err != nil {
			return nil, err
		}
		until := time.Now().Add(interval)
		payload, err := e.Receive(ctx, until)
		for err == nil && !wanted(payload) {
			payload, err = e.Receive(ctx, until)
		}
		if !errors.Is(err, ErrQuiet) {
			return payload, err
		}
	}
	return nil, ErrQuiet
}

// Close releases the socket.
func (e *Exchange) Close() error { return e.conn.Close() }
