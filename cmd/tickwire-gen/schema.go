package main

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/tickwire/tickwire/internal/manifest"
)

// maxSchemaBytes bounds a schema's file, which is a manifest with indentation.
const maxSchemaBytes = 4 * manifest.MaxBytes

// schemaText returns the file for a build: its manifest, after its hash, and indented so that a diff is easy to read.
func schemaText(m manifest.Manifest) []byte {
	text, _ := json.MarshalIndent(struct { // a manifest's numbers are finite
		Hash string `json:"hash"`
		manifest.Manifest
	}{fmt.Sprintf("%016x", m.Hash()), m}, "", "  ")
	return append(text, '\n')
}

func readSchema(path string) (manifest.Manifest, error) {
	file, err := os.Open(path)
	if err != nil {
		return manifest.Manifest{}, err
	}
	defer func() { _ = file.Close() }() // it was only read
	m, err := parseSchema(transform.NewReader(file, unicode.BOMOverride(transform.Nop)))
	if err != nil {
		return m, fmt.Errorf("%s is not a schema that tickwire-gen -schema wrote: %w", path, err)
	}
	return m, nil
}

func parseSchema(r io.Reader) (manifest.Manifest, error) {
	text, err := io.ReadAll(io.LimitReader(r, maxSchemaBytes+1))
	if err != nil {
		return manifest.Manifest{}, err
	}
	if len(text) > maxSchemaBytes {
		return manifest.Manifest{}, fmt.Errorf("it is larger than %d bytes", maxSchemaBytes)
	}
	var compact bytes.Buffer
	if err := json.Compact(&compact, text); err != nil {
		return manifest.Manifest{}, err
	}
	m, err := manifest.Parse(compact.Bytes())
	switch {
	case err == nil && m.Protocol == 0:
		err = errors.New("it names no protocol")
	case err == nil && m.Protocol > manifest.Version:
		err = fmt.Errorf("its protocol is %d, and this release knows up to %d", m.Protocol, manifest.Version)
	}
	return m, err
}

// compare lists the changes between the schemas in two files, and reports whether the two builds can play together.
func compare(stdout io.Writer, oldPath, newPath string) (compatible bool, err error) {
	was, wasErr := readSchema(oldPath)
	is, isErr := readSchema(newPath)
	if err := errors.Join(wasErr, isErr); err != nil {
		return false, err
	}
	changes, refused := manifest.Compare(was, is), 0
	for _, change := range changes {
		verdict := "mapped "
		if change.Refused {
			verdict = "REFUSED"
			refused++
		}
		fmt.Fprintln(stdout, verdict, change)
	}
	switch {
	case refused > 0:
		fmt.Fprintln(stdout, "The refused changes lock out the clients of either build from the servers of the other.")
	case was.Hash() != is.Hash():
		fmt.Fprintln(stdout, "The builds can play together on a server that sets AllowOtherBuilds.")
	case len(changes) > 0:
		fmt.Fprintln(stdout, "The builds differ only in their limits. A server that does not set AllowOtherBuilds drops a client that goes past its own.")
	default:
		fmt.Fprintln(stdout, "The builds have the same networked types.")
	}
	return refused == 0, nil
}
