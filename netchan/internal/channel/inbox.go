package channel

import (
	"bytes"
	"encoding/binary"
	"fmt"
)

const (
	normalStream = iota
	fileStream
	streams
)

const (
	bzip2Marker      = "BZ2\x00"
	fileUncompressed = "uncompressed"
	fileCompressed   = "bz2"

	// descriptorSize is the length of a descriptor that has a fragment.
	descriptorSize = 9

	maxNormalFragments = 512
	// maxStockFragment is what the stock engine's buffer holds; only ReHLDS stops at MaxFragment.
	maxStockFragment = 1400
)

// descriptor locates one stream's fragment. On the wire it is 00 for none, or
// 01 and the four fields as u16. The index runs from 1, and the offset from the
// end of both descriptors.
type descriptor struct {
	count, index, offset, length int
}

func appendDescriptors(dst []byte, fragments [streams]descriptor) []byte {
	for _, f := range fragments {
		if f.count == 0 {
			dst = append(dst, 0)
			continue
		}
		dst = append(dst, 1)
		for _, field := range [...]int{f.count, f.index, f.offset, f.length} {
			dst = binary.LittleEndian.AppendUint16(dst, uint16(field))
		}
	}
	return dst
}

func parseDescriptors(body []byte) (fragments [streams]descriptor, rest []byte, err error) {
	end := 0
	for stream, maxCount := range [streams]int{maxNormalFragments, MaxFileFragments} {
		if len(body) > 0 && body[0] == 0 {
			body = body[1:]
			continue
		}
		if len(body) < descriptorSize {
			return fragments, nil, errMalformed
		}
		field := func(i int) int { return int(binary.LittleEndian.Uint16(body[1+2*i:])) }
		f := descriptor{field(0), field(1), field(2), field(3)}
		if f.index < 1 || f.index > f.count || f.count > maxCount ||
			f.length < 1 || f.length > maxStockFragment || f.offset < end {
			return fragments, nil, errMalformed
		}
		fragments[stream], end, body = f, f.offset+f.length, body[descriptorSize:]
	}
	if end > len(body) {
		return fragments, nil, errMalformed
	}
	return fragments, body, nil
}

// assembly joins one transfer. Blocks arrive once and in order, so fragments do too.
type assembly struct {
	data         []byte
	count, index int
}

func (a *assembly) advance(f descriptor) error {
	if f.index == 1 {
		*a = assembly{count: f.count}
	}
	if f.count != a.count || f.index != a.index+1 {
		return fmt.Errorf("%w: fragment %d of %d came after %d of %d", ErrBroken, f.index, f.count, a.index, a.count)
	}
	a.index++
	return nil
}

type inbox struct {
	normal, file assembly
	header       fileHeader
	compressed   compressedTransfers
}

type fileHeader struct {
	name       string
	size       int
	compressed bool
	refused    bool // too large: its fragments are acknowledged and thrown away
}

// receiving returns the progress of the incoming file.
func (c *Channel) receiving() Progress {
	in := &c.inbox
	if in.file.count == 0 || in.header.refused {
		return Progress{}
	}
	done := len(in.file.data)
	if in.header.compressed {
		done = int(int64(in.header.size) * int64(in.file.index) / int64(in.file.count))
	}
	return Progress{Name: in.header.name, Done: min(done, in.header.size), Total: in.header.size}
}

// accept cuts the fragments out of body and adds them to their transfers.
// One that is complete but compressed is left in in.compressed.
func (in *inbox) accept(config *Config, fragments [streams]descriptor, body []byte) (Delivery, error) {
	var delivery Delivery
	var err error
	// The later fragment goes first, which leaves the other's offset true.
	if f := fragments[fileStream]; f.count > 0 {
		delivery.File, err = in.acceptFile(config, f, body[f.offset:f.offset+f.length])
		if err != nil {
			return Delivery{}, err
		}
		body = append(body[:f.offset], body[f.offset+f.length:]...)
	}
	if f := fragments[normalStream]; f.count > 0 {
		delivery.Transfer, err = in.acceptNormal(f, body[f.offset:f.offset+f.length])
		if err != nil {
			return Delivery{}, err
		}
		body = append(body[:f.offset], body[f.offset+f.length:]...)
	}
	delivery.Payload = body
	return delivery, nil
}

func (in *inbox) acceptNormal(f descriptor, part []byte) ([]byte, error) {
	if err := in.normal.advance(f); err != nil {
		return nil, err
	}
	if len(in.normal.data)+len(part) > maxTransfer {
		return nil, fmt.Errorf("%w: a message is over %d bytes", ErrBroken, maxTransfer)
	}
	in.normal.data = append(in.normal.data, part...)
	if f.index < f.count {
		return nil, nil
	}
	data := in.normal.data
	in.normal = assembly{}
	if bytes.HasPrefix(data, []byte(bzip2Marker)) {
		in.compressed.messages = data
		return nil, nil
	}
	return data, nil
}

func (in *inbox) acceptFile(config *Config, f descriptor, part []byte) (*File, error) {
	err := in.file.advance(f)
	if err == nil && f.index == 1 {
		in.header, part, err = parseFileHeader(part, config.MaxFile)
	}
	if err != nil {
		return nil, err
	}
	if !in.header.refused {
		// The engine compresses only when that saves room, so the size bounds both forms.
		if len(in.file.data)+len(part) > in.header.size {
			return nil, fmt.Errorf("%w: a file is longer than its header says", ErrBroken)
		}
		in.file.data = append(in.file.data, part...)
	}
	if f.index < f.count {
		return nil, nil
	}
	file := &File{Name: in.header.name, Data: in.file.data}
	in.file = assembly{}
	if in.header.refused {
		file.Err = errFileTooLarge
		return file, nil
	}
	if in.header.compressed {
		in.compressed.file = file
		return nil, nil
	}
	return file, in.header.checkSize(file)
}

func (h *fileHeader) checkSize(file *File) error {
	if len(file.Data) != h.size {
		return fmt.Errorf("%w: a file is shorter than its header says", ErrBroken)
	}
	return nil
}

// parseFileHeader reads: str name, str "bz2" or "uncompressed", u32 original size.
func parseFileHeader(part []byte, maxFile int) (fileHeader, []byte, error) {
	name, rest, _ := bytes.Cut(part, []byte{0})
	method, rest, _ := bytes.Cut(rest, []byte{0})
	if len(rest) < 4 || string(method) != fileCompressed && string(method) != fileUncompressed {
		return fileHeader{}, nil, fmt.Errorf("%w: bad file header", ErrBroken)
	}
	header := fileHeader{name: string(name), compressed: string(method) == fileCompressed}
	if size := binary.LittleEndian.Uint32(rest); int64(size) <= int64(maxFile) {
		header.size = int(size)
	} else {
		header.refused = true
	}
	return header, rest[4:], nil
}
