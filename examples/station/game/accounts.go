package game

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/tickwire/tickwire"
	"github.com/tickwire/tickwire/ecs"
	"github.com/tickwire/tickwire/ecs/save"
	"github.com/tickwire/tickwire/events"
	"github.com/tickwire/tickwire/kit/bots"
	"github.com/tickwire/tickwire/kit/login"
	"github.com/tickwire/tickwire/kit/tiles"
	"github.com/tickwire/tickwire/netchan/console"
	"github.com/tickwire/tickwire/replication"
)

// Overload is the reading above which a [Machine] kills a player with an account who uses it.
const Overload = 65

// Register adds the types of the game, of its tiles and of the login. With the last, one client suits servers with and without accounts.
func Register(r *replication.Registry) {
	RegisterNet(r)
	login.Register(r)
	tiles.Register(r)
}

// Character is what the server keeps of a player who has an account.
//
//tickwire:component save
type Character struct {
	Class string
	Stats Stats
	// Grid is the player's place among the map's grids, since a save keeps no parent.
	Grid int
	// Home is where the player wakes after dying: by the last bed slept in, or where they began.
	Home ecs.Vec2
	// Aboard is set while the player is on a shuttle, where their position means nothing on the grid.
	Aboard bool
}

// accounts is the station's use of the login kit.
type accounts struct {
	*Station
	server  *tickwire.Server
	service *login.Service
}

// RequireLogin takes the place of [Station.WelcomeGuests]: players have accounts,
// sleep in beds, and can die. It fills in the game's part of cfg.
func (s *Station) RequireLogin(srv *tickwire.Server, db *login.Store, cfg login.Config) (*login.Service, error) {
	cfg.Steps, cfg.Create, cfg.OnEnter = s.creationSteps(), s.createCharacter, s.arrive
	cfg.Load, cfg.Info = save.Options{Prototypes: s.Prototype}, publish
	cfg.CheckName = func(name string) error {
		if strings.EqualFold(name, announcer) {
			return errors.New("that name is kept for announcements")
		}
		if len(name) > maxPlayerName {
			return fmt.Errorf("a name may have up to %d bytes", maxPlayerName)
		}
		return nil
	}
	service, err := login.New(srv, db, cfg)
	if err != nil {
		return nil, err
	}
	a := accounts{s, srv, service}
	events.SubscribeOn(s.bus, a.useBed)
	events.SubscribeOn(s.bus, a.useMachine)
	events.SubscribeOn(s.bus, a.saveGiver)
	events.SubscribeOn(s.bus, func(e ecs.Entity, c *Character, _ *events.Reparented) { c.Aboard = aboard(s.world, e) })
	srv.Console().Add(console.Command{Name: "slay", Usage: "ACCOUNT", Help: "Kill a player's character.", Run: a.slay})
	return service, nil
}

// maxPlayerName is the limit in the tag of Player.Name.
const maxPlayerName = 64

func publish(topic string) (string, bool) {
	if topic != "classes" {
		return "", false
	}
	var names []string
	for _, c := range classes() {
		names = append(names, c.name)
	}
	return strings.Join(names, ", "), true
}

func (s *Station) gridNumber(e ecs.Entity) int {
	return slices.Index(entitiesWith[ecs.Grid](s.world), s.world.Parent(e))
}

// arrive puts a loaded character back on its grid or, if this map has no such place, at a spawn point.
// One that left aboard a shuttle wakes at home.
func (s *Station) arrive(_ *tickwire.Session, e ecs.Entity) {
	c := ecs.StoreOf[Character](s.world).Get(e)
	if c == nil {
		c = ecs.StoreOf[Character](s.world).Set(e, Character{})
	}
	grids, pos := entitiesWith[ecs.Grid](s.world), positionOf(s.world, e)
	if c.Aboard {
		pos = c.Home
	}
	if c.Grid >= 0 && c.Grid < len(grids) && s.habitable(grids[c.Grid], pos) {
		place(s.world, e, grids[c.Grid], pos)
		return
	}
	at := s.freeTile()
	place(s.world, e, at.grid, at.Centre())
	c.Grid, c.Home = s.gridNumber(e), at.Centre()
}

// habitable reports whether a place is outside the walls, and in sight of something.
func (s *Station) habitable(grid ecs.Entity, pos ecs.Vec2) bool {
	if IsWall(s.world, grid, pos) {
		return false
	}
	for e := range s.world.Children(grid) {
		if positionOf(s.world, e).Sub(pos).Len() <= ViewRange {
			return true
		}
	}
	return false
}

func (a accounts) useBed(_ ecs.Entity, _ *Bed, used *Used) {
	if c := ecs.StoreOf[Character](a.world).Get(used.Player); c != nil {
		_, c.Home = Ground(a.world, used.Player)
		used.Handled = true
		a.leave(used.Player, "You fall asleep.")
	}
}

func (a accounts) useMachine(_ ecs.Entity, m *Machine, used *Used) {
	if m.Reading > Overload {
		used.Handled = true
		a.die(used.Player, "The machine is overloaded, and you die of the shock.")
	}
}

func (a accounts) slay(call *console.Call) error {
	name := strings.TrimSpace(call.Text)
	if name == "" {
		return console.ErrUsage
	}
	for session := range a.server.Sessions() {
		if strings.EqualFold(a.service.Account(session), name) {
			a.die(session.Entity(), "You die at the operator's hand.")
			return nil
		}
	}
	return fmt.Errorf("nobody is playing as %q", name)
}

// die leaves what a player carried where they fell, and saves them at home without it.
func (a accounts) die(player ecs.Entity, notice string) {
	c := ecs.StoreOf[Character](a.world).Get(player)
	if c == nil {
		return
	}
	for _, item := range slices.Collect(a.world.Children(player)) {
		drop(a.world, player, item)
	}
	grid, _ := Ground(a.world, player)
	place(a.world, player, grid, c.Home)
	a.leave(player, notice)
}

// saveGiver saves whoever parts with an item. Saves land in order, so no crash
// finds it both in this player's and in that of the next to pick it up.
func (a accounts) saveGiver(_ ecs.Entity, _ *Item, moved *events.Reparented) {
	if ecs.StoreOf[Character](a.world).Has(moved.Old) {
		a.service.Save(nil, a.sessionOf(moved.Old))
	}
}

func (a accounts) leave(player ecs.Entity, notice string) {
	_ = a.service.Leave(a.sessionOf(player), notice) // a character is in the world only while it is played
}

func (a accounts) sessionOf(player ecs.Entity) *tickwire.Session {
	for session := range a.server.Sessions() {
		if session.Entity() == player {
			return session
		}
	}
	return nil
}

// LoggingIn wraps a bot's behaviour so that it logs in if the server asks, as
// the prefix and its seat. A bot that is refused tells refused why, and leaves.
func LoggingIn(play func(*bots.Bot) func(*ecs.World), prefix, password string, refused func(error)) func(*bots.Bot) func(*ecs.World) {
	return func(b *bots.Bot) func(*ecs.World) {
		account, err := login.NewBot(b.Client(), login.BotConfig{
			Name: fmt.Sprint(prefix, b.Seat()), Password: password,
			Steps: map[login.State]string{RollStat: "n", ChangeClass: "d"},
		})
		if err != nil {
			panic(err) // the bots were not given Register
		}
		behave := play(b)
		return func(w *ecs.World) {
			if err := account.Err(); err != nil {
				refused(err)
				b.Fail(err)
			} else if behave != nil {
				behave(w)
			}
		}
	}
}
