package inspect

import (
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"strings"
	"sync"

	"github.com/tickwire/tickwire/ecs"
	"github.com/tickwire/tickwire/kit/rooms"
)

// roomPrefix starts the path of each room's own page.
const roomPrefix = "/room/"

// A HostInspector serves a list of a host's rooms, and at "room/NAME/" the page of an [Inspector] for each. Mount it as
// you would an Inspector.
type HostInspector struct {
	host  *rooms.Host
	gate  gate
	look  func(*ecs.Prototype) Look
	files http.Handler

	mu sync.Mutex
	// inspectors has the rooms that a page has asked about, until they close.
	inspectors map[*rooms.Room]*Inspector
}

// A roomList is the answer to the list's page.
type roomList struct {
	Addr     string    `json:"addr"`
	MaxRooms int       `json:"max_rooms"`
	Busy     float64   `json:"busy"`
	Draining bool      `json:"draining"`
	Rooms    []roomRow `json:"rooms"`
}

type roomRow struct {
	Name     string            `json:"name"`
	Tags     map[string]string `json:"tags,omitempty"`
	Notes    []string          `json:"notes,omitempty"`
	Seats    int               `json:"seats"`
	Sessions int               `json:"sessions"`
	Reserved int               `json:"reserved"`
	Entities int               `json:"entities"`
	Ticks    uint64            `json:"ticks"`
	TickMs   float64           `json:"tick_ms"`
}

// NewHostInspector returns the inspector of a host of rooms. It touches a room only while that room's own page is open.
// [Config.Look] is then called on that room's goroutine, so calls for different rooms may run at once. The error
// matches [ErrConfig].
func NewHostInspector(host *rooms.Host, cfg Config) (*HostInspector, error) {
	gate, err := newGate(cfg)
	if err != nil {
		return nil, fmt.Errorf("%w: %w", ErrConfig, err)
	}
	return &HostInspector{host: host, gate: gate, look: cfg.Look, files: pageFiles(), inspectors: map[*rooms.Room]*Inspector{}}, nil
}

// Guard works like [Inspector.Guard].
func (in *HostInspector) Guard(next http.Handler) http.Handler { return in.gate.guard(next) }

// ServeHTTP answers GET and HEAD. The pages' own files need no token, and do not tell whether a room exists.
func (in *HostInspector) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if !in.gate.admitPage(w, r) {
		return
	}
	rest, inRoom := strings.CutPrefix(r.URL.Path, roomPrefix)
	name, file, hasSlash := strings.Cut(rest, "/")
	switch {
	case r.URL.Path == "/":
		http.ServeFileFS(w, r, assets, "assets/rooms.html")
	case r.URL.Path == "/rooms":
		if in.gate.admitCaller(w, r) {
			writeJSON(w, in.list())
		}
	case !inRoom:
		in.files.ServeHTTP(w, r)
	case !hasSlash:
		// The address is relative, since the inspector does not know where it is mounted.
		w.Header().Set("Location", "./"+url.PathEscape(name)+"/")
		w.WriteHeader(http.StatusFound)
	case file != "frame":
		http.StripPrefix(roomPrefix+name, in.files).ServeHTTP(w, r)
	case in.gate.admitCaller(w, r):
		in.serveFrame(w, r, name)
	}
}

func (in *HostInspector) serveFrame(w http.ResponseWriter, r *http.Request, name string) {
	room := in.host.Room(name)
	if room == nil || room.Info().Opening {
		http.Error(w, "the room is not open", http.StatusNotFound)
		return
	}
	in.inspectorOf(room).serveFrame(w, r)
}

func (in *HostInspector) inspectorOf(room *rooms.Room) *Inspector {
	in.mu.Lock()
	defer in.mu.Unlock()
	if in.inspectors[room] == nil {
		in.inspectors[room] = newInspector(room.Server(), in.gate, in.look)
		room.OnClose(func(error) { in.forgetClosed() })
	}
	return in.inspectors[room]
}

// forgetClosed also finds a room that closed before its hook was added.
func (in *HostInspector) forgetClosed() {
	in.mu.Lock()
	defer in.mu.Unlock()
	maps.DeleteFunc(in.inspectors, func(room *rooms.Room, _ *Inspector) bool { return in.host.Room(room.Name()) != room })
}

func (in *HostInspector) list() roomList {
	load := in.host.Load()
	list := roomList{Addr: in.host.Addr().String(), MaxRooms: load.MaxRooms, Busy: load.Busy, Draining: load.Draining, Rooms: []roomRow{}}
	for _, room := range in.host.Rooms() {
		stats := room.Stats
		list.Rooms = append(list.Rooms, roomRow{
			Name: room.Name, Tags: room.Tags, Notes: notesOn(room), Seats: room.Seats, Sessions: stats.Sessions, Reserved: room.Reserved,
			Entities: stats.Entities, Ticks: stats.Ticks, TickMs: 1000 * (stats.Receive + stats.Simulate + stats.Send).Seconds(),
		})
	}
	return list
}

func notesOn(room rooms.Info) (notes []string) {
	for _, note := range [...]struct {
		text  string
		holds bool
	}{
		{"opening", room.Opening}, {"draining", room.Draining}, {"overloaded", room.Stats.UpdateInterval > 1}, {"private", room.Private}, {"kept", room.Keep},
	} {
		if note.holds {
			notes = append(notes, note.text)
		}
	}
	return notes
}

// HostHealth is [Health] for a host of rooms. It answers 200 while the host reads its socket, whatever becomes of single rooms.
func HostHealth(host *rooms.Host) http.Handler { return healthOf(host.Ping) }

// HostReady is [Ready] for a host of rooms.
func HostReady(host *rooms.Host) http.Handler { return unlessDraining(host.Draining, HostHealth(host)) }
