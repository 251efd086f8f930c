// Package splice writes one byte string as edits to another.
//
// Applied to canonical encodings, it is the delta for every kind of collection
// at any depth: changing, adding or removing an element leaves the bytes around
// it as they were.
//
// A script is a run of operations that build the new string from left to right:
//
//	uvarint n<<1, varint skip    move the cursor in the old string by skip, then copy n bytes
//	uvarint n<<1|1, n bytes      insert these
package splice

import (
	"encoding/binary"
	"errors"
	"math/bits"
)

const (
	window = 8  // the shortest match that is worth an operation
	nearby = 24 // how far to look for a match without the hash table
	stride = 4  // the table holds every fourth window
)

// errScript is the result of a script that does not fit its string.
var errScript = errors.New("splice: malformed script")

// A Differ makes scripts. It keeps its hash table from one to the next.
type Differ struct {
	table []int32
}

// Append appends a script that turns from into to, in time linear in their
// lengths. It gives up, and reports false, once the script would pass limit bytes.
func (d *Differ) Append(dst, from, to []byte, limit int) ([]byte, bool) {
	tail := commonSuffix(from, to)
	from, to = from[:len(from)-tail], to[:len(to)-tail]
	limit += len(dst)
	d.table = d.table[:0]

	cursor, done := 0, 0
	for done < len(to) {
		i, j, found := d.nextMatch(from, to, cursor, done, limit-len(dst))
		if !found {
			break
		}
		n := commonPrefix(from[i:], to[j:])
		dst = appendCopy(appendInsert(dst, to[done:j]), n, i-cursor)
		cursor, done = i+n, j+n
	}
	if len(dst)+len(to)-done > limit {
		return dst, false
	}
	dst = appendCopy(appendInsert(dst, to[done:]), tail, len(from)-cursor)
	return dst, len(dst) <= limit
}

// nextMatch finds a place j in to, at most room past done, that matches from at i.
func (d *Differ) nextMatch(from, to []byte, cursor, done, room int) (i, j int, found bool) {
	for i, j = cursor, done; j-done <= min(nearby, room) && i+window <= len(from) && j+window <= len(to); i, j = i+1, j+1 {
		if word(from, i) == word(to, j) {
			return i, j, true
		}
	}
	if len(from) < window || len(to)-done < window {
		return 0, 0, false
	}
	if len(d.table) == 0 {
		d.index(from)
	}
	for j = done; j-done <= room && j+window <= len(to); j++ {
		i = int(d.table[d.slot(word(to, j))])
		if word(from, i) == word(to, j) {
			for i > 0 && j > done && from[i-1] == to[j-1] {
				i, j = i-1, j-1
			}
			return i, j, true
		}
	}
	return 0, 0, false
}

// index fills the table backwards, so that of equal windows the first, whose match can run longest, is kept.
func (d *Differ) index(from []byte) {
	d.table = append(d.table, make([]int32, 1<<bits.Len(uint(len(from)/stride)))...)
	for i := (len(from) - window) / stride * stride; i >= 0; i -= stride {
		d.table[d.slot(word(from, i))] = int32(i)
	}
}

func (d *Differ) slot(w uint64) uint64 { return w * 0x9E3779B97F4A7C15 >> 32 & uint64(len(d.table)-1) }

func word(b []byte, i int) uint64 { return binary.LittleEndian.Uint64(b[i:]) }

func commonPrefix(a, b []byte) int {
	n, end := 0, min(len(a), len(b))
	for n+window <= end && word(a, n) == word(b, n) {
		n += window
	}
	for n < end && a[n] == b[n] {
		n++
	}
	return n
}

func commonSuffix(a, b []byte) int {
	n, end := 0, min(len(a), len(b))
	for n+window <= end && word(a, len(a)-n-window) == word(b, len(b)-n-window) {
		n += window
	}
	for n < end && a[len(a)-n-1] == b[len(b)-n-1] {
		n++
	}
	return n
}

func appendCopy(dst []byte, n, skip int) []byte {
	if n == 0 {
		return dst
	}
	return binary.AppendVarint(binary.AppendUvarint(dst, uint64(n)<<1), int64(skip))
}

func appendInsert(dst, text []byte) []byte {
	if len(text) == 0 {
		return dst
	}
	return append(binary.AppendUvarint(dst, uint64(len(text))<<1|1), text...)
}

// Apply appends to dst what the script makes of from, which may be at most limit bytes.
func Apply(dst, from, script []byte, limit int) ([]byte, error) {
	cursor := int64(0)
	for len(script) > 0 {
		op, used := binary.Uvarint(script)
		if used <= 0 || op>>1 > uint64(limit) {
			return dst, errScript
		}
		script = script[used:]
		n := int(op >> 1)
		limit -= n
		if op&1 != 0 {
			if n > len(script) {
				return dst, errScript
			}
			dst, script = append(dst, script[:n]...), script[n:]
			continue
		}
		skip, used := binary.Varint(script)
		if used <= 0 || skip < -cursor || skip > int64(len(from)-n)-cursor {
			return dst, errScript
		}
		script = script[used:]
		cursor += skip + int64(n)
		dst = append(dst, from[cursor-int64(n):cursor]...)
	}
	return dst, nil
}
