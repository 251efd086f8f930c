package tickwire

import (
	"cmp"
	"fmt"

	"github.com/tickwire/tickwire/netchan"
	"github.com/tickwire/tickwire/netchan/a2s"
)

const defaultMaxPeers = 4096

func (s *Server) maxPeers() int { return cmp.Or(s.cfg.Net.MaxPeers, defaultMaxPeers) }

// withQueries answers server browsers in whatever way the game has not chosen for itself.
func (s *Server) withQueries(cfg netchan.ServerConfig) netchan.ServerConfig {
	cfg.MaxPeers = s.maxPeers()
	if cfg.Queries.Info == nil {
		cfg.Queries.Info = s.queryInfo
	}
	if cfg.Queries.Players == nil {
		cfg.Queries.Players = s.queryPlayers
	}
	if cfg.Queries.Rules == nil {
		cfg.Queries.Rules = s.queryRules
	}
	return cfg
}

func (s *Server) queryInfo() a2s.Info {
	slots := s.maxPeers()
	if s.Draining() {
		slots = len(s.sessions)
	}
	return a2s.Info{
		Name: s.cfg.Name, Map: s.cfg.Map, Game: s.cfg.Game, Folder: "tickwire",
		Players: len(s.sessions), MaxPlayers: slots,
		Password: s.cfg.Net.Password != "" && s.cfg.Net.Password != "none",
		Version:  fmt.Sprintf("%016x", s.schema.Hash()),
		Port:     s.Addr().Port(),
	}
}

func (s *Server) queryPlayers() []a2s.Player {
	var players []a2s.Player
	for _, session := range s.sessions[:min(len(s.sessions), a2s.MaxPlayers)] {
		players = append(players, a2s.Player{Name: session.Name(), Connected: s.now.Sub(session.conn.Accepted())})
	}
	return players
}

func (s *Server) queryRules() []a2s.Rule {
	var rules []a2s.Rule
	for name, value := range s.console.Public() {
		rules = append(rules, a2s.Rule{Name: name, Value: value})
	}
	return rules
}
