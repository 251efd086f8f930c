package guide

import (
	"log"

	"github.com/tickwire/tickwire"
	"github.com/tickwire/tickwire/events"
)

// AdminHelp is one line of a conversation between a player and the admins.
//
//tickwire:event toserver toclient rate=2
type AdminHelp struct {
	// Channel is the player whose conversation this is.
	Channel events.SessionID
	// Sender is filled in by the server, whatever a client wrote here.
	Sender string `net:"max=64"`
	Text   string `net:"max=512"`
}

// Rights is what a session may do. The server keeps it with [tickwire.Data].
type Rights struct {
	Admin bool
}

// RelayAdminHelp passes each line on to its channel's player and to the admins.
func RelayAdminHelp(srv *tickwire.Server) {
	events.Receive(srv.Bus(), func(from events.SessionID, line *AdminHelp) {
		// Only from can be trusted. Every field of the event is the client's word.
		sender := srv.Session(from)
		if line.Channel != from && !tickwire.Data[Rights](sender).Admin {
			return
		}
		line.Sender = sender.Name()

		audience := events.Sessions{line.Channel}
		for s := range srv.Sessions() {
			if tickwire.Data[Rights](s).Admin {
				audience = append(audience, s.ID())
			}
		}
		if err := events.Send(srv.Bus(), audience, *line); err != nil {
			log.Print("admin help: ", err)
		}
	})
}
