package receiver

import "github.com/tickwire/tickwire/replication/internal/protocol"

// applyBundle does what a full state, or a leave, would do for each member of a bundle that is not skipped.
func (r *Receiver) applyBundle(in *protocol.Reader) error {
	var bundle protocol.Bundle
	if err := in.Bundle(&bundle); err != nil {
		return err
	}
	r.bundles = append(r.bundles, make([][]byte, max(int(bundle.Slot)+1-len(r.bundles), 0))...)
	if bundle.Action == protocol.StoreBundle {
		r.bundles[bundle.Slot] = append(r.bundles[bundle.Slot][:0], bundle.Members...)
	}

	var room [protocol.MaxBundleMembers]protocol.Full
	members, err := appendMembers(room[:0], r.bundles[bundle.Slot], bundle.Skipped)
	if err != nil {
		return err
	}
	r.prefetchMembers(members)
	for i := range members {
		member := &members[i]
		if bundle.Action != protocol.LeaveBundle {
			err = r.applyBundled(member, in.Stamp)
		} else {
			r.dropOrphan(member.Index)
			if g := r.ghosts.at(member.Index); g != nil {
				r.leave(g, false)
			}
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// appendMembers parses the packed members of a bundle, and appends those that are not skipped.
func appendMembers(dst []protocol.Full, packed []byte, skipped uint64) ([]protocol.Full, error) {
	var member protocol.Full
	for members := protocol.NewMemberReader(packed); members.More(); skipped >>= 1 {
		if err := members.Next(&member); err != nil {
			return dst, err
		}
		if skipped&1 == 0 {
			dst = append(dst, member)
		}
	}
	return dst, nil
}

func (r *Receiver) applyBundled(member *protocol.Full, stamp protocol.Stamp) error {
	if r.ghosts.bytes > MaxBytes {
		return errTooMuch
	}
	return r.applyFullOf(member, stamp.Tick, 0)
}
