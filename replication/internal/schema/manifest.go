package schema

import (
	"bytes"
	"encoding/binary"
	"math"
	"reflect"
	"sync"

	"github.com/tickwire/tickwire/internal/manifest"
	"github.com/tickwire/tickwire/internal/transcode"
)

// A Manifest describes a build's types.
type Manifest = manifest.Manifest

// A ComponentInfo describes a networked component.
type ComponentInfo = manifest.Component

// A FieldInfo describes a synced field.
type FieldInfo = manifest.Field

// An EventInfo describes a network event.
type EventInfo = manifest.Event

// An InputInfo describes an input or a command.
type InputInfo = manifest.Input

// Manifest describes the schema's types, as far as the hash covers them.
func (s *Schema) Manifest() Manifest {
	m := Manifest{Protocol: manifest.Version, PositionStep: s.PositionStep, Components: make([]ComponentInfo, len(s.Components))}
	for i, c := range s.Components {
		m.Components[i] = c.ComponentInfo
	}
	for _, e := range s.Events {
		m.Events = append(m.Events, e.EventInfo)
	}
	for _, in := range s.Inputs {
		m.Inputs = append(m.Inputs, in.InputInfo)
	}
	for _, c := range s.Commands {
		m.Commands = append(m.Commands, c.InputInfo)
	}
	return m
}

// Description is [Schema.Manifest] with the rest of what another build needs: the limits, and the zero values that no shape tells.
func (s *Schema) Description() Manifest {
	m := s.Manifest()
	for i, e := range s.Events {
		m.Events[i].Limits = limitsOf(e.maxBytes, e.perSecond)
	}
	for i, c := range s.Commands {
		m.Commands[i].Limits = limitsOf(c.MaxBytes, c.PerSecond)
	}
	m.Zeros = map[uint32][]byte{}
	for _, c := range s.Components {
		for i, f := range c.Fields {
			if id := c.FieldID(i); !bytes.Equal(s.Zero(id), transcode.Zero(f.Shape)) {
				m.Zeros[uint32(id)] = s.Zero(id)
			}
		}
	}
	return m
}

// LimitsDigest tells apart two builds of one hash whose events or commands declare other limits. It is zero if none declares any.
func (s *Schema) LimitsDigest() uint64 {
	var text []byte
	declared := false
	add := func(l manifest.Limits) {
		declared = declared || l != manifest.Limits{}
		text = binary.LittleEndian.AppendUint64(text, uint64(l.MaxBytes))
		text = binary.LittleEndian.AppendUint64(text, math.Float64bits(l.PerSecond))
	}
	for _, e := range s.Events {
		add(limitsOf(e.maxBytes, e.perSecond))
	}
	for _, c := range s.Commands {
		add(limitsOf(c.MaxBytes, c.PerSecond))
	}
	if !declared {
		return 0
	}
	return manifest.Digest(text)
}

// limitsOf keeps a rate to what JSON can hold.
func limitsOf(maxBytes int, perSecond float64) manifest.Limits {
	if math.IsNaN(perSecond) {
		perSecond = math.MaxFloat64 // it limits nothing
	}
	return manifest.Limits{MaxBytes: maxBytes, PerSecond: min(max(perSecond, -math.MaxFloat64), math.MaxFloat64)}
}

// partIndex finds a schema's types and fields among its [transcode.Parts]. It is filled on first use.
type partIndex struct {
	once    sync.Once
	numbers map[transcode.Part]int
	// byType has the parts that a Go type is registered as.
	byType map[reflect.Type][]transcode.Part
}

func (s *Schema) indexParts() *partIndex {
	x := s.parts
	x.once.Do(func() {
		x.numbers, x.byType = map[transcode.Part]int{}, map[reflect.Type][]transcode.Part{}
		for n, part := range transcode.Parts(s.Manifest()) {
			x.numbers[part] = n
		}
		add := func(t reflect.Type, role manifest.Role, name string) {
			x.byType[t] = append(x.byType[t], transcode.Part{Role: role, Type: name})
		}
		for _, c := range s.Components {
			add(c.GoType, manifest.ComponentRole, c.Name)
		}
		for _, e := range s.Events {
			add(e.GoType, manifest.EventRole, e.Name)
		}
		for _, in := range s.Inputs {
			add(in.GoType, manifest.InputRole, in.Name)
		}
		for _, c := range s.Commands {
			add(c.GoType, manifest.CommandRole, c.Name)
		}
	})
	return x
}

// PartsOf returns the networked types that a Go type is registered as. They must not be changed.
func (s *Schema) PartsOf(t reflect.Type) []transcode.Part { return s.indexParts().byType[t] }

// Has reports whether the schema has a type or a field, and so does a build that says that it lacks these of the schema's parts.
func (s *Schema) Has(part transcode.Part, lacks []byte) bool {
	n, found := s.indexParts().numbers[part]
	return found && !transcode.IsLacking(lacks, n)
}
