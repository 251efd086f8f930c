package events

import (
	"encoding/binary"
	"reflect"
	"time"

	"github.com/tickwire/tickwire/ecs"
	"github.com/tickwire/tickwire/internal/seam"
)

// This file is all that a Bus offers replication and the root package, through package seam.

type busSeam = seam.Seam[busInside]

type busInside struct{ bus *Bus }

// Types returns the types of local events that the bus knows, which include all that have a handler. The list only grows.
func (x busInside) Types() []reflect.Type { return x.bus.types }

// SendResponses sends the responses that handlers have given so far, so that a goodbye does not overtake them.
func (x busInside) SendResponses() { repanic(networkOf(x.bus).sendResponses()) }

// AllowStalls lets a client's events of a whole outage arrive at once, if that outage is no longer than longest.
// A session has to earn that allowance, from the time that joinedAt returns for it.
func (x busInside) AllowStalls(longest time.Duration, joinedAt func(SessionID) time.Time) {
	networkOf(x.bus).stalls = stalls{longest, joinedAt}
}

// IsRequest reports whether a payload is a request or a response to one. Those mean nothing outside their connection, so a recording leaves them out.
func (x busInside) IsRequest(payload []byte) bool {
	id, head := binary.Uvarint(payload)
	t, _ := networkOf(x.bus).typeAt(id)
	return head > 0 && t != nil && t.reply != nil
}

// IsQuestion reports whether a payload is a request, and not a response to one.
func (x busInside) IsQuestion(payload []byte) bool {
	if !x.IsRequest(payload) {
		return false
	}
	_, head := binary.Uvarint(payload)
	h, _, err := parseHeader(payload[head:])
	return err == nil && h.kind == kindRequest
}

// RaiseOn is the function RaiseOn, for the type that a nil pointer stands for. If the
// event has a handler, fill is called first, with a pointer to the zero event.
func (x busInside) RaiseOn(kind eventPointer, e ecs.Entity, fill func(event *seam.Opaque)) {
	f, listeners := x.bus.prepareRaiseOn(kind, e)
	if f == nil {
		return
	}
	fill((*seam.Opaque)(reflect.ValueOf(f.event).UnsafePointer()))
	f.deliver(listeners)
	f.recycle()
}
