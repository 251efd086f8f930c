package netchan

import (
	"bytes"
	"crypto/rand"
	"fmt"
	"io"
	"maps"
	"strconv"
	"time"

	"github.com/tickwire/tickwire/netchan/internal/oob"
)

// MaxClassicHello bounds [ClientConfig.Hello] in classic mode, where it must fit one datagram.
const MaxClassicHello = 700

// ClientConfig configures a [Client]. The zero value works, and a zero field means its default.
type ClientConfig struct {
	// Name is the player's name. The server cuts it to [MaxName] and makes it unique.
	Name string
	// Password is the server's password, if it has one.
	Password string
	// UserInfo holds further settings. With the name, password and rates it must fit
	// 255 bytes, and none may hold a quote, a backslash, ".." or a control character.
	UserInfo map[string]string
	// Hello reaches the server as [Request.Hello]: at most [MaxHello] bytes, or [MaxClassicHello] in classic mode.
	Hello []byte

	// Classic speaks the engine's own protocol, in which nothing is secret or
	// authenticated. The default is sealed, and never falls back.
	Classic bool
	// ServerKey pins the server's key. Default: trust the key that the server
	// offers, which stops eavesdroppers but not someone who can alter traffic.
	ServerKey PublicKey
	// AllowSealedV1 also connects to a sealed server of the first release, if the hello is within [MaxClassicHello].
	// The connection works as it did then. Default: such a server gives [ErrVersion].
	AllowSealedV1 bool

	// Rate is the bytes per second that the client asks for, and allows itself. Default 100,000.
	Rate int
	// UpdateRate is the most updates per second that it asks for. Default 128.
	UpdateRate int
	// ConnectTimeout is how long the handshake may take, admission included. Default 15 s.
	ConnectTimeout time.Duration
	// Timeout is how long the server may be silent. Default 30 s. A [ServerConfig.ResumeWindow] that is longer takes its place.
	Timeout time.Duration
	// GoodbyeTimeout is how long [Client.Disconnect] waits for reliable data to arrive. Default 5 s.
	GoodbyeTimeout time.Duration
	// MaxBacklog bounds the bytes of reliable messages that wait to be sent. Default 1 MiB.
	MaxBacklog int
	// MaxFile is the largest file accepted. Default 10 MiB.
	MaxFile int

	// Rand supplies keys and the spacing of retries. Default: crypto/rand. Anything else is for simulations only.
	Rand io.Reader
}

func (c ClientConfig) withDefaults() (ClientConfig, error) {
	var d defaults
	fill(&d, "Rate", &c.Rate, defaultRate)
	fill(&d, "UpdateRate", &c.UpdateRate, defaultUpdateRate)
	fill(&d, "ConnectTimeout", &c.ConnectTimeout, 15*time.Second)
	fill(&d, "Timeout", &c.Timeout, defaultTimeout)
	fill(&d, "GoodbyeTimeout", &c.GoodbyeTimeout, defaultGoodbyeTimeout)
	fill(&d, "MaxBacklog", &c.MaxBacklog, defaultBacklog)
	fill(&d, "MaxFile", &c.MaxFile, 10<<20)
	if len(c.Hello) > MaxHello {
		return c, fmt.Errorf("hello of %d bytes is %w: the limit is %d", len(c.Hello), ErrTooLarge, MaxHello)
	}
	if c.Classic && len(c.Hello) > MaxClassicHello {
		return c, fmt.Errorf("hello of %d bytes is %w: the limit is %d in classic mode, and %d in sealed mode",
			len(c.Hello), ErrTooLarge, MaxClassicHello, MaxHello)
	}
	if c.Classic && c.ServerKey != (PublicKey{}) {
		return c, fmt.Errorf("%w: a classic connection cannot check ServerKey", ErrInvalid)
	}
	if c.Rand == nil {
		c.Rand = rand.Reader
	}
	c.Hello = bytes.Clone(c.Hello)
	return c, d.err
}

func (c ClientConfig) userInfo() (string, error) {
	info := map[string]string{"rate": strconv.Itoa(c.Rate), "cl_updaterate": strconv.Itoa(c.UpdateRate), "cl_dlmax": "1024"}
	maps.Copy(info, c.UserInfo)
	if c.Name != "" {
		info["name"] = oob.Truncate(c.Name, MaxName)
	}
	if c.Password != "" {
		info["password"] = c.Password
	}
	text, err := oob.FormatInfo(info, oob.MaxUserInfo)
	if err != nil {
		return "", fmt.Errorf("%w: %w", ErrInvalid, err)
	}
	return text, nil
}
