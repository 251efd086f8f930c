package rooms

import (
	"cmp"
	"fmt"
	"strconv"

	"github.com/tickwire/tickwire/netchan"
	"github.com/tickwire/tickwire/netchan/a2s"
)

// withQueries answers server browsers for the whole host, in whatever way the game has not chosen for itself.
func (h *Host) withQueries(cfg netchan.ServerConfig) netchan.ServerConfig {
	if cfg.Queries.Info == nil {
		cfg.Queries.Info = h.queryInfo
	}
	if cfg.Queries.Players == nil {
		cfg.Queries.Players = h.queryPlayers
	}
	if cfg.Queries.Rules == nil {
		cfg.Queries.Rules = h.queryRules
	}
	return cfg
}

// queryInfo counts the seats of the rooms that could still be made among the slots.
func (h *Host) queryInfo() a2s.Info {
	cfg, load := h.cfg.Server, h.Load()
	info := a2s.Info{
		Name: cmp.Or(cfg.Name, "Tickwire server"), Map: cfg.Map, Game: cmp.Or(cfg.Game, "Tickwire"), Folder: "tickwire",
		Players: load.Taken - load.Reserved, MaxPlayers: load.Seats + max(load.MaxRooms-load.Rooms, 0)*h.cfg.Seats,
		Password: cfg.Net.Password != "" && cfg.Net.Password != "none", Port: h.Addr().Port(), Tags: "rooms",
	}
	if load.Draining {
		info.MaxPlayers = info.Players
	}
	h.mu.Lock()
	defer h.mu.Unlock()
	for _, r := range h.rooms {
		if r.state == running {
			info.Version = fmt.Sprintf("%016x", r.server.Schema().Hash())
			break
		}
	}
	return info
}

// queryPlayers lists the clients of the rooms that are not private, as "room/name".
func (h *Host) queryPlayers() (players []a2s.Player) {
	h.mu.Lock()
	defer h.mu.Unlock()
	for _, r := range h.rooms {
		if r.spec.Private || !r.listed() {
			continue
		}
		for _, s := range r.seats {
			if len(players) == a2s.MaxPlayers {
				return players
			}
			if len(s.occupants) > 0 {
				players = append(players, a2s.Player{Name: r.name + "/" + s.occupants[0].name, Connected: h.clock - s.occupants[0].since})
			}
		}
	}
	return players
}

// queryRules gives the host's totals, which may be too large for the info's bytes, and then the seats of each room that is not private.
func (h *Host) queryRules() []a2s.Rule {
	load := h.Load()
	rules := []a2s.Rule{
		{Name: "rooms", Value: strconv.Itoa(load.Rooms)}, {Name: "max_rooms", Value: strconv.Itoa(load.MaxRooms)},
		{Name: "players", Value: strconv.Itoa(load.Taken - load.Reserved)},
	}
	h.mu.Lock()
	defer h.mu.Unlock()
	for _, r := range h.rooms {
		if r.spec.Private || !r.listed() {
			continue
		}
		seats := r.spec.Seats
		if r.isDraining() {
			seats = len(r.seats)
		}
		rules = append(rules, a2s.Rule{Name: "room/" + r.name, Value: strconv.Itoa(len(r.seats)) + "/" + strconv.Itoa(seats)})
	}
	return rules
}
