// Package relay is a TURN server for a lobby, built on pion/turn. It carries the
// games of players whose routers defeat punching.
//
// It accepts the credentials of [nat.NewCredentials], relays UDP only, and has
// quotas on allocations and bandwidth. It sends only to an address that has sent
// to the allocation first, as a lobby's host does, and by default never to a private one.
//
// A Server runs on goroutines of its own, and its methods are safe from any.
package relay
