package events

import (
	"fmt"
	"slices"

	"github.com/tickwire/tickwire/internal/seam"
	"github.com/tickwire/tickwire/internal/transcode"
)

// This file is for two ends of different builds. The client takes on the server's
// numbers, encodings and limits. The server only passes over a client that lacks a type.

// otherBuilds is a network's share of that.
type otherBuilds struct {
	// mapping is set on a client while its server is of another build, and byNumber then has its type for each of the server's, or nil.
	mapping    *transcode.Mapping
	byNumber   []*boundType
	transcoder transcode.Transcoder
	// own has a client's types as its own build declares them, once it has adapted any.
	own []Type
}

// Adapt has a client exchange events with a server of another build, or of its own if the mapping is nil.
func (x busInside) Adapt(m *transcode.Mapping) {
	n := networkOf(x.bus)
	if m == n.mapping {
		return
	}
	if n.own == nil {
		for _, t := range n.types {
			n.own = append(n.own, t.Type)
		}
	}
	n.mapping, n.byNumber = m, nil
	seam.Set(&n.reader, seam.Codec{NilIsZero: m != nil})
	if m != nil {
		n.byNumber = make([]*boundType, len(m.Server.Events))
	}
	for i := range n.types {
		t := &n.types[i]
		t.Type, t.id, t.serverLacks = n.own[i], uint64(i), false
		if m != nil {
			n.adaptType(t, m.Events[i])
		}
	}
}

// AdaptToReplay is Adapt for a player of replays, whose link is the one to say that nothing can be sent.
func (x busInside) AdaptToReplay(m *transcode.Mapping) {
	x.Adapt(m)
	types := networkOf(x.bus).types
	for i := range types {
		types[i].serverLacks = false
	}
}

func (n *Network) adaptType(t *boundType, message transcode.Message) {
	if message.Number < 0 {
		t.serverLacks = true
		return
	}
	theirs := n.mapping.Server.Events[message.Number]
	t.id, t.conversion, t.serverLacks = uint64(message.Number), message.Body, !theirs.ToServer
	t.unreliable, t.clientBytes, t.perSecond = theirs.Unreliable && t.reply == nil, theirs.MaxBytes, theirs.PerSecond
	t.Type = t.withDefaults()
	if t.reply != nil {
		t.reply = new(*t.reply)
		t.reply.conversion = message.Reply
	}
	n.byNumber[message.Number] = t
}

// AllowOtherBuilds has a server take what a client sends in place of a value that its build lacks.
func (x busInside) AllowOtherBuilds() {
	seam.Set(&networkOf(x.bus).reader, seam.Codec{NilIsZero: true})
}

// SetLacking tells a server which events a new session's build lacks. It holds until the session is disconnected.
func (x busInside) SetLacking(id SessionID, lacks func(name string) bool) {
	types := networkOf(x.bus).types
	for i := range types {
		if t := &types[i]; lacks(t.name) {
			place, _ := slices.BinarySearch(t.lackedBy, id)
			t.lackedBy = slices.Insert(t.lackedBy, place, id)
		}
	}
}

func (n *Network) forgetLacking(id SessionID) {
	for i := range n.types {
		t := &n.types[i]
		if place, found := slices.BinarySearch(t.lackedBy, id); found {
			t.lackedBy = slices.Delete(t.lackedBy, place, place+1)
		}
	}
}

// withoutLacking takes the sessions that lack a type out of a sorted list.
func (t *boundType) withoutLacking(recipients []SessionID) []SessionID {
	lacking := t.lackedBy
	return slices.DeleteFunc(recipients, func(id SessionID) bool {
		for len(lacking) > 0 && lacking[0] < id {
			lacking = lacking[1:]
		}
		return len(lacking) > 0 && lacking[0] == id
	})
}

// typeAt returns the type that has a number on the wire. It is nil for one of the
// server's that this client can't take, and ok is false if the number is that of no type.
func (n *Network) typeAt(number uint64) (t *boundType, ok bool) {
	switch {
	case n.mapping == nil && number < uint64(len(n.types)):
		return &n.types[number], true
	case number >= uint64(len(n.byNumber)):
		return nil, false
	}
	t = n.byNumber[number]
	if t != nil && t.reply == nil && !t.toClient && n.mapping.Server.Events[number].ToClient {
		return nil, true // only a replay holds it, since a server passes such a client over
	}
	return t, true
}

// encode appends an event or a reply to the network's writer, in the bytes that the other end reads.
func (n *Network) encode(t *Type, event eventPointer) error {
	w := &n.writer
	head := len(w.Buf)
	t.write(event, w)
	if w.Err() != nil || t.conversion.ToServer == nil {
		return w.Err()
	}
	value, fits, err := n.transcoder.Rounded(t.conversion.ToServer, w.Buf[head:])
	if err != nil || !fits {
		return fmt.Errorf("%w: a value in it does not fit the server's build", ErrTooLarge)
	}
	w.Buf = append(w.Buf[:head], value...)
	return nil
}
