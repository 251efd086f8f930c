package channel

import (
	"bytes"
	"compress/bzip2"
	"fmt"
	"io"
	"time"
)

// A few bytes of bzip2 can cost milliseconds, so a server inflates only so often for each client.
const (
	inflateInterval = 250 * time.Millisecond
	inflateBurst    = 16
)

// compressedTransfers holds what one reliable block completed, until the limits allow it to be inflated.
//
// Meanwhile the channel goes on receiving, but repeats the acknowledgement from before that block.
// The sender therefore neither resends the block nor starts another, and is slowed with nothing lost.
type compressedTransfers struct {
	messages []byte // with the marker
	file     *File
	ack      uint32    // the second word of the packets that are sent meanwhile
	spent    time.Time // until when this channel's allowance is used up
}

// Stalled reports whether a compressed transfer waits for [Channel.Inflate], or for [Window.Inflate].
func (c *Channel) Stalled() bool {
	if c.Window != nil {
		return c.Window.streams != nil && c.Window.streams.Stalled()
	}
	return c.inbox.compressed.messages != nil || c.inbox.compressed.file != nil
}

// Inflate returns the waiting transfers that the limits allow now. The error is [ErrBroken].
func (c *Channel) Inflate(now time.Time) (Delivery, error) { return c.inflateInto(now, Delivery{}) }

func (c *Channel) inflateInto(now time.Time, delivery Delivery) (Delivery, error) {
	if !c.Stalled() {
		return delivery, nil
	}
	if c.Keys != nil {
		return Delivery{}, fmt.Errorf("%w: sealed mode has no compression", ErrBroken)
	}
	waiting := &c.inbox.compressed
	if waiting.messages != nil && c.chargeInflation(now) {
		messages, err := inflate(waiting.messages[len(bzip2Marker):], maxTransfer)
		if err != nil {
			return Delivery{}, err
		}
		delivery.Transfer, waiting.messages = messages, nil
	}
	if waiting.file != nil && c.chargeInflation(now) {
		data, err := inflate(waiting.file.Data, c.inbox.header.size)
		if err != nil {
			return Delivery{}, err
		}
		delivery.File, waiting.file = &File{Name: waiting.file.Name, Data: data}, nil
		if err := c.inbox.header.checkSize(delivery.File); err != nil {
			return Delivery{}, err
		}
	}
	c.ackPending = c.ackPending || !c.Stalled()
	return delivery, nil
}

// chargeInflation counts one transfer against a server's limits, unless one of them forbids it.
func (c *Channel) chargeInflation(now time.Time) bool {
	if !c.Server {
		return true
	}
	ahead := max(c.inbox.compressed.spent.Sub(now), 0) + inflateInterval
	if ahead > inflateBurst*inflateInterval || c.MayInflate != nil && !c.MayInflate() {
		return false
	}
	c.inbox.compressed.spent = now.Add(ahead)
	return true
}

func inflate(compressed []byte, limit int) ([]byte, error) {
	data, err := io.ReadAll(io.LimitReader(bzip2.NewReader(bytes.NewReader(compressed)), int64(limit)+1))
	if err != nil {
		return nil, fmt.Errorf("%w: %w", ErrBroken, err)
	}
	if len(data) > limit {
		return nil, fmt.Errorf("%w: a transfer inflates past %d bytes", ErrBroken, limit)
	}
	return data, nil
}
