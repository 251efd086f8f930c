package tickwire

import "github.com/tickwire/tickwire/netchan"

func (s *Server) command(event netchan.Event) { s.passRaw(event) }

func (s *Server) withQueries(cfg netchan.ServerConfig) netchan.ServerConfig { return cfg }

type admin struct{}
