package main

import (
	"bytes"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"io/fs"
	"os"
	"strings"
	"time"

	"golang.org/x/term"

	"github.com/tickwire/tickwire/examples/station/game"
	"github.com/tickwire/tickwire/kit/bots"
)

// swarmFlags are the flags of every command that runs bots.
type swarmFlags struct {
	cfg      bots.Config
	churn    float64
	json     bool
	htmlFile string
}

const (
	churnInterval = 10 * time.Second
	// joinSpacing sets the default ramp-up.
	joinSpacing = 5 * time.Millisecond
)

func (f *swarmFlags) declare(flags *flag.FlagSet) {
	c := &f.cfg
	flags.IntVar(&c.Bots, "bots", 100, "how many bots play")
	flags.IntVar(&c.Light, "light", 0, "how many of the bots only acknowledge state and send input")
	flags.DurationVar(&c.Duration, "duration", 10*time.Second, "how long they play")
	flags.DurationVar(&c.RampUp, "ramp", 0, "the time over which they join (default: 5ms each, up to a quarter of -duration)")
	flags.Float64Var(&f.churn, "churn", 0, "the `percentage` of the bots that is replaced every 10s")
	flags.DurationVar(&c.Client.Link.Lag, "lag", 0, "add this much to the round trip")
	flags.Float64Var(&c.Client.Link.Loss, "loss", 0, "lose this `percentage` of packets in each direction")
	flags.BoolVar(&c.Client.Net.Classic, "classic", false, "speak GoldSrc's own protocol, unsealed")
	flags.Uint64Var(&c.Seed, "seed", 1, "seeds every random choice")
	flags.Func("threshold", "fail unless this `rule` holds, such as 'rtt_ms.p95 < 150'; may be repeated", func(rule string) error {
		c.Thresholds = append(c.Thresholds, rule)
		return nil
	})
	flags.StringVar(&c.Client.Net.Name, "bot-name", "bot", "what the bots' `name`s and accounts start with")
	flags.BoolVar(&f.json, "json", false, "print the result as one JSON object")
	flags.StringVar(&f.htmlFile, "html", "", "also write the report to this `file`, as a page with plots")
}

// config returns the load test that the flags describe, short of a way to reach the server.
func (f *swarmFlags) config(env environment) (bots.Config, error) {
	cfg := f.cfg
	// Zero would mean the kit's default, which is not what was typed.
	if cfg.Bots < 1 {
		return cfg, usagef("-bots is %d; want at least 1", cfg.Bots)
	}
	if cfg.Duration <= 0 {
		return cfg, usagef("-duration is %v; want more than 0s", cfg.Duration)
	}
	if cfg.RampUp == 0 {
		cfg.RampUp = min(time.Duration(cfg.Bots)*joinSpacing, cfg.Duration/4)
	}
	if f.churn != 0 {
		cfg.Churn = bots.Churn{Every: churnInterval, Percent: f.churn}
	}
	if file, ok := env.stderr.(*os.File); ok && term.IsTerminal(int(file.Fd())) {
		cfg.Progress = file
	}
	cfg.Play, cfg.Client.Logger = game.Wander, env.logger()
	logBotsIn(&cfg, env)
	return cfg, f.checkPage()
}

// swarmResult is the part of the JSON that every command with bots prints.
type swarmResult struct {
	BotsConnected      int          `json:"bots_connected"`
	BotsLight          int          `json:"bots_light"`
	BytesPerClientTick float64      `json:"bytes_per_client_tick"`
	Report             *bots.Report `json:"report"`
}

func newSwarmResult(report *bots.Report) swarmResult {
	return swarmResult{report.All.Connected, report.Light.Connected, report.All.BytesPerTick, report}
}

func (r swarmResult) String() string { return r.Report.String() }

// checkPage refuses an -html file that can't be written, and leaves what is there as it is.
func (f *swarmFlags) checkPage() error {
	if f.htmlFile == "" {
		return nil
	}
	_, err := os.Lstat(f.htmlFile)
	isNew := errors.Is(err, fs.ErrNotExist)
	file, err := os.OpenFile(f.htmlFile, os.O_WRONLY|os.O_CREATE, 0o666)
	if err == nil {
		err = file.Close()
	}
	if err == nil && isNew {
		err = os.Remove(f.htmlFile)
	}
	if err != nil {
		return fmt.Errorf("can't write the page: %w", err)
	}
	return nil
}

func (f *swarmFlags) writePage(report *bots.Report) error {
	if f.htmlFile == "" {
		return nil
	}
	var page bytes.Buffer
	if err := errors.Join(report.WriteHTML(&page), os.WriteFile(f.htmlFile, page.Bytes(), 0o666)); err != nil {
		return fmt.Errorf("can't write the page: %w", err)
	}
	return nil
}

// abandon writes the page of a test that could not start, so that an earlier run's page
// doesn't stand for it, and returns the cause. A mistake on the command line writes nothing.
func (f *swarmFlags) abandon(cause error) error {
	if isUsageError(cause) {
		return cause
	}
	report := &bots.Report{Started: time.Now(), Seed: f.cfg.Seed, All: bots.Group{Bots: f.cfg.Bots}}
	report.Fail(cause)
	return errors.Join(cause, f.writePage(report))
}

// publish writes the page and prints the result. It returns an error unless the report has passed.
func (f *swarmFlags) publish(env environment, result fmt.Stringer, report *bots.Report) error {
	// The page comes first, so that a failure to write it is in the verdict that is printed.
	if err := f.writePage(report); err != nil {
		report.Fail(err)
	}
	var err error
	switch {
	case f.json:
		out := json.NewEncoder(env.stdout)
		out.SetEscapeHTML(false)
		err = out.Encode(result)
	case report.All.Joins > 0: // without a connection there are no figures, and the error says it all
		_, err = fmt.Fprint(env.stdout, result)
	}
	if !report.Passed {
		return errors.Join(errors.New(strings.Join(report.Failures, "; ")), err)
	}
	return err
}
