package a2s

import (
	"errors"
	"time"
)

// MaxPlayers is the most players that a reply can list.
const MaxPlayers = 255

// Errors of a query.
var (
	ErrMalformed = errors.New("malformed reply")
	ErrNoAnswer  = errors.New("no answer")
	ErrRefused   = errors.New("refused by the server")
)

// Info describes a server. Its text is the server's own and may hold anything.
type Info struct {
	// Protocol is the engine's version. A Responder sends 48 for 0.
	Protocol uint8  `json:"protocol"`
	Name     string `json:"name"`
	Map      string `json:"map"`
	Folder   string `json:"folder"`
	Game     string `json:"game"`
	AppID    uint16 `json:"app_id"`
	// The counts are one byte on the wire, so a Responder sends 255 for more. Players includes Bots.
	Players    int `json:"players"`
	MaxPlayers int `json:"max_players"`
	Bots       int `json:"bots"`
	// Type is "d" for dedicated, "l" for listen or "p" for a relay. A Responder sends "d" for "".
	Type string `json:"type"`
	// OS is "l", "w" or "m". A Responder sends its own for "".
	OS       string `json:"os"`
	Password bool   `json:"password"`
	Secure   bool   `json:"secure"`
	Version  string `json:"version"`

	// The rest is optional, and zero when absent.
	Port      uint16 `json:"port,omitempty"`
	SteamID   uint64 `json:"steam_id,omitempty,string"`
	RelayPort uint16 `json:"relay_port,omitempty"`
	RelayName string `json:"relay_name,omitempty"`
	Tags      string `json:"tags,omitempty"`
	GameID    uint64 `json:"game_id,omitempty,string"`
}

// Player is one entry of a server's player list.
type Player struct {
	Name      string
	Score     int32
	Connected time.Duration
}

// Rule is one of a server's public variables.
type Rule struct {
	Name, Value string
}

// Responder supplies the answers of a netchan server, as its config's Queries. Its
// functions run inside Pump, and only for a sender that has answered a challenge.
// Without Info nothing is answered; without Players or Rules that list is empty.
//
// Each string is cut to 1,024 bytes, and players and rules that don't fit 15 datagrams are left out.
type Responder struct {
	Info    func() Info
	Players func() []Player
	Rules   func() []Rule
}
