package discovery

import (
	"context"

	"github.com/tickwire/tickwire"
	"github.com/tickwire/tickwire/kit/lobby"
)

// A Listing is a server's entry in a lobby. Call Connect before the server is made, and Announce before it runs.
// Unless its Config names a lobby, it does nothing.
type Listing struct {
	Config lobby.HostConfig

	lobbyHost *lobby.Host
}

// Connect has the server share its socket with the connection to the lobby, so that both pass through the same hole in a NAT.
func (l *Listing) Connect(ctx context.Context, server *tickwire.ServerConfig) (err error) {
	if len(l.Config.Lobbies) > 0 {
		l.lobbyHost, err = lobby.NewHost(ctx, server, l.Config)
	}
	return asUsage(err)
}

// Announce keeps the game listed for as long as the server runs.
func (l *Listing) Announce(server *tickwire.Server) {
	if l.lobbyHost != nil {
		l.lobbyHost.Announce(server)
	}
}
