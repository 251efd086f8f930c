// Package query names the bytes of the A2S protocol, which package a2s asks in and package answer replies in.
package query

// The first byte of each request and reply.
const (
	RequestInfo      = 'T'
	RequestPlayers   = 'U'
	RequestRules     = 'V'
	RequestChallenge = 'W'

	ReplyChallenge = 'A'
	ReplyInfo      = 'I'
	ReplyOldInfo   = 'm'
	ReplyPlayers   = 'D'
	ReplyRules     = 'E'

	InfoRequest   = "TSource Engine Query\x00"
	ChallengeSize = 4
)

// Flags for the optional fields of an info reply, in the order of the fields.
const (
	HasPort    = 0x80
	HasSteamID = 0x10
	HasRelay   = 0x40
	HasTags    = 0x20
	HasGameID  = 0x01
)
