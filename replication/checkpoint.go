package replication

import (
	"encoding/binary"
	"fmt"
	"slices"

	"github.com/tickwire/tickwire/ecs"
)

// A checkpoint is a replica's memory, for replays. One that loads it takes the
// packets that follow exactly as the one that wrote it does.
//
//	u8 epoch, u32 tick, u8 whether the view is complete
//	records, each after the uvarint age of its version: the prototypes, and then a whole for each entity, parents first
func (k *keeper) AppendCheckpoint(dst []byte) ([]byte, bool) {
	r := k.r
	if slices.ContainsFunc(r.pieces, func(a assembly) bool { return a.pieces != nil }) {
		return dst, false
	}
	for c := range r.copies.all() {
		if c.is(copyLeaving) || c.is(copyBehind) && !k.holds(c) {
			return dst, false
		}
	}
	dst = append(binary.LittleEndian.AppendUint32(append(dst, r.ack.epoch), uint32(r.tick)), flag(r.complete, 1))
	for id, p := range r.prototypes {
		if id == 0 || p == nil {
			continue
		}
		dst = binary.AppendUvarint(append(dst, 0, kindPrototype), uint64(id))
		dst = appendAllEntries(appendBlock(dst, []byte(p.label.Name())), &p.fields)
	}
	written := make(map[*replicated]bool, r.copies.byIndex.len)
	for _, index := range r.copies.indices() {
		dst = k.appendWithAncestors(dst, r.copies.at(index), written)
	}
	return dst, true
}

func (k *keeper) appendWithAncestors(dst []byte, c *replicated, written map[*replicated]bool) []byte {
	if written[c] {
		return dst
	}
	written[c] = true
	placement := uint64(flag(c.is(copyPlaced), 1))
	if parent := k.r.copies.get(c.parent); parent != nil {
		dst = k.appendWithAncestors(dst, parent, written)
		placement |= uint64(parent.remote.Index()+1) << 1
	}
	dst = binary.AppendUvarint(dst, uint64(k.r.tick-c.version))
	kind := kindWhole | wholeTurned | wholeFields | flag(c.is(copyPrivate), wholePrivate)
	dst = stamp{width: maxIndexWidth}.appendHead(dst, kind, c.remote.Index())
	for _, v := range [...]uint64{uint64(c.remote.Generation()), uint64(c.proto), placement} {
		dst = binary.AppendUvarint(dst, v)
	}
	if c.is(copyPlaced) {
		dst = c.pose().append(dst, true)
	}
	return appendAllEntries(dst, k.r.copies.fieldsOf(c))
}

func appendAllEntries(dst []byte, f *fields) []byte {
	at := len(dst)
	dst = append(dst, 0)
	for i, e := range f.entries {
		dst = append(binary.AppendUvarint(dst, uint64(e.id)<<1), f.at(i)...)
	}
	return sealLength(dst, at)
}

func (k *keeper) LoadCheckpoint(checkpoint []byte) error {
	r, c := k.r, cursor{rest: checkpoint}
	epoch, tick, complete := uint8(c.fixed(1)), ecs.Tick(c.fixed(4)), c.fixed(1) != 0
	r.startEpoch(epoch & epochMask)
	r.tick, r.complete = tick, complete
	if c.failed && len(checkpoint) > 0 {
		return fmt.Errorf("replication: a checkpoint: %w", errTruncated)
	}
	for len(c.rest) > 0 {
		in := reading{cursor: &c, stamp: stamp{tick - ecs.Tick(c.uvarint()), maxIndexWidth}, placement: noPlacement, inBlob: true}
		if err := r.applyRecord(&in); err != nil {
			return fmt.Errorf("replication: a checkpoint: %w", err)
		}
	}
	return nil
}

func (k *keeper) Follow(packet []byte) error {
	if len(packet) > 0 && packet[0]>>epochShift != k.r.ack.epoch {
		k.r.startEpoch(packet[0] >> epochShift)
	}
	return k.r.Apply(packet)
}
