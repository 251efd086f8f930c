package web

import (
	"bytes"
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestHalvesOnTheWire(t *testing.T) {
	h := halver{nextID: 63}
	assert.Equal(t, []byte("\x00abc"), h.whole([]byte("abc")))
	first, second := h.halves([]byte("abcde"))
	assert.Equal(t, []string{"\x7fab", "\xbfcde"}, []string{string(first), string(second)})
	first, second = h.halves([]byte("ab"))
	assert.Equal(t, []string{"\x40a", "\x80b"}, []string{string(first), string(second)})

	long := string(make([]byte, 701))
	for name, c := range map[string]struct{ received, want []string }{
		"in order":             {[]string{"\x41ab", "\x81cd"}, []string{"abcd"}},
		"swapped":              {[]string{"\x81cd", "\x41ab"}, []string{"abcd"}},
		"around a whole one":   {[]string{"\x41ab", "\x00x", "\x81cd"}, []string{"x", "abcd"}},
		"one half lost":        {[]string{"\x41ab", "\x42ef", "\x82gh"}, []string{"efgh"}},
		"two pairs' halves":    {[]string{"\x41ab", "\x82gh"}, nil},
		"repeated halves":      {[]string{"\x41ab", "\x41ab", "\x81cd", "\x81cd"}, []string{"abcd"}},
		"unknown headers":      {[]string{"\x01x", "\xc0x", "\xc1x", "\x00", ""}, nil},
		"too long when joined": {[]string{"\x41" + long, "\x81" + long}, nil},
		"too long whole":       {[]string{"\x00" + long + long}, nil},
	} {
		var j joiner
		var got []string
		for _, received := range c.received {
			if datagram := j.add([]byte(received)); datagram != nil {
				got = append(got, string(datagram))
			}
		}
		assert.Equal(t, c.want, got, name)
	}
}

func TestADatagramArrivesIfAllItsPartsDo(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	var h halver
	var j joiner
	for size := 2; size <= maxDatagram; size++ {
		datagram := bytes.Repeat([]byte{byte(size)}, size)
		first, second := h.halves(datagram)
		require.LessOrEqual(t, max(len(first), len(second)), alwaysFits)
		if random.IntN(2) == 0 {
			first, second = second, first
		}
		require.Nil(t, j.add(first))
		if random.IntN(4) > 0 {
			require.Equal(t, datagram, j.add(second))
		}
	}
}

func FuzzJoiner(f *testing.F) {
	f.Add([]byte("\x41ab"), []byte("\x00x"), []byte("\x81cd"))
	f.Fuzz(func(t *testing.T, a, b, c []byte) {
		var j joiner
		total := 0
		for _, received := range [][]byte{a, b, c} {
			datagram := j.add(received)
			total += len(datagram)
			require.LessOrEqual(t, max(len(datagram), len(j.held)), maxDatagram)
		}
		require.LessOrEqual(t, total, len(a)+len(b)+len(c), "no byte is delivered twice")
	})
}
