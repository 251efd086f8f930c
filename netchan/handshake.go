package netchan

import (
	"encoding/binary"
	"fmt"

	"github.com/tickwire/tickwire/netchan/internal/oob"
)

// The handshake, after the connectionless marker. Sealed mode's forms are on the right.
//
//	C: getchallenge steam\n                        getchallenge sealed1\n <zeros>
//	S: A00000000 <challenge> 3 1 0\n\0             A00000000 <challenge> 3 0 0 sealed1 <key>\n\0
//	C: connect 48 <challenge> "<protinfo>" "<userinfo>"\n
//	   TWH1 <hello>                                TWS1 Noise(u8 length, userinfo, hello)
//	S: B <userid> "<address>" 0 <build>\0 <welcome>   TWS1 Noise(01, u32 userid, u32 connection id, welcome)
//	or 9<reason>\0, 8BADPASSWORD\0                 TWS1 Noise(00, reason)
//
// The Noise prologue is the connect line, which ties the ticket to the challenge.
const (
	challengePrefix = "A00000000 "
	sealedForm      = "sealed1"
	helloMagic      = "TWH1"
	sealedMagic     = "TWS1"

	// sealedChallengeSize is the padded size of a request for the key, so that the reply is no larger.
	sealedChallengeSize = 104
	// engineBuild is above 5970, below which game clients behave differently.
	engineBuild = 8156
	maxTicket   = 1023

	verdictReject = 0
	verdictAccept = 1
	acceptHeader  = 9
)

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

func sealedAccept(userID int, connectionID uint32, welcome []byte) []byte {
	payload := binary.LittleEndian.AppendUint32([]byte{verdictAccept}, uint32(userID))
	return append(binary.LittleEndian.AppendUint32(payload, connectionID), welcome...)
}
