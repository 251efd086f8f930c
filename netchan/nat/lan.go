package nat

import (
	"encoding/binary"
	"fmt"
	"math"
	"net"
	"net/netip"
)

// Subnets returns this machine's IPv4 addresses, each with the length of its
// network, on the interfaces that are up and can broadcast. It sends nothing.
func Subnets() ([]netip.Prefix, error) {
	devices, err := net.Interfaces()
	if err != nil {
		return nil, fmt.Errorf("nat: list network interfaces: %w", err)
	}
	var subnets []netip.Prefix
	for _, device := range devices {
		const wanted = net.FlagUp | net.FlagBroadcast
		if device.Flags&(wanted|net.FlagLoopback) != wanted {
			continue
		}
		addrs, err := device.Addrs()
		if err != nil {
			continue // it has just been unplugged
		}
		for _, addr := range addrs {
			if subnet, err := netip.ParsePrefix(addr.String()); err == nil && subnet.Addr().Is4() {
				subnets = append(subnets, subnet)
			}
		}
	}
	return subnets, nil
}

// Broadcast returns the address that reaches every host of a subnet. IPv6 has none, nor has a /31 or a /32.
func Broadcast(subnet netip.Prefix) (addr netip.Addr, ok bool) {
	if !subnet.IsValid() || !subnet.Addr().Is4() || subnet.Bits() > 30 {
		return netip.Addr{}, false
	}
	ip := subnet.Addr().As4()
	binary.BigEndian.PutUint32(ip[:], binary.BigEndian.Uint32(ip[:])|uint32(math.MaxUint32)>>subnet.Bits())
	return netip.AddrFrom4(ip), true
}
