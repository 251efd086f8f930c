package main

import (
	"bytes"
	"encoding/json"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding/unicode"

	"github.com/tickwire/tickwire/kit/bots"
)

const firstSegment, secondSegment = "testdata/segment1.json", "testdata/segment2.json"

func textOf(t testing.TB, name string) string {
	data, err := os.ReadFile(name)
	require.NoError(t, err)
	return string(data)
}

func fileWith(t *testing.T, text string) string {
	name := filepath.Join(t.TempDir(), "edited.json")
	require.NoError(t, os.WriteFile(name, []byte(text), 0o600))
	return name
}

// merged runs the command with -json, and checks that the exit code agrees with the verdict.
func merged(t *testing.T, args ...string) (result swarmResult, stdout string) {
	t.Helper()
	code, stdout, stderr := tickwire(t, nil, append([]string{"report", "-json"}, args...)...)
	result, err := parseResult([]byte(stdout))
	require.NoError(t, err, stderr)
	if result.Report.Passed {
		require.Zero(t, code, stderr)
	} else {
		require.Equal(t, 1, code)
		require.Contains(t, stderr, result.Report.Failures[0])
	}
	return result, stdout
}

func TestReportMergesSegments(t *testing.T) {
	page := filepath.Join(t.TempDir(), "report.html")
	result, stdout := merged(t, secondSegment, firstSegment, "-html", page)
	report := result.Report
	require.True(t, report.Passed)
	assert.Equal(t, []int{6, 2}, []int{result.BotsConnected, result.BotsLight})
	assert.Equal(t, report.All.BytesPerTick, result.BytesPerClientTick)
	assert.Less(t, report.All.RTTMs.P50, 100.0)
	assert.Greater(t, report.All.RTTMs.P90, 300.0)
	assert.Len(t, report.Thresholds, 2)
	assert.NotContains(t, stdout, "segment")
	assert.Contains(t, textOf(t, page), "Load test: 6 bots")

	code, text, _ := tickwire(t, nil, "report", fileWith(t, stdout))
	assert.Zero(t, code)
	assert.Contains(t, text, "6 of 6 bots connected")
}

func TestReportKeepsTheFormThatItIsGiven(t *testing.T) {
	bare := func(name string) string {
		var outer struct{ Report json.RawMessage }
		require.NoError(t, json.Unmarshal([]byte(textOf(t, name)), &outer))
		return fileWith(t, string(outer.Report))
	}
	result, _ := merged(t, bare(firstSegment), bare(secondSegment))
	assert.True(t, result.bare && result.Report.Passed)

	withPaths := func(name, paths string) string { return fileWith(t, `{"paths":`+paths+","+textOf(t, name)[1:]) }
	result, _ = merged(t, withPaths(firstSegment, `{"direct":2,"relay":1}`), withPaths(secondSegment, `{"direct":3}`))
	assert.Equal(t, "relay", result.Path)
	assert.Equal(t, map[string]int{"direct": 5, "relay": 1}, result.Paths)
}

func TestReportReadsFilesAsPeopleSaveThem(t *testing.T) {
	_, want := merged(t, firstSegment, secondSegment)
	var indented bytes.Buffer
	require.NoError(t, json.Indent(&indented, []byte(textOf(t, firstSegment)), "", "  "))
	windows := strings.ReplaceAll(indented.String(), "\n", "\r\n")
	utf16 := func(order unicode.Endianness) string {
		text, err := unicode.UTF16(order, unicode.UseBOM).NewEncoder().String(windows)
		require.NoError(t, err)
		return text
	}
	for _, text := range []string{windows, "\ufeff" + windows, utf16(unicode.LittleEndian), utf16(unicode.BigEndian)} {
		_, got := merged(t, fileWith(t, text), secondSegment)
		require.Equal(t, want, got)
	}
}

func TestReportFails(t *testing.T) {
	first := textOf(t, firstSegment)
	edited := func(old, with string) []string {
		require.Contains(t, first, old)
		return []string{fileWith(t, strings.Replace(first, old, with, 1)), secondSegment}
	}
	for want, args := range map[string][]string{
		"segment 2/2 is missing":              {firstSegment},
		"segment 1/2 is repeated":             {firstSegment, secondSegment, firstSegment},
		"absent.json: ":                       {firstSegment, secondSegment, "absent.json"},
		"edited.json: the file is empty":      {firstSegment, fileWith(t, "\r\n")},
		"line 1: unexpected end":              {fileWith(t, first[:len(first)/2]), secondSegment},
		"line 2: invalid character '{'":       {fileWith(t, first+first)},
		"edited.json: it is not the report":   {fileWith(t, `{"name":"Box"}`)},
		"can't write the page":                {firstSegment, secondSegment, "-html", t.TempDir()},
		"it is of version 2":                  edited(`"version":1`, `"version":2`),
		"its verdict disagrees":               edited(`"passed":true`, `"passed":false`),
		"a histogram does not add up":         edited(`"buckets":[[`, `"buckets":[[99999,1],[`),
		"threshold not met: connected == 600": edited("connected == 6", "connected == 600"),
	} {
		result, _ := merged(t, args...)
		assert.Contains(t, strings.Join(result.Report.Failures, "; "), want)
	}

	code, _, _ := tickwire(t, nil, "report")
	assert.Equal(t, 2, code)
	kept := fileWith(t, first)
	code, _, stderr := tickwire(t, nil, "report", "-html", kept, secondSegment)
	assert.Equal(t, 2, code, stderr)
	assert.Equal(t, first, textOf(t, kept))
}

// Whatever a file holds, the merged report can be printed in every form, and passes only with all of its bots.
func FuzzReport(f *testing.F) {
	first := textOf(f, firstSegment)
	f.Add([]byte(first))
	f.Add([]byte(`{"version":1,"passed":true,"timeline":[{"seconds":1e15,"rtt_ms":{"count":1,"p50":1e-300}}]}`))
	second, err := readResult(secondSegment)
	require.NoError(f, err)
	f.Fuzz(func(t *testing.T, data []byte) {
		result, err := parseResult(data)
		if err != nil {
			return
		}
		alone, _ := bots.Merge(result.Report)
		whole, _ := bots.Merge(second.Report, result.Report)
		require.True(t, !whole.Passed || whole.All.Bots == 6)
		for _, report := range []*bots.Report{alone, whole} {
			require.Equal(t, report.Passed, len(report.Failures) == 0)
			require.NotContains(t, report.String(), "\x1b")
			require.NoError(t, report.WriteHTML(io.Discard))
			require.NoError(t, json.NewEncoder(io.Discard).Encode(report))
		}
	})
}
