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

	var member protocol.Full
	members := protocol.NewMemberReader(r.bundles[bundle.Slot])
	for skipped := bundle.Skipped; members.More(); skipped >>= 1 {
		err := members.Next(&member)
		switch {
		case err != nil || skipped&1 != 0:
		case bundle.Action != protocol.LeaveBundle:
			err = r.applyBundled(&member, in.Stamp)
		default:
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

func (r *Receiver) applyBundled(member *protocol.Full, stamp protocol.Stamp) error {
	if r.ghosts.bytes > MaxBytes {
		return errTooMuch
	}
	return r.applyFullOf(member, stamp.Tick, 0)
}
