package transcode

import "github.com/tickwire/tickwire/internal/manifest"

// A Part is a type, or one of its own fields, that a build may have or lack.
type Part struct {
	Role manifest.Role
	Type string
	// Field is empty for the type itself.
	Field string
}

// Parts lists a build's components, events, inputs and commands, each followed by its fields.
// A client tells a server what it lacks by a bit for each of the server's parts, from the lowest bit of the first byte on.
func Parts(m manifest.Manifest) []Part {
	var parts []Part
	for _, c := range m.Components {
		parts = append(parts, Part{manifest.ComponentRole, c.Name, ""})
		for _, f := range c.Fields {
			parts = append(parts, Part{manifest.ComponentRole, c.Name, f.Name})
		}
	}
	for _, e := range m.Events {
		parts = appendMessage(parts, manifest.EventRole, e.Name, e.Shape)
	}
	for _, in := range m.Inputs {
		parts = appendMessage(parts, manifest.InputRole, in.Name, in.Shape)
	}
	for _, c := range m.Commands {
		parts = appendMessage(parts, manifest.CommandRole, c.Name, c.Shape)
	}
	return parts
}

func appendMessage(parts []Part, role manifest.Role, name, shape string) []Part {
	parts = append(parts, Part{role, name, ""})
	if s, err := manifest.ParseShape(shape); err == nil {
		for _, m := range s.Members {
			parts = append(parts, Part{role, name, m.Name})
		}
	}
	return parts
}

// IsLacking reports whether the bit of the nth part is set. Bits past the end are clear.
func IsLacking(lacks []byte, n int) bool { return n/8 < len(lacks) && lacks[n/8]>>(n%8)&1 != 0 }
