package receiver

import (
	"slices"

	"github.com/tickwire/tickwire/replication/internal/protocol"
)

// An assembly gathers the fragments of one large record. They are kept as they
// come, so that memory follows what was received and not what was promised.
type assembly struct {
	serial, size uint32
	fragments    map[uint32][]byte // nil once it is complete
}

// applyFragment keeps a fragment, and applies its large record if it was the last that was missing.
func (r *Receiver) applyFragment(in *protocol.Reader) error {
	var fragment protocol.Fragment
	if err := in.Fragment(&fragment); err != nil {
		return err
	}
	if r.assemblies == nil {
		r.assemblies = make([]assembly, protocol.TransferSlots)
	}
	a := &r.assemblies[fragment.Serial%protocol.TransferSlots]
	if a.serial != fragment.Serial {
		*a = assembly{fragment.Serial, fragment.Size, map[uint32][]byte{}}
	}
	if a.fragments == nil {
		return nil // it was sent again because an acknowledgement was lost
	}
	if a.size != fragment.Size {
		return protocol.Malformed("the fragments of a record disagree on its size")
	}
	a.fragments[fragment.Number] = slices.Clone(fragment.Data)
	if len(a.fragments) < int(protocol.FragmentCount(a.size)) {
		return nil
	}

	large, err := protocol.ParseLargeRecord(a.finish())
	if err != nil {
		return err
	}
	if large.Stamp.Tick > in.Stamp.Tick {
		return protocol.Malformed("a record in fragments is later than its packet")
	}
	r.predicted.noteLate(large.Stamp.Tick)
	return r.applyRecord(&large)
}

// finish joins the fragments, and lets go of them.
func (a *assembly) finish() []byte {
	data := make([]byte, 0, a.size)
	for n := range protocol.FragmentCount(a.size) {
		data = append(data, a.fragments[n]...)
	}
	a.fragments = nil
	return data
}
