package netchan

import (
	"errors"
	"fmt"
	"io/fs"
	"strings"

	"github.com/tickwire/tickwire/netchan/internal/channel"
	"github.com/tickwire/tickwire/netchan/internal/oob"
	"github.com/tickwire/tickwire/netchan/internal/stream"
)

// ErrCancelled is the Err of an [EventFile] whose sender cancelled it part of the way through.
var ErrCancelled = errors.New("cancelled by the sender")

// SendFile queues a file, which travels beside the messages and after earlier
// files. The name is a label: neither end opens a file by it. It must be a
// clean relative name, such as "maps/box.csv", or the error is [ErrInvalid].
// The sender is not told if the receiver finds the file too large.
func (c *Conn) SendFile(name string, data []byte) error {
	if err := c.checkFile(name, len(data)); err != nil {
		return err
	}
	if window := c.channel.Window; window != nil {
		window.Streams().QueueFile(name, stream.Plain(data))
		return nil
	}
	if !c.channel.QueueFile(name, data) {
		return fmt.Errorf("file %q is %w: the limit is %d fragments of %d bytes",
			name, ErrTooLarge, channel.MaxFileFragments, c.channel.FragmentSize)
	}
	return nil
}

// Compressed is a file's content, compressed for [Conn.SendCompressed]. It never changes, so any
// number of connections may send it at once, and none makes a copy. The zero value is an empty file.
type Compressed struct{ content stream.Content }

// Compress compresses a copy of data with DEFLATE. That takes tens of milliseconds for
// a megabyte, so call it as the game loads, or on another goroutine than the tick's.
func Compress(data []byte) Compressed { return Compressed{stream.Compress(data)} }

// SendCompressed is [Conn.SendFile] for a compressed file. The receiver gets the original
// bytes, and its MaxFile and both ends' progress count those. Classic mode sends the original.
func (c *Conn) SendCompressed(name string, file Compressed) error {
	if err := c.checkFile(name, file.content.Size()); err != nil {
		return err
	}
	if c.channel.Window == nil {
		return c.SendFile(name, file.content.Bytes())
	}
	c.channel.Window.Streams().QueueFile(name, file.content)
	return nil
}

// CancelFile cancels the files with this name that have not been sent in full, and reports whether there were any. If
// one had started, the receiver gets an [EventFile] with [ErrCancelled]. Classic mode cannot cancel.
func (c *Conn) CancelFile(name string) bool {
	return c.open() && c.channel.Window != nil && c.channel.Window.Streams().CancelFile(name)
}

// Files returns the progress of the file being sent and of the one being received.
func (c *Conn) Files() (sending, receiving Progress) {
	if !c.open() {
		return Progress{}, Progress{}
	}
	out, in := c.channel.Progress()
	return Progress(out), Progress(in)
}

// FilesDelivered reports whether the other end has acknowledged all of every file that was
// queued. In classic mode it is also false while a reliable message is on its way.
func (c *Conn) FilesDelivered() bool { return c.channel == nil || c.channel.FilesDelivered() }

// checkFile returns why a file cannot be queued, or nil.
func (c *Conn) checkFile(name string, size int) error {
	if !c.open() {
		return ErrNotConnected
	}
	if err := checkFileName(name); err != nil {
		return err
	}
	files, queued := c.channel.FileBacklog()
	if window := c.channel.Window; window != nil {
		files, queued = window.Streams().FileBacklog()
	}
	if files >= maxQueuedFiles || files > 0 && size > maxQueuedFileBytes-queued {
		return ErrBacklogFull
	}
	if size > stream.MaxFile {
		return fmt.Errorf("file %q is %w: the limit is %d bytes", name, ErrTooLarge, stream.MaxFile)
	}
	return nil
}

// checkFileName refuses what would be dangerous if an application did join it to a directory.
func checkFileName(name string) error {
	if len(name) > MaxFileName || name == "." || !fs.ValidPath(name) ||
		strings.ContainsAny(name, `\:`) || oob.Printable(name) != name {
		return fmt.Errorf("%w: file name %q is not a clean relative name of up to %d bytes", ErrInvalid, name, MaxFileName)
	}
	return nil
}

// pushFiles adds an event for each file that a packet has ended.
func (q *eventQueue) pushFiles(peer *Peer, delivery channel.Delivery) {
	if delivery.File != nil {
		q.push(fileEvent(peer, *delivery.File))
	}
	for _, file := range delivery.Files {
		q.push(fileEvent(peer, file))
	}
}

func fileEvent(peer *Peer, file channel.File) Event {
	event := Event{Kind: EventFile, Peer: peer}
	event.Err = checkFileName(file.Name)
	if event.Err != nil {
		return event
	}
	event.Name, event.Data = file.Name, file.Data
	switch {
	case errors.Is(file.Err, stream.ErrCancelled):
		event.Err = fmt.Errorf("file %q was %w", file.Name, ErrCancelled)
	case file.Err != nil:
		event.Err = fmt.Errorf("file %q is %w", file.Name, ErrTooLarge)
	}
	return event
}
