// Package metrics exports a server's figures to Prometheus.
//
//	mux.Handle("/metrics", metrics.Handler(srv))
//
// No label holds anything that a client chose, so the number of series is fixed once the game is built.
// docs/monitoring.md lists them. The same figures are there without this package's dependencies, in
// [tickwire.Server.Stats] and the Stats of each session's parts.
//
// Call [Handler] and [NewCollector] on the tick's goroutine, or before the first tick. Any goroutine may use their
// results. For a host of rooms, use [HostHandler] or [NewHostCollector].
package metrics
