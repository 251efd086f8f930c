//go:build !linux

package pktinfo

import (
	"net"
	"net/netip"
)

// Enable returns nil on this system.
func Enable(*net.UDPConn, int) (*Sources, error) { return nil, nil }

func unicastDestination([]byte) netip.Addr { return netip.Addr{} }

func controlFor(netip.Addr) []byte { return nil }
