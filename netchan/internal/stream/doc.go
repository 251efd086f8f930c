// Package stream carries a sealed connection's reliable data. It has no I/O, and knows nothing of rates.
//
// There are three independent streams: control messages, other messages, and files. A sender cuts each into
// numbered segments, and may run a fixed window of them ahead of the oldest that the receiver has yet to
// consume. That bounds the receiver's memory. The receiver acknowledges selectively. A segment is sent again
// when a later packet is known to have arrived without it, as in RACK (RFC 8985), or after a timeout.
//
// frame.go has the layout of segments and acknowledgements, messages.go that of a stream of messages, and
// record.go that of the stream of files.
package stream
