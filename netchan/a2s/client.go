package a2s

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"net/netip"
	"strings"
	"time"

	"github.com/tickwire/tickwire/netchan/internal/oob"
	"github.com/tickwire/tickwire/netchan/internal/query"
)

const (
	tries         = 5
	retryInterval = time.Second
	// maxChallenges bounds how often a server may answer with yet another challenge.
	maxChallenges = 4
	noChallenge   = "\xff\xff\xff\xff"
)

// Client queries one server. Each request is sent up to five times, a second
// apart, and then fails with [ErrNoAnswer]; a context can end it sooner. One
// goroutine at a time may use it.
type Client struct {
	server    netip.AddrPort
	exchange  *oob.Exchange
	challenge string
}

// Dial opens a socket for querying server. It sends nothing.
func Dial(server netip.AddrPort) (*Client, error) {
	exchange, err := oob.Dial(server)
	if err != nil {
		return nil, fmt.Errorf("query %s: %w", server, err)
	}
	return &Client{server: server, exchange: exchange, challenge: noChallenge}, nil
}

// Close releases the socket.
func (c *Client) Close() error { return c.exchange.Close() }

// Ping measures one round trip with the engine's ping, which is sent once.
func (c *Client) Ping(ctx context.Context) (time.Duration, error) {
	start := time.Now()
	_, err := c.exchange.Ask(ctx, "i", 1, retryInterval, func(payload []byte) bool { return payload[0] == 'j' })
	if err != nil {
		return 0, c.failure(err)
	}
	return time.Since(start), nil
}

// Info asks for the server's description, and reads the old form of reply too.
func (c *Client) Info(ctx context.Context) (Info, error) {
	return fetch(ctx, c, query.InfoRequest, []byte{query.ReplyInfo, query.ReplyOldInfo}, parseInfo)
}

// Players asks who is playing.
func (c *Client) Players(ctx context.Context) ([]Player, error) {
	return fetch(ctx, c, string(query.RequestPlayers), []byte{query.ReplyPlayers}, parsePlayers)
}

// Rules asks for the server's public variables.
func (c *Client) Rules(ctx context.Context) ([]Rule, error) {
	return fetch(ctx, c, string(query.RequestRules), []byte{query.ReplyRules}, parseRules)
}

func fetch[T any](ctx context.Context, c *Client, request string, kinds []byte, parse func([]byte) (T, error)) (T, error) {
	var none T
	payload, err := c.ask(ctx, request, kinds)
	if err != nil {
		return none, c.failure(err)
	}
	result, err := parse(payload)
	if err != nil {
		return none, c.failure(err)
	}
	return result, nil
}

func (c *Client) ask(ctx context.Context, request string, kinds []byte) ([]byte, error) {
	wanted := func(payload []byte) bool {
		if payload[0] == query.ReplyChallenge {
			return len(payload) == 1+query.ChallengeSize && string(payload[1:]) != c.challenge
		}
		return payload[0] == 'l' || bytes.IndexByte(kinds, payload[0]) >= 0
	}
	for range maxChallenges {
		full := request + c.challenge
		if request == query.InfoRequest && c.challenge == noChallenge {
			full = request // servers from before 2020 expect nothing after it
		}
		payload, err := c.exchange.Ask(ctx, full, tries, retryInterval, wanted)
		switch {
		case err != nil:
			return nil, err
		case payload[0] == 'l':
			return nil, fmt.Errorf("%w: %s", ErrRefused, oob.Printable(strings.Trim(string(payload[1:]), "\n\x00")))
		case payload[0] != query.ReplyChallenge:
			return payload, nil
		}
		c.challenge = string(payload[1:])
	}
	return nil, fmt.Errorf("%w: it accepts none of its own challenges", ErrRefused)
}

func (c *Client) failure(err error) error {
	switch {
	case errors.Is(err, oob.ErrQuiet):
		err = ErrNoAnswer
	case !errors.Is(err, ErrMalformed) && !errors.Is(err, ErrRefused):
		err = fmt.Errorf("%w: %w", ErrNoAnswer, err)
	}
	return fmt.Errorf("query %s: %w", c.server, err)
}
