package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/netip"
	"strconv"
	"strings"
	"text/tabwriter"

	"github.com/tickwire/tickwire/kit/lobby"
	"github.com/tickwire/tickwire/netchan"
)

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
	f.Func("pin", "the `key` that the lobby must hold (default: any)", func(text string) error {
		return config.LobbyKey.UnmarshalText([]byte(text))
	})
	f.StringVar(&filter.Name, "name", "", "only games with this `name`")
	f.StringVar(&filter.User, "user", "", "only games of the host with this `name`")
	f.StringVar(&filter.Map, "map", "", "only games on this `map`")
	f.StringVar(&filter.Search, "search", "", "only games with this `text` in their name, host or map")
	f.BoolVar(&filter.Open, "open", false, "only games with a free slot and no password")
	f.Func("schema", "only games that take a client with this schema `hash`, in hex", func(text string) (err error) {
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
		games = append(games, game)
		if len(games) == limit {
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
		if g.Schema == fmt.Sprintf("%016x", lobby.AnySchema) {
			g.Schema = "any"
		}
		fmt.Fprintf(table, "%s\t%s\t%s\t%d/%d\t%t\t%s\t%s\n",
			printable(g.Name), printable(g.User), printable(g.Map), g.Players, g.MaxPlayers, g.Password, g.Address, g.Schema)
	}
	return table.Flush()
}
