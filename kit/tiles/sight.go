package tiles

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/tickwire/tickwire"
	"github.com/tickwire/tickwire/ecs"
	"github.com/tickwire/tickwire/pvs"
)

const (
	// MaxSightSteps bounds the look-ahead distance for one entity, in tiles, including its radius. If an entity needs
	// more, walls hide nothing.
	MaxSightSteps = 15

	defaultMargin       = 50 * time.Millisecond
	defaultMaxLookAhead = time.Second
	defaultLinger       = 300 * time.Millisecond
)

// Concealed is the component that makes a [Sight] hide an entity and its descendants from the sessions that can't see
// it. It is never sent. It is read on every tick, so it needs no dirtying.
//
//tickwire:component save
type Concealed struct {
	// Radius is how far the entity is drawn from its position, along either axis. It includes what the entity carries.
	Radius float64
	// Speed is the entity's top speed on its map or grid, in tiles per second. Zero means [SightConfig.Speed], and a
	// negative value means that it never moves by itself. While it is carried, the speed of its fastest carrier counts
	// too.
	Speed float64
}

// SightConfig describes a game to a [Sight]. It needs Opaque, Solid and Speed.
type SightConfig struct {
	// Opaque holds the walls that block sight, and Solid the walls that block movement. They may be the same.
	Opaque, Solid *Walls
	// Speed is the most tiles that a viewer or a concealed entity moves in a second, unless its [Concealed] says otherwise.
	Speed float64
	// DoorReach is the greatest distance from which an entity can open a door, measured between their positions.
	DoorReach float64

	// Margin is added to the look-ahead, for jitter and lost packets. Default 50 ms.
	Margin time.Duration
	// MaxLookAhead bounds the look-ahead, since a client can make its round trip seem as long as it likes. Default 1 second.
	MaxLookAhead time.Duration
	// Linger prevents flicker: the server keeps sending an entity for one to two times Linger after it could last have
	// been seen. It is raised to 3 updates plus Margin if that is longer. Default 300 ms.
	Linger time.Duration
}

func (c SightConfig) resolved(w *ecs.World) (SightConfig, error) {
	switch {
	case c.Opaque == nil || c.Solid == nil:
		return c, fmt.Errorf("%w SightConfig: it needs both Opaque and Solid", ErrInvalid)
	case c.Opaque.index.world != w || c.Solid.index.world != w:
		return c, fmt.Errorf("%w SightConfig: its walls are not of the server's world", ErrInvalid)
	case !(c.Speed > 0) || math.IsInf(c.Speed, 1):
		return c, fmt.Errorf("%w Speed %v; want a finite number above 0", ErrInvalid, c.Speed)
	case !(c.DoorReach >= 0):
		return c, fmt.Errorf("%w DoorReach %v; want 0 or more", ErrInvalid, c.DoorReach)
	case min(c.Margin, c.MaxLookAhead, c.Linger) < 0:
		return c, fmt.Errorf("%w Margin %v, MaxLookAhead %v or Linger %v; want 0 or more", ErrInvalid, c.Margin, c.MaxLookAhead, c.Linger)
	}
	c.Margin, c.Linger = cmp.Or(c.Margin, defaultMargin), cmp.Or(c.Linger, defaultLinger)
	c.MaxLookAhead = cmp.Or(c.MaxLookAhead, defaultMaxLookAhead)
	return c, nil
}

// A Sight hides each [Concealed] entity from the sessions whose line of sight to it is blocked by walls or shut doors.
// It looks ahead by each client's delay, so an entity has arrived by the time that it can be seen. It runs by itself,
// at the end of each tick.
//
// It calls [pvs.View.Hide] for the concealed entities, so the game must not.
type Sight struct {
	cfg    SightConfig
	server *tickwire.Server
	pvs    *pvs.Index

	scenery    scenery
	figures    figures
	watchers   []*watcher
	byView     map[*pvs.View]*watcher
	earlyHides []earlyHide

	// rangeMargin is how far beyond its range a view may be sent an entity.
	rangeMargin float64
	// longestLookAhead is that of any session on this tick, in seconds.
	longestLookAhead float64
	doorways         []doorway // scratch space
}

// hasSight is the singleton that says whether a world has a Sight.
type hasSight bool

// NewSight starts to hide a server's concealed entities, for the rest of its life. It fails with [ErrInvalid], also if the server has one already.
func NewSight(server *tickwire.Server, cfg SightConfig) (*Sight, error) {
	w := server.World()
	cfg, err := cfg.resolved(w)
	if err != nil {
		return nil, err
	}
	exists := ecs.Singleton[hasSight](w)
	if *exists {
		return nil, fmt.Errorf("%w: the server already has a Sight", ErrInvalid)
	}
	*exists = true

	s := &Sight{cfg: cfg, server: server, pvs: pvs.IndexOf(w), byView: map[*pvs.View]*watcher{}}
	chunks := s.pvs.Config()
	s.rangeMargin = max(chunks.ChunkSize3.X, chunks.ChunkSize3.Y) + 3*chunks.Hysteresis
	s.scenery.init(cfg.Opaque, cfg.Solid)
	s.figures.init(w, cfg.Speed)
	for session := range server.Sessions() {
		s.watcherOf(session)
	}
	server.OnJoin(func(session *tickwire.Session) { s.watcherOf(session) })
	server.OnLeave(func(session *tickwire.Session, _ error) {
		s.watchers = slices.DeleteFunc(s.watchers, func(o *watcher) bool { return o.session == session })
		delete(s.byView, session.View())
	})
	s.pvs.BeforeSend(s.update)
	s.pvs.BeforeSees(s.judgeEarly)
	return s, nil
}

// watcherOf returns a session's watcher, which it makes if the game's join hook has come before the Sight's.
// It returns nil for a session that is not on the server.
func (s *Sight) watcherOf(session *tickwire.Session) *watcher {
	view := session.View()
	if s.byView[view] == nil && s.server.Session(session.ID()) == session {
		w := &watcher{session: session, view: view, revealed: map[ecs.Entity]struct{}{}}
		s.watchers, s.byView[view] = append(s.watchers, w), w
	}
	return s.byView[view]
}

// SeeThrough sets whether a session, such as a ghost's or an administrator's, sees through all walls.
func (s *Sight) SeeThrough(session *tickwire.Session, on bool) {
	if w := s.watcherOf(session); w != nil {
		w.seesThrough = on
	}
}

// Reveal sets whether a session, such as a team-mate's, sees e through walls, along with any entity that e is inside.
// Unlike [pvs.View.Override], it does not bring e into range. It ends when e is deleted.
func (s *Sight) Reveal(session *tickwire.Session, e ecs.Entity, on bool) {
	w := s.watcherOf(session)
	if w == nil {
		return
	}
	if on {
		w.revealed[e] = struct{}{}
	} else {
		delete(w.revealed, e)
	}
}

// update decides what each session is sent on this tick.
func (s *Sight) update() {
	s.undoEarlyHides()
	s.scenery.sync()
	s.figures.refresh(s.release)
	s.longestLookAhead = 0
	leastGap := s.server.Stats().UpdateInterval
	for _, w := range s.watchers {
		s.measureDelay(w, leastGap)
		s.longestLookAhead = max(s.longestLookAhead, w.lookAhead)
		s.placeEyes(w)
	}
	s.figures.sort()

	for n := range s.figures.all {
		if f := &s.figures.all[n]; f.slot != noSlot {
			if owner := s.byView[s.pvs.Owner(f.entity)]; owner != nil {
				owner.recent.add(f.slot)
			}
		}
	}
	for _, w := range s.watchers {
		s.serve(w)
	}
	s.scenery.endTick()
}

// release stops withholding an entity that is no longer concealed, so that its slot can be used again.
func (s *Sight) release(e ecs.Entity, slot int) {
	for _, w := range s.watchers {
		w.view.Hide(e, false)
		w.forget(slot)
	}
}
