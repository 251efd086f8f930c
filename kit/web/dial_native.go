//go:build !js

package web

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptrace"
	"slices"

	"github.com/coder/websocket"
	"github.com/quic-go/quic-go"
	"github.com/quic-go/webtransport-go"

	"github.com/tickwire/tickwire/netchan"
)

// maxRefusal bounds how much of a server's reason for a refusal goes into an error.
const maxRefusal = 200

func checkRootCAs(pem []byte) error {
	if pem != nil && !x509.NewCertPool().AppendCertsFromPEM(pem) {
		return fmt.Errorf("web: %w: RootCAs holds no PEM certificate", netchan.ErrInvalid)
	}
	return nil
}

func clientTLS(rootCAs []byte) *tls.Config {
	cfg := &tls.Config{}
	if rootCAs != nil {
		cfg.RootCAs = x509.NewCertPool()
		cfg.RootCAs.AppendCertsFromPEM(rootCAs)
	}
	return cfg
}

// newTransport returns a transport for one request. Its connections end with CloseIdleConnections.
func newTransport(rootCAs []byte) *http.Transport {
	return &http.Transport{Proxy: http.ProxyFromEnvironment, TLSClientConfig: clientTLS(rootCAs)}
}

func fetchDescription(ctx context.Context, url string, rootCAs []byte) ([]byte, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, url, nil)
	if err != nil {
		return nil, err
	}
	request.Close = true
	response, err := newTransport(rootCAs).RoundTrip(request)
	if err != nil {
		return nil, err
	}
	defer func() { _ = response.Body.Close() }() // it was only read
	return io.ReadAll(io.LimitReader(response.Body, maxDescription+1))
}

func openWebSocket(ctx context.Context, url string, rootCAs []byte) (pipe, error) {
	var raw net.Conn
	ctx = httptrace.WithClientTrace(ctx, &httptrace.ClientTrace{GotConn: func(info httptrace.GotConnInfo) { raw = info.Conn }})
	transport := newTransport(rootCAs)
	defer transport.CloseIdleConnections()
	options := &websocket.DialOptions{HTTPClient: &http.Client{Transport: transport}, Subprotocols: []string{protocol}}
	conn, response, err := websocket.Dial(ctx, url, options) //nolint:bodyclose // the library closes it
	switch {
	case err != nil && response != nil && response.Body != nil:
		reason, _ := io.ReadAll(io.LimitReader(response.Body, maxRefusal))
		return nil, fmt.Errorf("status %d: %q", response.StatusCode, reason)
	case err != nil:
		return nil, err
	case conn.Subprotocol() != protocol:
		return nil, errors.Join(errors.New("the server does not speak "+protocol), conn.CloseNow())
	}
	return newWebSocketPipe(conn, raw), nil
}

func openWebTransport(ctx context.Context, offer *webTransportDescription, rootCAs []byte) (pipe, error) {
	p := &webTransportPipe{}
	transport := &webtransport.Transport{TLSClientConfig: clientTLS(rootCAs), QUICConfig: quicConfig()}
	if len(offer.CertificateHashes) > 0 {
		// As in a browser, the hashes take the place of an authority.
		transport.TLSClientConfig.InsecureSkipVerify = true
		transport.TLSClientConfig.VerifyConnection = func(state tls.ConnectionState) error {
			if !slices.Contains(offer.CertificateHashes, certificateHash(state.PeerCertificates[0].Raw)) {
				return errors.New("the certificate is not one that the server has described")
			}
			return nil
		}
	}
	transport.DialAddr = func(ctx context.Context, addr string, secure *tls.Config, cfg *quic.Config) (_ *quic.Conn, err error) {
		if _, _, err := net.SplitHostPort(addr); err != nil {
			addr += ":443"
		}
		p.conn, err = quic.DialAddr(ctx, addr, secure, cfg)
		return p.conn, err
	}
	var err error
	_, p.session, err = transport.Dial(ctx, offer.URL, nil) //nolint:bodyclose // the body is the session's stream
	if err != nil {
		return nil, err
	}
	return p, nil
}
