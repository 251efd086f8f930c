// Package manifest describes all that decides the bytes of a game's state and events.
//
// The schema hash is taken over a manifest's JSON, and a replay holds that JSON. So it is a stored
// format: a key may be added if its absence means what it does today, and none may change.
package manifest

import (
	"encoding/json"
	"fmt"
	"slices"
)

// A Manifest lists a game's networked types. Each list is sorted by name, and a
// type's place in it, like a field's in its component, gives its number on the wire.
type Manifest struct {
	// Protocol is the version of state packets, checkpoints and the payloads of events.
	Protocol     int         `json:"protocol"`
	PositionStep float64     `json:"position_step"`
	Components   []Component `json:"components,omitempty"`
	Events       []Event     `json:"events,omitempty"`
	Inputs       []Input     `json:"inputs,omitempty"`
}

// A Component is a networked component.
type Component struct {
	Name      string  `json:"name"`
	Owner     bool    `json:"owner,omitempty"`
	PerClient bool    `json:"perclient,omitempty"`
	Fields    []Field `json:"fields,omitempty"`
}

// A Field is a synced field. Its shape is the generator's text for its wire type.
type Field struct {
	Name  string `json:"name"`
	Shape string `json:"shape"`
	Owner bool   `json:"owner,omitempty"`
}

// An Event is a network event. Its shape names its fields.
type Event struct {
	Name       string `json:"name"`
	Shape      string `json:"shape"`
	ToServer   bool   `json:"toserver,omitempty"`
	ToClient   bool   `json:"toclient,omitempty"`
	Unreliable bool   `json:"unreliable,omitempty"`
}

// An Input is an input type.
type Input struct {
	Name  string `json:"name"`
	Shape string `json:"shape"`
}

// Installed is the singleton that a schema, of type S, leaves in each world. It lets replays
// reach into package replication without adding to its API.
type Installed[S any] struct {
	Manifest Manifest
	// Narrow returns a schema that numbers its types as a recording did. It needs a sorted manifest with no [Obstacles].
	Narrow func(recorded Manifest) (S, error)
}

// JSON returns the stored form.
func (m Manifest) JSON() []byte {
	text, _ := json.Marshal(m) // a schema's step is finite
	return text
}

// Sorted reports whether the components and the events are in order of name, with none twice.
func (m Manifest) Sorted() bool {
	for i := 1; i < len(m.Components); i++ {
		if m.Components[i-1].Name >= m.Components[i].Name {
			return false
		}
	}
	for i := 1; i < len(m.Events); i++ {
		if m.Events[i-1].Name >= m.Events[i].Name {
			return false
		}
	}
	return true
}

// Obstacles lists what keeps a build from decoding all that a server of another sent, in text that is safe to print.
// The build may have further types and another position step, and what clients send plays no part.
func Obstacles(recorded, build Manifest) []string {
	var found []string
	components := index(build.Components, func(c Component) string { return c.Name })
	for _, was := range recorded.Components {
		problems := []string{"is gone"}
		if is, ok := components[was.Name]; ok {
			problems = was.changes(is)
		}
		for _, problem := range problems {
			found = append(found, fmt.Sprintf("component %.100q %s", was.Name, problem))
		}
	}
	events := index(build.Events, func(e Event) string { return e.Name })
	for _, was := range recorded.Events {
		is, ok := events[was.Name]
		switch {
		case !was.ToClient:
		case !ok || !is.ToClient:
			found = append(found, fmt.Sprintf("event %.100q is no longer sent to clients", was.Name))
		case is.Shape != was.Shape:
			found = append(found, fmt.Sprintf("event %.100q %s", was.Name, reshaped(was.Shape, is.Shape)))
		case is.Unreliable && !was.Unreliable: // what was recorded may be past the smaller limit
			found = append(found, fmt.Sprintf("event %.100q has become unreliable", was.Name))
		}
	}
	return found
}

func (c Component) changes(now Component) []string {
	var found []string
	if c.Owner != now.Owner || c.PerClient != now.PerClient {
		found = append(found, "has gained or lost owner or perclient")
	}
	name := func(f Field) string { return f.Name }
	before, after := index(c.Fields, name), index(now.Fields, name)
	for _, was := range c.Fields {
		switch is, ok := after[was.Name]; {
		case !ok:
			found = append(found, fmt.Sprintf("has lost the field %.100q", was.Name))
		case is.Shape != was.Shape:
			found = append(found, fmt.Sprintf("field %.100q %s", was.Name, reshaped(was.Shape, is.Shape)))
		case is.Owner != was.Owner:
			found = append(found, fmt.Sprintf("field %.100q has gained or lost owner", was.Name))
		}
	}
	for _, is := range now.Fields {
		if _, ok := before[is.Name]; !ok {
			found = append(found, fmt.Sprintf("has gained the field %.100q", is.Name))
		}
	}
	if len(found) == 0 && !slices.Equal(c.Fields, now.Fields) {
		found = append(found, "has its fields in another order")
	}
	return found
}

func reshaped(was, is string) string { return fmt.Sprintf("was %.1000q and is %.1000q", was, is) }

func index[T any](list []T, name func(T) string) map[string]T {
	byName := make(map[string]T, len(list))
	for _, item := range list {
		byName[name(item)] = item
	}
	return byName
}
