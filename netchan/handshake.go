package netchan

import (
	"encoding/binary"
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/tickwire/tickwire/netchan/internal/oob"
	"github.com/tickwire/tickwire/netchan/internal/seal"
)

// The handshake, after the connectionless marker. Sealed mode's forms are on the right.
//
//	C: getchallenge steam\n                           getchallenge sealed1 sealed2\n <zeros>
//	S: A00000000 <challenge> 3 1 0\n\0                A00000000 <challenge> 3 0 0 sealed2 <key>\n\0
//	C: connect 48 <challenge> "<protinfo>" "<userinfo>"\n
//	   TWH1 <hello>                                   TWS2 Noise(u8 length, userinfo, hello), in parts; see ticket.go
//	S: B <userid> "<address>" 0 <build>\0 <welcome>   TWS2 Noise(01, grant, welcome)
//	or 9<reason>\0, 8BADPASSWORD\0                    TWS2 Noise(00, causes, space, reason)
//
// The Noise prologue is the connect line and the magic, which ties the ticket to the challenge and the version.
//
// A server offers the newest form that the client names. One of the first release reads only the first, and offers that, so the client
// can tell it from a server that has no sealed mode. That release's form has TWS1, one part without a header, the line
// alone as its prologue, only the two ids as its grant, and no causes.
const (
	challengePrefix = "A00000000 "
	helloMagic      = "TWH1"
	sealedFamily    = "sealed"
	sealedForm      = "sealed2"
	sealedMagic     = "TWS2"
	sealedFormV1    = "sealed1"
	sealedMagicV1   = "TWS1"

	// sealedChallengeSize is the padded size of a request for the key, so that the reply is no larger.
	sealedChallengeSize = 104
	// engineBuild is above 5970, below which game clients behave differently.
	engineBuild = 8156
	maxTicket   = 1023

	verdictReject = 0
	verdictAccept = 1

	// modernIDMark is the top byte of a connection's id, unless it has the first release's form. Classic packets rarely look so, and get no reset.
	modernIDMark = 0xa7

	// reasonSealedV1 starts with the words that the first release knows as ErrVersion.
	reasonSealedV1 = reasonVersion + "a newer sealed protocol ( 2 ) than your client ( 1 ).\n"
)

func isModernID(id uint32) bool { return id>>24 == modernIDMark }

// modern reports whether the connection is sealed, and not in the first release's form.
func (c *Conn) modern() bool { return c.Sealed() && !c.channel.Keys.V1 }

func sealedPrologue(line []byte, modern bool) []byte {
	if !modern {
		return line
	}
	return slices.Concat(line, []byte("\n"+sealedMagic))
}

func magicOf(modern bool) string {
	if modern {
		return sealedMagic
	}
	return sealedMagicV1
}

func connectLine(challenge uint32, cdKey []byte, userInfo string) string {
	return fmt.Sprintf(`connect %d %d "\prot\3\unique\-1\raw\steam\cdkey\%x" "%s"`, Protocol, challenge, cdKey, userInfo)
}

// checkProtInfo returns the reason for refusing a client's protinfo, if any.
func checkProtInfo(text []byte) string {
	info, err := oob.ParseInfo(string(text), oob.MaxProtInfo)
	if err != nil {
		return "Invalid protinfo in connect command.\n"
	}
	key := info["cdkey"]
	switch info["prot"] {
	case "2":
		key = info["raw"]
	case "3":
	default:
		return "Invalid connection type.\n"
	}
	if info["raw"] == "" || len(key) != 32 {
		return "Invalid CD key.\n"
	}
	return ""
}

// versionReason leaves out the numbers if they would make the reply longer than
// the request, whose sender has not answered a challenge.
func versionReason(theirs uint32, requestSize int) string {
	age := "an older"
	if theirs < Protocol {
		age = "a newer"
	}
	reason := fmt.Sprintf("%s%s protocol ( %d ) than your client ( %d ).\n", reasonVersion, age, Protocol, theirs)
	if len("9"+reason+"\x00") > requestSize {
		return reasonVersion + age + " protocol.\n"
	}
	return reason
}

func sealedRequest(userInfo string, hello []byte) []byte {
	return append(append([]byte{byte(len(userInfo))}, userInfo...), hello...)
}

func parseSealedRequest(payload []byte) (userInfo, hello []byte, ok bool) {
	if len(payload) == 0 || int(payload[0]) >= len(payload) {
		return nil, nil, false
	}
	end := 1 + int(payload[0])
	return payload[1:end], payload[end:], true
}

// grant is what a sealed accept tells the client before the welcome.
//
//	u32 user id, u32 connection id, u32 resume limit in milliseconds, u8 1 if the key was given, the reset token
type grant struct {
	userID, connectionID uint32
	resumeLimit          time.Duration // the silence that the server sits out; 0 if it has no resume window
	keyWasGiven          bool
	resetToken           seal.ResetToken
}

const (
	grantSizeV1 = 8
	grantSize   = grantSizeV1 + 4 + 1 + seal.ResetTokenSize
)

func (g grant) append(dst []byte, modern bool) []byte {
	dst = binary.LittleEndian.AppendUint32(binary.LittleEndian.AppendUint32(dst, g.userID), g.connectionID)
	if !modern {
		return dst
	}
	dst = binary.LittleEndian.AppendUint32(dst, uint32(min(g.resumeLimit.Milliseconds(), math.MaxUint32)))
	var keyWasGiven byte
	if g.keyWasGiven {
		keyWasGiven = 1
	}
	return append(append(dst, keyWasGiven), g.resetToken[:]...)
}

func parseGrant(data []byte, modern bool) (g grant, welcome []byte, ok bool) {
	if len(data) < grantSizeV1 || modern && len(data) < grantSize {
		return g, nil, false
	}
	g.userID, g.connectionID = binary.LittleEndian.Uint32(data), binary.LittleEndian.Uint32(data[4:])
	if !modern {
		return g, data[grantSizeV1:], true
	}
	g.resumeLimit = time.Duration(binary.LittleEndian.Uint32(data[8:])) * time.Millisecond
	g.keyWasGiven, g.resetToken = data[12] != 0, seal.ResetToken(data[13:])
	return g, data[grantSize:], true
}
