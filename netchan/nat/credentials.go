package nat

import (
	"crypto/hmac"
	"crypto/sha1"
	"encoding/base64"
	"net/netip"
	"strconv"
	"time"
)

// Credentials let their holder allocate on one TURN server.
type Credentials struct {
	Server             netip.AddrPort
	Username, Password string
}

// NewCredentials makes credentials that a server with the same secret accepts
// until they expire. The scheme is that of the TURN REST API, which coturn calls
// use-auth-secret. Servers count quotas by user, which must not hold a colon.
func NewCredentials(server netip.AddrPort, secret, user string, expires time.Time) Credentials {
	username := strconv.FormatInt(expires.Unix(), 10) + ":" + user
	mac := hmac.New(sha1.New, []byte(secret))
	mac.Write([]byte(username))
	return Credentials{Server: server, Username: username, Password: base64.StdEncoding.EncodeToString(mac.Sum(nil))}
}
