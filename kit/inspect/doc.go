// Package inspect shows a running server in a browser: a live map, the entities that each client sees or is still
// waiting for, any entity's components, and where the time and the bytes go.
//
//	inspector, err := inspect.New(srv, inspect.Config{})
//	go http.ListenAndServe("127.0.0.1:8080", inspector)
//
// An [Inspector] is an [net/http.Handler] whose page is embedded and loads nothing from any other host. It can't change
// the game. It starts no goroutine, and measures only while a page is open. It shows everything, secrets too, so it
// answers only this machine unless it has a [Config.Token].
//
// [NewHostInspector] does the same for a host of rooms, with a list of them in front.
//
// [Health] and [Ready] are health checks for a supervisor or a load balancer, and [HostHealth] and [HostReady] are the
// same for a host. Package metrics, below this one, exports to Prometheus.
//
// Any goroutine may call anything here. The world is read through [tickwire.Server.Do].
package inspect
