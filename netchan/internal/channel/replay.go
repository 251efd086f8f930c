package channel

// replaySize is how many packets may overtake one before its reliable data is refused.
const replaySize = 256

// A replayWindow remembers which of the latest sequence numbers have been received, as a ring of bits.
type replayWindow [replaySize / 64]uint64

// isNew reports whether a sequence that is not above the highest is known not to have come before.
func (w *replayWindow) isNew(sequence, highest uint32) bool {
	return highest-sequence < replaySize && w[sequence%replaySize/64]&(1<<(sequence%64)) == 0
}

// add notes a sequence. Highest is the highest one before it.
func (w *replayWindow) add(sequence, highest uint32) {
	for skipped := highest + 1; skipped < min(sequence, highest+1+replaySize); skipped++ {
		w[skipped%replaySize/64] &^= 1 << (skipped % 64)
	}
	w[sequence%replaySize/64] |= 1 << (sequence % 64)
}
