package netchan

// Footprint counts the entries in the server's tables of connections, so that tests can see that none is left behind.
func (s *Server) Footprint() int {
	partials := &s.admission.partials
	return len(s.peers) + len(s.byAddr) + len(s.byID) + len(s.names) + len(s.perSource) + len(s.absent) +
		len(s.lingering.list) + s.lingering.count + len(s.lingering.perSource) +
		len(partials.byAddr) + len(partials.queue) + len(partials.perSource)
}

// PartialTickets counts the tickets that wait for parts.
func (s *Server) PartialTickets() int { return len(s.admission.partials.byAddr) }

// ParseGoodbye lets the fuzzer reach the parser without a server's keys.
func ParseGoodbye(text string) error { return parseGoodbye(text, true) }
