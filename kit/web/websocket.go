//go:build !js

package web

import (
	"bytes"
	"context"
	"errors"
	"net"

	"github.com/coder/websocket"
)

// kernelSendBuffer bounds what the kernel holds for one WebSocket, sent or not. Left alone, it grows to megabytes.
const kernelSendBuffer = 64 << 10

var errTextMessage = errors.New("a datagram is a binary message")

// A webSocketPipe carries each datagram as one binary message.
type webSocketPipe struct {
	conn *websocket.Conn
	// raw is the connection beneath, and beneath any TLS. Closing it never waits.
	raw     net.Conn
	message bytes.Buffer
}

func newWebSocketPipe(conn *websocket.Conn, raw net.Conn) *webSocketPipe {
	if secure, ok := raw.(interface{ NetConn() net.Conn }); ok {
		raw = secure.NetConn()
	}
	if tcp, ok := raw.(*net.TCPConn); ok {
		_ = tcp.SetWriteBuffer(kernelSendBuffer) // the connection works without it
		limitUnsent(tcp)
	}
	conn.SetReadLimit(maxDatagram)
	return &webSocketPipe{conn: conn, raw: raw}
}

// The calls have no context, which would cost a timer each. They end when the pipe is aborted.

func (p *webSocketPipe) read() ([]byte, error) {
	kind, reader, err := p.conn.Reader(context.Background())
	if err != nil {
		return nil, err
	}
	if kind != websocket.MessageBinary {
		return nil, errors.Join(errTextMessage, p.conn.Close(websocket.StatusUnsupportedData, errTextMessage.Error()))
	}
	p.message.Reset()
	_, err = p.message.ReadFrom(reader)
	return p.message.Bytes(), err
}

func (p *webSocketPipe) write(datagram []byte) error {
	return p.conn.Write(context.Background(), websocket.MessageBinary, datagram)
}

func (p *webSocketPipe) finish() { _ = p.conn.Close(websocket.StatusGoingAway, "") } // nothing is left to do if it fails

func (p *webSocketPipe) abort() { _ = p.raw.Close() } // it may be closed already
