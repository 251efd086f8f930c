package link_test

import (
	"encoding/binary"
	"fmt"
	"log"
	"math"
	"net/netip"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/tickwire/tickwire/netchan/link"
	"github.com/tickwire/tickwire/netchan/socket"
)

func ExampleNew() {
	var network socket.Network
	inner, _ := network.Listen(netip.AddrPort{})
	slow, err := link.New(inner, link.Conditions{Lag: 100 * time.Millisecond}, 1)
	if err != nil {
		log.Fatal(err)
	}
	start := time.Unix(0, 0)
	if err := slow.Send(start, []socket.Packet{{Addr: slow.LocalAddr(), Data: []byte("echo")}}); err != nil {
		log.Fatal(err)
	}
	for _, after := range []time.Duration{0, 99 * time.Millisecond, 100 * time.Millisecond} {
		packets, _, _ := slow.Receive(start.Add(after))
		fmt.Println(after, len(packets))
	}
	// Output:
	// 0s 0
	// 99ms 0
	// 100ms 1
}

const count = 20_000

type arrivals struct {
	numbers []int
	delays  []int // in milliseconds
}

func ends(t *testing.T, conditions link.Conditions, seed uint64) (near *link.Link, far socket.Socket) {
	var network socket.Network
	inner, err := network.Listen(netip.AddrPort{})
	require.NoError(t, err)
	far, err = network.Listen(netip.AddrPort{})
	require.NoError(t, err)
	near, err = link.New(inner, conditions, seed)
	require.NoError(t, err)
	return near, far
}

// stream sends a numbered datagram of 100 bytes on the wire every millisecond.
func stream(t *testing.T, from, to socket.Socket) (got arrivals) {
	for ms := range count + 1000 {
		now := time.UnixMilli(int64(ms))
		var packets []socket.Packet
		if ms < count {
			packets = []socket.Packet{{Addr: to.LocalAddr(), Data: binary.BigEndian.AppendUint32(make([]byte, 68), uint32(ms))}}
		}
		require.NoError(t, from.Send(now, packets))
		packets, _, err := to.Receive(now)
		require.NoError(t, err)
		for _, packet := range packets {
			number := int(binary.BigEndian.Uint32(packet.Data[68:]))
			got.numbers, got.delays = append(got.numbers, number), append(got.delays, ms-number)
		}
	}
	return got
}

func eachWay(t *testing.T, conditions link.Conditions, check func(arrivals)) {
	near, far := ends(t, conditions, 1)
	check(stream(t, near, far))
	near, far = ends(t, conditions, 1)
	check(stream(t, far, near))
}

func meanBurst(numbers []int) float64 {
	bursts := 0
	for i := 1; i < len(numbers); i++ {
		if numbers[i] > numbers[i-1]+1 {
			bursts++
		}
	}
	return float64(count-len(numbers)) / float64(bursts)
}

func TestLoss(t *testing.T) {
	eachWay(t, link.Conditions{Loss: 10}, func(got arrivals) {
		require.InEpsilon(t, 0.9*count, len(got.numbers), 0.01)
		require.InDelta(t, 1.11, meanBurst(got.numbers), 0.05)
		require.Zero(t, slices.Max(got.delays))
	})
	eachWay(t, link.Conditions{Loss: 10, Burst: 5}, func(got arrivals) {
		require.InEpsilon(t, 0.9*count, len(got.numbers), 0.03)
		require.InDelta(t, 5, meanBurst(got.numbers), 0.7)
	})
	eachWay(t, link.Conditions{Partition: true}, func(got arrivals) { require.Empty(t, got.numbers) })
}

func TestJitterKeepsOrderAndReorderDoesNot(t *testing.T) {
	eachWay(t, link.Conditions{Jitter: 10 * time.Millisecond}, func(got arrivals) {
		require.Len(t, got.numbers, count)
		require.True(t, slices.IsSorted(got.numbers))
		require.Equal(t, 10, slices.Max(got.delays))
		require.Less(t, slices.Min(got.delays), 5)
	})
	eachWay(t, link.Conditions{Reorder: 10}, func(got arrivals) {
		require.Len(t, got.numbers, count)
		require.False(t, slices.IsSorted(got.numbers))
	})
}

func TestDuplicate(t *testing.T) {
	eachWay(t, link.Conditions{Duplicate: 10}, func(got arrivals) {
		require.InEpsilon(t, 1.1*count, len(got.numbers), 0.01)
	})
}

func TestBandwidth(t *testing.T) {
	eachWay(t, link.Conditions{Bandwidth: 25_000}, func(got arrivals) {
		require.InDelta(t, count/4+125, len(got.numbers), 2)
		require.InDelta(t, 500, slices.Max(got.delays), 5)
	})
}

func TestTheSeedDecidesTheFaults(t *testing.T) {
	run := func(seed uint64) arrivals {
		near, far := ends(t, link.Conditions{Loss: 10, Reorder: 10, Duplicate: 10}, seed)
		return stream(t, near, far)
	}
	require.Equal(t, run(1), run(1))
	require.NotEqual(t, run(1), run(2))
}

func TestHeldDatagramsSurviveSetAndClose(t *testing.T) {
	near, far := ends(t, link.Conditions{Lag: time.Second, Bandwidth: 100}, 1)
	now := time.Unix(0, 0)
	received := func(sock socket.Socket) int {
		packets, _, err := sock.Receive(now)
		require.NoError(t, err)
		return len(packets)
	}
	require.NoError(t, far.Send(now, []socket.Packet{{Addr: near.LocalAddr()}}))
	require.Zero(t, received(near))
	require.NoError(t, near.Set(link.Conditions{}))
	require.Zero(t, received(near))
	now = now.Add(2 * time.Second)
	require.Equal(t, 1, received(near))

	require.NoError(t, near.Set(link.Conditions{Bandwidth: 100}))
	require.NoError(t, near.Send(now, []socket.Packet{{Addr: far.LocalAddr()}}))
	require.Zero(t, received(far))
	require.NoError(t, near.Close())
	require.Equal(t, 1, received(far))
}

func TestBadConditionsAreRefused(t *testing.T) {
	near, _ := ends(t, link.Conditions{Loss: 1}, 1)
	for _, bad := range []link.Conditions{{Lag: -1}, {Jitter: time.Hour}, {Loss: 101}, {Loss: math.NaN()}, {Bandwidth: -1}} {
		require.ErrorIs(t, near.Set(bad), link.ErrInvalid)
	}
	require.Equal(t, link.Conditions{Loss: 1}, near.Conditions())
}

func TestADatagramMeetsTheSameLossAloneAsInABatch(t *testing.T) {
	survivors := func(batch int) (numbers []byte) {
		near, far := ends(t, link.Conditions{Lag: time.Second, Loss: 30, Burst: 3}, 1)
		now, packets := time.Unix(0, 0), make([]socket.Packet, 200)
		for i := range packets {
			packets[i] = socket.Packet{Addr: far.LocalAddr(), Data: []byte{byte(i)}}
		}
		for some := range slices.Chunk(packets, batch) {
			require.NoError(t, near.Send(now, some))
			got, _, err := far.Receive(now)
			require.NoError(t, err)
			for _, packet := range got {
				numbers = append(numbers, packet.Data[0])
			}
		}
		return numbers
	}
	alone := survivors(1)
	require.InDelta(t, 140, len(alone), 40)
	require.Equal(t, survivors(2), alone)
}
