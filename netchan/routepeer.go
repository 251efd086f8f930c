package netchan

// Peer returns the connection that the route leads to, or nil until its request has been accepted.
// Only the goroutine of the branch's server may call it.
func (r *Route) Peer() *Peer { return r.peer }
