// Package manifest describes the networked types of one build of a game, and compares two such descriptions.
//
// A server sends its [Manifest] to a client of another build, and a replay holds the one that it was recorded with.
// [Compare] is the one place that decides what two builds can map on to each other. The package imports nothing
// else of Tickwire's, so the generator may use it too.
package manifest

import (
	"cmp"
	"crypto/sha256"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
)

// Limits.
const (
	// MaxBytes bounds the JSON of a manifest. It has room for some 50,000 fields.
	MaxBytes = 4 << 20
	// MinPositionStep and MaxPositionStep bound [Manifest.PositionStep].
	MinPositionStep = 1e-6
	MaxPositionStep = 1e6
)

// Version is the [Manifest.Protocol] that this release writes, and the newest that it knows. It covers the field ids and
// their values, and is part of the schema hash. The records around them are at version 2, which each packet says itself,
// so the hash of a game stays the one that its replays have.
const Version = 1

// ErrInvalid is the cause of the error for a manifest or a shape that no build would write.
var ErrInvalid = errors.New("invalid description of types")

// A Manifest describes all that decides the bytes of a game's state and events. Each list is sorted
// by name, and a type's place in it, like a field's in its component, gives its number on the wire.
//
// The schema hash is taken over a manifest's JSON, and a replay holds that JSON. So it is a stored
// format: a key may be added if its absence means what it does today, and none may change.
type Manifest struct {
	// Protocol is the version of state packets, checkpoints and the payloads of events.
	Protocol     int         `json:"protocol"`
	PositionStep float64     `json:"position_step"`
	Components   []Component `json:"components,omitempty"`
	Events       []Event     `json:"events,omitempty"`
	Inputs       []Input     `json:"inputs,omitempty"`
	Commands     []Input     `json:"commands,omitempty"`
	// Zeros has, by field id, the encodings of the zero values that a shape does not
	// tell, since they hold a type that marshals itself. The hash leaves them out.
	Zeros map[uint32][]byte `json:"zeros,omitempty"`
}

// A Component describes a networked component.
type Component struct {
	Name      string  `json:"name"`
	OwnerOnly bool    `json:"owner,omitempty"`
	PerClient bool    `json:"perclient,omitempty"`
	Fields    []Field `json:"fields,omitempty"`
}

// A Field describes a synced field. Its shape is the generator's text for its wire type; see [ParseShape].
type Field struct {
	Name      string `json:"name"`
	Shape     string `json:"shape"`
	OwnerOnly bool   `json:"owner,omitempty"`
}

// An Event describes a network event. Its shape names its fields.
type Event struct {
	Name       string `json:"name"`
	Shape      string `json:"shape"`
	ToServer   bool   `json:"toserver,omitempty"`
	ToClient   bool   `json:"toclient,omitempty"`
	Unreliable bool   `json:"unreliable,omitempty"`
	// Reply is the shape of a request's reply, and empty for any other event.
	Reply string `json:"reply,omitempty"`
	Limits
}

// An Input describes an input or a command type. Only a command has limits.
type Input struct {
	Name  string `json:"name"`
	Shape string `json:"shape"`
	Limits
}

// Limits bound what a client may send of one type. Zero means the default. The hash leaves them out.
type Limits struct {
	MaxBytes  int     `json:"maxbytes,omitempty"`
	PerSecond float64 `json:"rate,omitempty"`
}

// Predicts reports whether clients predict, which they do in a game that has inputs or commands.
func (m Manifest) Predicts() bool { return len(m.Inputs)+len(m.Commands) > 0 }

// JSON returns the stored form.
func (m Manifest) JSON() []byte {
	text, _ := json.Marshal(m) // a schema's numbers are finite
	return text
}

// Hashed returns the part of the manifest that the schema hash covers.
func (m Manifest) Hashed() Manifest {
	m.Events, m.Commands, m.Zeros = slices.Clone(m.Events), slices.Clone(m.Commands), nil
	for i := range m.Events {
		m.Events[i].Limits = Limits{}
	}
	for i := range m.Commands {
		m.Commands[i].Limits = Limits{}
	}
	return m
}

// Received returns the manifest less what only clients send. Each event keeps its place, and so its number.
func (m Manifest) Received() Manifest {
	m.Events, m.Inputs, m.Commands = slices.Clone(m.Events), nil, nil
	for i := range m.Events {
		m.Events[i].ToServer = false
	}
	return m
}

// Recordable is [Manifest.Received] less the requests, which leaves what a replay can hold.
// A build plays a replay if [Compare] refuses nothing between that of the recording and its own Received.
func (m Manifest) Recordable() Manifest {
	m = m.Received()
	for i, e := range m.Events {
		m.Events[i].ToClient = e.ToClient && e.Reply == ""
	}
	return m
}

// Hash returns the schema hash.
func (m Manifest) Hash() uint64 { return Digest(m.Hashed().JSON()) }

// Digest returns the first 8 bytes of a text's SHA-256, read big-endian.
func Digest(text []byte) uint64 {
	sum := sha256.Sum256(text)
	return binary.BigEndian.Uint64(sum[:])
}

// Parse reads a manifest from anywhere, and checks it. It passes over keys that it does not know.
func Parse(text []byte) (Manifest, error) {
	if len(text) > MaxBytes {
		return Manifest{}, fmt.Errorf("%w: it takes %d bytes, and the limit is %d", ErrInvalid, len(text), MaxBytes)
	}
	var m Manifest
	if err := json.Unmarshal(text, &m); err != nil {
		return Manifest{}, fmt.Errorf("%w: %w", ErrInvalid, err)
	}
	return m, m.Check()
}

// Check returns an error for what no build would write. It does not look at the shapes: one that
// was written by hand need not follow the generator's grammar, and then matches only the same text.
func (m Manifest) Check() error {
	if step := m.PositionStep; !(step >= MinPositionStep && step <= MaxPositionStep) {
		return fmt.Errorf("%w: the position step is %v; want %v to %v", ErrInvalid, step, MinPositionStep, MaxPositionStep)
	}
	if err := cmp.Or(checkOrder(m.Components), checkOrder(m.Events), checkOrder(m.Inputs), checkOrder(m.Commands)); err != nil {
		return err
	}
	for _, c := range m.Components {
		if len(placesByName(c.Fields)) != len(c.Fields) {
			return fmt.Errorf("%w: component %.100q has two fields of one name", ErrInvalid, c.Name)
		}
	}
	return nil
}

// Named is anything that two builds match by its name.
type Named interface{ name() string }

func (c Component) name() string { return c.Name }
func (f Field) name() string     { return f.Name }
func (e Event) name() string     { return e.Name }
func (in Input) name() string    { return in.Name }
func (m Member) name() string    { return m.Name }

// placesByName returns the place of each name in a list.
func placesByName[T Named](list []T) map[string]int {
	places := make(map[string]int, len(list))
	for i, item := range list {
		places[item.name()] = i
	}
	return places
}

// Match returns, for each item of a list, the place of the one with its name in another, or -1.
func Match[T Named](list, other []T) []int {
	places, matches := placesByName(other), make([]int, len(list))
	for i, item := range list {
		place, found := places[item.name()]
		if !found {
			place = -1
		}
		matches[i] = place
	}
	return matches
}

func checkOrder[T Named](list []T) error {
	for i := 1; i < len(list); i++ {
		if list[i-1].name() >= list[i].name() {
			return fmt.Errorf("%w: its types are repeated or out of order: %.100q comes after %.100q", ErrInvalid, list[i].name(), list[i-1].name())
		}
	}
	return nil
}
