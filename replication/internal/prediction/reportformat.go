package prediction

import (
	"encoding/binary"
	"errors"

	"github.com/tickwire/tickwire/ecs"
)

// A query lists what a client predicts and has yet to see confirmed. It is sent on every tick on which there is any.
//
//	uvarint  twice the number of entities, plus 1 if it waits to hear of its commands
//	uvarint  for each entity, four times its index, plus the Parts that the client has changed
//	u32      the key of each spawn that has not arrived, or of the tick of a stand-in, to the end
type query struct {
	entities []queried
	spawns   []spawnKey
	commands bool
}

// Parts says which drawn parts of an entity are meant. One that prediction has changed is drawn in predicted time.
type Parts uint8

// These are the parts.
const (
	TransformPart Parts = 1 << iota
	LerpPart
)

// A queried is one entity of a query.
type queried uint32

func queriedOf(index uint32, changed Parts) queried { return queried(index<<2 | uint32(changed)) }

func (q queried) index() uint32  { return uint32(q >> 2) }
func (q queried) changed() Parts { return Parts(q & 3) }

// MaxQueried is how many entities and spawns one query holds. A client that predicts more asks about them in turn.
const MaxQueried = 96

var errMalformedQuery = errors.New("malformed query of predicted entities")

func (q *query) len() int { return len(q.entities) + len(q.spawns) }

func (q *query) clear() { *q = query{entities: q.entities[:0], spawns: q.spawns[:0]} }

func (q *query) append(dst []byte) []byte {
	dst = appendUvarint(dst, uint32(len(q.entities))<<1|uint32(flag(q.commands, 1)))
	for _, e := range q.entities {
		dst = appendUvarint(dst, uint32(e))
	}
	for _, key := range q.spawns {
		dst = binary.LittleEndian.AppendUint32(dst, uint32(key))
	}
	return dst
}

func (q *query) parse(message []byte) error {
	q.clear()
	r := messageReader{rest: message}
	head := r.uvarint()
	count := head >> 1
	q.commands = head&1 != 0
	for ; count > 0 && q.len() < MaxQueried; count-- {
		q.entities = append(q.entities, queried(r.uvarint()))
	}
	for len(r.rest) > 0 && q.len() < MaxQueried {
		q.spawns = append(q.spawns, spawnKey(r.fixed(4)))
	}
	if r.failed || count > 0 || len(r.rest) > 0 {
		q.clear()
		return errMalformedQuery
	}
	return nil
}

// A reportHead starts the server's answer to a query. Answers follow it to the end of the message.
//
//	u32      the tick that the report describes
//	uvarint  how many of the client's commands have acted by the end of that tick
//	uvarint  how many more have arrived
type reportHead struct {
	tick            ecs.Tick
	acted, received uint32
}

func (h reportHead) append(dst []byte) []byte {
	return appendUvarint(appendUvarint(binary.LittleEndian.AppendUint32(dst, uint32(h.tick)), h.acted), h.received-h.acted)
}

func (r *messageReader) reportHead() reportHead {
	h := reportHead{tick: ecs.Tick(r.fixed(4)), acted: r.uvarint()}
	h.received = h.acted + r.uvarint()
	return h
}

// An answer is about an entity that is in the client's view, about a spawn, or about all the spawns of a tick.
//
//	entity: u8 flags, uvarint index, uvarint age of its version, [i16 residual] for each of X, Y and the angle or Z,
//	        [u64 fine rotation], [block of field residuals]
//	spawn:  u8 flags, u32 key, [uvarint index, uvarint generation]
//	tick:   u8 flags, u32 key, [u16 first sequence number, u16 count of packets]
type answer struct {
	// key is zero in an answer about an entity.
	key spawnKey
	// entity is what the spawn made, or zero if there was none. In an answer about an entity it has only the index.
	entity ecs.Entity
	// inView says whether a spawn's entity is alive and in the client's view.
	inView bool
	// births is all of an answer about a tick.
	births births

	// age is how many ticks ago the entity last changed, in what this client may see of it.
	age       ecs.Tick
	rounded   bool
	residuals residuals
}

const (
	answerIsSpawn = 1 << 0

	answerMade   = 1 << 1
	answerInView = 1 << 2

	answerUnsent   = 1 << 3
	answerInFlight = 1 << 4

	answerRounded      = 1 << 1
	answerFields       = 1 << 2
	answerFirstPoseBit = 3 // and the next two
	answerRotation     = 1 << 6
)

func flag(on bool, bit byte) byte {
	if on {
		return bit
	}
	return 0
}

func (a *answer) append(dst []byte) []byte {
	if a.key.isOfTick() {
		b := a.births
		dst = append(dst, answerIsSpawn|flag(b.unsent, answerUnsent)|flag(b.packets > 0, answerInFlight))
		dst = binary.LittleEndian.AppendUint32(dst, uint32(a.key))
		if b.packets == 0 {
			return dst
		}
		return binary.LittleEndian.AppendUint16(binary.LittleEndian.AppendUint16(dst, b.first), b.packets)
	}
	if a.key != 0 {
		dst = append(dst, answerIsSpawn|flag(!a.entity.IsZero(), answerMade)|flag(a.inView, answerInView))
		dst = binary.LittleEndian.AppendUint32(dst, uint32(a.key))
		if a.entity.IsZero() {
			return dst
		}
		return appendUvarint(appendUvarint(dst, a.entity.Index()), a.entity.Generation())
	}
	at := len(dst)
	dst = append(dst, flag(a.rounded, answerRounded)|flag(len(a.residuals.fields) > 0, answerFields))
	dst = appendUvarint(appendUvarint(dst, a.entity.Index()), uint32(a.age))
	for i, residual := range a.residuals.pose.lost {
		if residual != 0 {
			dst[at] |= 1 << (answerFirstPoseBit + i)
			dst = binary.LittleEndian.AppendUint16(dst, uint16(residual))
		}
	}
	if rotation := a.residuals.pose.rotation; rotation != 0 {
		dst[at] |= answerRotation
		dst = binary.LittleEndian.AppendUint64(dst, uint64(rotation))
	}
	if len(a.residuals.fields) > 0 {
		dst = appendBlock(dst, a.residuals.fields)
	}
	return dst
}

// answer parses the next answer, which points into the message.
func (r *messageReader) answer() (a answer) {
	flags := r.fixed(1)
	if flags&answerIsSpawn != 0 {
		a.key, a.inView = spawnKey(r.fixed(4)), flags&answerInView != 0
		if flags&answerMade != 0 {
			a.entity = ecs.EntityAt(r.uvarint(), r.uvarint())
		}
		a.births.unsent = flags&answerUnsent != 0
		if flags&answerInFlight != 0 {
			a.births.first, a.births.packets = uint16(r.fixed(2)), uint16(r.fixed(2))
		}
		return a
	}
	a.entity, a.age, a.rounded = ecs.EntityAt(r.uvarint(), 0), ecs.Tick(r.uvarint()), flags&answerRounded != 0
	for i := range a.residuals.pose.lost {
		if flags>>(answerFirstPoseBit+i)&1 != 0 {
			a.residuals.pose.lost[i] = int16(r.fixed(2))
		}
	}
	if flags&answerRotation != 0 {
		low, high := r.fixed(4), r.fixed(4)
		a.residuals.pose.rotation = fineRotation(high)<<32 | fineRotation(low)
	}
	if flags&answerFields != 0 {
		a.residuals.fields = r.block()
	}
	return a
}
