// Package metrics exports a server's figures to Prometheus.
//
//	mux.Handle("/metrics", metrics.Handler(srv))
//
// No label holds anything that a client chose, so the number of series is fixed once the
// game is built. docs/monitoring.md lists them. The same figures are there without this
// package's dependencies, in [tickwire.Server.Stats] and the Stats of each session's parts.
//
// [Handler] and [NewCollector] belong to the tick's goroutine, or come before the first tick.
// What they return is for any goroutine.
package metrics
