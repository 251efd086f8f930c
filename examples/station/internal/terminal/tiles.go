package terminal

import (
	"github.com/gdamore/tcell/v2"

	"github.com/tickwire/tickwire/ecs"
	"github.com/tickwire/tickwire/examples/station/game"
	"github.com/tickwire/tickwire/kit/tiles"
)

// drawTiles draws a grid's floors and walls, for the entities to be drawn over. Left and top are the box's first column and row.
func (p *screenClient) drawTiles(b box, grid ecs.Entity, left, top int) {
	lo, hi := tiles.Cell{X: left/tileWidth - 1, Y: -top - b.height}, tiles.Cell{X: (left+b.width)/tileWidth + 1, Y: -top}
	put := func(cell tiles.Cell, glyphs string, style tcell.Style) {
		for i, glyph := range glyphs {
			if column := cell.X*tileWidth + i - left; column >= 0 {
				b.put(column, -cell.Y-top, string(glyph), style)
			}
		}
	}
	for layer := range tiles.Of[game.Terrain](p.world).Layers() {
		if layer.Parent() == grid {
			for cell, floor := range layer.In(lo, hi) {
				put(cell, "`", styleOf(colourOf(floor)))
			}
		}
	}
	for layer := range tiles.Of[game.Structure](p.world).Layers() {
		if layer.Parent() == grid {
			for cell := range layer.In(lo, hi) {
				put(cell, "##", tcell.StyleDefault)
			}
		}
	}
}

func colourOf(floor game.Floor) tcell.Color {
	switch floor {
	case game.White:
		return tcell.ColorSilver
	case game.Wood:
		return tcell.ColorSienna
	case game.Grass:
		return tcell.ColorDarkGreen
	case game.Sand:
		return tcell.ColorTan
	}
	return tcell.ColorDimGray
}
