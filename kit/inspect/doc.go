// Package inspect shows a running server in a browser: a live map, what each client
// sees and is owed, any entity's components, and where the time and the bytes go.
//
//	inspector, err := inspect.New(srv, inspect.Config{})
//	go http.ListenAndServe("127.0.0.1:8080", inspector)
//
// An [Inspector] is an [net/http.Handler] whose page is embedded and asks nothing of any
// other host. It can't change the game. It starts no goroutine, and measures only while
// a page is open. It shows everything, secrets too, so it answers only this machine
// unless it has a [Config.Token].
//
// [NewForHost] does the same for a host of rooms, with a list of them in front.
//
// [Health] is a route for a supervisor, and package metrics below this one is for Prometheus.
//
// Any goroutine may call anything here. The world is read through [tickwire.Server.Do].
package inspect
