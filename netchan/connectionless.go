package netchan

import (
	"bytes"
	"crypto/sha256"
	"crypto/subtle"
	"fmt"
	"net/netip"
	"slices"
	"strings"

	"github.com/tickwire/tickwire/netchan/internal/guard"
	"github.com/tickwire/tickwire/netchan/internal/oob"
	"github.com/tickwire/tickwire/netchan/internal/query/answer"
	"github.com/tickwire/tickwire/netchan/rcon"
)

const (
	// rconFraming is what a datagram of rcon output adds to its text.
	rconFraming = len(oob.Marker + "l\x00\x00")
	// maxRconOutput bounds the answer to one command.
	maxRconOutput = 256 << 10
)

func (s *Server) exempt(ip netip.Addr) bool {
	for _, exempt := range s.config.Exempt {
		if exempt.Contains(ip.WithZone("")) {
			return true
		}
	}
	return ip.IsLoopback()
}

func (s *Server) allow(limiter *guard.Limiter, ip netip.Addr) bool {
	if s.exempt(ip) || limiter.Allow(s.now, ip) {
		return true
	}
	s.drops.add(DropRateLimited)
	return false
}

func (s *Server) reply(to netip.AddrPort, text string) { s.out.addText(s.now, to, text) }

func (s *Server) receiveConnectionless(from netip.AddrPort, payload []byte) {
	ip := from.Addr()
	if s.bans.Contains(s.now, ip) {
		s.drops.add(DropBanned)
		// A notice is never answered, or two servers could be set to bounce it for ever.
		if !bytes.HasPrefix(payload, []byte("l")) && (s.exempt(ip) || s.connectionless.Allow(s.now, ip)) {
			s.reply(from, "l"+reasonBanned+"\x00")
		}
		return
	}
	line, rest := oob.Line(payload)
	command, args, _ := oob.Token(line)
	if string(command) == "connect" {
		s.receiveConnect(from, line, args, rest) // limits itself, so that a flood of queries can't stop it
		return
	}
	if !s.allow(s.connectionless, ip) {
		return
	}
	first, _, _ := oob.Token(args)
	switch {
	case len(payload) == 0:
		s.drops.add(DropMalformed)
	case string(command) == "ping" || string(command) == "i":
		s.reply(from, "j\x00")
	case string(command) == "getchallenge":
		s.reply(from, s.challengeReply(ip, args, len(payload)))
	case string(command) == "challenge" && string(first) == "rcon":
		s.receiveRconChallenge(from, args)
	case string(command) == "rcon":
		s.receiveRcon(from, args, len(oob.Marker)+len(payload))
	case answer.IsRequest(payload):
		s.receiveQuery(from, payload)
	default:
		s.events.push(Event{Kind: EventConnectionless, Addr: from, Data: payload})
	}
}

func (s *Server) challengeReply(ip netip.Addr, forms []byte, requestSize int) string {
	challenge := s.challenges.Issue(s.now, ip)
	first, _, _ := oob.Token(forms)
	form := string(first)
	if slices.Contains(strings.Fields(string(forms)), sealedForm) {
		form = sealedForm
	}
	switch {
	case (form == sealedForm || form == sealedFormV1) && requestSize >= sealedChallengeSize:
		return fmt.Sprintf("%s%d 3 0 0 %s %s\n\x00", challengePrefix, challenge, form, s.config.Key.Public())
	case form == "steam":
		return fmt.Sprintf("%s%d 3 1 0\n\x00", challengePrefix, challenge)
	}
	return fmt.Sprintf("%s%d 2\n\x00", challengePrefix, challenge)
}

func (s *Server) receiveQuery(from netip.AddrPort, payload []byte) {
	valid := func(challenge uint32) bool { return s.challenges.Valid(s.now, from.Addr(), challenge) }
	partSize := maxDatagramTo(from)
	reply := answer.Request(s.config.Queries, payload, answer.MaxReply(partSize), s.challenges.Issue(s.now, from.Addr()), valid)
	if reply == nil {
		return
	}
	for _, datagram := range s.splitter.Split(append([]byte(oob.Marker), reply...), partSize) {
		s.out.add(s.now, from, datagram)
	}
}

func (s *Server) receiveRconChallenge(from netip.AddrPort, args []byte) {
	// The reply reads like the request with a number added. Answering one of
	// those would let a single forged datagram bounce between two servers.
	if len(bytes.Fields(args)) > 1 {
		s.drops.add(DropMalformed)
		return
	}
	challenge := s.challenges.Issue(s.now, from.Addr())
	if s.config.RconPassword != "" {
		s.rcon.offered.Add(from.Addr(), challenge)
	}
	s.reply(from, fmt.Sprintf("challenge rcon %d\n\x00", challenge))
}

// rconChallenges stay good for rcon after their period, since its tools ask once and keep the answer, as the engine lets them.
type rconChallenges struct {
	offered guard.Kept // in answer to "challenge rcon"
	proven  guard.Kept // used with the right password, so that no flood of strangers can push them out
}

func (s *Server) receiveRcon(from netip.AddrPort, args []byte, size int) {
	challengeText, args, _ := oob.Token(args)
	password, command, ok := oob.Token(args)
	if !ok || size > rcon.MaxRequest {
		s.drops.add(DropMalformed)
		return
	}
	ip := from.Addr()
	challenge, _ := oob.Uint32(challengeText)
	if !s.challenges.Valid(s.now, ip, challenge) && !s.rcon.offered.Has(ip, challenge) && !s.rcon.proven.Has(ip, challenge) {
		s.drops.add(DropBadChallenge)
		s.reply(from, "9"+reasonBadChallenge+"\x00")
		return
	}
	refusal := "Bad rcon_password.\n"
	switch {
	case s.config.RconPassword == "":
		refusal += "No password set for this server.\n"
	case s.lockout.Locked(s.now, ip):
		refusal += "Too many failures; try again later.\n"
	case !samePassword(string(password), s.config.RconPassword):
		s.lockout.Fail(s.now, ip)
	default:
		s.rcon.proven.Add(ip, challenge)
		s.events.push(Event{Kind: EventRcon, Addr: from, Data: bytes.TrimSpace(command)})
		return
	}
	s.drops.add(DropRcon)
	s.ReplyRcon(from, refusal)
}

// ReplyRcon sends the output of an [EventRcon] to its Addr. Call it for empty
// output too, so that the sender stops waiting. Output past 256 KiB is cut, with a note.
func (s *Server) ReplyRcon(to netip.AddrPort, output string) {
	output = strings.ReplaceAll(output, "\x00", "")
	if len(output) > maxRconOutput {
		output = oob.Truncate(output, maxRconOutput) + "\n(output cut)\n"
	}
	for {
		// Each reply is one datagram, since few rcon tools join split ones.
		chunk := oob.Truncate(output, maxDatagramTo(to)-rconFraming)
		s.reply(to, "l"+chunk+"\x00\x00")
		output = output[len(chunk):]
		if output == "" {
			break
		}
	}
	s.sendNow()
}

// samePassword compares digests, so that its time reveals neither content nor length.
func samePassword(given, want string) bool {
	a, b := sha256.Sum256([]byte(given)), sha256.Sum256([]byte(want))
	return subtle.ConstantTimeCompare(a[:], b[:]) == 1
}
