package web

import (
	"fmt"
	"net/url"

	"github.com/tickwire/tickwire"
	"github.com/tickwire/tickwire/netchan"
)

// A target is a server's URL, taken apart.
type target struct {
	// webSocketURL is where a WebSocket is opened. descriptionURL is where WebTransport is asked for, or empty if it is not to be.
	webSocketURL, descriptionURL string
	// room is the part of a Tickwire address that follows the host, such as "/arena?seat=TOKEN". It goes inside the sealed handshake.
	room string
}

func parseTarget(text string) (t target, err error) {
	u, err := url.Parse(text)
	if err != nil || u.Hostname() == "" || u.User != nil {
		return t, errBadURL
	}
	query, err := url.ParseQuery(u.RawQuery)
	if err != nil {
		return t, errBadURL
	}
	if query.Has("room") || query.Has("seat") {
		t.room = tickwire.JoinAddr("", query.Get("room"), query.Get("seat"))
		query.Del("room")
		query.Del("seat")
		u.RawQuery = query.Encode()
	}
	u.Fragment = ""
	switch u.Scheme {
	case "ws", "wss":
	case "http":
		t.descriptionURL, u.Scheme = u.String(), "ws"
	case "https":
		t.descriptionURL, u.Scheme = u.String(), "wss"
	default:
		return t, errBadURL
	}
	t.webSocketURL = u.String()
	return t, nil
}

func isHTTPS(text string) bool {
	u, err := url.Parse(text)
	return err == nil && u.Scheme == "https" && u.Host != ""
}

// errBadURL leaves out the URL, which may hold a seat's token.
var errBadURL = fmt.Errorf("web: %w: a server's URL starts with http://, https://, ws:// or wss:// and a host, and is well formed, with no user name", netchan.ErrInvalid)
