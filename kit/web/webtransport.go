//go:build !js

package web

import (
	"context"
	"errors"
	"time"

	"github.com/quic-go/quic-go"
	"github.com/quic-go/webtransport-go"
)

// What a QUIC peer may open and send. Only HTTP/3 itself needs streams: the game's bytes are all datagrams.
const (
	maxRequestStreams = 2
	maxOneWayStreams  = 8
	streamWindow      = 16 << 10
	connectionWindow  = 32 << 10
	// smallestQUICPacket fits every path. Larger ones are used once the path has been seen to carry them.
	smallestQUICPacket = 1200
)

func quicConfig() *quic.Config {
	return &quic.Config{
		EnableDatagrams: true, EnableStreamResetPartialDelivery: true, RequireStreamCreditRelease: true,
		MaxIncomingStreams: maxRequestStreams, MaxIncomingUniStreams: maxOneWayStreams,
		InitialStreamReceiveWindow: streamWindow, MaxStreamReceiveWindow: streamWindow,
		InitialConnectionReceiveWindow: connectionWindow, MaxConnectionReceiveWindow: connectionWindow,
		InitialPacketSize: smallestQUICPacket,
	}
}

// A webTransportPipe carries each datagram as one of WebTransport's, or as two if the path is too narrow. It has its QUIC connection to itself.
type webTransportPipe struct {
	session *webtransport.Session
	conn    *quic.Conn
	halver  halver
	joiner  joiner
}

func (p *webTransportPipe) read() ([]byte, error) {
	for {
		received, err := p.session.ReceiveDatagram(context.Background())
		if err != nil {
			return nil, err
		}
		if datagram := p.joiner.add(received); datagram != nil {
			return datagram, nil
		}
	}
}

func (p *webTransportPipe) write(datagram []byte) error {
	err := p.session.SendDatagram(p.halver.whole(datagram))
	if _, tooLarge := errors.AsType[*quic.DatagramTooLargeError](err); !tooLarge {
		return err
	}
	first, second := p.halver.halves(datagram)
	if err := p.session.SendDatagram(first); err != nil {
		return err
	}
	return p.session.SendDatagram(second)
}

func (p *webTransportPipe) finish() {
	time.Sleep(flushPause)
	p.abort()
}

func (p *webTransportPipe) abort() { closeQUIC(p.conn) }

func closeQUIC(conn *quic.Conn) {
	const h3NoError = 0x100
	_ = conn.CloseWithError(h3NoError, "") // it may be closed already
}
