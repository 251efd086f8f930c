package schema

import (
	"encoding/json"
	"fmt"
	"slices"
)

// A Manifest describes all that decides the bytes of a game's state and events. Each list is sorted
// by name, and a type's place in it, like a field's in its component, gives its number on the wire.
//
// The schema hash is taken over a manifest's JSON, and a replay holds that JSON. So it is a stored
// format: a key may be added if its absence means what it does today, and none may change.
type Manifest struct {
	// Protocol is the version of state packets, checkpoints and the payloads of events.
	Protocol     int             `json:"protocol"`
	PositionStep float64         `json:"position_step"`
	Components   []ComponentInfo `json:"components,omitempty"`
	Events       []EventInfo     `json:"events,omitempty"`
	Inputs       []InputInfo     `json:"inputs,omitempty"`
	Commands     []InputInfo     `json:"commands,omitempty"`
}

// A ComponentInfo describes a networked component.
type ComponentInfo struct {
	Name      string      `json:"name"`
	OwnerOnly bool        `json:"owner,omitempty"`
	PerClient bool        `json:"perclient,omitempty"`
	Fields    []FieldInfo `json:"fields,omitempty"`
}

// A FieldInfo describes a synced field. Its shape is the generator's text for its wire type.
type FieldInfo struct {
	Name      string `json:"name"`
	Shape     string `json:"shape"`
	OwnerOnly bool   `json:"owner,omitempty"`
}

// An EventInfo describes a network event. Its shape names its fields.
type EventInfo struct {
	Name       string `json:"name"`
	Shape      string `json:"shape"`
	ToServer   bool   `json:"toserver,omitempty"`
	ToClient   bool   `json:"toclient,omitempty"`
	Unreliable bool   `json:"unreliable,omitempty"`
	// Reply is the shape of a request's reply, and empty for any other event.
	Reply string `json:"reply,omitempty"`
}

// An InputInfo describes an input or a command type.
type InputInfo struct {
	Name  string `json:"name"`
	Shape string `json:"shape"`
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
	components := index(build.Components, func(c ComponentInfo) string { return c.Name })
	for _, was := range recorded.Components {
		problems := []string{"is gone"}
		if is, ok := components[was.Name]; ok {
			problems = was.changes(is)
		}
		for _, problem := range problems {
			found = append(found, fmt.Sprintf("component %.100q %s", was.Name, problem))
		}
	}
	events := index(build.Events, func(e EventInfo) string { return e.Name })
	for _, was := range recorded.Events {
		is, ok := events[was.Name]
		switch {
		case !was.ToClient || was.Reply != "": // a recording holds no request
		case !ok || !is.ToClient:
			found = append(found, fmt.Sprintf("event %.100q is no longer sent to clients", was.Name))
		case is.Reply != "":
			found = append(found, fmt.Sprintf("event %.100q has become a request", was.Name))
		case is.Shape != was.Shape:
			found = append(found, fmt.Sprintf("event %.100q %s", was.Name, reshaped(was.Shape, is.Shape)))
		case is.Unreliable && !was.Unreliable: // what was recorded may be past the smaller limit
			found = append(found, fmt.Sprintf("event %.100q has become unreliable", was.Name))
		}
	}
	return found
}

func (c ComponentInfo) changes(now ComponentInfo) []string {
	var found []string
	if c.OwnerOnly != now.OwnerOnly || c.PerClient != now.PerClient {
		found = append(found, "has gained or lost owner or perclient")
	}
	name := func(f FieldInfo) string { return f.Name }
	before, after := index(c.Fields, name), index(now.Fields, name)
	for _, was := range c.Fields {
		switch is, ok := after[was.Name]; {
		case !ok:
			found = append(found, fmt.Sprintf("has lost the field %.100q", was.Name))
		case is.Shape != was.Shape:
			found = append(found, fmt.Sprintf("field %.100q %s", was.Name, reshaped(was.Shape, is.Shape)))
		case is.OwnerOnly != was.OwnerOnly:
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
