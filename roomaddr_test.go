package tickwire_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/tickwire/tickwire"
)

func TestSplitAndJoinAddr(t *testing.T) {
	for addr, want := range map[string][3]string{
		"":                       {},
		"example.com:27015":      {"example.com:27015"},
		"example.com/red":        {"example.com", "red"},
		"[::1]:27015/red?seat=x": {"[::1]:27015", "red", "x"},
		"/red":                   {"", "red"},
	} {
		server, room, seat := tickwire.SplitAddr(addr)
		assert.Equal(t, want, [3]string{server, room, seat}, addr)
		assert.Equal(t, addr, tickwire.JoinAddr(server, room, seat))
	}
}
