package channel

import (
	"time"

	"github.com/tickwire/tickwire/netchan/internal/stream"
)

// This file has the questions that a channel answers in either mode.

type (
	// File is a transfer on the file stream that has ended.
	File = stream.File
	// Progress tells how far a file has come.
	Progress = stream.Progress
)

// errFileTooLarge is the Err of a [File] that was discarded for its size.
var errFileTooLarge = stream.ErrFileTooLarge

// Choked reports whether the rate forbids a packet of unreliable messages now.
func (c *Channel) Choked(now time.Time) bool {
	if c.Window != nil {
		return c.Window.choked(now)
	}
	return !c.clearTime.Before(now)
}

// Delivered reports whether all reliable data, files too, has been acknowledged.
func (c *Channel) Delivered() bool {
	if c.Window != nil {
		return !c.Window.busy || c.Window.streams.Delivered()
	}
	return len(c.block) == 0 && c.outbox.empty()
}

// FilesDelivered reports whether every file has been acknowledged. The engine's reliable block does not tell files from messages.
func (c *Channel) FilesDelivered() bool {
	if c.Window != nil && c.Window.busy {
		return c.Window.streams.FilesDelivered()
	}
	return c.Delivered()
}

// Backlog returns the bytes of messages that have yet to be sent for the first time, without the control messages.
func (c *Channel) Backlog() int {
	if c.Window != nil && c.Window.busy {
		return c.Window.streams.Backlog(stream.Messages)
	}
	return len(c.outbox.backlog) - c.outbox.head
}

// Progress returns that of the file being sent and of the one being received.
func (c *Channel) Progress() (sending, receiving Progress) {
	if c.Window != nil && c.Window.streams != nil {
		return c.Window.streams.Progress()
	}
	return c.sending(), c.receiving()
}

// Insist lets the next packet carry reliable data whatever the rate says, and reports whether there is any.
func (c *Channel) Insist(now time.Time) bool {
	if c.Window == nil {
		return c.Prepare() > 0
	}
	c.Window.Tick(now)
	c.Window.insisting = c.Window.backlogged()
	return c.Window.insisting
}
