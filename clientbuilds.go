package tickwire

import (
	"bytes"
	"compress/flate"
	"encoding/binary"
	"errors"
	"io"
	"time"

	"github.com/tickwire/tickwire/internal/manifest"
	"github.com/tickwire/tickwire/internal/seam"
	"github.com/tickwire/tickwire/internal/transcode"
	"github.com/tickwire/tickwire/netchan"
	"github.com/tickwire/tickwire/replication"
)

// This file adapts a client to a server of another build. serverbuilds.go has the messages.

// maxDescriptionWait bounds the time from the welcome until the whole description has come.
const maxDescriptionWait = time.Minute

// An awaitedDescription is one that the client has asked for. It is not connected until that has come.
type awaitedDescription struct {
	welcome    welcome
	deadline   time.Time
	compressed []byte
}

// meetOtherBuild adapts the client at once if its schema remembers the server's build, and otherwise asks for the description.
func (c *Client) meetOtherBuild(w welcome) {
	if adapted, known, err := seam.Of(c.schema).Adapted(w.digest); known {
		c.finishAdapting(w, adapted, err)
		return
	}
	c.awaited = &awaitedDescription{welcome: w, deadline: c.now.Add(maxDescriptionWait)}
	if err := c.net.Send(opDescribe, nil); err != nil {
		c.giveUp(err, "")
	}
}

// receiveDescription takes a message that comes while the client awaits the description, which must be a piece of that.
func (c *Client) receiveDescription(op netchan.Opcode, data []byte) {
	a := c.awaited
	if op != opDescription || len(data) <= descriptionHeadLen {
		c.giveUp(netchan.ErrProtocol, "the server did not describe its build")
		return
	}
	size := int64(binary.LittleEndian.Uint32(data))
	a.compressed = append(a.compressed, data[descriptionHeadLen:]...)
	if size > maxDescriptionBytes {
		c.giveUp(netchan.ErrProtocol, "the description of the server's build is too large")
		return
	}
	if int64(len(a.compressed)) < size {
		return
	}
	text, err := io.ReadAll(io.LimitReader(flate.NewReader(bytes.NewReader(a.compressed)), manifest.MaxBytes))
	if err != nil || manifest.Digest(text) != a.welcome.digest {
		c.giveUp(netchan.ErrProtocol, "the description of the server's build is damaged")
		return
	}
	adapted, err := seam.Of(c.schema).Adapt(text)
	c.finishAdapting(a.welcome, adapted, err)
}

// checkDescriptionWait ends a connection whose server keeps it alive, but does not describe its build.
func (c *Client) checkDescriptionWait() {
	if c.awaited != nil && c.now.After(c.awaited.deadline) {
		c.giveUp(netchan.ErrTimeout, "the server did not describe its build")
	}
}

// finishAdapting takes what came of mapping the server's build.
func (c *Client) finishAdapting(w welcome, adapted *replication.Schema, err error) {
	switch {
	case errors.Is(err, transcode.ErrUnmappable):
		reason := "from the server's build to the client's, " + err.Error()
		_ = c.net.Send(opUnmappable, []byte(reason[:min(len(reason), maxUnmappableBytes)])) // the client leaves either way
		c.giveUp(netchan.ErrVersion, reason)
		return
	case err != nil:
		c.giveUp(netchan.ErrProtocol, err.Error())
		return
	}
	if err := c.net.Send(opAdapted, seam.Of(adapted).Mapping().Lacks); err != nil {
		c.giveUp(err, "")
		return
	}
	c.awaited = nil
	c.adaptTo(adapted)
	c.start(w.tickRate)
}

// adaptTo has the client's state and events follow a schema: its own, or that one as adapted to a server.
func (c *Client) adaptTo(schema *replication.Schema) {
	c.adapted = schema
	seam.Of(c.replica).AdaptTo(schema)
	seam.Of(c.bus).Adapt(seam.Of(schema).Mapping())
}

// giveUp ends a connection to a server that the client can't play with.
func (c *Client) giveUp(cause error, reason string) {
	c.net.Disconnect()
	c.disconnected(&netchan.DisconnectError{Cause: cause, Reason: reason})
}

// hello returns what rides in the request to connect.
func (c *Client) hello(token []byte, classic bool) []byte {
	h := hello{Build{c.cfg.BuildNumber, c.schema.Hash()}, seam.Of(c.schema).LimitsDigest(), token}
	if full := h.encode(); !classic || len(full) <= netchan.MaxClassicHello {
		return full
	}
	h.limits = 0 // the token needs the room, and at worst the server sends its description
	return h.encode()
}
