package stream

import (
	"errors"
	"fmt"
)

// Why a [File] was discarded.
var (
	ErrFileTooLarge = errors.New("file too large")
	ErrCancelled    = errors.New("file canceled")
)

// File is a transfer that has ended. The receiver owns Data.
type File struct {
	Name string
	Data []byte
	Err  error
}

// A Budget is the work of inflating that may still be done. A chunk costs
// maxChunk, and compressedByteCost for each of its compressed bytes.
type Budget int

const (
	// TickBudget is the work that fits in one tick: a megabyte at the most.
	TickBudget Budget = 1 << 20
	// compressedByteCost is high because a few bytes of DEFLATE can ask for new Huffman tables and yield nothing.
	compressedByteCost = 16
)

// A fileReceiver joins records into files.
type fileReceiver struct {
	maxFile int
	file    *inFile // nil between files
	ended   []File
}

type inFile struct {
	File
	size, done int
	deflated   []byte // the parts so far of a compressed chunk
	inflater   inflater
}

// read takes a record. It reports false, and changes nothing, if that calls for inflating and the budget is spent.
func (r *fileReceiver) read(record []byte, budget *Budget) (taken bool, err error) {
	kind, content, file := record[0], record[1:], r.file
	switch {
	case kind == recordStart && file == nil:
		err = r.start(content)
	case file == nil:
		err = fmt.Errorf("%w: a record of kind %d came between files", ErrBroken, kind)
	case kind == recordCancel && len(content) == 0:
		file.Data, file.Err, file.done = nil, ErrCancelled, file.size
	case kind == recordPlain && len(file.deflated) == 0:
		err = file.addPlain(content)
	case kind == recordDeflate:
		err = file.addDeflated(content)
	case kind == recordDeflateEnd && file.Err == nil && *budget <= 0:
		return false, nil
	case kind == recordDeflateEnd:
		err = file.endChunk(content, budget)
	default:
		err = fmt.Errorf("%w: a record of kind %d came inside a file", ErrBroken, kind)
	}
	if err == nil && r.file.done == r.file.size {
		r.ended, r.file = append(r.ended, r.file.File), nil
	}
	return true, err
}

// start begins a file. One that is too large is acknowledged like any other, but neither kept nor inflated.
func (r *fileReceiver) start(content []byte) error {
	name, size, err := parseStart(content)
	if err != nil {
		return err
	}
	r.file = &inFile{File: File{Name: name}, size: size}
	if size > r.maxFile {
		r.file.Err = ErrFileTooLarge
	}
	return nil
}

func (f *inFile) addPlain(part []byte) error {
	if len(part) > f.size-f.done {
		return fmt.Errorf("%w: a file is longer than its header says", ErrBroken)
	}
	f.done += len(part)
	if f.Err == nil {
		f.reserve()
		f.Data = append(f.Data, part...)
	}
	return nil
}

// reserve makes room for the first f.done bytes. The room doubles up to the file's size, so a header alone costs nothing.
func (f *inFile) reserve() {
	if f.done > cap(f.Data) {
		f.Data = append(make([]byte, 0, f.done+min(f.done, f.size-f.done)), f.Data...)
	}
}

func (f *inFile) chunkSize() int { return min(maxChunk, f.size-f.done) }

func (f *inFile) addDeflated(part []byte) error {
	if len(f.deflated)+len(part) >= f.chunkSize() {
		return fmt.Errorf("%w: a compressed chunk is no shorter than its content", ErrBroken)
	}
	f.deflated = append(f.deflated, part...)
	return nil
}

func (f *inFile) endChunk(part []byte, budget *Budget) error {
	err := f.addDeflated(part)
	if err != nil {
		return err
	}
	size := f.chunkSize()
	f.done += size
	if f.Err == nil {
		*budget -= Budget(maxChunk + compressedByteCost*len(f.deflated)) // even a short chunk pays for clearing the tables
		f.reserve()
		f.Data, err = f.inflater.inflate(f.Data, f.deflated, size)
	}
	f.deflated = f.deflated[:0]
	return err
}

func (r *fileReceiver) progress() Progress {
	if r.file == nil || r.file.Err != nil {
		return Progress{}
	}
	return Progress{r.file.Name, r.file.done, r.file.size}
}
