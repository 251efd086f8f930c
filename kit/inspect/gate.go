package inspect

import (
	"crypto/subtle"
	"errors"
	"fmt"
	"net/http"
	"net/netip"
	"net/url"
	"slices"
	"strings"
)

// MinToken is the minimum length of a [Config.Token]. Guesses are not rate-limited, so the token should be random.
const MinToken = 16

// A gate decides who may look. Each of its methods answers a request that it refuses.
type gate struct {
	token string
	hosts []string
}

func newGate(cfg Config) (gate, error) {
	switch {
	case cfg.Token == "" && len(cfg.Hosts) > 0:
		return gate{}, errors.New("a list of hosts needs a token")
	case cfg.Token != "" && len(cfg.Token) < MinToken:
		return gate{}, fmt.Errorf("the token has %d characters; want at least %d", len(cfg.Token), MinToken)
	case strings.ContainsFunc(cfg.Token, func(r rune) bool { return r <= ' ' || r > '~' }):
		return gate{}, errors.New("the token may have only printable ASCII, and no spaces")
	}
	g := gate{token: cfg.Token, hosts: []string{"localhost"}}
	for _, host := range cfg.Hosts {
		if host == "" || strings.ContainsAny(host, ":/ ") {
			return gate{}, fmt.Errorf("the host %q is not a bare name, such as game.example.com", host)
		}
		g.hosts = append(g.hosts, hostname(host))
	}
	return g, nil
}

func hostname(hostport string) string {
	return strings.ToLower(strings.TrimSuffix((&url.URL{Host: hostport}).Hostname(), "."))
}

func (g gate) guard(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if g.admitHost(w, r) && g.admitCaller(w, r) {
			next.ServeHTTP(w, r)
		}
	})
}

// admitPage sets the headers of every answer to a page, and makes the checks that also apply to the page's own files.
func (g gate) admitPage(w http.ResponseWriter, r *http.Request) bool {
	header := w.Header()
	header.Set("Content-Security-Policy", "default-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'")
	header.Set("X-Content-Type-Options", "nosniff")
	header.Set("Referrer-Policy", "no-referrer")
	header.Set("Cache-Control", "no-store")
	if r.Method != http.MethodGet && r.Method != http.MethodHead {
		header.Set("Allow", "GET, HEAD")
		http.Error(w, "the inspector is read-only", http.StatusMethodNotAllowed)
		return false
	}
	return g.admitHost(w, r)
}

// admitHost stops DNS rebinding, in which a stranger's page points its own name at this
// machine. That takes a name, so any address will do.
func (g gate) admitHost(w http.ResponseWriter, r *http.Request) bool {
	host := hostname(r.Host)
	if _, err := netip.ParseAddr(host); err == nil || slices.Contains(g.hosts, host) {
		return true
	}
	http.Error(w, "this host name is not among the inspector's; use localhost or an IP address", http.StatusMisdirectedRequest)
	return false
}

func (g gate) admitCaller(w http.ResponseWriter, r *http.Request) bool {
	switch {
	case g.token != "":
		scheme, token, _ := strings.Cut(r.Header.Get("Authorization"), " ")
		if strings.EqualFold(scheme, "Bearer") && subtle.ConstantTimeCompare([]byte(token), []byte(g.token)) == 1 {
			return true
		}
		w.Header().Set("WWW-Authenticate", "Bearer")
		http.Error(w, "the token is missing or wrong", http.StatusUnauthorized)
	case !fromThisMachine(r):
		http.Error(w, "without a token, the inspector answers only its own machine", http.StatusForbidden)
	case fromAnotherPage(r):
		http.Error(w, "the inspector does not answer other sites' pages", http.StatusForbidden)
	default:
		return true
	}
	return false
}

// fromThisMachine is false for a request that a local proxy says it has passed on.
func fromThisMachine(r *http.Request) bool {
	for _, name := range []string{"Forwarded", "X-Forwarded-For", "X-Real-Ip", "Via"} {
		if r.Header.Get(name) != "" {
			return false
		}
	}
	peer, err := netip.ParseAddrPort(r.RemoteAddr)
	return err == nil && peer.Addr().IsLoopback()
}

// fromAnotherPage finds a request whose answer the page could not read, but which would still cost a tick's time.
func fromAnotherPage(r *http.Request) bool {
	site := r.Header.Get("Sec-Fetch-Site")
	return site == "cross-site" || site == "same-site"
}
