package events

import "iter"

// Traffic counts one type of network event at one end, since its start. Bytes are
// the encoded event and its type's number, without the transport's framing or resends.
// The responses to a request count as its own type.
type Traffic struct {
	// Sent and SentBytes count an event once for each recipient that it was addressed to.
	Sent, SentBytes uint64
	// Received and ReceivedBytes include the events that were refused.
	Received, ReceivedBytes uint64
}

// TrafficOf yields every network event type of a bus, by name, with its counts.
func TrafficOf(b *Bus) iter.Seq2[string, Traffic] {
	return func(yield func(string, Traffic) bool) {
		for _, t := range networkOf(b).types {
			if !yield(t.name, t.traffic) {
				return
			}
		}
	}
}

func (t *Traffic) sent(recipients, size int) {
	t.Sent += uint64(recipients)
	t.SentBytes += uint64(recipients) * uint64(size)
}

func (t *Traffic) received(size int) {
	t.Received++
	t.ReceivedBytes += uint64(size)
}
