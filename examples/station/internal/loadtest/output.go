package loadtest

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"strings"
	"time"

	"github.com/tickwire/tickwire/examples/station/internal/usage"
	"github.com/tickwire/tickwire/kit/bots"
)

// botsResult is the part of the JSON that every command with bots prints.
type botsResult struct {
	BotsConnected      int          `json:"bots_connected"`
	BotsLight          int          `json:"bots_light"`
	BytesPerClientTick float64      `json:"bytes_per_client_tick"`
	Report             *bots.Report `json:"report"`
}

func newBotsResult(report *bots.Report) botsResult {
	return botsResult{report.All.Connected, report.Light.Connected, report.All.BytesPerTick, report}
}

func (r botsResult) String() string { return r.Report.String() }

// checkPage refuses an -html file that can't be written, and leaves what is there as it is.
func (c Config) checkPage() error {
	if c.HTMLFile == "" {
		return nil
	}
	_, err := os.Lstat(c.HTMLFile)
	isNew := errors.Is(err, fs.ErrNotExist)
	file, err := os.OpenFile(c.HTMLFile, os.O_WRONLY|os.O_CREATE, 0o666)
	if err == nil {
		err = file.Close()
	}
	if err == nil && isNew {
		err = os.Remove(c.HTMLFile)
	}
	if err != nil {
		return fmt.Errorf("can't write the page: %w", err)
	}
	return nil
}

func (c Config) writePage(report *bots.Report) error {
	if c.HTMLFile == "" {
		return nil
	}
	var page bytes.Buffer
	if err := errors.Join(report.WriteHTML(&page), os.WriteFile(c.HTMLFile, page.Bytes(), 0o666)); err != nil {
		return fmt.Errorf("can't write the page: %w", err)
	}
	return nil
}

// failToStart writes the page of a test that could not start, so that an earlier run's page
// is not mistaken for this one's, and returns the cause. A mistake on the command line writes nothing.
func (c Config) failToStart(cause error) error {
	if usage.Is(cause) {
		return cause
	}
	report := &bots.Report{Started: time.Now(), Seed: c.Bots.Seed, All: bots.Group{Bots: c.Bots.Bots}}
	report.Fail(cause)
	return errors.Join(cause, c.writePage(report))
}

// publish writes the page and prints the result. It returns an error unless the report has passed.
func (c Config) publish(result fmt.Stringer, report *bots.Report) error {
	// The page comes first, so that a failure to write it is in the verdict that is printed.
	if err := c.writePage(report); err != nil {
		report.Fail(err)
	}
	var err error
	switch {
	case c.JSON:
		out := json.NewEncoder(c.Stdout)
		out.SetEscapeHTML(false)
		err = out.Encode(result)
	case report.All.Joins > 0: // without a connection there are no figures, and the error says it all
		_, err = fmt.Fprint(c.Stdout, result)
	}
	if !report.Passed {
		return errors.Join(errors.New(strings.Join(report.Failures, "; ")), err)
	}
	return err
}
