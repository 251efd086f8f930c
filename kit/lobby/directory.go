package lobby

import (
	"bytes"
	"net/netip"
	"slices"
	"strings"
	"time"

	"github.com/tickwire/tickwire/netchan"
)

const (
	// One request for a list is answered with at most maxPages, and looks at maxScan games.
	maxPages = 16
	maxScan  = 4096
	// pageRoom is what a page has left for games, beside its own fields at their largest.
	pageRoom = netchan.MaxUnreliable - MaxText - 48
)

// place is a position in the list, which is sorted by name and then by key. It
// stays good while games come and go, and on every node.
type place struct {
	name string
	key  netchan.PublicKey
}

func (p *place) fields(c *codec) {
	c.text(&p.name)
	c.array(p.key[:])
}

func (l *listing) place() place { return place{l.Name, l.Key} }

// entry is the newest record of a game. That of a game that has gone stays until
// it expires, so that an older one which arrives late can't bring the game back.
type entry struct {
	record
	expires    time.Time
	searchText string
	size       int // of the listing on the wire
}

func (e *entry) compare(p place) int {
	if order := strings.Compare(e.Name, p.name); order != 0 {
		return order
	}
	return bytes.Compare(e.Key[:], p.key[:])
}

// directory is a node's own copy of all games, so that no request waits for another machine.
type directory struct {
	byKey   map[netchan.PublicKey]*entry
	byAddr  map[netip.AddrPort]*entry // without those that have gone
	sorted  []*entry                  // likewise
	limit   int
	scratch codec
}

func newDirectory(limit int) *directory {
	return &directory{byKey: map[netchan.PublicKey]*entry{}, byAddr: map[netip.AddrPort]*entry{}, limit: limit}
}

// find returns a game that is listed, or nil.
func (d *directory) find(key netchan.PublicKey) *entry {
	if e := d.byKey[key]; e != nil && !e.gone {
		return e
	}
	return nil
}

// stamp returns one that beats all that this node has seen of a game, whatever the other nodes' clocks say.
func (d *directory) stamp(now time.Time, key netchan.PublicKey) uint64 {
	stamp := uint64(max(now.UnixNano(), 1))
	if e := d.byKey[key]; e != nil {
		stamp = max(stamp, e.stamp+1)
	}
	return stamp
}

// put applies a record unless a newer one is known. It returns false if there is no room for it.
func (d *directory) put(now time.Time, r *record) bool {
	e := d.byKey[r.Key]
	switch {
	case e != nil && r.stamp <= e.stamp:
		return true
	case e == nil && len(d.byKey) >= d.limit:
		return false
	case e == nil:
		e = &entry{record: record{gone: true}}
		d.byKey[r.Key] = e
	}
	// One socket hosts one game: this is a server that came back with a new key.
	if old := d.byAddr[r.Addr]; old != nil && old != e && !r.gone {
		if old.stamp > r.stamp {
			r.gone = true
		} else {
			d.unlist(old)
		}
	}
	if !e.gone && (r.gone || r.Name != e.Name || r.Addr != e.Addr) {
		d.unlist(e)
	}
	if e.gone && !r.gone {
		at, _ := slices.BinarySearchFunc(d.sorted, r.place(), (*entry).compare)
		d.sorted, d.byAddr[r.Addr] = slices.Insert(d.sorted, at, e), e
	}
	if e.listing != r.listing {
		d.scratch.data = d.scratch.data[:0]
		r.listing.fields(&d.scratch)
		e.searchText, e.size = r.searchText(), len(d.scratch.data)
	}
	e.record, e.expires = *r, now.Add(time.Duration(r.lifeMS)*time.Millisecond)
	return true
}

func (d *directory) unlist(e *entry) {
	at, _ := slices.BinarySearchFunc(d.sorted, e.place(), (*entry).compare)
	d.sorted, e.gone = slices.Delete(d.sorted, at, at+1), true
	delete(d.byAddr, e.Addr)
}

func (d *directory) expire(now time.Time) {
	for key, e := range d.byKey {
		if now.Before(e.expires) {
			continue
		}
		delete(d.byKey, key)
		if !e.gone {
			delete(d.byAddr, e.Addr)
			e.gone = true
		}
	}
	d.sorted = slices.DeleteFunc(d.sorted, func(e *entry) bool { return e.gone })
}

// candidates returns the games after a place, narrowed by whatever of the filter has an index.
func (d *directory) candidates(filter *Filter, after place) []*entry {
	rest := d.sorted
	if filter.Key != (netchan.PublicKey{}) {
		rest = nil
		if e := d.find(filter.Key); e != nil {
			rest = []*entry{e}
		}
	}
	if filter.Name != "" {
		first, _ := slices.BinarySearchFunc(rest, place{name: filter.Name}, (*entry).compare)
		end, _ := slices.BinarySearchFunc(rest, place{name: filter.Name + "\x00"}, (*entry).compare)
		rest = rest[first:end]
	}
	at, found := slices.BinarySearchFunc(rest, after, (*entry).compare)
	if found {
		at++
	}
	return rest[at:]
}

// answer passes send the pages for a request, each valid until it returns, and returns how many games it looked at.
func (d *directory) answer(request *list, send func(*page)) (scanned int) {
	match := request.filter.matcher()
	rest := d.candidates(&request.filter, request.after)
	p, room := page{id: request.id, next: request.after}, pageRoom
	for _, e := range rest[:min(len(rest), maxScan)] {
		if match.matches(&e.Game, e.searchText) {
			if e.size > room {
				if p.index == maxPages-1 {
					break
				}
				send(&p)
				p.index, p.games, room = p.index+1, p.games[:0], pageRoom
			}
			p.games, room = append(p.games, e.listing), room-e.size
		}
		p.next = e.place()
		scanned++
	}
	p.last, p.end = true, scanned == len(rest)
	send(&p)
	return scanned
}
