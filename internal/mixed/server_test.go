package mixed

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/tickwire/tickwire"
	"github.com/tickwire/tickwire/ecs"
	"github.com/tickwire/tickwire/events"
	"github.com/tickwire/tickwire/kit/simtest"
	"github.com/tickwire/tickwire/kit/tiles"
	"github.com/tickwire/tickwire/kit/travel"
	"github.com/tickwire/tickwire/netchan"
	"github.com/tickwire/tickwire/pvs"
	"github.com/tickwire/tickwire/replication"
)

// This file sets the servers up, and follows their sessions.

const (
	viewRange = 6
	// maxInterval is the longest Interval of an entity, and farInterval and farRange are those of a server that slows what is far.
	maxInterval = 4
	farInterval = 3
	farRange    = 4
)

var (
	resumed   = expect(0.2, "a session resumes after an outage")
	joined3D  = expect(1, "a client joins a 3D world")
	joined2D  = expect(1, "a client joins a world of tiles")
	joinedOdd = expect(1, "a client joins a server of another build")
)

type server struct {
	*match
	world
	host *tickwire.Server
	// process is nil for a room.
	process *simtest.Server
	index   int
	in3D    bool
	// slowsFar is set if it sends what is far at a lower rate, and deckMoves if its deck drifts and turns.
	slowsFar, deckMoves bool

	deck, guard ecs.Entity
	visibility  *ecs.Store[pvs.Visibility]
	concealed   *ecs.Store[tiles.Concealed]
	headings    map[ecs.Entity]ecs.Vec3 // of the drones

	history history
	// visits has every connection that there has been, and present those that have a session now.
	visits  map[events.SessionID]*visit
	present []*visit
	notices []sentNotice // by serial number
	weather serverWeather
	taping  taping
}

func (s *server) String() string { return fmt.Sprintf("server %d (%v build)", s.index, s.build) }

// addServers starts the sim, with two servers that each have a build and a kind of world of their own.
func (m *match) addServers() {
	for index := range 2 {
		// The sim has no dice before it has a server, so these choices are the seed's low bits.
		bits := m.seed >> (3 * index)
		m.servers = append(m.servers, &server{match: m, index: index, in3D: bits&1 != 0, world: world{build: bits&2 != 0}, slowsFar: bits&4 != 0})
	}
	// A sim gives its servers the same Register function, so this one asks which is being started.
	starting := m.servers[0]
	register := func(r *replication.Registry) { starting.build.register(r) }
	var err error
	m.Sim, err = simtest.New(simtest.Config{Seed: uint64(m.seed), Server: starting.withFarRate(commonConfig()), NoAudit: m.seed%7 != 0}, register)
	m.must(err)
	if m.inRooms() {
		m.openRooms() // the sim's own server stays idle
		return
	}
	starting = m.servers[1]
	_, err = m.AddServer(starting.withFarRate(commonConfig()))
	m.must(err)
	for i, s := range m.servers {
		s.process = m.Servers()[i]
		s.setUp(s.process.Server)
	}
}

func commonConfig() tickwire.ServerConfig {
	return tickwire.ServerConfig{
		TickRate: tickRate, ViewRange: viewRange, AllowOtherBuilds: true, ResumeWindow: time.Minute,
		Net: netchan.ServerConfig{MinUpdateRate: 1},
	}
}

func (s *server) withFarRate(cfg tickwire.ServerConfig) tickwire.ServerConfig {
	if s.slowsFar {
		cfg.Replication.FarInterval, cfg.Replication.FarRange = farInterval, farRange
	}
	return cfg
}

func (s *server) setUp(host *tickwire.Server) {
	s.host, s.world, s.deckMoves = host, newWorld(host.World(), s.build), s.chance(0.4)
	s.visibility, s.concealed = ecs.StoreOf[pvs.Visibility](s.w), ecs.StoreOf[tiles.Concealed](s.w)
	s.headings, s.visits, s.history = map[ecs.Entity]ecs.Vec3{}, map[events.SessionID]*visit{}, newHistory()
	s.buildLevel()
	s.addRules(&s.world, s)
	s.must(s.w.AddSystem(ecs.System{Name: "meddle", Side: ecs.ServerSide, Run: s.meddle}))
	s.w.Observe(ecs.Hooks{TickEnding: s.endTick})
	host.OnJoin(s.join)
	host.OnLeave(s.leave)
	host.OnResume(func(*tickwire.Session) { s.meet(resumed, true) })
	events.Receive(host.Bus(), s.checkRemark)
}

func (s *server) join(session *tickwire.Session) {
	// A name that an earlier session still has gets a prefix.
	player := slices.IndexFunc(playerNames, func(name string) bool { return strings.HasSuffix(session.Name(), name) })
	v := s.visitOf(session.ID(), s.clients[player])
	for _, earlier := range slices.Clone(s.present) {
		if earlier.client == v.client {
			earlier.session.Kick("its player has come again")
		}
	}
	v.session, s.present = session, append(s.present, v)
	if !travel.IsTicket(session.Token()) { // a ticket's holder brings its avatar
		v.avatar = s.spawnAvatar(v.client.careful)
		session.Attach(v.avatar)
		if s.inRooms() {
			s.givePurses(v)
		}
	}
	if s.is3D(s.deck) {
		v.hide(s.guard, true)
	}
	s.meet(joined3D, s.is3D(s.deck))
	s.meet(joined2D, !s.is3D(s.deck))
	s.meet(joinedOdd, v.client.build != s.build)
}

func (s *server) leave(session *tickwire.Session, _ error) {
	gone := s.visits[session.ID()]
	s.present = slices.DeleteFunc(s.present, func(v *visit) bool { return v == gone })
	gone.ended = true
	s.w.Delete(session.Entity())
}

// endTick runs once a tick's packets have been built.
func (s *server) endTick() {
	s.history.log(&s.world, s.Now())
	for _, v := range s.present {
		v.logSightings()
		v.compareSteps()
		v.checkCostFollowsChange()
		v.checkSlowClientIsBounded()
	}
}

func (s *server) visitWith(avatar ecs.Entity) *visit {
	return s.present[slices.IndexFunc(s.present, func(v *visit) bool { return v.avatar == avatar })]
}

func (s *server) sawControl(avatar ecs.Entity, in Control) {
	v := s.visitWith(avatar)
	v.corrections.onServer.walk = in.Walk
	v.noteApplied(in)
}

func (s *server) sawAct(avatar ecs.Entity, act Act) {
	v := s.visitWith(avatar)
	v.corrections.onServer.lastAct = act.Serial
	v.corrections.onServer.acts++
	v.checkActsOnceInOrder(act)
}
