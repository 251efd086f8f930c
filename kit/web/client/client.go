// Package client serves Tickwire's JavaScript client, so that a game in a browser needs no npm and no outside request.
//
// The script is one ES module with its libraries and their licences. Its source is beside this file, and docs/javascript.md is its manual.
package client

import (
	"bytes"
	"compress/gzip"
	"crypto/sha256"
	_ "embed"
	"fmt"
	"net/http"
	"strconv"
	"strings"
	"time"
)

//go:embed tickwire.js
var script string

// Handler returns a handler that serves the script, at whatever path it is mounted on. It compresses the
// script for a browser that accepts gzip, and has browsers ask whether their copy is current before each use.
func Handler() http.Handler {
	var buffer bytes.Buffer
	zipper := gzip.NewWriter(&buffer)
	_, _ = zipper.Write([]byte(script)) // a buffer takes everything
	_ = zipper.Close()
	compressed, tag := buffer.String(), fmt.Sprintf(`W/"%.8x"`, sha256.Sum256([]byte(script)))

	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		header, body := w.Header(), script
		header.Set("Content-Type", "text/javascript; charset=utf-8")
		header.Set("Cache-Control", "no-cache")
		header.Set("ETag", tag)
		header.Add("Vary", "Accept-Encoding")
		if acceptsGzip(r.Header.Get("Accept-Encoding")) {
			header.Set("Content-Encoding", "gzip")
			body = compressed
		}
		http.ServeContent(w, r, "", time.Time{}, strings.NewReader(body))
	})
}

// acceptsGzip reports whether an Accept-Encoding header lists gzip with a weight above zero.
func acceptsGzip(header string) bool {
	for item := range strings.SplitSeq(strings.ReplaceAll(header, " ", ""), ",") {
		if coding, weight, _ := strings.Cut(item, ";q="); coding == "gzip" {
			q, err := strconv.ParseFloat(weight, 64)
			return err != nil || q > 0
		}
	}
	return false
}
