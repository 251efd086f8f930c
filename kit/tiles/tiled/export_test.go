package tiled

func (m *Map) TileCount() int { return m.tileCount() }
