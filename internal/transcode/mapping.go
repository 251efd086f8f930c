package transcode

import (
	"errors"
	"fmt"

	"github.com/tickwire/tickwire/internal/manifest"
)

// ErrUnmappable is the cause of the error for two builds that can't be mapped on to each other.
var ErrUnmappable = errors.New("some changes can't be mapped")

// A Mapping says how a client's events, inputs and commands go together with those of a server
// of another build. It never changes. Package schema adds the components, which have field ids.
type Mapping struct {
	// Server describes the server's build.
	Server manifest.Manifest
	// These are in the client's order.
	Events, Inputs, Commands []Message
	// Lacks tells the server what the client does not have; see [Parts].
	Lacks []byte

	shared map[Part]bool
}

// A Message is one of the client's event, input or command types.
type Message struct {
	// Number is its place among the server's, or -1 if the server lacks it.
	Number      int
	Body, Reply Conversion
}

// A Conversion has the plans for one value. Both are nil if the two builds encode it alike.
type Conversion struct{ ToClient, ToServer *Plan }

// NewMapping maps a client's build on to a server's. The error names each type and field that is in the way.
func NewMapping(client, server manifest.Manifest) (*Mapping, error) {
	if refusals := manifest.Refusals(manifest.Compare(server, client)); refusals != "" {
		return nil, fmt.Errorf("%w: %s", ErrUnmappable, refusals)
	}
	m := &Mapping{Server: server, Inputs: mapInputs(client.Inputs, server.Inputs), Commands: mapInputs(client.Commands, server.Commands)}
	for i, number := range manifest.Match(client.Events, server.Events) {
		message := Message{Number: -1}
		if own := client.Events[i]; number >= 0 && manifest.Meet(own, server.Events[number]) {
			message = Message{number, convert(own.Shape, server.Events[number].Shape), convert(own.Reply, server.Events[number].Reply)}
		}
		m.Events = append(m.Events, message)
	}
	m.findShared(client)
	return m, nil
}

func mapInputs(client, server []manifest.Input) (messages []Message) {
	for i, number := range manifest.Match(client, server) {
		message := Message{Number: number}
		if number >= 0 {
			message.Body = convert(client[i].Shape, server[number].Shape)
		}
		messages = append(messages, message)
	}
	return messages
}

// convert returns the plans between two shapes that have been compared.
func convert(clientText, serverText string) Conversion {
	if clientText == serverText {
		return Conversion{}
	}
	// The comparison has parsed both.
	client, _ := manifest.ParseShape(clientText)
	server, _ := manifest.ParseShape(serverText)
	return Conversion{NewPlan(server, client), NewPlan(client, server)}
}

// findShared works out what both builds have, and what to tell the server that the client lacks.
func (m *Mapping) findShared(client manifest.Manifest) {
	own := map[Part]bool{}
	for _, part := range Parts(client) {
		own[part] = true
	}
	// An event is lacking if the builds have no direction of it in common, or if the client would not take it from the server.
	apart, unheard := map[string]bool{}, map[string]bool{}
	for i, message := range m.Events {
		e := client.Events[i]
		apart[e.Name] = message.Number < 0
		unheard[e.Name] = message.Number >= 0 && m.Server.Events[message.Number].ToClient && !e.ToClient
	}
	m.shared = map[Part]bool{}
	for n, part := range Parts(m.Server) {
		isEvent := part.Role == manifest.EventRole
		isShared := own[part] && (!isEvent || !apart[part.Type])
		if isShared {
			m.shared[part] = true
		}
		if !isShared || isEvent && unheard[part.Type] {
			m.Lacks = append(m.Lacks, make([]byte, n/8+1-len(m.Lacks))...)
			m.Lacks[n/8] |= 1 << (n % 8)
		}
	}
}

// Shares reports whether both builds have a type or a field.
func (m *Mapping) Shares(part Part) bool { return m.shared[part] }
