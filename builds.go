package tickwire

import (
	"reflect"

	"github.com/tickwire/tickwire/internal/seam"
	"github.com/tickwire/tickwire/internal/transcode"
	"github.com/tickwire/tickwire/replication"
)

// This file is what game code can ask about the build at the other end; see [ServerConfig.AllowOtherBuilds].

// A Build identifies a client's build of the game. The client reports it, and the server can't verify it.
type Build struct {
	// Number is the client's [ClientConfig.BuildNumber].
	Number uint32
	// Schema is the hash of its networked types; see [replication.Schema.Hash].
	Schema uint64
}

// Build returns the client's build of the game. To test whether that build has a type or a field, use [Shares].
func (s *Session) Build() Build { return s.build }

// Shares reports whether the other end's build also has the networked type T, and each of the named fields. Pass a
// session to ask about its client, or a client to ask about its server. Fields are given by their wire names, and must
// be top-level fields of T.
//
// It returns false for a type or a field that this build does not send, and for a client that is not connected. It
// panics if end is nil.
func Shares[T any, End interface {
	*Session | *Client
	shares(t reflect.Type, fields []string) bool
}](end End, fields ...string) bool {
	if end == nil {
		panic("tickwire: Shares was given a nil session or client; a session is nil until it has joined, and after it has left")
	}
	return end.shares(reflect.TypeFor[T](), fields)
}

func (s *Session) shares(t reflect.Type, fields []string) bool {
	return hasAll(s.server.schema, t, fields, s.has)
}

func (s *Session) has(part transcode.Part) bool { return seam.Of(s.server.schema).Has(part, s.lacks) }

func (c *Client) shares(t reflect.Type, fields []string) bool {
	return c.Connected() && hasAll(c.schema, t, fields, seam.Of(c.adapted).Shares)
}

// hasAll reports whether has holds for a Go type and some of its fields, in any role that it is registered in.
func hasAll(schema *replication.Schema, t reflect.Type, fields []string, has func(transcode.Part) bool) bool {
	for _, part := range seam.Of(schema).PartsOf(t) {
		all := has(part)
		for _, part.Field = range fields {
			all = all && has(part)
		}
		if all {
			return true
		}
	}
	return false
}
