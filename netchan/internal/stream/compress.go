package stream

import (
	"bytes"
	"compress/flate"
	"errors"
	"fmt"
	"io"
	"slices"
)

// Content is a file's bytes, ready to send. It is never changed, so connections may share one.
type Content struct {
	chunks []chunk
	size   int
}

// A chunk is a stretch of a file as it travels.
type chunk struct {
	data     []byte
	size     int // before compression
	deflated bool
}

// Plain returns a copy of data that travels as it is.
func Plain(data []byte) Content {
	return Content{[]chunk{{data: bytes.Clone(data), size: len(data)}}, len(data)}
}

// Compress returns a compressed copy of data. A chunk that would not shrink is left as it is.
func Compress(data []byte) Content {
	content := Content{size: len(data)}
	var out bytes.Buffer
	// The level is valid and the buffer takes everything, so nothing here can fail.
	deflater, _ := flate.NewWriter(&out, flate.DefaultCompression)
	for plain := range slices.Chunk(data, maxChunk) {
		out.Reset()
		deflater.Reset(&out)
		_, _ = deflater.Write(plain)
		_ = deflater.Close()
		if out.Len() < len(plain) {
			content.chunks = append(content.chunks, chunk{bytes.Clone(out.Bytes()), len(plain), true})
		} else {
			content.chunks = append(content.chunks, chunk{bytes.Clone(plain), len(plain), false})
		}
	}
	return content
}

// Size returns the length of the file.
func (c Content) Size() int { return c.size }

// Bytes returns a new copy of the file.
func (c Content) Bytes() []byte {
	var z inflater
	data := make([]byte, 0, c.size)
	for _, chunk := range c.chunks {
		if chunk.deflated {
			data, _ = z.inflate(data, chunk.data, chunk.size) // Compress made it
		} else {
			data = append(data, chunk.data...)
		}
	}
	return data
}

// An inflater inflates one chunk after another with the same tables.
type inflater struct {
	source bytes.Reader
	reader io.Reader
}

// inflate appends a chunk to dst. It must come to exactly size bytes.
func (z *inflater) inflate(dst, deflated []byte, size int) ([]byte, error) {
	z.source.Reset(deflated)
	if resetter, ok := z.reader.(flate.Resetter); ok {
		_ = resetter.Reset(&z.source, nil) // it reads nothing yet
	} else {
		z.reader = flate.NewReader(&z.source)
	}
	start := len(dst)
	dst = slices.Grow(dst, size)[:start+size]
	if _, err := io.ReadFull(z.reader, dst[start:]); err != nil {
		return nil, fmt.Errorf("%w: a file does not inflate: %w", ErrBroken, err)
	}
	var extra [1]byte
	if n, err := z.reader.Read(extra[:]); n > 0 || !errors.Is(err, io.EOF) {
		return nil, fmt.Errorf("%w: a chunk of a file inflates past %d bytes", ErrBroken, size)
	}
	return dst, nil
}
