//go:build !linux && !darwin && !js

package web

import "net"

// limitUnsent does nothing on this system, where the size of the send buffer is the only bound.
func limitUnsent(*net.TCPConn) {}
