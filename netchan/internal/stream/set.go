package stream

import "time"

// The windows, in segments. A server has many connections, so its windows are the smaller.
const (
	controlWindow       = 32
	serverWindow        = 256
	clientMessageWindow = 512
	maxWindow           = 1024 // that of the files to a client
)

// A Set is one end of a connection's streams, in both directions.
type Set struct {
	senders   [streamCount]sender
	receivers [streamCount]receiver
	readers   [Files]messageReader
	outFiles  fileSender
	inFiles   fileReceiver
	messages  []byte // what the latest packet completed

	// messageLead is how many more bytes messages have been sent lately than files. The one that is behind goes next.
	messageLead int
	// messagesFirst leaves files only the room that messages don't need.
	messagesFirst bool
	// reordering is the extra time that an overtaken segment is given to arrive.
	reordering time.Duration
	spurious   bool // since the last tick, a segment that was taken for lost has arrived

	// Resends counts the segments that were sent again.
	Resends uint64
}

// NewSet returns the streams of a server's or a client's end, which accepts files of up to maxFile bytes.
func NewSet(server bool, maxFile int) *Set {
	in := [streamCount]int{controlWindow, clientMessageWindow, maxWindow}
	out := [streamCount]int{controlWindow, serverWindow, serverWindow}
	if server {
		in, out = out, in
	}
	s := &Set{inFiles: fileReceiver{maxFile: maxFile}}
	for id := range streamCount {
		s.senders[id].window, s.receivers[id].window = out[id], in[id]
	}
	return s
}

// Queue adds a message, given in two parts, to [Control] or [Messages].
func (s *Set) Queue(id ID, head, data []byte) { s.senders[id].writeMessage(head, data) }

// Backlog returns the bytes of a stream of messages that have yet to be sent for the first time.
func (s *Set) Backlog(id ID) int { return s.senders[id].unsent }

// QueueFile adds a file, whose name must fit in a segment.
func (s *Set) QueueFile(name string, content Content) { s.outFiles.add(name, content) }

// CancelFile gives up the files of a name that are not yet sent in full, and reports whether there were any.
func (s *Set) CancelFile(name string) bool { return s.outFiles.cancel(name) }

// FileBacklog returns the number and total size of the files not yet sent in full.
func (s *Set) FileBacklog() (files, size int) { return len(s.outFiles.queue), s.outFiles.bytes }

// PutMessagesFirst ends the equal shares of messages and files. It is for a goodbye, which may not have the time for both.
func (s *Set) PutMessagesFirst() { s.messagesFirst = true }

// ControlDelivered reports whether the other end has consumed every control message that was queued.
func (s *Set) ControlDelivered() bool { return s.senders[Control].bytes.Len() == 0 }

// FilesDelivered reports whether the other end has consumed every file that was queued.
func (s *Set) FilesDelivered() bool {
	return s.senders[Files].bytes.Len() == 0 && !s.outFiles.pending()
}

// Progress returns that of the file being sent and of the one being received.
func (s *Set) Progress() (sending, receiving Progress) {
	return s.outFiles.progress(), s.inFiles.progress()
}

// Delivered reports whether the other end has consumed everything that was queued.
func (s *Set) Delivered() bool {
	for id := range s.senders {
		if s.senders[id].bytes.Len() > 0 {
			return false
		}
	}
	return !s.outFiles.pending()
}

// Idle reports whether there is nothing to send, to acknowledge or to wait for.
func (s *Set) Idle() bool {
	for id := range s.receivers {
		if r := &s.receivers[id]; r.ackPending || r.ackPacket != 0 {
			return false
		}
	}
	return s.Delivered()
}

// Release frees the buffers that a burst has left behind. Call it once the set has been idle for a while.
func (s *Set) Release() {
	for id := range s.senders {
		s.senders[id].release()
	}
	if cap(s.messages) > keptBytes {
		s.messages = nil
	}
}

// Receive takes the frames that [Split] found in a packet, whose sender had received packets up to highest. It returns
// the messages that they completed, end to end and valid until the next call, and the files. The error is [ErrBroken].
func (s *Set) Receive(frames []byte, highest uint32) (messages []byte, files []File, err error) {
	s.messages = s.messages[:0]
	for len(frames) > 0 && err == nil {
		var f frame
		f, frames, _, _ = parseFrame(frames)
		err = s.receiveFrame(f, highest)
	}
	return s.messages, s.takeFiles(), err
}

func (s *Set) receiveFrame(f frame, highest uint32) error {
	if f.ack {
		spurious, err := s.senders[f.stream].onAck(f, highest)
		s.spurious = s.spurious || spurious
		return err
	}
	return s.receivers[f.stream].onSegment(f, func(segment []byte) (taken bool, err error) {
		if f.stream == Files {
			var none Budget
			return s.inFiles.read(segment, &none)
		}
		s.messages, err = s.readers[f.stream].read(s.messages, segment)
		return true, err
	})
}

func (s *Set) takeFiles() []File {
	files := s.inFiles.ended
	s.inFiles.ended = nil
	return files
}

// Stalled reports whether a compressed file waits for [Set.Inflate]. Meanwhile its stream's window stands still.
func (s *Set) Stalled() bool { return s.receivers[Files].ready() }

// Inflate goes on with the file stream until the budget is spent, and returns the files that ended. The error is [ErrBroken].
func (s *Set) Inflate(budget *Budget) ([]File, error) {
	err := s.receivers[Files].drain(func(segment []byte) (bool, error) { return s.inFiles.read(segment, budget) })
	return s.takeFiles(), err
}
