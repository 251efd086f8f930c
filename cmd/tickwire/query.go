package main

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/netip"
	"text/tabwriter"
	"time"

	"github.com/tickwire/tickwire/netchan/a2s"
	"github.com/tickwire/tickwire/netchan/socket"
)

// queryReport is what -json prints. A list that the server withheld is null.
type queryReport struct {
	Address netip.AddrPort    `json:"address"`
	PingMS  float64           `json:"ping_ms"`
	Info    a2s.Info          `json:"info"`
	Players []queryPlayer     `json:"players"`
	Rules   map[string]string `json:"rules"`

	rules []a2s.Rule // in the server's order
}

type queryPlayer struct {
	Name    string  `json:"name"`
	Score   int32   `json:"score"`
	Seconds float64 `json:"seconds"`
}

func runQuery(ctx context.Context, c *call) error {
	asJSON := c.flags.Bool("json", false, "print one JSON object")
	timeout := c.flags.Duration("timeout", 3*time.Second, "how long to wait for each answer")
	args, err := c.parse()
	if err != nil {
		return err
	}
	if len(args) != 1 {
		return usageError("expected one address, as HOST or HOST:PORT")
	}
	if *timeout <= 0 {
		return usageError("-timeout must be positive")
	}
	addr, err := socket.Resolve(ctx, args[0])
	if err != nil {
		return err
	}
	report, err := query(ctx, addr, *timeout, c.stderr)
	if err != nil {
		return err
	}
	if *asJSON {
		return json.NewEncoder(c.stdout).Encode(report)
	}
	return report.print(c.stdout)
}

func within[T any](ctx context.Context, timeout time.Duration, ask func(context.Context) (T, error)) (T, error) {
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	return ask(ctx)
}

func query(ctx context.Context, addr netip.AddrPort, timeout time.Duration, warnings io.Writer) (*queryReport, error) {
	client, err := a2s.Dial(addr)
	if err != nil {
		return nil, err
	}
	defer func() { _ = client.Close() }() // nothing is buffered
	report := &queryReport{Address: addr}
	report.Info, err = within(ctx, timeout, client.Info)
	if err != nil {
		return nil, err
	}

	// Many servers ignore some of the other requests, which is no reason to show nothing.
	warn := func(what string, err error) {
		fmt.Fprintf(warnings, "tickwire query: no %s: %s\n", what, printable(err.Error()))
	}
	if ping, err := within(ctx, timeout, client.Ping); err != nil {
		warn("ping", err)
	} else {
		report.PingMS = float64(ping.Microseconds()) / 1000
	}
	if players, err := within(ctx, timeout, client.Players); err != nil {
		warn("players", err)
	} else {
		report.Players = make([]queryPlayer, len(players))
		for i, player := range players {
			report.Players[i] = queryPlayer{player.Name, player.Score, player.Connected.Round(time.Millisecond).Seconds()}
		}
	}
	report.rules, err = within(ctx, timeout, client.Rules)
	if err != nil {
		warn("rules", err)
	} else {
		report.Rules = make(map[string]string, len(report.rules))
		for _, rule := range report.rules {
			report.Rules[rule.Name] = rule.Value
		}
	}
	return report, ctx.Err()
}

func (r *queryReport) print(w io.Writer) error {
	table := tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)
	info := r.Info
	fmt.Fprintf(table, "name\t%s\n", printable(info.Name))
	fmt.Fprintf(table, "address\t%s\n", r.Address)
	fmt.Fprintf(table, "game\t%s\n", printable(info.Game+" "+info.Version))
	fmt.Fprintf(table, "map\t%s\n", printable(info.Map))
	fmt.Fprintf(table, "players\t%d of %d (%d bots)\n", info.Players, info.MaxPlayers, info.Bots)
	fmt.Fprintf(table, "password\t%t\n", info.Password)
	if r.PingMS > 0 {
		fmt.Fprintf(table, "ping\t%.1f ms\n", r.PingMS)
	}
	if len(r.Players) > 0 {
		fmt.Fprint(table, "\nPLAYER\tSCORE\tTIME\n")
	}
	for _, player := range r.Players {
		fmt.Fprintf(table, "%s\t%d\t%v\n", printable(player.Name), player.Score, time.Duration(player.Seconds)*time.Second)
	}
	if len(r.rules) > 0 {
		fmt.Fprint(table, "\nRULE\tVALUE\n")
	}
	for _, rule := range r.rules {
		fmt.Fprintf(table, "%s\t%s\n", printable(rule.Name), printable(rule.Value))
	}
	return table.Flush()
}
