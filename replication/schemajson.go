package replication

// MarshalJSON describes the networked types, as "tickwire-gen -schema" does. docs/schema.md has the format.
func (s *Schema) MarshalJSON() ([]byte, error) { return s.types.Description().JSON(), nil }
