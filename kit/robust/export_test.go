package robust

func (m *Map) TileCount() int { return m.tileCount() }
