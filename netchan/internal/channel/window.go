package channel

import (
	"encoding/binary"
	"time"

	"github.com/tickwire/tickwire/netchan/internal/congestion"
	"github.com/tickwire/tickwire/netchan/internal/stream"
)

// This file has the packets of a sealed channel. Their header is the engine's, with other meanings for the flags.
//
//	u32  bits 0-29 sequence, bit 30 a loss report follows, bit 31 frames follow
//	u32  bits 0-29 highest sequence received, bits 30-31 zero
//	u32  the connection id, from a client
//	     encrypted: [u16 packets missed so far] [frames] [unreliable messages]
//	     the tag
//
// The nonce is the sequence, and everything before the encrypted part is associated data.
const (
	reportFlag = fragmentFlag
	framesFlag = reliableFlag
	reportSize = 2
)

// Window is the part of a sealed [Channel] that takes the place of the engine's reliable block and choke.
type Window struct {
	channel *Channel
	streams *stream.Set // nil until there is reliable data
	busy    bool        // the streams are not idle
	pacing

	seen replayWindow
	// missed counts the other end's packets that have not come, and wraps. Packets report it from when
	// it changes until reportPacket, the first to do so, or a later one has been acknowledged.
	missed, theirMissed uint16
	reportPending       bool
	reportPacket        uint32

	// ReliableBytes counts the bytes that segments have added to the traffic, with [UDPOverhead] for a packet of their own.
	ReliableBytes uint64
}

func newWindow(c *Channel) *Window {
	return &Window{channel: c, pacing: pacing{clock: firstTick, tick: firstTick, path: congestion.NewController()}}
}

// Streams returns the reliable streams, to queue data on them.
func (w *Window) Streams() *stream.Set {
	if w.streams == nil {
		w.streams = stream.NewSet(w.channel.Server, w.channel.MaxFile)
	}
	w.busy = true
	return w.streams
}

// AckPending reports whether the other end waits to hear of its reliable data.
func (w *Window) AckPending() bool { return w.busy && w.streams.AckPending() }

// Ready reports whether there is reliable data that may be sent now.
func (w *Window) Ready() bool { return w.busy && w.streams.Ready(w.allowance()) }

// Urgent returns the room, up to limit, to keep for the acknowledgements and messages that may be sent now.
func (w *Window) Urgent(limit int) int {
	if !w.busy {
		return 0
	}
	return w.streams.Urgent(w.allowance(), limit)
}

// AppendPacket appends a packet of unreliable messages, with as much reliable data as is allowed and fits beside
// them in a body of room bytes. Call [Window.Tick] first.
func (w *Window) AppendPacket(dst []byte, now time.Time, unreliable []byte, room int) []byte {
	c := w.channel
	if c.outSeq >= sequenceMask-1 {
		panic("channel: packet sent after the sequence numbers ran out")
	}
	w.path.Prefetch()
	start := len(dst)
	dst = binary.LittleEndian.AppendUint32(binary.LittleEndian.AppendUint32(dst, 0), c.inSeq)
	if !c.Server {
		dst = binary.LittleEndian.AppendUint32(dst, c.Keys.ID)
	}
	body, flags := len(dst), uint32(0)
	room -= len(unreliable)
	// On the narrowest path a full segment leaves no room for a report, so none is repeated in a packet that could hold one.
	if room >= reportSize && (w.reportPending || w.reportPacket > c.inAck && !w.Ready()) {
		dst, flags = binary.LittleEndian.AppendUint16(dst, w.missed), reportFlag
		if w.reportPending {
			w.reportPending, w.reportPacket = false, c.outSeq
		}
	}
	segments := 0
	if frames := len(dst); w.busy {
		dst, segments = w.streams.AppendFrames(dst, room-(frames-body), w.allowance(), c.outSeq, w.clock)
		if len(dst) > frames {
			flags |= framesFlag
		}
		c.Resends = w.streams.Resends
	}
	binary.LittleEndian.PutUint32(dst[start:], c.outSeq|flags)
	dst = append(append(dst, unreliable...), make([]byte, TagSize)...)
	plain := dst[body : len(dst)-TagSize]
	c.Keys.Send.Seal(plain[:0], c.nonceFor(c.outSeq), plain, dst[start:body])

	size := len(dst) - start
	if segments > 0 && len(unreliable) == 0 {
		segments = size + UDPOverhead
	}
	w.ReliableBytes += uint64(segments)
	w.charge(c.outSeq, size+UDPOverhead, segments)
	c.countSent(now, size)
	c.outSeq++
	return dst
}

// receive decodes a packet in place. Any sequence above the last is in range, since only the other end can seal one.
func (w *Window) receive(now time.Time, packet []byte) (Delivery, error) {
	c := w.channel
	first, ack := binary.LittleEndian.Uint32(packet), binary.LittleEndian.Uint32(packet[4:])
	sequence := first & sequenceMask
	late := sequence <= c.inSeq
	switch {
	case ack > sequenceMask:
		return Delivery{}, errMalformed
	case late && (first&framesFlag == 0 || sequence == 0 || !w.seen.isNew(sequence, c.inSeq)):
		return Delivery{}, ErrStale
	case ack >= c.outSeq:
		return Delivery{}, ErrJump
	}
	w.path.Prefetch()
	plain, err := c.open(packet, sequence)
	if err != nil {
		return Delivery{}, err
	}
	body, err := parseBody(plain, first, w.theirMissed)
	if err != nil {
		return Delivery{}, err
	}

	w.seen.add(sequence, c.inSeq)
	delivery := Delivery{Late: late}
	if late {
		w.missed, w.reportPending = w.missed-1, true
		c.BytesReceived += uint64(len(packet)) // the packet stays counted as lost, since its unreliable messages are
	} else {
		w.noteNewest(now, sequence, ack, body.missed, len(packet))
		delivery.Payload = body.unreliable
	}
	if len(body.frames) > 0 {
		delivery.Reliable, delivery.Files, err = w.Streams().Receive(body.frames, ack)
	}
	return delivery, err
}

type windowBody struct {
	missed             uint16
	frames, unreliable []byte
}

// parseBody splits a decrypted body by the flags in the header's first word. Missed is the count to assume if it has no report.
func parseBody(plain []byte, flags uint32, missed uint16) (windowBody, error) {
	body := windowBody{missed: missed, unreliable: plain}
	if flags&reportFlag != 0 {
		if len(plain) < reportSize {
			return body, errMalformed
		}
		body.missed, body.unreliable = binary.LittleEndian.Uint16(plain), plain[reportSize:]
	}
	if flags&framesFlag != 0 {
		var err error
		body.frames, body.unreliable, err = stream.Split(body.unreliable)
		if err != nil {
			return body, errMalformed
		}
	}
	return body, nil
}

// noteNewest measures the link by a packet that is newer than any before.
func (w *Window) noteNewest(now time.Time, sequence, ack uint32, theirMissed uint16, size int) {
	c := w.channel
	w.setClock(now)
	if now.Sub(c.LastHeard) > outage {
		w.path.OnResume(w.clock)
	}
	gap := sequence - c.inSeq - 1
	if gap > 0 {
		w.missed, w.reportPending = w.missed+uint16(gap), true
	}
	c.received(now, gap, size)
	c.inSeq = sequence
	if ack <= c.inAck {
		return
	}
	w.path.OnLoss(int(ack-c.inAck), int(int16(theirMissed-w.theirMissed)))
	c.inAck, w.theirMissed = ack, theirMissed
	if rtt, ok := w.path.OnAck(w.clock, ack); ok {
		c.addRTT(rtt)
	}
}

// Inflate goes on with a compressed file that has left the channel [Channel.Stalled]. The error is [ErrBroken].
func (w *Window) Inflate(budget *stream.Budget) (Delivery, error) {
	files, err := w.Streams().Inflate(budget)
	return Delivery{Files: files}, err
}
