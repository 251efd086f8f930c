package game

import (
	"fmt"
	"os"
	"time"

	"github.com/tickwire/tickwire/ecs"
	"github.com/tickwire/tickwire/events"
	"github.com/tickwire/tickwire/netchan/console"
)

// announcer is the name under which the operator speaks. No player may have it.
const announcer = "Station"

// Every variable here is public, so server browsers list it among the rules.
func (s *Station) addToConsole(c *console.Console) {
	s.addSettings(c)
	s.addFacts(c)
	addNotices(c)
	c.Add(console.Command{Name: "announce", Usage: "TEXT", Help: "Say something to the whole crew.", Run: func(call *console.Call) error {
		text := plainText(call.Text)
		if text == "" {
			return console.ErrUsage
		}
		return events.Send(s.bus, events.Everyone(), Said{Name: announcer, Text: text})
	}})
	c.Add(console.Command{Name: "reload", Usage: "FOLDER", Help: "Read the prototypes again, from a folder.", Run: s.reload})
}

func (s *Station) reload(call *console.Call) error {
	if call.Text == "" {
		return console.ErrUsage
	}
	reloaded, err := s.library.Reload(s.world, os.DirFS(call.Text))
	if err != nil {
		return err
	}
	for p := range s.library.All() {
		s.prototypes[p.Name()] = p
	}
	fmt.Fprintln(call, reloaded)
	return nil
}

func (s *Station) addSettings(c *console.Console) {
	addSetting(c, "station_still", "Whether the world is held still.", &s.settings.still, nil)
	addSetting(c, "station_chat", "Whether players may speak.", &s.settings.chat, nil)
	addSetting(c, "station_machines_per_tick", "How many machines change on each tick.", &s.settings.machinesPerTick, func(n int) error {
		if n < 0 {
			return fmt.Errorf("%d is negative", n)
		}
		return nil
	})
	console.AddVariable(c, console.Variable[time.Duration]{
		Name: "station_door_time", Help: "How long a door stays open.", Public: true,
		Get: func() time.Duration { return time.Duration(s.settings.doorTicks) * time.Second / TickRate },
		Set: func(d time.Duration) error {
			if d < time.Second || d > time.Hour {
				return fmt.Errorf("%v is not between 1s and 1h", d)
			}
			s.settings.doorTicks = int(d * TickRate / time.Second)
			return nil
		},
	})
}

func (s *Station) addFacts(c *console.Console) {
	player := func() Player { // a reload may change the prototype
		if p := ecs.Provided[Player](s.prototypes["Player"]); p != nil {
			return *p
		}
		return Player{}
	}
	addFact(c, "player_walk_speed", "Tiles a second.", func() float64 { return player().Speed })
	addFact(c, "player_reach", "How far away a thing can be used, in tiles.", func() float64 { return Reach })
	addFact(c, "player_view_tiles", "The side of the square that a player sees.", func() float64 { return 2 * ViewRange })
	addFact(c, "player_starting_items", "What a new player carries.", func() int { return StartingItems })
	addFact(c, "player_max_items", "What a player can carry.", func() int { return player().Capacity })

	w := s.world
	addFact(c, "count_entities", "Entities of every kind.", w.Len)
	addFact(c, "count_prototypes", "Prototypes, with those made for the map.", func() int { return len(s.prototypes) })
	addFact(c, "count_grids", "Grids.", ecs.StoreOf[ecs.Grid](w).Len)
	addFact(c, "count_solids", "Walls, windows, grilles and doors.", ecs.StoreOf[Solid](w).Len)
	addFact(c, "count_doors", "Doors.", ecs.StoreOf[Door](w).Len)
	addFact(c, "count_open_doors", "Doors that are about to close.", ecs.StoreOf[Closing](w).Len)
	addFact(c, "count_items", "Items, carried or not.", ecs.StoreOf[Item](w).Len)
	addFact(c, "count_beds", "Beds.", ecs.StoreOf[Bed](w).Len)
	addFact(c, "count_machines", "Machines.", ecs.StoreOf[Machine](w).Len)
	addFact(c, "count_spawn_points", "Places where players arrive.", ecs.StoreOf[SpawnPoint](w).Len)
	addFact(c, "count_crew", "Players in the world.", ecs.StoreOf[Player](w).Len)
}

// addNotices adds the texts that an operator writes for visitors.
func addNotices(c *console.Console) {
	for _, notice := range []struct{ name, help, text string }{
		{"station_motd", "The message of the day.",
			"Welcome aboard. You arrive with a uniform, a headset and a few tools. Have a look round, and say hello to whoever you meet."},
		{"station_about", "What this server is.",
			"Tickwire's example game. The crew walk the corridors, carry things from room to room, open doors and chat, " +
				"while the server sends each of them the part of the station that they can see."},
		{"station_guide", "How to play.",
			"Use a door to open it; it closes by itself once nobody is in the way. Doors to space are bolted. " +
				"Use an item to pick it up, and drop it to leave it for someone else. " +
				"Walk into a crate to push it, and on to the shuttle to ride it. Only those who can see you hear what you say."},
		{"station_conduct", "What is asked of players.",
			"Be civil in chat, and choose a name that others can say. Don't stand in doorways, and don't hoard the tools. " +
				"The operator may kick or ban anyone who spoils the game for the rest."},
		{"station_privacy", "What becomes of players' data.",
			"The server logs your name and address when you join and leave, and anyone who queries it can see your name. " +
				"Traffic is encrypted unless your client asks for classic mode."},
		{"station_legend", "What the map's characters mean.",
			"@ crew, # wall, = window, % grille, + door, X bolted door, H crate, : shuttle, b bed, & machine, o vent, n furniture, ( tool, [ clothing, * other item"},
		{"station_bot_policy", "What is asked of those who bring bots.",
			"Bots are welcome, and many of the crew may be bots already. Ask the operator before you bring more than a handful, " +
				"since each takes a player's slot."},
	} {
		addSetting(c, notice.name, notice.help, &notice.text, nil)
	}
}

// addSetting adds a variable for *value. If check is not nil, it may refuse a new one.
func addSetting[T console.Value](c *console.Console, name, help string, value *T, check func(T) error) {
	console.AddVariable(c, console.Variable[T]{
		Name: name, Help: help, Public: true,
		Get: func() T { return *value },
		Set: func(v T) error {
			if check != nil {
				if err := check(v); err != nil {
					return err
				}
			}
			*value = v
			return nil
		},
	})
}

func addFact[T console.Value](c *console.Console, name, help string, get func() T) {
	console.AddVariable(c, console.Variable[T]{Name: name, Help: help, Public: true, Get: get})
}
