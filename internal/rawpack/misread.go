package rawpack

import "errors"

// What all readings of some data may declare together, beyond a share that grows with its length.
const (
	spareElements = 128
	spareBytes    = 1024
)

// misreadsCheaply reports whether msgpack allocates in proportion to data however it misreads the
// extensions. It visits every byte that some reading takes for a header, and adds up what they
// declare. A misreading can leave any container open, so each of them counts as a level of nesting.
func misreadsCheaply(data []byte) bool {
	elements, bytes, levels := int64(len(data))+spareElements, 2*int64(len(data))+spareBytes, MaxNesting
	isHeader := make([]bool, len(data))
	reach := func(at int64) {
		if at < int64(len(data)) {
			isHeader[at] = true
		}
	}
	reach(0)
	for at := range data {
		if !isHeader[at] || data[at] == neverUsed {
			continue
		}
		h, err := ParseHeader(data[at:])
		if errors.Is(err, ErrTruncated) {
			continue
		}
		body, length := int64(at+h.Size), int64(h.Length)
		switch h.Family {
		case Array:
			elements, levels = elements-length, levels-1
			reach(body)
		case Map:
			elements, levels = elements-2*length, levels-1
			reach(body)
		default:
			bytes -= length
			reach(body + length)
		}
		if h.Family == Extension && body < int64(len(data)) && mayBeRead(int8(data[body-1]), data[body]) {
			levels--
			reach(body)
		}
		if elements < 0 || bytes < 0 || levels < 0 {
			return false
		}
	}
	return true
}
