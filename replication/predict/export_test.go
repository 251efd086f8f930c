package predict

// Trails returns how many transforms the interpolator keeps a trail of.
func (ip *Interpolator) Trails() int { return len(ip.layers[0].trails) }

// Deleted returns how many deleted entities the history remembers.
func (h *History) Deleted() int { return len(h.deleted) }
