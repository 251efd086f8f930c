package web

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"math/rand/v2"
	"time"
)

// This file chooses a client's carrier. dial_native.go and dial_js.go open them.

const (
	// dialTimeout bounds the opening of a WebSocket.
	dialTimeout = 10 * time.Second
	// webTransportRest is how long WebTransport is passed over after it has failed where WebSocket worked.
	webTransportRest = time.Minute
	// maxDescription bounds the server's description, in bytes.
	maxDescription = 4096
)

// A pipeDialer opens the carriers of one socket, one after another.
type pipeDialer struct {
	Dialer
	target target
	last   Carrier
	// restUntil is when WebTransport may be tried again.
	restUntil time.Time
}

// dial opens the best carrier that it can. LastFellSilent says that the one before stopped without closing, as when UDP is blocked.
func (d *pipeDialer) dial(ctx context.Context, lastFellSilent bool) (pipe, Carrier, error) {
	failed := lastFellSilent && d.last == WebTransport
	d.last = ""
	if d.target.descriptionURL != "" && !failed && time.Now().After(d.restUntil) {
		p, err := d.dialWebTransport(ctx)
		if err == nil {
			d.last = WebTransport
			return p, WebTransport, nil
		}
		failed = true
	}
	ctx, cancel := context.WithTimeout(ctx, dialTimeout)
	defer cancel()
	p, err := openWebSocket(ctx, d.target.webSocketURL, d.RootCAs)
	if err != nil {
		// Only the text is kept: an error that matched net.ErrClosed would end the client.
		return nil, "", fmt.Errorf("open a WebSocket to %s: %s", d.target.webSocketURL, err.Error())
	}
	if failed {
		d.restUntil = time.Now().Add(webTransportRest)
	}
	return p, WebSocket, nil
}

func (d *pipeDialer) dialWebTransport(ctx context.Context) (pipe, error) {
	ctx, cancel := context.WithTimeout(ctx, cmp.Or(d.FallBackAfter, 2*time.Second))
	defer cancel()
	text, err := fetchDescription(ctx, d.target.descriptionURL, d.RootCAs)
	if err != nil {
		return nil, err
	}
	offer, err := parseDescription(text)
	if err != nil {
		return nil, err
	}
	return openWebTransport(ctx, offer, d.RootCAs)
}

var errNoWebTransport = errors.New("WebTransport is not on offer")

func parseDescription(text []byte) (*webTransportDescription, error) {
	var d description
	if len(text) > maxDescription || json.Unmarshal(text, &d) != nil || d.Protocol != protocol || d.WebTransport == nil || !isHTTPS(d.WebTransport.URL) {
		return nil, errNoWebTransport
	}
	return d.WebTransport, nil
}

// jitter takes up to half off a wait, so that clients which lose their carriers together don't return together.
func jitter(wait time.Duration) time.Duration { return wait - rand.N(wait/2+1) }
