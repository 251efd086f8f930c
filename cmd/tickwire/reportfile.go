package main

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// maxReportBytes bounds one segment's file.
const maxReportBytes = 64 << 20

func readResult(name string) (swarmResult, error) {
	file, err := os.Open(name)
	if pathErr := (*fs.PathError)(nil); errors.As(err, &pathErr) {
		return swarmResult{}, pathErr.Err // the caller gives the name
	}
	defer func() { _ = file.Close() }() // it was only read
	data, err := io.ReadAll(io.LimitReader(file, maxReportBytes+1))
	if err != nil {
		return swarmResult{}, err
	}
	if len(data) > maxReportBytes {
		return swarmResult{}, fmt.Errorf("the file is larger than %d MiB", maxReportBytes>>20)
	}
	return parseResult(data)
}

// parseResult reads UTF-8, or the UTF-16 with a byte-order mark that PowerShell's > writes.
func parseResult(data []byte) (result swarmResult, err error) {
	data, _, err = transform.Bytes(unicode.BOMOverride(transform.Nop), data)
	if err != nil {
		return result, err
	}
	if len(bytes.TrimSpace(data)) == 0 {
		return result, errors.New("the file is empty; did its segment start, and finish?")
	}
	err = json.Unmarshal(data, &result)
	if err == nil && result.Report == nil {
		result.bare = true
		err = json.Unmarshal(data, &result.Report)
	}
	if syntax := (*json.SyntaxError)(nil); errors.As(err, &syntax) {
		line := 1 + bytes.Count(data[:syntax.Offset], []byte("\n"))
		return result, fmt.Errorf("line %d: %w; want the whole output of one run with -json, and nothing else", line, err)
	}
	if err != nil {
		return result, fmt.Errorf("it is not the report of a load test, or is damaged: %w", err)
	}
	if result.Report == nil || result.Report.Version == 0 {
		return result, errors.New("it is not the report of a load test")
	}
	return result, nil
}
