// Package congestion finds the rate that a path can carry, and shares it between unreliable and reliable data.
// It has no I/O: times are durations since any fixed moment, and sizes include the IP and UDP headers.
//
// The algorithm is FAST TCP (Wei, Jin, Low and Hegde, 2006). Its window moves towards
//
//	delivery rate × base round trip + α
//
// where α is the bytes that the connection keeps queued at the bottleneck. Loss plays no part in that, so random
// loss does not throttle. From BBR come the way that the delivery rate is sampled, and the pause in which the
// base round trip is measured anew (ProbeRTT). docs/transport-protocol.md lists what is changed for games.
package congestion
