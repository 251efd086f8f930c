package main

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"text/tabwriter"
	"time"

	"github.com/tickwire/tickwire/ecs"
	"github.com/tickwire/tickwire/replication/replay"
)

// replayReport is what -json prints.
type replayReport struct {
	Version     int             `json:"version"`
	Protocol    int             `json:"protocol"`
	Scope       string          `json:"scope"`
	Game        string          `json:"game"`
	Map         string          `json:"map"`
	Started     time.Time       `json:"started"`
	Seconds     float64         `json:"seconds"`
	TickRate    int             `json:"tick_rate"`
	FirstTick   ecs.Tick        `json:"first_tick"`
	LastTick    ecs.Tick        `json:"last_tick"`
	Checkpoints int             `json:"checkpoints"`
	Schema      string          `json:"schema"`
	Bytes       int64           `json:"bytes"`
	RawBytes    int64           `json:"raw_bytes"`
	Complete    bool            `json:"complete"`
	Types       json.RawMessage `json:"types"`
}

func runReplay(_ context.Context, c *call) error {
	asJSON := c.flags.Bool("json", false, "print one JSON object, which also describes the game's networked types")
	args, err := c.parse()
	if err == nil && len(args) > 2 && args[0] == "info" {
		c.args = args[1:] // flags may follow the file too
		args, err = c.parse()
		args = append([]string{"info"}, args...)
	}
	if err != nil {
		return err
	}
	if len(args) != 2 || args[0] != "info" {
		return usageError("expected info and one file")
	}
	file, err := os.Open(args[1])
	if err != nil {
		return err
	}
	defer func() { _ = file.Close() }() // it was only read
	info, err := replay.Inspect(file)
	if err != nil {
		return fmt.Errorf("%s: %w", args[1], err)
	}
	report := replayReport{
		Version: info.Version, Scope: "world", Game: info.Game, Map: info.Map, Started: info.Started,
		Seconds: info.Duration().Seconds(), TickRate: info.TickRate, FirstTick: info.First, LastTick: info.Last,
		Checkpoints: info.Checkpoints, Schema: fmt.Sprintf("%016x", info.Schema),
		Bytes: info.Bytes, RawBytes: info.RawBytes, Complete: info.Complete,
		Protocol: info.Protocol, Types: json.RawMessage(info.Types),
	}
	if info.ClientView {
		report.Scope = "client"
	}
	if *asJSON {
		return json.NewEncoder(c.stdout).Encode(report)
	}
	return report.print(c.stdout)
}

func (r replayReport) print(w io.Writer) error {
	table := tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)
	fmt.Fprintf(table, "format\tversion %d, protocol %d\n", r.Version, r.Protocol)
	fmt.Fprintf(table, "scope\t%s\n", r.Scope)
	if r.Game != "" {
		fmt.Fprintf(table, "game\t%s\n", printable(r.Game))
	}
	if r.Map != "" {
		fmt.Fprintf(table, "map\t%s\n", printable(r.Map))
	}
	fmt.Fprintf(table, "started\t%s\n", r.Started.Format(time.RFC3339))
	fmt.Fprintf(table, "length\t%.1f s\n", r.Seconds)
	fmt.Fprintf(table, "ticks\t%d to %d, at %d a second\n", r.FirstTick, r.LastTick, r.TickRate)
	fmt.Fprintf(table, "checkpoints\t%d\n", r.Checkpoints)
	fmt.Fprintf(table, "schema\t%s\n", r.Schema)
	fmt.Fprintf(table, "size\t%d bytes, for %d of ticks\n", r.Bytes, r.RawBytes)
	if !r.Complete {
		fmt.Fprintf(table, "cut off\tafter tick %d\n", r.LastTick)
	}
	return table.Flush()
}
