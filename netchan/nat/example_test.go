package nat_test

import (
	"fmt"
	"net/netip"
	"time"

	"github.com/tickwire/tickwire/netchan/nat"
	"github.com/tickwire/tickwire/netchan/socket"
)

func ExamplePuncher() {
	var network socket.Network
	addrs := [2]netip.AddrPort{netip.MustParseAddrPort("198.51.100.1:5000"), netip.MustParseAddrPort("198.51.100.2:6000")}
	var sockets [2]socket.Socket
	var punchers [2]nat.Puncher

	// A lobby gives both ends the token, and each the other's address.
	now, token := time.Now(), nat.Token{42}
	for i := range 2 {
		sockets[i], _ = network.Listen(addrs[i])
		_ = punchers[i].Start(now, token, addrs[1-i])
	}
	for range 2 {
		for i := range 2 {
			packets, _, _ := sockets[i].Receive(now)
			for _, packet := range packets {
				punchers[i].Handle(now, packet)
			}
			punchers[i].Tick(now, sockets[i])
		}
	}
	fmt.Println(punchers[0].Path(token))
	// Output: 198.51.100.2:6000 true
}
