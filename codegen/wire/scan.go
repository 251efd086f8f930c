package wire

import "fmt"

// family is a group of MessagePack formats that are laid out alike after their header.
type family uint8

const (
	familyScalar family = iota // the header is the whole value
	familyString
	familyBinary
	familyExtension
	familyArray
	familyMap
)

// header describes the start of a value.
type header struct {
	family family
	size   int    // of the header
	length uint64 // what follows it: bytes, elements or entries
}

func parseHeader(data []byte) (header, error) {
	if len(data) == 0 {
		return header{}, ErrTruncated
	}
	h := header{size: 1}
	width := 0 // of the length that follows the tag
	switch tag := data[0]; {
	case tag < tagFixMap || tag >= tagNegative || tag == tagNil || tag == tagFalse || tag == tagTrue:
	case tag < tagFixArray:
		h.family, h.length = familyMap, uint64(tag&15)
	case tag < tagFixStr:
		h.family, h.length = familyArray, uint64(tag&15)
	case tag < tagNil:
		h.family, h.length = familyString, uint64(tag&31)
	case tag < tagBin8:
		return header{}, fmt.Errorf("%w: no value starts with %#x", ErrMalformed, tag)
	case tag <= tagBin32:
		h.family, width = familyBinary, 1<<(tag-tagBin8)
	case tag <= tagExt32:
		h.family, h.size, width = familyExtension, 2, 1<<(tag-tagExt8)
	case tag <= tagFloat64:
		h.size += 4 << (tag - tagFloat32)
	case tag <= tagInt64:
		h.size += 1 << (tag & 3)
	case tag <= tagFixExt16:
		h.family, h.size, h.length = familyExtension, 2, 1<<(tag-tagFixExt1)
	case tag <= tagStr32:
		h.family, width = familyString, 1<<(tag-tagStr8)
	case tag <= tagArray32:
		h.family, width = familyArray, 2<<(tag-tagArray16)
	default:
		h.family, width = familyMap, 2<<(tag-tagMap16)
	}
	h.size += width
	if h.size > len(data) {
		return header{}, ErrTruncated
	}
	for _, b := range data[1 : 1+width] {
		h.length = h.length<<8 | uint64(b)
	}
	return h, nil
}

// Size returns the length of the first value in data. It checks every length in the value
// against the input, and its depth against [MaxNesting]. It allocates only for an error.
func Size(data []byte) (int, error) {
	if len(data) > 0 {
		tag := data[0]
		if int8(tag) >= -32 {
			return 1, nil
		}
		if n := 1 + 1<<(tag&3); tag >= tagUint8 && tag <= tagInt64 && n <= len(data) {
			return n, nil
		}
	}
	return sizeAt(data, 0)
}

func sizeAt(data []byte, depth int) (int, error) {
	h, err := parseHeader(data)
	if err != nil {
		return 0, err
	}
	if h.family == familyMap {
		h.length *= 2
	}
	if h.length > uint64(len(data)-h.size) {
		return 0, ErrTruncated
	}
	if h.family < familyArray {
		return h.size + int(h.length), nil
	}
	if depth == MaxNesting {
		return 0, fmt.Errorf("%w: more than %d arrays and maps", ErrTooDeep, MaxNesting)
	}
	size := h.size
	for range h.length {
		if size < len(data) && int8(data[size]) >= -32 {
			size++
			continue
		}
		n, err := sizeAt(data[size:], depth+1)
		if err != nil {
			return 0, err
		}
		size += n
	}
	return size, nil
}

// Check returns an error unless data is exactly one well-formed value. Only bytes that pass are
// safe to give to vmihailenco/msgpack, which allocates whatever a header declares.
func Check(data []byte) error {
	n, err := Size(data)
	if err == nil && n != len(data) {
		return fmt.Errorf("%w: %d bytes after the value", ErrMalformed, len(data)-n)
	}
	return err
}
