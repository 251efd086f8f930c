package mixed

import (
	"context"
	"errors"
	"log/slog"
	"slices"

	"github.com/tickwire/tickwire"
	"github.com/tickwire/tickwire/ecs"
	"github.com/tickwire/tickwire/kit/rooms"
	"github.com/tickwire/tickwire/kit/travel"
	"github.com/tickwire/tickwire/kit/travel/local"
)

// This file has the matches whose two servers are rooms of one host. There a traveller takes its avatar along, with all that it carries.

var (
	characterArrived  = expect(0.4, "a character arrives in the other room")
	characterReturned = expect(0.05, "a character comes back, since its trip has failed")
	loadCarried       = expect(0.05, "a character brings a crate or a book along")
)

// inRooms reports whether the servers are rooms. It goes by none of the seed's bits that choose their worlds.
func (m *match) inRooms() bool { return m.seed%5 < 2 }

func (s *server) roomName() string { return []string{"first", "second"}[s.index] }

func (m *match) roomAt(addr string) *server {
	_, name, _ := tickwire.SplitAddr(addr)
	return m.servers[slices.IndexFunc(m.servers, func(s *server) bool { return s.roomName() == name })]
}

// openRooms adds a host, and has it open a room for each server.
func (m *match) openRooms() {
	var hub *local.Hub
	var err error
	cfg := commonConfig()
	cfg.Logger = slog.New(slog.DiscardHandler)
	m.rooms, err = m.AddHost(rooms.Config{
		Server: cfg,
		Open: func(_ context.Context, room *rooms.Room, cfg tickwire.ServerConfig) (*tickwire.Server, error) {
			return m.roomAt("/"+room.Name()).openRoom(hub, room, cfg)
		},
	})
	m.must(err)
	hub = local.NewHub(m.rooms.Host)
	for _, s := range m.servers {
		_, err = m.rooms.Create(rooms.Spec{Name: s.roomName(), Keep: true})
		m.must(err)
	}
	m.must(m.Step())
}

func (s *server) openRoom(hub *local.Hub, room *rooms.Room, cfg tickwire.ServerConfig) (*tickwire.Server, error) {
	host, err := tickwire.NewServer(s.withFarRate(cfg), s.build.register)
	if err != nil {
		return nil, err
	}
	if _, err = hub.Join(room, host, local.Config{Travel: travel.Config{OnArrive: s.arrive, OnReturn: s.comeBack}}); err != nil {
		return nil, err
	}
	s.setUp(host)
	return host, nil
}

// followRooms keeps track of the room that the client is in or on its way to.
func (c *client) followRooms() {
	c.room = c.match.servers[0]
	c.OnRedirect(func(to *tickwire.Destination) error {
		c.room = c.match.roomAt(to.Addr)
		return nil
	})
}

func (v *visit) sendToRoom(to *server) {
	local.ServiceOf(v.server.w).Travel(v.session, travel.Destination{Addr: "/" + to.roomName()}, func(err error) {
		if err != nil && !errors.Is(err, travel.ErrReturned) && (!v.turnedAway || !errors.Is(err, travel.ErrNotPlaying)) {
			v.fail(oneOfEach, v, "its trip ends with: %v", err)
		}
	})
}

// arrive takes a traveller in. Now and then it turns one away again at once.
func (s *server) arrive(session *tickwire.Session, character ecs.Entity, _ string) {
	s.takeIn(session, character)
	s.meet(characterArrived, true)
	if s.chance(0.15) {
		session.Kick("the room is not for you")
		s.visits[session.ID()].turnedAway = true
	}
}

func (s *server) comeBack(session *tickwire.Session, character ecs.Entity) {
	s.takeIn(session, character)
	s.meet(characterReturned, true)
}

// takeIn puts a character that has just been loaded on the deck.
func (s *server) takeIn(session *tickwire.Session, character ecs.Entity) {
	v := s.visits[session.ID()]
	v.avatar = character
	s.adopt(character, s.deck, s.freeSpot(v.client.careful))
}

// adopt gives an entity and its descendants this world's kind of transform. They get new names too, since the model takes them for new entities.
func (s *server) adopt(e, parent ecs.Entity, pos ecs.Vec3) {
	tag := *s.tags.Get(e)
	s.name(e, tag.Kind, tag.Fenced)
	s.transforms.Remove(e)
	s.transforms3.Remove(e)
	s.must(s.place(e, parent, pos))
	if tag.Kind == Book {
		s.writeBook(e)
	}
	s.meet(loadCarried, tag.Kind == Book || tag.Kind == Crate)
	for _, child := range slices.Collect(s.w.Children(e)) {
		s.adopt(child, e, s.placeOf(child).Pos)
	}
}
