package channel

import (
	"bytes"
	"encoding/hex"
	"encoding/json"
	"os"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/tickwire/tickwire/netchan/internal/oob"
)

type hexBytes []byte

func (h *hexBytes) UnmarshalText(text []byte) (err error) {
	*h, err = hex.AppendDecode([]byte{}, text)
	return err
}

type vectors struct {
	Munge2 struct {
		Cases []struct {
			Key           uint32
			Plain, Munged hexBytes
		}
	}
	Netchan struct{ Scenarios []scenario }
}

type scenario struct {
	Name         string
	FragmentSize map[string]int `json:"fragment_size"`
	Compressed   bool           `json:"needs_bzip2_encoder"`
	Steps        []step
}

type step struct {
	Side, Op, Name   string
	Value            float64
	Data, Unreliable hexBytes
	Datagrams        []hexBytes
	FromStep         int `json:"from_step"`
	Datagram         int
	Delivered        []delivered
	State            map[string]int64
	ClearTime        float64
}

type delivered struct {
	Kind, Name string
	Data       hexBytes
}

func loadVectors(t testing.TB) vectors {
	text, err := os.ReadFile("../../testdata/goldsrc-vectors.json")
	require.NoError(t, err)
	var v vectors
	require.NoError(t, json.Unmarshal(text, &v))
	return v
}

func TestMungeVectors(t *testing.T) {
	cases := loadVectors(t).Munge2.Cases
	require.Len(t, cases, 31)
	for _, c := range cases {
		body := hexBytes(bytes.Clone(c.Plain))
		scramble(body, byte(c.Key))
		require.Equal(t, c.Munged, body)
		unscramble(body, byte(c.Key))
		require.Equal(t, c.Plain, body)
	}
}

func TestScenarioVectors(t *testing.T) {
	scenarios := loadVectors(t).Netchan.Scenarios
	require.Len(t, scenarios, 19)
	for _, s := range scenarios {
		t.Run(s.Name, func(t *testing.T) {
			r := replay{scenario: s, now: time.Unix(100, 0), sides: map[string]*Channel{}}
			for side, size := range s.FragmentSize {
				r.sides[side] = New(Config{Server: side == "server", FragmentSize: size, MaxJump: sequenceMask, MaxFile: 1 << 20}, 30000)
			}
			for i, step := range s.Steps {
				t.Logf("step %d: %s %s", i, step.Side, step.Op)
				r.apply(t, step)
			}
		})
	}
}

type replay struct {
	scenario
	now      time.Time
	sides    map[string]*Channel
	splitter oob.Splitter
	joiner   oob.Joiner
}

func (r *replay) apply(t *testing.T, s step) {
	c := r.sides[s.Side]
	// We never compress, so in those scenarios the server's recorded packets stand in for ours.
	if r.Compressed && s.Side == "server" {
		return
	}
	switch s.Op {
	case "reliable":
		c.Queue(s.Data)
	case "fragment":
		start := len(c.outbox.backlog)
		c.outbox.backlog = append(c.outbox.backlog, s.Data...)
		c.outbox.addRun(start, true)
	case "file":
		require.True(t, c.QueueFile(s.Name, s.Data))
	case "set_sequence":
		c.outSeq = uint32(s.Value)
	case "set_rate":
		c.Rate = int(s.Value)
	case "set_time":
		r.now = time.UnixMilli(int64(s.Value * 1000))
	case "oob":
		r.expectSent(t, s, append([]byte(oob.Marker), s.Data...))
	case "transmit":
		r.expectSent(t, s, c.AppendPacket(nil, r.now, s.Unreliable))
		require.InDelta(t, s.ClearTime, float64(c.clearTime.UnixNano())/1e9, 1e-6)
	case "receive":
		require.Equal(t, s.Delivered, r.receive(t, c, bytes.Clone(r.Steps[s.FromStep].Datagrams[s.Datagram])))
	default:
		t.Fatalf("unknown op %q", s.Op)
	}
	if s.State != nil {
		require.Equal(t, s.State, stateOf(t, c))
	}
}

func (r *replay) expectSent(t *testing.T, s step, datagram []byte) {
	parts := [][]byte{datagram}
	if s.Side == "server" {
		parts = r.splitter.Split(datagram, oob.MaxWhole)
	}
	require.Len(t, parts, len(s.Datagrams))
	for i, part := range parts {
		require.Equal(t, s.Datagrams[i], hexBytes(part))
	}
}

func (r *replay) receive(t *testing.T, c *Channel, datagram []byte) []delivered {
	if oob.IsPart(datagram) {
		var err error
		datagram, err = r.joiner.Add(datagram)
		require.NoError(t, err)
		if datagram == nil {
			return []delivered{}
		}
	}
	if _, ok := oob.Payload(datagram); ok {
		return []delivered{{Kind: "oob", Data: datagram}}
	}
	delivery, err := c.Receive(r.now, datagram)
	if err != nil {
		require.ErrorIs(t, err, ErrStale)
		return []delivered{}
	}
	got := []delivered{{Kind: "msg", Data: delivery.Payload}}
	if delivery.Transfer != nil {
		got = append(got, delivered{Kind: "fragmsg", Data: delivery.Transfer})
	}
	if delivery.File != nil {
		got = append(got, delivered{Kind: "file", Name: delivery.File.Name, Data: delivery.File.Data})
	}
	return got
}

func stateOf(t *testing.T, c *Channel) map[string]int64 {
	block := c.block
	if c.fragmented && len(block) > 0 {
		var err error
		_, block, err = parseDescriptors(block)
		require.NoError(t, err)
	}
	bit := map[bool]int64{true: 1}
	return map[string]int64{
		"out_seq": int64(c.outSeq), "in_seq": int64(c.inSeq), "in_ack": int64(c.inAck),
		"out_rel_bit": bit[c.outBit], "in_rel_bit": bit[c.inBit], "in_rel_ack": bit[c.ackBit],
		"last_rel_seq": int64(c.lastReliable), "inflight_len": int64(len(block)),
	}
}
