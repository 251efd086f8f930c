package replication

// MarshalJSON describes the networked types, as "tickwire-gen -schema" does. "Schema files" in docs/builds.md has the format.
func (s *Schema) MarshalJSON() ([]byte, error) { return s.types.Description().JSON(), nil }
