// Package web lets browsers play, over WebSocket and WebTransport, beside the clients on UDP.
//
// A [Server] is two things. It is the socket of a game's server or of a host of rooms, and it is an
// http.Handler that the game mounts in its own HTTP server. A [Dialer] connects a Go client to it by URL,
// natively or as WebAssembly in a page. Built for WebAssembly, the package has only the client's half.
//
// A carrier only moves datagrams. Inside it a client speaks the same sealed transport as it does over UDP,
// so passwords and tokens are encrypted, and a session outlives the WebSocket that it began on.
//
// docs/web.md is the manual, and specifies the bytes.
package web
