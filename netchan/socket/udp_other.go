//go:build !linux

package socket

import "net"

func adopt(conn *net.UDPConn, _ sizing) (Socket, error) {
	return Wrap(conn), nil
}
