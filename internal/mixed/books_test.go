package mixed

import (
	"slices"
	"strings"

	"github.com/tickwire/tickwire/ecs"
	"github.com/tickwire/tickwire/replication"
)

// This file has the books, which are too large for a packet. A server edits them, writes them anew, and hands them round.

const (
	// A line has a text that says whose it is, and then up to lineLetters letters.
	bookLines, lineLetters = 30, 90
	// rewrittenBytes is the most that a whole book takes, with the headers of its fragments.
	rewrittenBytes = bookLines*(lineLetters+20) + 100
)

var (
	bookEntered    = expect(2, "an entity that needs fragments enters a view")
	bookInStorm    = expect(0.2, "that is in a storm")
	bookEdited     = expect(10, "a client gets an edit of one")
	bookRewritten  = expect(0.5, "a client gets one that has been written anew")
	bookReparented = expect(2, "a client gets its new parent")
)

func (s *server) spawnBook() { s.writeBook(s.spawn(Book, false, s.freeSpot(false))) }

func (s *server) anyLine(book ecs.Entity) string {
	line := []byte(publicText(s.tags.Get(book).ID, s.w.Tick()))
	for range lineLetters - s.Rand().IntN(lineLetters/3) {
		line = append(line, byte('a'+s.Rand().IntN(26)))
	}
	return string(line)
}

func (s *server) writeBook(book ecs.Entity) {
	lines := make([]string, bookLines)
	for i := range lines {
		lines[i] = s.anyLine(book)
	}
	s.pages.Set(book, Pages{Text: strings.Join(lines, "\n"), Edition: valueOf(s.pages, book).Edition + 1})
}

// meddleWithBook may do several things to a book in one tick.
func (s *server) meddleWithBook() {
	book := s.anyOf(Book)
	if book.IsZero() {
		return
	}
	if s.chance(0.015) {
		s.writeBook(book)
	}
	if s.chance(0.3) {
		lines := strings.Split(s.pages.Get(book).Text, "\n")
		lines[s.Rand().IntN(len(lines))] = s.anyLine(book)
		s.pages.Mut(book).Text = strings.Join(lines, "\n")
	}
	if s.chance(0.06) {
		s.must(s.place(book, s.anyOf(Avatar, Crate, Drone), ecs.Vec3{}))
	} else if s.chance(0.03) {
		s.must(s.place(book, s.deck, s.freeSpot(false)))
	}
}

// countBook counts what has become of a book since the last check. The guarantees check it as they do any entity.
func (c *client) countBook(held *stay) {
	m, before, now := c.match, held.life.at(held.version), held.life.at(c.Replica().Version(held.handle))
	switch {
	case now == nil || len(now.pages.Text) <= replication.MaxPacketBytes:
	case before == nil:
		m.meet(bookEntered, true)
		m.meet(bookInStorm, c.weather.sky == storm)
	default:
		m.meet(bookEdited, now.pages != before.pages && now.pages.Edition == before.pages.Edition)
		m.meet(bookRewritten, now.pages.Edition != before.pages.Edition)
		m.meet(bookReparented, now.parent != before.parent)
	}
}

// costOfPages returns the bytes that a book's text may take, from one tick to another. An edit takes
// a line, and a new parent takes none of it. A record may also repeat the update before.
func (v *visit) costOfPages(l *life, from, to ecs.Tick) int {
	if l.latest().tag.Kind != Book || !v.sightings.any(l.entity, from, to) {
		return 0
	}
	from = ticksBefore(from, steadyTicks)
	if !v.sightings.every(l.entity, from, to) {
		return rewrittenBytes
	}
	lately := l.portraits[l.indexAt(from) : l.indexAt(to)+1]
	if lately[0].pages.Edition != lately[len(lately)-1].pages.Edition {
		return rewrittenBytes
	}
	texts := slices.CompactFunc(slices.Clone(lately), func(a, b portrait) bool { return a.pages == b.pages })
	return (len(texts) - 1) * rewrittenBytes / bookLines
}
