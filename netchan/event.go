package netchan

import (
	"net/netip"
	"slices"
	"strconv"
)

// EventKind says what happened, and so which fields of an [Event] are set.
type EventKind uint8

// The kinds of event. On a server, those about a connection also set Peer.
// Later releases may add kinds, so a handler should ignore one that it does not know.
const (
	// EventRequest: a client asks to join. Answer Request, now or later. Server only.
	EventRequest EventKind = iota + 1
	// EventConnected: on a client, the server accepted, and Data is its welcome.
	// On a server, an accepted peer's first packet arrived.
	EventConnected
	// EventMessage: Opcode and Data, sent reliably or not.
	EventMessage
	// EventCommand: Data is a console line from a peer. Server only.
	EventCommand
	// EventPrint: Data is text for the console. Client only.
	EventPrint
	// EventFile: the file Name arrived as Data, which the handler may keep; or Err says why it was discarded.
	EventFile
	// EventMigrated: a sealed peer has moved from Addr to its new Peer.Addr. Server only.
	EventMigrated
	// EventDisconnected: Err is a [*DisconnectError]. It comes exactly once for a
	// client and for each accepted peer, whichever end closed, and is their last event.
	EventDisconnected
	// EventRcon: Data is a console line from Addr, which gave the right password.
	// Answer with [Server.ReplyRcon], now or later. Server only.
	EventRcon
	// EventConnectionless: Data is a connectionless payload from Addr that this package does not know. Addr is not
	// verified: never reply with more bytes than you received.
	EventConnectionless
	// EventAway: a sealed peer has been silent for [AwayAfter], and is kept for [ServerConfig.ResumeWindow]. Server only.
	EventAway
	// EventResumed: a packet has arrived from a peer that was away. The event comes before any message of that peer.
	// Server only.
	EventResumed
)

// String returns the kind in lower case.
func (k EventKind) String() string {
	names := [...]string{"request", "connected", "message", "command", "print",
		"file", "migrated", "disconnected", "rcon", "connectionless", "away", "resumed"}
	if k < 1 || int(k) > len(names) {
		return "event " + strconv.Itoa(int(k))
	}
	return names[k-1]
}

// Event is something that a pump reports. Except for a file, Data is valid only
// until the handler returns.
type Event struct {
	Kind    EventKind
	Opcode  Opcode
	Peer    *Peer
	Request *Request
	Addr    netip.AddrPort
	Name    string
	Data    []byte
	Err     error
}

// eventQueue holds the events of one datagram, so that handlers run when no
// state is half updated and may call back into the server or client.
type eventQueue struct {
	events []Event
	next   int
}

func (q *eventQueue) push(event Event) { q.events = append(q.events, event) }

// end returns the place of the next event to be pushed, for insert and truncate.
func (q *eventQueue) end() int { return len(q.events) }

func (q *eventQueue) insert(at int, event Event) { q.events = slices.Insert(q.events, at, event) }

func (q *eventQueue) truncate(end int) { q.events = slices.Delete(q.events, end, len(q.events)) }

func (q *eventQueue) pop() (Event, bool) {
	if q.next == len(q.events) {
		clear(q.events)
		q.events, q.next = q.events[:0], 0
		return Event{}, false
	}
	q.next++
	return q.events[q.next-1], true
}

// fromChannel reports whether the event is data that a closed connection must no longer deliver.
func (k EventKind) fromChannel() bool {
	return k == EventMessage || k == EventCommand || k == EventPrint || k == EventFile
}
