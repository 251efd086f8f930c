package netchan_test

import (
	"errors"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/tickwire/tickwire/netchan"
)

// FuzzTicketParts lets the input drop, repeat, reorder and alter the parts of a long connect. Each byte sends one part,
// and its top bit makes the next two bytes an alteration. The hello must arrive whole or not at all.
func FuzzTicketParts(f *testing.F) {
	for _, seed := range []string{"\x00\x01\x02", "\x02\x02\x00\x01\x01\x00\x02", "\x00\x01", "\x81\x05\x01\x00\x02\x01", "\x00\x81\x04\x07\x02"} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, input []byte) {
		w := newWorld(t, 1, netchan.ServerConfig{})
		hello := w.bytes(2500)
		p := w.dial(netchan.ClientConfig{Hello: hello})
		w.step()
		p.tap.muted = true
		w.step()
		parts, sent, altered := p.tap.sent[1:], map[int]bool{}, false
		require.Len(t, parts, 3)
		for input = input[:min(len(input), 60)]; len(input) > 0; input = input[1:] {
			index := int(input[0]&127) % len(parts)
			part := []byte(string(parts[index]))
			if input[0] >= 128 && len(input) >= 3 {
				at := strings.Index(string(part), "TWS2") + int(input[1])
				part[at] ^= input[2]
				input, altered = input[2:], true
			}
			sent[index] = true
			w.inject(p.link, w.server.LocalAddr(), part)
		}
		w.manual = true
		w.step()
		requests := w.of(netchan.EventRequest)
		require.LessOrEqual(t, len(requests), 1)
		require.LessOrEqual(t, w.server.PartialTickets(), 1)
		if !altered {
			require.Equal(t, len(sent) == len(parts), len(requests) == 1)
		}
		if len(requests) == 1 && requests[0].Request.Sealed {
			require.Equal(t, hello, requests[0].Request.Hello)
		}
	})
}

// FuzzEndings gives a sealed client the input as a reset, as the text of a goodbye, and as the error behind one.
func FuzzEndings(f *testing.F) {
	for _, seed := range []string{"", " ", "0000000000000006 bye", "000000000000000 short", strings.Repeat("ab", 88) + " many", "\x1b[2J", strings.Repeat("r", 20)} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, input string) {
		w := newWorld(t, 1, netchan.ServerConfig{})
		p, peer := w.join(netchan.ClientConfig{})
		w.tap.muted = true
		w.step()
		w.inject(w.tap.Socket, p.LocalAddr(), []byte(marker+"TWR"+input))
		w.run(600 * time.Millisecond)
		require.NoError(t, p.Err(), "the fuzzer has guessed eight bytes of a tag")
		w.tap.muted = false
		cause := errors.New(input)
		peer.DisconnectWith(cause)
		require.ErrorIs(t, w.failure(p), cause)

		err := netchan.ParseGoodbye(input)
		require.True(t, errors.Is(err, netchan.ErrGoodbye) || errors.Is(err, netchan.ErrBanned))
		require.NotErrorIs(t, err, netchan.ErrClosed)
		require.NotErrorIs(t, err, errors.New("not "+input))
		require.NotContains(t, err.Error(), "\x1b")
	})
}
