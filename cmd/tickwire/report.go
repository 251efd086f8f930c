package main

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/tickwire/tickwire/kit/bots"
	"github.com/tickwire/tickwire/kit/lobby"
)

// swarmResult is what `station bots -json` prints. A game's own load test may print the report alone.
type swarmResult struct {
	BotsConnected      int          `json:"bots_connected"`
	BotsLight          int          `json:"bots_light"`
	BytesPerClientTick float64      `json:"bytes_per_client_tick"`
	Report             *bots.Report `json:"report"`
	// These two are for bots that came through a lobby: the worst path that any took, and how many took each.
	Path  string         `json:"path,omitempty"`
	Paths map[string]int `json:"paths,omitempty"`

	bare bool // the file had only the report
}

func runReport(_ context.Context, c *call) error {
	asJSON := c.flags.Bool("json", false, "print one JSON object, of the same form as the segments'")
	page := c.flags.String("html", "", "also write the report to this `file`, as a page with plots")
	files, err := c.parseAll()
	if err != nil {
		return err
	}
	if len(files) == 0 {
		return usageError("expected the -json output of each segment, in a file of its own")
	}
	if *page != "" && isReportFile(*page) {
		return usageError(fmt.Sprintf("-html would overwrite the report %s; give it a file for the page", *page))
	}

	result := mergeFiles(files)
	report := result.Report
	// The page comes first, so that a failure to write it is in the verdict that is printed.
	if err := writePage(*page, report); err != nil {
		report.Fail(fmt.Errorf("can't write the page: %w", err))
	}
	out := json.NewEncoder(c.stdout)
	out.SetEscapeHTML(false)
	switch {
	case *asJSON && result.bare:
		err = out.Encode(report)
	case *asJSON:
		err = out.Encode(result)
	case report.All.Bots > 0: // without a segment there are no figures, and the error says it all
		_, err = fmt.Fprint(c.stdout, report)
	}
	if !report.Passed {
		return errors.Join(errors.New(strings.Join(report.Failures, "; ")), err)
	}
	return err
}

// mergeFiles always returns a report. A file that can't be read fails it.
func mergeFiles(files []string) swarmResult {
	var reports []*bots.Report
	var unread []string
	whole, anyWrapped := swarmResult{Paths: map[string]int{}}, false
	for _, name := range files {
		part, err := readResult(name)
		if err != nil {
			unread = append(unread, printable(fmt.Sprintf("%s: %v", name, err)))
			reports = append(reports, nil) // so that Merge fails, and numbers the others by their places
			continue
		}
		reports, anyWrapped = append(reports, part.Report), anyWrapped || !part.bare
		for path, count := range part.Paths {
			whole.Paths[path] += count
		}
	}
	report, _ := bots.Merge(reports...) // the report says the same
	report.Failures = slices.Insert(report.Failures, 0, unread...)

	whole.Report, whole.bare = report, len(unread) < len(files) && !anyWrapped
	whole.BotsConnected, whole.BotsLight, whole.BytesPerClientTick = report.All.Connected, report.Light.Connected, report.All.BytesPerTick
	for path := lobby.PathLAN; path <= lobby.PathRelay; path++ {
		if whole.Paths[path.String()] > 0 {
			whole.Path = path.String()
		}
	}
	return whole
}

func writePage(name string, report *bots.Report) error {
	if name == "" {
		return nil
	}
	var page bytes.Buffer
	if err := report.WriteHTML(&page); err != nil {
		return err
	}
	return os.WriteFile(name, page.Bytes(), 0o666)
}

// isReportFile catches `-html *.json`, which would otherwise destroy the first segment's result.
func isReportFile(name string) bool {
	info, err := os.Stat(name)
	if err != nil || !info.Mode().IsRegular() {
		return false
	}
	_, err = readResult(name)
	return err == nil
}
