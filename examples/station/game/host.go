package game

import (
	"log/slog"
	"strings"
	"unicode"

	"github.com/tickwire/tickwire"
	"github.com/tickwire/tickwire/ecs"
	"github.com/tickwire/tickwire/events"
)

// Host has the station act on the events that the server's clients send, and adds its commands and variables to the console.
func (s *Station) Host(srv *tickwire.Server) {
	fromPlayer(s, srv, func(player ecs.Entity, request *Use) { use(s.world, player, request.Target) })
	fromPlayer(s, srv, func(player ecs.Entity, request *Drop) { drop(s.world, player, request.Item) })
	fromPlayer(s, srv, s.say)
	s.addToConsole(srv.Console())
}

// WelcomeGuests gives each client a new player, for as long as it stays. A server with accounts has its own way.
func (s *Station) WelcomeGuests(srv *tickwire.Server) {
	srv.OnJoin(func(session *tickwire.Session) {
		name := session.Name()
		if strings.EqualFold(plainText(name), announcer) {
			name = "Guest"
		}
		session.Attach(s.SpawnPlayer(name))
	})
	srv.OnLeave(func(session *tickwire.Session, _ error) { s.world.Delete(session.Entity()) })
}

// fromPlayer hands a network event to a handler, with the player of the session that sent it.
func fromPlayer[E any](s *Station, srv *tickwire.Server, handle func(player ecs.Entity, event *E)) {
	events.Receive(s.bus, func(from events.SessionID, event *E) {
		if session := srv.Session(from); session != nil && !session.Entity().IsZero() && !s.settings.still {
			handle(session.Entity(), event)
		}
	})
}

func (s *Station) say(speaker ecs.Entity, request *Say) {
	player, text := ecs.StoreOf[Player](s.world).Get(speaker), plainText(request.Text)
	if player == nil || text == "" || !s.settings.chat {
		return
	}
	if err := events.Send(s.bus, events.Seeing(speaker), Said{Speaker: speaker, Name: player.Name, Text: text}); err != nil {
		slog.Debug("a line of chat did not reach everyone", "error", err)
	}
}

// plainText drops whatever could drive a terminal or reorder a line, and never makes text longer.
func plainText(text string) string {
	return strings.TrimSpace(strings.Map(func(r rune) rune {
		switch {
		case unicode.IsSpace(r):
			return ' '
		case unicode.IsControl(r), unicode.Is(unicode.Bidi_Control, r):
			return -1
		}
		return r
	}, strings.ToValidUTF8(text, "")))
}
