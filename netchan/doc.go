// Package netchan is the GoldSrc (Half-Life, protocol 48) UDP transport: reliable and unreliable messages and files
// between a server and its clients. Classic mode is byte-compatible with the engine. Sealed mode, the default, adds a
// Noise handshake and AES-GCM, and survives silences and a change of the client's address.
//
// # The loop
//
// A [Server] or [Client] is handed a socket and, on every call, the time. On each tick call Pump, which reports each
// [Event]; queue messages on a [Conn]; and call Flush. Nothing blocks, and a steady exchange allocates nothing.
//
// # Goroutines
//
// The package starts none. One goroutine at a time may use a Server or a Client, with its peers and requests. [Batch]
// has the one exception.
//
// # By task
//
//   - Admit a client: [Request.Accept] or [Request.Reject], then [Peer.MarkJoined].
//   - Send: [Conn.Send], [Conn.SendUnreliable], [Conn.SendControl], [Peer.Print], [Client.Command].
//   - Send a file: [Conn.SendFile], [Compress], [Conn.SendCompressed], [Conn.Files], [Conn.CancelFile].
//   - Pace and measure: [Peer.Rate], [Peer.StartUpdate], [Conn.UnreliableRate], [Conn.Stats], [Server.Drops].
//   - Send from several goroutines: [Batch].
//   - Share a socket among servers: [Branch].
//   - Identify a server: [LoadOrCreateKey], [ClientConfig.ServerKey], [KeyChallenge].
//   - Keep a silent peer: [ServerConfig.ResumeWindow], [Peer.Away].
//   - Disconnect: [Peer.Disconnect], [Server.Ban], [Client.Disconnect], [Client.Close], [Client.Detach].
//   - Give a reason: [Request.RejectWith], [Peer.DisconnectWith], [DisconnectError].
//   - Stop a server: [Server.StartDrain], [Server.Shutdown], [Server.Close].
//
// Below it, package socket opens UDP and in-process sockets, link simulates bad networks, nat opens paths through
// routers, a2s and rcon talk to server browsers and operators, and console runs their commands.
package netchan
