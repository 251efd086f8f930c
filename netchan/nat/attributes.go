package nat

import (
	"encoding/binary"
	"net/netip"
	"time"

	"github.com/pion/stun/v4"
)

// number is any of TURN's attributes that fill 32 bits.
func number(kind stun.AttrType, value uint32) stun.Setter {
	return stun.RawAttribute{Type: kind, Value: binary.BigEndian.AppendUint32(nil, value)}
}

func lease(d time.Duration) stun.Setter { return number(stun.AttrLifetime, uint32(d/time.Second)) }

type peerAddress netip.AddrPort

func (p peerAddress) AddTo(message *stun.Message) error {
	addr := netip.AddrPort(p)
	xored := stun.XORMappedAddress{IP: addr.Addr().AsSlice(), Port: int(addr.Port())}
	return xored.AddToAs(message, stun.AttrXORPeerAddress)
}

// address returns the zero address if the attribute is missing or malformed.
func address(message *stun.Message, kind stun.AttrType) netip.AddrPort {
	const sizeIPv4, sizeIPv6 = 8, 20
	if value, _ := message.Get(kind); len(value) != sizeIPv4 && len(value) != sizeIPv6 {
		return netip.AddrPort{}
	}
	var xored stun.XORMappedAddress
	if xored.GetFromAs(message, kind) != nil {
		return netip.AddrPort{}
	}
	ip, _ := netip.AddrFromSlice(xored.IP)
	return netip.AddrPortFrom(ip.Unmap(), uint16(xored.Port))
}
