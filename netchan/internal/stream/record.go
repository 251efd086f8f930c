package stream

import (
	"encoding/binary"
	"fmt"
)

// Each segment of the file stream is one record: a byte for its kind, and then its content.
// A file is a start record, and then records that yield its bytes until it has its size.
const (
	recordStart      = 1 // uvarint size, and the name
	recordPlain      = 2 // the file's next bytes
	recordDeflate    = 3 // a part of a compressed chunk
	recordDeflateEnd = 4 // its last part. It inflates to maxChunk bytes, or to the rest of the file if that is less.
	recordCancel     = 5 // nothing: the file ends here, and is discarded
)

const (
	// maxChunk is how much of a file is compressed as one DEFLATE stream (RFC 1951). It bounds a step of inflating.
	maxChunk = 32 << 10
	// MaxFile is the largest file that can be sent.
	MaxFile = 1 << 30
)

func appendStart(dst []byte, name string, size int) []byte {
	return append(binary.AppendUvarint(append(dst, recordStart), uint64(size)), name...)
}

// parseStart reads the content of a start record.
func parseStart(content []byte) (name string, size int, err error) {
	length, n := binary.Uvarint(content)
	if n <= 0 || length > MaxFile {
		return "", 0, fmt.Errorf("%w: bad file header", ErrBroken)
	}
	return string(content[n:]), int(length), nil
}
