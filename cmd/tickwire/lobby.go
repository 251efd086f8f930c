package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net"
	"net/netip"
	"strconv"
	"strings"
	"text/tabwriter"
	"time"

	"github.com/tickwire/tickwire/kit/lobby"
	"github.com/tickwire/tickwire/kit/lobby/natscluster"
	"github.com/tickwire/tickwire/kit/lobby/relay"
	"github.com/tickwire/tickwire/netchan"
	"github.com/tickwire/tickwire/netchan/socket"
)

const (
	turnSecretVariable = "TICKWIRE_TURN_SECRET"
	turnPort           = "3478"
	// natsPatience covers a NATS cluster that is starting at the same time.
	natsPatience = 30 * time.Second
)

func runLobby(ctx context.Context, c *call) error {
	if len(c.args) > 0 && c.args[0] == "list" {
		c.args = c.args[1:]
		return runLobbyList(ctx, c)
	}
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
	f.DurationVar(&o.lobby.Heartbeat, "heartbeat", lobby.DefaultHeartbeat, "how often hosts report")
	f.IntVar(&o.lobby.MaxPerAddress, "max-per-address", 0, "clients from one address (default 256)")
	f.StringVar(&o.nats.URL, "nats", "", "share the games with other nodes through the NATS servers at these `URLs`")
	f.StringVar(&o.nats.Bucket, "nats-bucket", "", "the `name` of the key-value bucket (default tickwire-lobby)")
	f.IntVar(&o.nats.Replicas, "nats-replicas", 0, "copies of the bucket (default 3 in a NATS cluster, else 1)")
	f.StringVar(&o.turn, "turn", "", "use the TURN server at this `address`, whose secret is in "+turnSecretVariable)
	f.BoolVar(&o.noRelay, "no-relay", false, "relay nothing")
	f.StringVar(&o.relay.Addr, "relay-listen", "", "the built-in relay's UDP `address` (default: the port after -listen)")
	f.TextVar(&o.relay.PublicIP, "relay-ip", netip.Addr{}, "its public `IP`, if this machine is behind a NAT")
	f.Func("relay-ports", "its relayed ports, as `FIRST-LAST` (default: any)", o.setPorts)
	f.BoolVar(&o.relay.AllowPrivate, "relay-private", false, "let it relay to private and loopback addresses")
	f.IntVar(&o.relay.MaxAllocations, "relay-max", 0, "players that it relays (default 4096)")
	f.IntVar(&o.relay.MaxPerUser, "relay-max-per-address", 0, "those from one address (default 128)")
	f.IntVar(&o.relay.Bandwidth, "relay-bandwidth", 0, "each one's bytes a second (default 1048576)")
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
	o.lobby.RelaySecret = c.getenv(turnSecretVariable)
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
	if o.keyFile != "" {
		if o.lobby.Key, err = netchan.LoadOrCreateKey(o.keyFile); err != nil {
			return err
		}
	}
	if o.turn != "" {
		if o.lobby.Relay, err = socket.Resolve(ctx, net.JoinHostPort(splitPort(o.turn, turnPort))); err != nil {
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
		defer cluster.Close()
		o.lobby.Cluster = cluster
	}
	server, err := lobby.NewServer(o.lobby)
	if err != nil {
		return err
	}
	facts := []any{"addr", server.Addr(), "key", server.Key()}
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
	return relay.Listen(o.relay)
}

func splitPort(address, fallback string) (host, port string) {
	host, port, err := net.SplitHostPort(address)
	if err != nil {
		return strings.Trim(address, "[]"), fallback
	}
	return host, port
}

// listedGame is what -json prints. The schema is in hex, since JSON's numbers don't hold 64 bits.
type listedGame struct {
	Name       string            `json:"name"`
	User       string            `json:"user"`
	Map        string            `json:"map"`
	Players    int               `json:"players"`
	MaxPlayers int               `json:"max_players"`
	Password   bool              `json:"password"`
	Schema     string            `json:"schema"`
	Key        netchan.PublicKey `json:"key"`
	Address    netip.AddrPort    `json:"address"`
}

func runLobbyList(ctx context.Context, c *call) error {
	var (
		config lobby.Config
		filter lobby.Filter
	)
	f := c.flags
	asJSON := f.Bool("json", false, "print one JSON object")
	onLAN := f.Bool("lan", false, "broadcast for the games on the LAN, in place of asking ADDR")
	limit := f.Int("limit", 0, "show at most this many games (default: all)")
	f.TextVar(&config.LobbyKey, "pin", netchan.PublicKey{}, "the `key` that the lobby must hold")
	f.StringVar(&filter.Name, "name", "", "only games with this name")
	f.StringVar(&filter.User, "user", "", "only games of this host")
	f.StringVar(&filter.Map, "map", "", "only games on this map")
	f.StringVar(&filter.Search, "search", "", "only games with this `text` in their name, host or map")
	f.BoolVar(&filter.Open, "open", false, "only games with a free slot and no password")
	f.Func("schema", "only games with this schema `hash`, in hex", func(text string) (err error) {
		filter.Schema, err = strconv.ParseUint(text, 16, 64)
		return err
	})
	args, err := c.parse()
	switch {
	case err != nil:
		return err
	case *onLAN != (len(args) == 0) || len(args) > 1:
		return usageError("expected -lan, or one address as HOST or HOST:PORT; a lobby's nodes may be joined by commas")
	case *limit < 0:
		return usageError("-limit must not be negative")
	case !*onLAN:
		config.Lobbies = strings.Split(args[0], ",")
	}
	games, err := fetchGames(ctx, config, filter, *limit)
	if errors.Is(err, lobby.ErrInvalid) {
		return usageError(err.Error())
	} else if err != nil {
		return err
	}
	rows := make([]listedGame, len(games))
	for i, g := range games {
		rows[i] = listedGame{g.Name, g.User, g.Map, g.Players, g.MaxPlayers, g.Password, fmt.Sprintf("%016x", g.Schema), g.Key, g.Addr}
	}
	if *asJSON {
		return json.NewEncoder(c.stdout).Encode(map[string][]listedGame{"games": rows})
	}
	return printGames(c.stdout, rows)
}

func fetchGames(ctx context.Context, config lobby.Config, filter lobby.Filter, limit int) ([]lobby.Game, error) {
	if len(config.Lobbies) == 0 {
		games, err := lobby.Browse(ctx, config, filter)
		if limit > 0 {
			games = games[:min(limit, len(games))]
		}
		return games, err
	}
	var games []lobby.Game
	for game, err := range lobby.List(ctx, config, filter) {
		if err != nil {
			return nil, err
		}
		if games = append(games, game); len(games) == limit {
			break
		}
	}
	return games, nil
}

func printGames(w io.Writer, games []listedGame) error {
	if len(games) == 0 {
		fmt.Fprintln(w, "No games.")
		return nil
	}
	table := tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "NAME\tUSER\tMAP\tPLAYERS\tPASSWORD\tADDRESS\tSCHEMA")
	for _, g := range games {
		fmt.Fprintf(table, "%s\t%s\t%s\t%d/%d\t%t\t%s\t%s\n",
			printable(g.Name), printable(g.User), printable(g.Map), g.Players, g.MaxPlayers, g.Password, g.Address, g.Schema)
	}
	return table.Flush()
}
