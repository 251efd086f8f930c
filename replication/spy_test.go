package replication_test

import (
	"encoding/binary"
)

// The spy reads state packets as docs/state-protocol.md specifies them, with none of the package's code.

// A mention is a record that names an entity.
type mention struct {
	index    uint32
	gone     bool // a leave or a delete
	deleted  bool
	full     bool
	private  bool
	reparent bool
	// generation is known only for a full.
	generation uint32
	// bundled is the first byte of the bundle's record that names it, or zero.
	bundled byte
	// delta is the first byte of a 3D move or patch, or zero.
	delta byte
}

type spy struct {
	rest  []byte
	width int
}

func (s *spy) take(n int) []byte {
	b := s.rest[:n]
	s.rest = s.rest[n:]
	return b
}

func (s *spy) number() int {
	v, n := binary.Uvarint(s.rest)
	s.take(n)
	return int(v & 0x7FFFFFFF)
}

func (s *spy) signed() int {
	v, n := binary.Varint(s.rest)
	s.take(n)
	return int(v)
}

func (s *spy) index() uint32 {
	var b [4]byte
	copy(b[:], s.take(s.width))
	return binary.LittleEndian.Uint32(b[:])
}

// placement returns how many axes the pose has that follows a placement.
func (s *spy) placement() (axes int) {
	first := s.number()
	if first == 3 {
		s.number()
		return 3
	}
	return first & 1 * 2
}

func (s *spy) skipPose(axes int, turn bool) {
	for range axes {
		s.number()
	}
	s.skipTurn(axes, turn)
}

func (s *spy) skipTurn(axes int, turn bool) {
	if turn {
		s.take([]int{2: 2, 3: 4}[axes])
	}
}

// members reads the packed states of a bundle.
func (s *spy) members() (list []mention) {
	axes := s.placement()
	s.skipPose(axes, false)
	s.take(1)
	for index := 0; len(s.rest) > 0; {
		s.signed()
		parts := s.take(1)[0]
		for range parts&7 + 1 {
			index += s.signed()
			m := mention{index: uint32(index), generation: 1}
			if parts&8 != 0 {
				m.generation = uint32(s.number())
			}
			s.take(int(parts>>4&1) * (axes - 1))
			if parts&32 != 0 {
				s.skipPose(axes, false)
			}
			s.skipTurn(axes, parts&64 != 0)
			if parts&128 != 0 {
				s.take(s.number())
			}
			list = append(list, m)
		}
	}
	return list
}

// A cache is the members that were last sent for each slot.
type cache map[int][]mention

// bundle reads a bundle's record. A member whose state comes with it is mentioned even if it is skipped.
func (s *spy) bundle(kind byte, slots cache) (list []mention) {
	slot := s.number()
	skipped, n := binary.Uvarint(s.rest)
	s.take(n)
	if kind == 236 {
		slots[slot] = (&spy{rest: s.take(s.number())}).members()
	}
	for n, m := range slots[slot] {
		applies := skipped>>n&1 == 0
		m.bundled, m.full, m.gone = kind, applies && kind != 238, kind == 238
		if applies || kind == 236 {
			list = append(list, m)
		}
	}
	return list
}

// largeMention reads the first fragment of an entity's record.
func largeMention(data []byte) mention {
	s := spy{rest: data[5:], width: int(data[4])}
	kind := s.take(1)[0]
	if kind == 233 {
		s.number()
		kind = s.take(1)[0]
	}
	if kind == 243 {
		kind = 224 | s.take(1)[0]
	}
	m := mention{index: s.index()}
	switch {
	case kind < 224:
		m.full, m.private, m.generation = true, kind&16 != 0, uint32(s.number())
	case kind < 228:
		m.private = kind&2 != 0
	default:
		m.reparent, m.private = true, kind == 241
	}
	return m
}

// mentions reads a packet. It must be given all that a client is sent, in order, if any has a bundle.
func (slots cache) mentions(packet []byte) (list []mention) {
	s := spy{rest: packet[7:], width: int(packet[0]&3) + 1}
	axes := 0 // of the last full state
	for len(s.rest) > 0 {
		kind, private := s.take(1)[0], false
		if kind == 228 {
			kind, private = s.take(1)[0], true
		}
		switch {
		case kind < 160:
			list = append(list, mention{index: s.index(), private: private})
			s.take(1)
		case kind < 192:
			list = append(list, mention{index: s.index(), private: private})
			s.take(2 + 2*int(kind&1))
		case kind == 234 || kind == 235:
			list = append(list, mention{index: s.index(), private: private})
			s.take(3 + 2*int(kind&1))
		case kind == 242:
			s.take(1)
		case kind == 240 || kind == 241:
			list = append(list, mention{index: s.index(), private: kind == 241, reparent: true})
			s.skipPose(s.placement(), true)
			s.take(s.number())
			s.number()
		case kind >= 244:
			list = append(list, mention{index: s.index(), private: private, delta: kind})
			s.take([]int{3, 3, 4, 5}[kind%4] + []int{0, 3, 4}[(kind-244)/4])
		case kind == 243:
			flags := s.take(1)[0]
			list = append(list, mention{index: s.index(), private: flags&2 != 0, delta: kind})
			s.skipPose(3, flags&1 != 0)
			s.take(s.number())
			s.number()
		case kind >= 236:
			list = append(list, s.bundle(kind, slots)...)
		case kind < 224:
			list = append(list, mention{index: s.index(), full: true, private: kind&16 != 0, generation: uint32(s.number())})
			s.number()
			if kind&1 == 0 {
				axes = s.placement()
			}
			s.skipPose(axes, kind&2 != 0)
			if kind&4 != 0 {
				s.take(s.number())
			}
		case kind < 228:
			list = append(list, mention{index: s.index(), private: kind&2 != 0})
			if kind&1 != 0 {
				s.skipPose(2, true)
			}
			s.take(s.number())
			s.number()
		case kind == 229 || kind == 230:
			list = append(list, mention{index: s.index(), gone: true, deleted: kind == 230})
		case kind == 231:
			s.number()
			s.take(s.number())
			s.take(s.number())
		default:
			s.number()
			size, fragment := s.number(), s.number()
			if data := s.take(min(1160, size-fragment*1160)); fragment == 0 && data[5] != 231 {
				list = append(list, largeMention(data))
			}
		}
	}
	return list
}
