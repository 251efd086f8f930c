package channel

import (
	"encoding/binary"
	"math/bits"
)

// The engine's Munge2 reverses each whole word of the body and XORs it with a
// mask made from these constants and the low byte of the sequence.
const (
	mungeTable = "\x05\x61\x7a\xed\x1b\xca\x0d\x9b\x4a\xf1\x64\xc7\xb5\x8e\xdf\xa0" + "\x05\x61\x7a" // wrapped round
	mungeBits  = 0xbfafa7a5
)

func mungeMask(word int, key byte) uint32 {
	t := mungeTable[word%16:]
	row := uint32(t[0]) | uint32(t[1])<<8 | uint32(t[2])<<16 | uint32(t[3])<<24
	return ^(row | mungeBits) ^ uint32(key) ^ uint32(key)<<24
}

func scramble(body []byte, key byte) {
	for i := range len(body) / 4 {
		word := body[4*i:]
		binary.LittleEndian.PutUint32(word, bits.ReverseBytes32(binary.LittleEndian.Uint32(word))^mungeMask(i, key))
	}
}

func unscramble(body []byte, key byte) {
	for i := range len(body) / 4 {
		word := body[4*i:]
		binary.LittleEndian.PutUint32(word, bits.ReverseBytes32(binary.LittleEndian.Uint32(word)^mungeMask(i, key)))
	}
}
