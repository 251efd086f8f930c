package console

import (
	"fmt"
	"net/netip"
	"time"

	"github.com/tickwire/tickwire/netchan"
)

// AddBans adds the commands ban and unban, which list and change a server's bans. The function now gives the time
// of that server's last Pump. If find is not nil, ban also takes a client's name or id, and find returns that client.
func AddBans(c *Console, server *netchan.Server, now func() time.Time, find func(who string) (*netchan.Peer, error)) {
	b, targets := banCommands{server, now, find}, "ADDRESS|CIDR"
	if find != nil {
		targets = "NAME|#ID|" + targets
	}
	c.Add(Command{Name: "ban", Usage: "[" + targets + " [DURATION]]", Help: "keep an address out, or list the bans", Run: b.ban})
	c.Add(Command{Name: "unban", Usage: "ADDRESS|CIDR", Help: "lift a ban", Run: b.unban})
}

type banCommands struct {
	server *netchan.Server
	now    func() time.Time
	find   func(who string) (*netchan.Peer, error)
}

func (b banCommands) ban(call *Call) error {
	if len(call.Args) > 2 {
		return ErrUsage
	}
	bans := b.server.Bans()
	if len(call.Args) > 0 {
		ban, err := b.parseBan(call.Args)
		if err == nil {
			err = b.server.Ban(ban)
		}
		if err != nil {
			return err
		}
		bans = []netchan.Ban{ban}
	}
	for _, ban := range bans {
		if ban.Until.IsZero() {
			fmt.Fprintf(call, "%v is banned\n", ban.Range)
		} else {
			fmt.Fprintf(call, "%v is banned for %v\n", ban.Range, ban.Until.Sub(b.now()).Round(time.Second))
		}
	}
	return nil
}

func (b banCommands) parseBan(args []string) (ban netchan.Ban, err error) {
	ban.Range, err = b.parseTarget(args[0])
	if err != nil || len(args) == 1 {
		return ban, err
	}
	length, err := time.ParseDuration(args[1])
	if err != nil || length <= 0 {
		return ban, fmt.Errorf("%q is no duration; write one such as 30m", args[1])
	}
	ban.Until = b.now().Add(length)
	return ban, nil
}

// parseTarget returns the range that the text names, or else the address of the client that it names.
func (b banCommands) parseTarget(text string) (netip.Prefix, error) {
	target, err := netchan.ParseRange(text)
	if err == nil || b.find == nil {
		return target, err
	}
	peer, err := b.find(text)
	if err != nil {
		return netip.Prefix{}, fmt.Errorf("%w, and it is no address or range", err)
	}
	addr := peer.Addr().Addr()
	return netip.PrefixFrom(addr, addr.BitLen()), nil
}

func (b banCommands) unban(call *Call) error {
	if len(call.Args) != 1 {
		return ErrUsage
	}
	banned, err := netchan.ParseRange(call.Args[0])
	if err != nil {
		return err
	}
	if !b.server.Unban(banned) {
		return fmt.Errorf("%v is not banned", banned)
	}
	fmt.Fprintf(call, "%v is no longer banned\n", banned)
	return nil
}
