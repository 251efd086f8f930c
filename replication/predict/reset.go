package predict

// OnReset starts both times afresh, and drops every trail. All replicated entities have left by now.
func (o *observer) OnReset() {
	*o = observer{cfg: o.cfg, world: o.world, client: o.client, layers: o.layers, flat: o.flat, spatial: o.spatial, time: timeline{rate: 1}}
	for _, l := range o.layers {
		clear(l.trails)
		l.moving, l.held, l.removals = nil, nil, nil
	}
}
