package inspect

import (
	"crypto/rand"
	"time"

	"github.com/tickwire/tickwire"
	"github.com/tickwire/tickwire/ecs"
)

// linger is how long, in ticks' worth of time, the inspector keeps measuring after the last request.
const linger = 5 * time.Second

// A watch follows the server while a page is open. It belongs to the tick's goroutine.
type watch struct {
	server *tickwire.Server
	look   func(*ecs.Prototype) Look
	// run names this run of the server. The ids of entities and sessions mean nothing in another.
	run     string
	started time.Time
	hooked  bool
	spell   *spell // nil while no one looks
	// sentToDeparted is the UDP payload that was sent to the sessions that have ended since the first look.
	sentToDeparted uint64
}

// runLen keeps a run's name short, since it is part of the page's address.
const runLen = 8

func newWatch(srv *tickwire.Server, look func(*ecs.Prototype) Look) *watch {
	return &watch{server: srv, look: look, run: rand.Text()[:runLen], started: time.Now()}
}

// A spell is one unbroken time of being looked at.
type spell struct {
	// id tells a page whether what it holds is from this spell, even across a restart of the server.
	id        string
	ticksLeft int
	atlas     *atlas
	profile   *profile
}

// wake starts a spell, or makes the present one last longer.
func (w *watch) wake() *spell {
	if !w.hooked {
		w.hook()
	}
	if w.spell == nil {
		w.spell = &spell{id: rand.Text(), atlas: newAtlas(w.server.World(), w.look), profile: newProfile(w.server)}
	}
	w.spell.ticksLeft = int(linger/time.Second) * w.server.TickRate()
	return w.spell
}

// hook waits for the first look, since hooks are for the life of a world. Between spells each is one test or one sum.
func (w *watch) hook() {
	w.hooked = true
	changed := func(e ecs.Entity) {
		if w.spell != nil {
			w.spell.atlas.touch(e, itself)
		}
	}
	recomposed := func(e ecs.Entity, c ecs.ComponentID) {
		if w.spell != nil {
			w.spell.atlas.recomposed(e, c)
		}
	}
	w.server.OnLeave(func(s *tickwire.Session, _ error) { w.sentToDeparted += s.Conn().Stats().BytesSent })
	w.server.World().Observe(ecs.Hooks{
		Spawned: changed, Deleting: changed, Added: recomposed, Removing: recomposed,
		Reparented: func(e, _, _ ecs.Entity) {
			if w.spell != nil {
				w.spell.atlas.touch(e, subtree)
			}
		},
		SystemStarting: func(string) {
			if w.spell != nil {
				w.spell.profile.startSystem()
			}
		},
		SystemFinished: func(name string) {
			if w.spell != nil {
				w.spell.profile.finishSystem(name)
			}
		},
		TickEnding: w.endTick,
	})
}

func (w *watch) endTick() {
	s := w.spell
	if s == nil {
		return
	}
	s.ticksLeft--
	if s.ticksLeft < 0 {
		s.profile.close()
		w.spell = nil
		return
	}
	s.atlas.touchMoved()
	s.profile.endTick()
}
