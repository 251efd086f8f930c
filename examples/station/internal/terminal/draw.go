package terminal

import (
	"fmt"
	"math"
	"strings"
	"unicode/utf8"

	"github.com/gdamore/tcell/v2"

	"github.com/tickwire/tickwire/ecs"
	"github.com/tickwire/tickwire/examples/station/game"
	"github.com/tickwire/tickwire/replication/predict"
)

// The screen, from the top: the connection's statistics; the map, with the side panel on its right; messages; the line of input.
const (
	tileWidth    = 2 // cells, which makes a tile about square
	mapTiles     = int(2 * game.ViewRange)
	sideWidth    = 28
	minMapWidth  = 22
	messageLines = 3 // at least
)

const keysHelp = "arrows/wasd walk  e use  g get  x drop  tab choose  enter chat  q quit"

// A box is a part of the screen. Nothing is drawn outside it.
type box struct {
	cells               *tcell.CellBuffer
	x, y, width, height int
}

// put draws as much of one row as fits, and returns the rest and the column after it.
func (b box) put(column, row int, text string, style tcell.Style) (rest string, end int) {
	for row >= 0 && row < b.height && column < b.width && text != "" {
		rest, width := b.cells.Put(b.x+column, b.y+row, text, style)
		if column+width > b.width || len(rest) == len(text) {
			b.cells.Put(b.x+column, b.y+row, " ", tcell.StyleDefault)
			break
		}
		text, column = rest, column+width
	}
	return text, column
}

// paragraph wraps text at any character, and returns the row after it.
func (b box) paragraph(row int, text string, style tcell.Style) int {
	for ; text != "" && row < b.height; row++ {
		text, _ = b.put(0, row, text, style)
	}
	return row
}

func styleOf(color tcell.Color) tcell.Style { return tcell.StyleDefault.Foreground(color) }

func (p *screenClient) draw() {
	s := &p.picture
	width, height := p.screen.Size()
	s.Resize(width, height)
	s.Fill(' ', tcell.StyleDefault)
	p.screen.HideCursor()
	p.drawStats(box{s, 0, 0, width, 1})
	mapHeight := max(min(mapTiles, height-2-messageLines), 0)
	switch {
	case p.atPrompt():
		p.drawPrompt(box{s, 2, 2, width - 4, mapHeight - 1})
	case p.client.Entity().IsZero():
		box{s, 2, 2, width - 2, 1}.put(0, 0, "Connecting to "+p.client.Transport().Addr().String()+"... Ctrl-C gives up.", tcell.StyleDefault)
	default:
		mapWidth := min(mapTiles*tileWidth, max(width-sideWidth-1, minMapWidth), width)
		p.drawMap(box{s, 0, 1, mapWidth, mapHeight})
		p.drawSide(box{s, mapWidth + 2, 1, width - mapWidth - 2, mapHeight})
	}
	p.drawMessages(box{s, 0, 1 + mapHeight, width, height - 2 - mapHeight})

	switch bottom := (box{s, 0, height - 1, width, 1}); {
	case p.chatting:
		p.drawLine(bottom, "say: ")
	case p.atPrompt():
		bottom.put(0, 0, "enter answers  ctrl-c leaves", styleOf(tcell.ColorGray))
	default:
		bottom.put(0, 0, keysHelp, styleOf(tcell.ColorGray))
	}
	p.show()
}

// show copies the finished picture. Clearing and drawing on the screen itself would send the terminal every cell each time.
func (p *screenClient) show() {
	width, height := p.picture.Size()
	for y := range height {
		for x := 0; x < width; {
			text, style, cells := p.picture.Get(x, y)
			p.screen.Put(x, y, text, style)
			x += max(cells, 1)
		}
	}
	p.screen.Show()
}

func (p *screenClient) drawStats(b box) {
	stats, prediction := p.client.Transport().Stats(), predict.StatsOf(p.world)
	p.traffic.update(p.now(), stats.BytesReceived, stats.BytesSent)
	text := fmt.Sprintf(" ping %d ms  loss %.0f%%  in %.1f kB/s  out %.1f kB/s  seen %d  corrected %d",
		stats.RTT.Milliseconds(), stats.Loss, p.traffic.in, p.traffic.out, p.world.Len(), prediction.MispredictedTicks)
	if silence := p.now().Sub(stats.LastHeard).Seconds(); p.client.Connected() && silence >= 2 {
		text = fmt.Sprintf(" nothing from the server for %.0f s", silence)
	}
	b.put(0, 0, text+strings.Repeat(" ", b.width), tcell.StyleDefault.Reverse(true))
}

func (p *screenClient) drawPrompt(b box) {
	row := 0
	for line := range strings.Lines(p.prompt.Notice) {
		row = b.paragraph(row, printable(line), styleOf(tcell.ColorYellow))
	}
	for line := range strings.Lines(p.prompt.Text) {
		row = b.paragraph(row, printable(line), tcell.StyleDefault.Bold(true))
	}
	if !p.answered {
		p.drawLine(box{b.cells, b.x, b.y + min(row+1, b.height-1), b.width, 1}, "> ")
	}
}

// drawLine shows what is being typed, or as much of its end as fits.
func (p *screenClient) drawLine(b box, label string) {
	text := p.line
	if p.prompt.Secret {
		text = strings.Repeat("*", utf8.RuneCountInString(text))
	}
	runes := []rune(text)
	for runes = runes[max(len(runes)-b.width, 0):]; ; runes = runes[1:] {
		b.put(0, 0, strings.Repeat(" ", max(b.width, 0)), tcell.StyleDefault)
		rest, end := b.put(0, 0, label+string(runes), tcell.StyleDefault)
		if rest == "" && end < b.width || len(runes) == 0 {
			p.screen.ShowCursor(b.x+end, b.y)
			return
		}
	}
}

// drawMessages draws the newest that fit. It learns the height of each by drawing it, and clearing it again.
func (p *screenClient) drawMessages(b box) {
	first := len(p.messages)
	for rows := 0; first > 0; first-- {
		rows += b.paragraph(0, p.messages[first-1].text, tcell.StyleDefault)
		if rows > b.height {
			break
		}
	}
	for row := range b.height {
		b.put(0, row, strings.Repeat(" ", b.width), tcell.StyleDefault)
	}
	row := 0
	for _, m := range p.messages[first:] {
		row = b.paragraph(row, m.text, m.style)
	}
}

// drawMap draws in the frame of the player's grid, with y up. The player stays in the middle.
func (p *screenClient) drawMap(b box) {
	w, me, now := p.world, p.client.Entity(), p.now()
	ground, myPos := game.Ground(w, me)
	grid, items, shuttles := w.WorldTransform(ground), ecs.StoreOf[game.Item](w), ecs.StoreOf[game.Shuttle](w)
	// People and crates move by half tiles across the screen. All else keeps to its tile.
	cellOf := func(e ecs.Entity) (column, row int) {
		pos := tileCentre(grid.Unapply(w.WorldTransform(e).Pos))
		if e == me {
			pos = myPos
		} else if ecs.StoreOf[game.Player](w).Has(e) || ecs.StoreOf[game.Crate](w).Has(e) {
			pos = grid.Unapply(p.interpolator.Transform(e, now).Pos)
		}
		return int(math.Round((pos.X - 0.5) * tileWidth)), -int(math.Floor(pos.Y))
	}
	left, top := cellOf(me)
	left, top = left-(b.width-1)/2, top-b.height/2

	p.drawTiles(b, ground, left, top)
	ranks := make([]int, max(b.width*b.height, 0))
	for e, look := range ecs.StoreOf[game.Appearance](w).All() {
		if items.Has(e) && ecs.StoreOf[game.Player](w).Has(w.Parent(e)) {
			continue
		}
		if shuttle := shuttles.Get(e); shuttle != nil {
			p.drawDeck(b, ranks, e, shuttle, func(column, row int) ecs.Vec2 {
				return grid.Apply(ecs.Vec2{X: (float64(left+column) + 0.5) / tileWidth, Y: 0.5 - float64(top+row)})
			})
			continue
		}
		column, row := cellOf(e)
		column, row = column-left, row-top
		if row < 0 || row >= b.height || column <= -tileWidth || column >= b.width {
			continue
		}
		glyphs, style := p.glyphsOf(e, look)
		rank := drawRank(look, glyphs)
		if e == me {
			rank = math.MaxInt
		}
		for i, glyph := range glyphs {
			if x := column + i; x >= 0 && x < b.width && ranks[row*b.width+x] < rank {
				ranks[row*b.width+x] = rank
				b.put(x, row, string(glyph), style)
			}
		}
	}
}

// drawRank decides what is drawn where several things share a cell: the highest rank wins.
// Ties go by the glyph, so that a tile does not flicker with the order of the store.
func drawRank(look *game.Appearance, glyphs string) int {
	return (int(look.Layer)+1)<<8 | int(glyphs[0])
}

// drawDeck fills the cells whose middles are on a shuttle's deck, so that it has no holes at any angle.
func (p *screenClient) drawDeck(b box, ranks []int, e ecs.Entity, shuttle *game.Shuttle, worldPosOf func(column, row int) ecs.Vec2) {
	look, frame := ecs.StoreOf[game.Appearance](p.world).Get(e), p.interpolator.Transform(e, p.now())
	glyphs, style := p.glyphsOf(e, look)
	rank := drawRank(look, glyphs)
	for i := range ranks {
		column, row := i%b.width, i/b.width
		if ranks[i] < rank && shuttle.Covers(frame.Unapply(worldPosOf(column, row))) {
			ranks[i] = rank
			b.put(column, row, glyphs[:1], style)
		}
	}
}

// glyphsOf returns one or two cells of ASCII. What the server sent may be anything.
func (p *screenClient) glyphsOf(e ecs.Entity, look *game.Appearance) (string, tcell.Style) {
	w, glyph := p.world, look.Glyph
	if len(glyph) != 1 || glyph[0] < ' ' || glyph[0] > '~' {
		glyph = "?"
	}
	door, machine := ecs.StoreOf[game.Door](w).Get(e), ecs.StoreOf[game.Machine](w).Get(e)
	switch {
	case e == p.client.Entity():
		return glyph, styleOf(tcell.ColorAqua).Bold(true).Reverse(true)
	case ecs.StoreOf[game.Player](w).Has(e):
		return glyph, styleOf(tcell.ColorYellow).Bold(true)
	case door != nil && door.Open:
		return "/ ", styleOf(tcell.ColorOrange)
	case door != nil:
		return glyph + glyph, styleOf(tcell.ColorOrange).Bold(true)
	case glyph == "=":
		return glyph + glyph, styleOf(tcell.ColorSteelBlue)
	case ecs.StoreOf[game.Solid](w).Has(e):
		return glyph + glyph, tcell.StyleDefault
	case ecs.StoreOf[game.Item](w).Has(e):
		return glyph, styleOf(tcell.ColorFuchsia)
	case ecs.StoreOf[game.Crate](w).Has(e):
		return glyph, styleOf(tcell.ColorTan).Bold(true)
	case ecs.StoreOf[game.Shuttle](w).Has(e):
		return glyph, styleOf(tcell.ColorLightSkyBlue)
	case machine != nil && machine.Reading > game.Overload:
		return glyph, styleOf(tcell.ColorRed)
	case machine != nil:
		return glyph, styleOf(tcell.ColorGreen)
	case ecs.StoreOf[game.Bed](w).Has(e):
		return glyph, styleOf(tcell.ColorTeal)
	}
	return glyph, styleOf(tcell.ColorGray)
}

func (p *screenClient) drawSide(b box) {
	w, me, dim := p.world, p.client.Entity(), styleOf(tcell.ColorGray)
	player := ecs.StoreOf[game.Player](w).Get(me)
	if player == nil || b.width <= 0 {
		return
	}
	_, pos := game.Ground(w, me)
	items := p.carried()
	b.put(0, 0, printable(player.Name), styleOf(tcell.ColorAqua).Bold(true))
	b.put(0, 1, fmt.Sprintf("at %.0f, %.0f", math.Floor(pos.X), math.Floor(pos.Y)), dim)
	if e := p.nearestFitting(); !e.IsZero() {
		b.put(0, 2, "e: "+p.nameOf(e), tcell.StyleDefault)
	}
	if e := p.nearestItem(); !e.IsZero() {
		b.put(0, 3, "g: "+p.nameOf(e), tcell.StyleDefault)
	}

	const listTop = 6
	b.put(0, listTop-1, fmt.Sprintf("Carrying %d of %d", len(items), player.Capacity), dim)
	p.held = max(min(p.held, len(items)-1), 0)
	first := min(max(p.held+1-(b.height-listTop), 0), p.held)
	for i := first; i < len(items); i++ {
		mark := "  "
		if i == p.held {
			mark = "> "
		}
		b.put(0, listTop+i-first, mark+p.nameOf(items[i]), tcell.StyleDefault)
	}
}

func (p *screenClient) nameOf(e ecs.Entity) string {
	name := "something"
	if proto := p.world.PrototypeOf(e); proto != nil {
		name = printable(proto.Name())
	}
	if m := ecs.StoreOf[game.Machine](p.world).Get(e); m != nil && m.Reading > game.Overload {
		name += ", overloaded!"
	}
	return name
}
