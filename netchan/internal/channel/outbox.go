package channel

import (
	"bytes"
	"encoding/binary"
	"slices"
)

const (
	// MaxFileFragments is the stock engine's limit on the pieces of one file.
	MaxFileFragments = 25000
	// keptBacklog is the most capacity that an empty backlog holds on to.
	keptBacklog = 4096
)

// outbox is the reliable data that is not yet in flight.
type outbox struct {
	backlog []byte // the runs, end to end, from offset head
	head    int
	runs    []run
	index   int // fragments of runs[0] already taken

	files       []outFile
	fileBytes   int
	fileSkipped bool // the last block had no room for the file
}

// run is whole messages that travel as one block or as one transfer.
type run struct {
	size       int
	fragmented bool
}

type outFile struct {
	name   string
	stream []byte // header and data
	header int
	taken  int
	index  int
}

// FileBacklog returns the number and total size of the files not yet fully sent.
func (c *Channel) FileBacklog() (files, size int) { return len(c.outbox.files), c.outbox.fileBytes }

// Queue adds one reliable message, given in parts, of less than maxTransfer bytes.
func (c *Channel) Queue(parts ...[]byte) {
	o := &c.outbox
	start := len(o.backlog)
	for _, part := range parts {
		o.backlog = append(o.backlog, part...)
	}
	o.addRun(start, len(o.backlog)-start > maxBlock)
}

// addRun records the backlog from start on.
func (o *outbox) addRun(start int, fragmented bool) {
	if fragmented && bytes.HasPrefix(o.backlog[start:], []byte(bzip2Marker)) {
		o.backlog = slices.Insert(o.backlog, start, nop) // or the receiver would inflate it
	}
	size := len(o.backlog) - start
	if n := len(o.runs); n > 0 && !fragmented {
		if last := &o.runs[n-1]; !last.fragmented && last.size+size <= maxBlock {
			last.size += size
			return
		}
	}
	o.runs = append(o.runs, run{size, fragmented})
}

// QueueFile copies a file into the queue. It reports false if the file needs
// too many fragments, or if its name does not fit in the first.
func (c *Channel) QueueFile(name string, data []byte) bool {
	stream := append([]byte(name), "\x00"+fileUncompressed+"\x00"...)
	stream = binary.LittleEndian.AppendUint32(stream, uint32(len(data)))
	header := len(stream)
	if header > c.FragmentSize || pieces(header+len(data), c.FragmentSize) > MaxFileFragments {
		return false
	}
	c.outbox.files = append(c.outbox.files, outFile{name: name, stream: append(stream, data...), header: header})
	c.outbox.fileBytes += len(data)
	return true
}

// sending returns the progress of the file at the head of the queue.
func (c *Channel) sending() Progress {
	if len(c.outbox.files) == 0 {
		return Progress{}
	}
	file := &c.outbox.files[0]
	return Progress{Name: file.name, Done: max(0, file.taken-file.header), Total: len(file.stream) - file.header}
}

func pieces(size, each int) int { return (size + each - 1) / each }

func (o *outbox) empty() bool { return len(o.runs) == 0 && len(o.files) == 0 }

// appendBlock moves the next block to dst, and reports whether it starts with descriptors.
func (o *outbox) appendBlock(dst []byte, fragmentSize, sharedSize int) ([]byte, bool) {
	var fragments [streams]descriptor
	var messages, filePart []byte
	// Messages and a file that don't fit together take turns, so neither starves.
	if len(o.runs) > 0 && !o.fileSkipped {
		messages, fragments[normalStream] = o.takeMessages(fragmentSize)
	}
	if len(o.files) > 0 {
		file := &o.files[0]
		length := min(fragmentSize, len(file.stream)-file.taken)
		o.fileSkipped = len(messages)+length > sharedSize
		if !o.fileSkipped {
			filePart, fragments[fileStream] = o.takeFilePart(length, fragmentSize)
			fragments[fileStream].offset = len(messages)
		}
	}
	fragmented := fragments != [streams]descriptor{}
	if fragmented {
		dst = appendDescriptors(dst, fragments)
	}
	dst = append(append(dst, messages...), filePart...)
	o.compact()
	return dst, fragmented
}

func (o *outbox) takeMessages(fragmentSize int) ([]byte, descriptor) {
	next := o.runs[0]
	length := next.size
	var fragment descriptor
	if next.fragmented {
		length = min(fragmentSize, next.size-o.index*fragmentSize)
		o.index++
		fragment = descriptor{count: pieces(next.size, fragmentSize), index: o.index, length: length}
	}
	if fragment.index == fragment.count {
		o.runs = slices.Delete(o.runs, 0, 1)
		o.index = 0
	}
	o.head += length
	return o.backlog[o.head-length : o.head], fragment
}

func (o *outbox) takeFilePart(length, fragmentSize int) ([]byte, descriptor) {
	file := &o.files[0]
	part := file.stream[file.taken : file.taken+length]
	file.taken += length
	file.index++
	fragment := descriptor{count: pieces(len(file.stream), fragmentSize), index: file.index, length: length}
	if file.taken == len(file.stream) {
		o.fileBytes -= len(file.stream) - file.header
		o.files = slices.Delete(o.files, 0, 1)
	}
	return part, fragment
}

// compact reclaims the front of the backlog once half of it has been taken.
func (o *outbox) compact() {
	if 2*o.head < len(o.backlog) {
		return
	}
	o.backlog = o.backlog[:copy(o.backlog, o.backlog[o.head:])]
	o.head = 0
	if len(o.backlog) == 0 && cap(o.backlog) > keptBacklog {
		o.backlog = nil
	}
}
