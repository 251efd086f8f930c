package stream

import "slices"

// Progress tells how far a file has come. Name is empty when there is none.
type Progress struct {
	Name        string
	Done, Total int
}

// A fileSender turns the queued files into records, one for each segment that there is room for.
type fileSender struct {
	queue         []outFile
	bytes         int  // the sizes of the queued files
	cancelPending bool // a file that had started was taken out of the queue
}

type outFile struct {
	name    string
	start   []byte  // its first record, until that is sent
	chunks  []chunk // those not yet sent in full
	taken   int     // of the first chunk
	done    int     // the size of the chunks before that
	size    int
	started bool
}

func (f *fileSender) add(name string, content Content) {
	file := outFile{name: name, start: appendStart(nil, name, content.size), chunks: content.chunks, size: content.size}
	f.queue = append(f.queue, file)
	f.bytes += content.size
}

func (f *fileSender) pending() bool { return f.cancelPending || len(f.queue) > 0 }

// cancel takes the files of a name out of the queue, and reports whether there were any.
func (f *fileSender) cancel(name string) bool {
	found := false
	for i, file := range slices.Backward(f.queue) {
		if file.name == name {
			found, f.cancelPending = true, f.cancelPending || file.started
			f.remove(i)
		}
	}
	return found
}

func (f *fileSender) remove(i int) {
	f.bytes -= f.queue[i].size
	f.queue = slices.Delete(f.queue, i, i+1)
	if len(f.queue) == 0 {
		f.queue = nil
	}
}

// writeRecord writes the next record to a stream, unless it needs more than room bytes. A record must be pending.
func (f *fileSender) writeRecord(s *sender, room int) {
	if f.cancelPending {
		f.cancelPending = false
		s.write([]byte{recordCancel})
		return
	}
	file := &f.queue[0]
	switch {
	case file.started:
		file.writePart(s, room-1)
	case len(file.start) <= room:
		s.write(file.start)
		file.started = true
	default:
		return
	}
	if file.done == file.size {
		f.remove(0)
	}
}

func (f *outFile) writePart(s *sender, room int) {
	chunk := f.chunks[0]
	part := chunk.data[f.taken:min(f.taken+room, len(chunk.data))]
	f.taken += len(part)
	last := f.taken == len(chunk.data)
	kind := byte(recordPlain)
	switch {
	case chunk.deflated && last:
		kind = recordDeflateEnd
	case chunk.deflated:
		kind = recordDeflate
	}
	s.write([]byte{kind})
	s.write(part)
	if last {
		f.chunks, f.taken, f.done = f.chunks[1:], 0, f.done+chunk.size
	}
}

func (f *fileSender) progress() Progress {
	if len(f.queue) == 0 {
		return Progress{}
	}
	file := &f.queue[0]
	done := file.done
	if file.taken > 0 {
		chunk := file.chunks[0]
		done += int(int64(chunk.size) * int64(file.taken) / int64(len(chunk.data)))
	}
	return Progress{file.name, done, file.size}
}
