package main

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/netip"
	"strconv"
	"strings"
	"time"

	"github.com/tickwire/tickwire/kit/lobby"
	"github.com/tickwire/tickwire/kit/lobby/natscluster"
	"github.com/tickwire/tickwire/kit/lobby/relay"
	"github.com/tickwire/tickwire/netchan"
	"github.com/tickwire/tickwire/netchan/socket"
)

const (
	turnSecretVariable = "TICKWIRE_TURN_SECRET"
	roomSecretVariable = "TICKWIRE_ROOM_SECRET"
	turnPort           = "3478"
	// natsPatience covers a NATS cluster that is starting at the same time.
	natsPatience = 30 * time.Second
)

func runLobby(ctx context.Context, c *call) error {
	var options lobbyOptions
	if err := options.parse(c); err != nil {
		return err
	}
	err := options.serve(ctx, slog.New(slog.NewTextHandler(c.stderr, nil)))
	if errors.Is(err, lobby.ErrInvalid) || errors.Is(err, relay.ErrInvalid) {
		return usageError(err.Error())
	}
	if ctx.Err() != nil && errors.Is(err, ctx.Err()) {
		return nil // stopped while it was starting
	}
	return err
}

type lobbyOptions struct {
	lobby         lobby.ServerConfig
	relay         relay.Config
	nats          natscluster.Config
	keyFile, turn string
	noRelay       bool
}

func (o *lobbyOptions) parse(c *call) error {
	f := c.flags
	f.StringVar(&o.lobby.Addr, "listen", "127.0.0.1:27010", "the UDP `address` to listen on")
	f.StringVar(&o.keyFile, "key", "", "the `file` of the lobby's key, made if it is missing (default: a new key)")
	f.DurationVar(&o.lobby.Heartbeat, "heartbeat", 0, "how often hosts and players report, from 0.5 to 15 s (default 5s)")
	f.IntVar(&o.lobby.MaxPerAddress, "max-per-address", 0, "the most clients from one address (default 256)")
	f.IntVar(&o.lobby.SeatsPerAddress, "seats-per-address", 0, "the most seats that one address may reserve in 30 s (default 64)")
	f.StringVar(&o.nats.URL, "nats", "", "share the games with other nodes through the NATS servers at these `URLs`")
	f.StringVar(&o.nats.Bucket, "nats-bucket", "", "the `name` of the key-value bucket (default tickwire-lobby)")
	f.IntVar(&o.nats.Replicas, "nats-replicas", 0, "copies of the bucket (default 3 in a NATS cluster, else 1)")
	f.StringVar(&o.turn, "turn", "", "use the TURN server at this `address`, whose secret is in "+turnSecretVariable)
	f.BoolVar(&o.noRelay, "no-relay", false, "relay nothing")
	f.StringVar(&o.relay.Addr, "relay-listen", "", "the built-in relay's UDP `address` (default: the port after -listen)")
	f.TextVar(&o.relay.PublicIP, "relay-ip", netip.Addr{}, "the built-in relay's public `IP`, if this machine is behind a NAT")
	f.Func("relay-ports", "the built-in relay's ports, as `FIRST-LAST` (default: any)", o.setPorts)
	f.BoolVar(&o.relay.AllowPrivate, "relay-private", false, "let the built-in relay send to private, loopback and link-local addresses")
	f.IntVar(&o.relay.MaxAllocations, "relay-max", 0, "the most players on the built-in relay (default 4096)")
	f.IntVar(&o.relay.MaxPerUser, "relay-max-per-address", 0, "the most relayed players from one address (default 128)")
	f.IntVar(&o.relay.Bandwidth, "relay-bandwidth", 0, "each relayed player's bytes a second, each way (default 1048576)")
	args, err := c.parse()
	switch {
	case err != nil:
		return err
	case len(args) > 0:
		return usageError(fmt.Sprintf("unexpected argument %q", args[0]))
	case o.turn != "" && o.noRelay, (o.turn != "" || o.noRelay) && o.relay != relay.Config{}:
		return usageError("-turn, -no-relay and the -relay flags exclude each other")
	case o.turn != "" && c.getenv(turnSecretVariable) == "":
		return usageError("-turn needs the server's static-auth-secret in " + turnSecretVariable)
	case o.nats.URL == "" && (o.nats.Bucket != "" || o.nats.Replicas != 0):
		return usageError("-nats-bucket and -nats-replicas need -nats")
	}
	o.lobby.RelaySecret, o.lobby.RoomSecret = c.getenv(turnSecretVariable), c.getenv(roomSecretVariable)
	return nil
}

func (o *lobbyOptions) setPorts(text string) error {
	from, to, _ := strings.Cut(text, "-")
	first, firstErr := strconv.ParseUint(from, 10, 16)
	last, lastErr := strconv.ParseUint(to, 10, 16)
	if firstErr != nil || lastErr != nil {
		return errors.New("want two ports, such as 50000-50999")
	}
	o.relay.MinPort, o.relay.MaxPort = uint16(first), uint16(last)
	return nil
}

func (o *lobbyOptions) serve(ctx context.Context, log *slog.Logger) (err error) {
	o.relay.Logger = log
	if o.keyFile != "" {
		o.lobby.Key, err = netchan.LoadOrCreateKey(o.keyFile)
		if err != nil {
			return err
		}
	}
	if o.turn != "" {
		o.lobby.Relay, err = socket.Resolve(ctx, net.JoinHostPort(splitPort(o.turn, turnPort)))
		if err != nil {
			return err
		}
	} else if !o.noRelay {
		server, err := o.listenRelay()
		if err != nil {
			return err
		}
		defer func() { _ = server.Close() }() // the process is ending
		o.lobby.Relay, o.lobby.RelaySecret = server.Addr(), server.Secret()
	}
	if o.nats.URL != "" {
		starting, cancel := context.WithTimeout(ctx, natsPatience)
		defer cancel()
		o.nats.TTL, o.nats.Logger = 3*o.lobby.Heartbeat, log
		cluster, err := natscluster.Connect(starting, o.nats)
		if err != nil {
			return err
		}
		defer func() { _ = cluster.Close() }() // the process is ending
		o.lobby.Cluster = cluster
	}
	o.lobby.Logger = log
	server, err := lobby.NewServer(o.lobby)
	if err != nil {
		return err
	}
	facts := []any{"addr", server.Addr(), "key", server.Key().Public()}
	if o.lobby.Relay.IsValid() {
		facts = append(facts, "relay", o.lobby.Relay)
	}
	log.Info("the lobby is listening", facts...)
	return server.Run(ctx)
}

func (o *lobbyOptions) listenRelay() (*relay.Server, error) {
	if o.relay.Addr == "" {
		host, portText := splitPort(o.lobby.Addr, strconv.Itoa(lobby.DefaultPort))
		port, err := strconv.ParseUint(portText, 10, 16)
		if err != nil {
			return nil, usageError(fmt.Sprintf("-listen %q: the port must be a number up to 65535", o.lobby.Addr))
		}
		if port != 0 {
			port++
		}
		o.relay.Addr = net.JoinHostPort(host, strconv.FormatUint(port, 10))
	}
	return relay.NewServer(o.relay)
}

func splitPort(address, fallback string) (host, port string) {
	host, port, err := net.SplitHostPort(address)
	if err != nil {
		return strings.Trim(address, "[]"), fallback
	}
	return host, port
}
