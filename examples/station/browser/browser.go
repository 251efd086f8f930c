// Package browser is the station's client for web browsers: a page of plain JavaScript modules, which need no build step.
//
// The modules are in the directory page, and main.js there lists them. They play through the JavaScript client of
// package kit/web/client, and game.d.ts gives them the game's types.
package browser

//go:generate go tool tickwire-gen -typescript page/game.d.ts ../game github.com/tickwire/tickwire/kit/login github.com/tickwire/tickwire/kit/tiles

import (
	"embed"
	"encoding/json"
	"fmt"
	"io/fs"
	"net/http"
	"net/url"
	"regexp"

	webclient "github.com/tickwire/tickwire/kit/web/client"
	"github.com/tickwire/tickwire/replication"
)

//go:embed page/*.html page/*.css page/*.svg page/*.js page/art/*.js
var files embed.FS

// Handler serves the page of a server that has this title and schema. The page expects the server's gateway beside it, at "play".
func Handler(title string, schema *replication.Schema) (http.Handler, error) {
	about, err := json.Marshal(struct {
		Title  string              `json:"title"`
		Schema *replication.Schema `json:"schema"`
	}{title, schema})
	if err != nil {
		return nil, fmt.Errorf("can't describe the game to the page: %w", err)
	}
	page, err := fs.Sub(files, "page")
	if err != nil {
		return nil, err
	}
	routes := http.NewServeMux()
	routes.Handle("GET /", http.FileServerFS(page))
	routes.Handle("GET /tickwire.js", webclient.Handler())
	routes.HandleFunc("GET /station.json", func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		_, _ = w.Write(about) // it fails only if the browser has gone
	})
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Security-Policy", policyFor(r.Host))
		w.Header().Set("X-Content-Type-Options", "nosniff")
		w.Header().Set("Cache-Control", "no-cache") // the server may come back as another build
		routes.ServeHTTP(w, r)
	}), nil
}

var plainHost = regexp.MustCompile(`^[A-Za-z0-9.-]+$`)

// policyFor lets the page load only its own files, and connect only to its own host, where WebTransport may be on any port.
func policyFor(host string) string {
	webTransport := "https:" // a policy has no way to name an IPv6 address
	if name := (&url.URL{Host: host}).Hostname(); plainHost.MatchString(name) {
		webTransport = "https://" + name + ":*"
	}
	return "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self' " + webTransport +
		"; base-uri 'none'; form-action 'none'; frame-ancestors 'none'"
}
