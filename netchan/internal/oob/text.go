// Package oob reads and writes what travels outside a channel: connectionless
// ("out of band") text, info strings and split datagrams.
package oob

import (
	"bytes"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"
)

// Marker starts every connectionless datagram.
const Marker = "\xff\xff\xff\xff"

// maxLine is the most text that is read from a datagram.
const maxLine = 2047

// Payload returns what follows the marker, if the datagram has one.
func Payload(datagram []byte) ([]byte, bool) {
	return bytes.CutPrefix(datagram, []byte(Marker))
}

// Datagram returns text behind the marker.
func Datagram(text string) []byte { return []byte(Marker + text) }

// Line splits a payload at the end of its first line: a newline, 00 or FF.
func Line(payload []byte) (line, rest []byte) {
	for i, b := range payload[:min(len(payload), maxLine)] {
		if b == '\n' || b == 0 || b == 0xff {
			return payload[:i], payload[i+1:]
		}
	}
	end := min(len(payload), maxLine)
	return payload[:end], payload[end:]
}

// Token returns the first word or quoted string of line, and what follows it.
// Quotes have no escapes. Unlike the engine's, it gives punctuation and "//" no
// meaning, so that an unquoted password or address stays whole.
func Token(line []byte) (token, rest []byte, ok bool) {
	for len(line) > 0 && line[0] <= ' ' {
		line = line[1:]
	}
	if len(line) == 0 {
		return nil, nil, false
	}
	if line[0] == '"' {
		token, rest, _ = bytes.Cut(line[1:], []byte{'"'})
		return token, rest, true
	}
	end := 0
	for end < len(line) && line[end] > ' ' {
		end++
	}
	return line[:end], line[end:], true
}

// Uint32 reads a decimal token. It takes negative numbers too, since some
// clients hold a challenge in a signed integer.
func Uint32(token []byte) (uint32, bool) {
	if len(token) > len("-4294967295") {
		return 0, false
	}
	n, err := strconv.ParseInt(string(token), 10, 64)
	return uint32(n), err == nil && n >= -1<<31 && n < 1<<32
}

// Printable makes a peer's text safe for a terminal or a log line: control
// characters, direction overrides and invalid UTF-8 become U+FFFD.
func Printable(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsControl(r) || unicode.Is(unicode.Bidi_Control, r) {
			return utf8.RuneError
		}
		return r
	}, text)
}

// Truncate cuts text to at most limit bytes, at the start of a character.
func Truncate(text string, limit int) string {
	if len(text) <= limit {
		return text
	}
	for back := 0; back < utf8.UTFMax-1 && limit > 0 && !utf8.RuneStart(text[limit]); back++ {
		limit--
	}
	return text[:limit]
}
