package inspect

import (
	"cmp"
	"fmt"
	"net/url"
	"slices"
	"sort"
	"strconv"
	"strings"
	"time"

	"github.com/tickwire/tickwire/ecs"
	"github.com/tickwire/tickwire/events"
)

// This file is the protocol between the page and the server. Both are in one binary, so it has no version.

// A question says what a page already holds, and what it has selected.
type question struct {
	spell                 string
	version, kinds, after uint64
	roster                bool
	// run is the run of the server in which client and entity were selected. Empty means this one.
	run    string
	client events.SessionID
	entity ecs.Entity
}

func parseQuestion(values url.Values) (q question, err error) {
	number := func(name, text string, bits int) uint64 {
		n, bad := strconv.ParseUint(cmp.Or(text, "0"), 10, bits)
		if bad != nil && err == nil {
			err = fmt.Errorf("%s is not a whole number of %d bits", name, bits)
		}
		return n
	}
	q.spell, q.run, q.roster = values.Get("spell"), values.Get("run"), values.Has("roster")
	q.version = number("version", values.Get("version"), 64)
	q.kinds = number("kinds", values.Get("kinds"), 64)
	q.after = number("after", values.Get("after"), 64)
	q.client = events.SessionID(number("client", values.Get("client"), 32))
	index, generation, _ := strings.Cut(values.Get("entity"), "v")
	q.entity = ecs.EntityAt(uint32(number("the entity's index", index, 32)), uint32(number("the entity's generation", generation, 32)))
	return q, err
}

// A frame is the answer. It shares nothing that changes with the world, so it is encoded after the tick has moved on.
type frame struct {
	Run       string   `json:"run"`
	Spell     string   `json:"spell"`
	Addr      string   `json:"addr"`
	Tick      ecs.Tick `json:"tick"`
	TickRate  int      `json:"tickRate"`
	ChunkSize float64  `json:"chunkSize"`
	Entities  int      `json:"entities"`
	Sessions  int      `json:"sessions"`
	// UpdateInterval is the ticks between a client's updates, which is above 1 under overload.
	UpdateInterval int `json:"updateInterval"`
	// Joining is how many of the sessions wait for their first view.
	Joining int `json:"joining"`
	// Is3D has the page offer a choice of plane. ChunkSize3 is zero on an unbounded axis.
	Is3D       bool       `json:"is3D"`
	ChunkSize3 [3]float64 `json:"chunkSize3"`

	// Marks has ten numbers for each entity that changed: index, generation, role, kind, space, parent, x, y, angle and z.
	Marks []float64 `json:"marks"`
	// Turns has, by index, the quaternion of each grid among the marks that has a Transform3.
	Turns   map[uint32][4]float32 `json:"turns"`
	Version uint64                `json:"version"`
	// Loading says that more marks are waiting.
	Loading bool     `json:"loading"`
	Kinds   []kind   `json:"kinds"`
	Samples []sample `json:"samples"`

	Roster *roster       `json:"roster,omitempty"`
	Client *clientDetail `json:"client,omitempty"`
	Entity *entityDetail `json:"entity,omitempty"`
}

func (w *watch) answer(q question) *frame {
	start := time.Now()
	s, srv := w.wake(), w.server
	defer func() { s.profile.chargeInspector(time.Since(start)) }()
	if q.spell != s.id {
		q.version, q.kinds, q.after, q.roster = 0, 0, 0, true
	}
	if q.run != "" && q.run != w.run {
		q.client, q.entity = 0, ecs.Entity{}
	}

	a, stats := s.atlas, srv.Stats()
	f := &frame{
		Run: w.run, Spell: s.id, Addr: srv.Addr().String(), Tick: a.world.Tick(), TickRate: srv.TickRate(),
		ChunkSize: a.index.Config().ChunkSize, Entities: stats.Entities, Sessions: stats.Sessions,
		UpdateInterval: stats.UpdateInterval, Joining: stats.Joining, Samples: s.profile.samplesAfter(q.after),
	}
	f.Loading = !a.refresh()
	size := a.index.Config().ChunkSize3
	f.Is3D, f.ChunkSize3 = a.is3D, [3]float64{finite(size.X), finite(size.Y), finite(size.Z)}
	f.addMarks(a, q.version)
	f.Kinds = slices.Clone(a.kinds[min(q.kinds, uint64(len(a.kinds))):])
	if q.roster {
		f.Roster = w.roster()
	}
	session := srv.Session(q.client)
	if session != nil {
		f.Client = describeClient(session, size)
	}
	if a.world.Alive(q.entity) {
		f.Entity = describeEntity(srv, q.entity, session)
	}
	return f
}

const markLen = 10

func (f *frame) addMarks(a *atlas, since uint64) {
	log := a.log[sort.Search(len(a.log), func(i int) bool { return a.log[i].version > since }):]
	f.Marks, f.Version = make([]float64, 0, min(len(log), maxMarks)*markLen), a.version
	f.Turns = map[uint32][4]float32{}
	for _, c := range log {
		m := &a.marks[c.index]
		if m.version != c.version {
			continue
		}
		if len(f.Marks) == maxMarks*markLen {
			f.Version, f.Loading = c.version-1, true
			return
		}
		f.Marks = append(f.Marks, float64(c.index), float64(m.entity.Generation()), float64(m.role), float64(m.kind),
			float64(m.space), float64(m.parent), m.x, m.y, m.angle, m.z)
		if m.turn != [4]float32{} {
			f.Turns[c.index] = m.turn
		}
	}
}
