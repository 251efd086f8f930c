package local

import (
	"cmp"
	"fmt"
	"log/slog"
	"time"

	"github.com/tickwire/tickwire"
	"github.com/tickwire/tickwire/ecs"
	"github.com/tickwire/tickwire/ecs/save"
	"github.com/tickwire/tickwire/kit/internal/character"
	"github.com/tickwire/tickwire/kit/internal/departure"
	"github.com/tickwire/tickwire/kit/internal/ticket"
	"github.com/tickwire/tickwire/kit/rooms"
	"github.com/tickwire/tickwire/kit/travel"
)

// SystemName names the system that a [Service] adds, for others to order themselves against.
const SystemName = "travel"

// Config configures a [Service]. The zero value works.
type Config struct {
	// Travel configures the room's hooks and timeout for trips.
	Travel travel.Config
	// Load says how characters are loaded, and above all where their prototypes are.
	Load save.Options
	// OnAbandon is given the character of a player who left this room, and neither arrived nor came back in time. It is
	// in the world again, with no session, for the game to treat as it does a player who quits. Default: the character
	// is dropped.
	//
	// If the room closes first or is stuck, another room that has this hook gets the character. The last such room to
	// close gets the characters that can no longer arrive anywhere. That happens in a [rooms.Room.OnClose] hook, which
	// runs before any hook that was added before [Hub.Join].
	OnAbandon func(character ecs.Entity)
	// Logger defaults to [slog.Default].
	Logger *slog.Logger
}

// A Service is one room's end of its trips.
type Service struct {
	cfg    Config
	hub    *Hub
	room   *rooms.Room
	server *tickwire.Server
	world  *ecs.World
	// now is the time since the start, counted in ticks.
	now time.Duration
	// panicked is the first panic that protect has put off.
	panicked error

	departures []*departed
	// joined lists the sessions that have come with a ticket in this tick.
	joined  []*tickwire.Session
	stays   []*stay
	returns []*pendingReturn
}

// NewHub returns the hub of a host. Call it before the host runs. Rooms that do not join it turn travellers away.
func NewHub(host *rooms.Host) *Hub {
	host.OnOpen(func(room *rooms.Room) {
		server := room.Server()
		if ServiceOf(server.World()) != nil {
			return
		}
		server.OnJoin(func(session *tickwire.Session) {
			if travel.IsTicket(session.Token()) {
				session.KickWith(fmt.Errorf("room %q takes no travellers: %w", room.Name(), travel.ErrBadTicket))
			}
		})
	})
	return &Hub{host: host, trips: map[string]*trip{}, adopters: map[*Service]bool{}}
}

// Join lets players travel to and from a room. Call it in [rooms.Config.Open], before the game adds a leave hook
// that deletes a player's entity. The error matches [travel.ErrInvalid].
func (h *Hub) Join(room *rooms.Room, server *tickwire.Server, cfg Config) (*Service, error) {
	var err error
	cfg.Travel, err = departure.Resolve(cfg.Travel)
	if err != nil {
		return nil, fmt.Errorf("local: %w config: %w", travel.ErrInvalid, err)
	}
	if room.Host() != h.host {
		return nil, fmt.Errorf("local: %w room: %q is on another host than the hub", travel.ErrInvalid, room.Name())
	}
	cfg.Logger = cmp.Or(cfg.Logger, slog.Default()).With("room", room.Name())
	s := &Service{cfg: cfg, hub: h, room: room, server: server, world: server.World()}
	if err := s.world.AddSystem(ecs.System{Name: SystemName, Side: ecs.ServerSide, Run: s.tick}); err != nil {
		return nil, fmt.Errorf("local: %w server: %w", travel.ErrInvalid, err)
	}
	*ecs.Singleton[*Service](s.world) = s
	server.OnJoin(func(session *tickwire.Session) {
		if travel.IsTicket(session.Token()) {
			s.joined = append(s.joined, session)
		}
	})
	server.OnLeave(s.onLeave)
	if cfg.OnAbandon != nil {
		h.addAdopter(s)
	}
	room.OnClose(s.onClose)
	return s, nil
}

// ServiceOf returns the service of the room that a world belongs to, or nil. It is how a system finds it.
func ServiceOf(w *ecs.World) *Service { return *ecs.Singleton[*Service](w) }

// CheckTicket is for a room's [tickwire.ServerConfig.Admit], when [travel.IsTicket] says that a token is a ticket. It
// returns nil if the ticket is valid for this room, and otherwise [travel.ErrBadTicket]. It does not use up the ticket.
// Any goroutine may call it.
func (s *Service) CheckTicket(token []byte) error {
	if t, ok := ticket.Parse(token); !ok || !s.hub.isGood(t, s.room.Name()) {
		return travel.ErrBadTicket
	}
	return nil
}

func (s *Service) tick(*ecs.World) {
	s.now += time.Second / time.Duration(s.server.TickRate())
	s.watchStays()
	s.redeemTickets()
	s.watchReturns()
	s.adoptOrphans()
	s.watchDepartures()
	if err := s.panicked; err != nil {
		s.panicked = nil
		panic(err)
	}
}

// protect runs game code whose panic must not keep the service from what it has yet to do.
// Unless the server recovers from panics, it is raised again at the end of the service's tick.
func (s *Service) protect(name string, f func()) {
	if err := s.world.Protect("travel "+name, f); err != nil {
		s.cfg.Logger.Error("panic in game code", "error", err)
		s.panicked = cmp.Or(s.panicked, err)
	}
}

// players returns a test for the entities that are attached to sessions.
func (s *Service) players() func(ecs.Entity) bool {
	attached := map[ecs.Entity]bool{}
	for session := range s.server.Sessions() {
		attached[session.Entity()] = true
	}
	return func(e ecs.Entity) bool { return attached[e] }
}

// load adds a character to the world. It returns zero if that fails, or a hook of the game's panics.
func (s *Service) load(data []byte) (e ecs.Entity) {
	s.protect("load", func() {
		var skipped []save.Skipped
		var err error
		e, skipped, err = character.Load(s.world, data, s.cfg.Load)
		if err != nil {
			s.cfg.Logger.Error("could not load a traveller's character", "error", err)
		}
		if len(skipped) > 0 {
			s.cfg.Logger.Warn("a traveller's character has data that this room does not keep", "skipped", skipped)
		}
	})
	return e
}

// remove deletes a character, and leaves behind the players that it carries.
func (s *Service) remove(e ecs.Entity) {
	s.protect("delete", func() {
		character.SetDownRiders(s.world, e, s.players())
		s.world.Delete(e)
	})
}
