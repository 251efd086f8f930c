// Package socket is the thin layer between the protocol and the network: a non-blocking, batching [Socket] and three
// ways to get one.
//
//   - [Listen] and [Open] give UDP sockets for a server and a client. On Linux they use recvmmsg and sendmmsg, start no
//     goroutine and allocate nothing per datagram. Elsewhere they fall back on [Wrap].
//   - [Wrap] adapts any [net.PacketConn], with a goroutine that receives. [ReplyFromDestination] prepares one that
//     listens on every interface.
//   - [Network] connects sockets inside the process, for single player and tests.
//
// [Dedicate] lets a client connect without an address, if its socket can reach only its server. Package link adds lag,
// loss and other faults to any of them.
package socket
