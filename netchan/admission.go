package netchan

import (
	"bytes"
	"crypto/sha256"
	"net/netip"
	"slices"
	"time"

	"github.com/tickwire/tickwire/netchan/internal/guard"
	"github.com/tickwire/tickwire/netchan/internal/oob"
	"github.com/tickwire/tickwire/netchan/internal/seal"
)

// admission holds the requests that await an answer, and the memory of sealed ones.
type admission struct {
	pending  map[netip.AddrPort]*Request
	queue    []*Request // oldest first; answered ones are removed by the next pump
	partials partialTickets

	// A sealed connect is remembered for as long as its challenge is valid. A
	// retry then gets the same reply, and a replay never becomes a second request.
	replies    map[[sha256.Size]byte][]byte // nil while the request is pending
	remembered []rememberedConnect          // oldest first
	exchanges  int                          // in this pump
}

type rememberedConnect struct {
	digest [sha256.Size]byte
	at     time.Time
}

func newAdmission() admission {
	return admission{
		pending: make(map[netip.AddrPort]*Request), replies: make(map[[sha256.Size]byte][]byte),
		partials: partialTickets{byAddr: make(map[netip.AddrPort]*partialTicket), perSource: make(map[netip.Prefix]int)},
	}
}

func (s *Server) refuse(to netip.AddrPort, reason string) {
	kind := "9"
	if reason == reasonBadPassword {
		kind = "8"
	}
	s.reply(to, kind+reason+"\x00")
}

// receiveConnect makes the checks that need no state, in the engine's order.
func (s *Server) receiveConnect(from netip.AddrPort, line, args, ticket []byte) {
	protocolText, args, _ := oob.Token(args)
	challengeText, args, _ := oob.Token(args)
	protInfo, args, _ := oob.Token(args)
	userInfo, _, complete := oob.Token(args)
	protocol, _ := oob.Uint32(protocolText)
	challenge, _ := oob.Uint32(challengeText)

	drop, reason := DropMalformed, ""
	switch {
	case !complete:
		reason = "Insufficient connection info\n"
	case protocol != Protocol:
		reason = versionReason(protocol, len(line))
	case !s.challenges.Valid(s.now, from.Addr(), challenge):
		drop, reason = DropBadChallenge, reasonBadChallenge
	}
	if reason != "" {
		if s.allow(s.connectionless, from.Addr()) {
			s.drops.add(drop)
			s.refuse(from, reason)
		}
		return
	}
	request := &Request{Addr: from, server: s, arrived: s.now}
	ticket, whole := s.wholeTicket(request, line, ticket)
	if !whole {
		return
	}
	if reason = s.checkConnect(request, protInfo, ticket); reason != "" {
		s.drops.add(DropMalformed)
		s.refuse(from, reason)
		return
	}
	if len(s.admission.pending) >= s.config.MaxPending {
		s.drops.add(DropRateLimited)
		return
	}
	if request.Sealed {
		var ok bool
		userInfo, ok = s.unseal(request, line, ticket)
		if !ok {
			return
		}
	} else if hello, ours := bytes.CutPrefix(ticket, []byte(helloMagic)); ours {
		request.Hello = append([]byte(nil), hello...)
	} else {
		request.Ticket = append([]byte(nil), ticket...)
	}
	s.admit(request, string(userInfo))
}

// wholeTicket notes a connect's form and digest in request, and returns its ticket, without the magic if it is sealed.
// It reports false for a repeat, for a connect that is over the limit, and while parts are missing.
func (s *Server) wholeTicket(request *Request, line, ticket []byte) ([]byte, bool) {
	from := request.Addr
	data, modern := bytes.CutPrefix(ticket, []byte(sealedMagic))
	if !modern {
		request.digest = sha256.Sum256(slices.Concat(line, []byte{'\n'}, ticket))
		ticket, request.Sealed = bytes.CutPrefix(ticket, []byte(sealedMagicV1))
		return ticket, !s.answerRepeat(from, request.digest, true) && s.allow(s.handshakes, from.Addr())
	}
	part, ok := parseTicketPart(data)
	if !ok {
		s.drops.add(DropMalformed)
		return nil, false
	}
	// The line is all that the parts share. It is unique by its random CD key, and the ticket opens with no other.
	request.Sealed, request.modern, request.digest = true, true, sha256.Sum256(sealedPrologue(line, true))
	if s.answerRepeat(from, request.digest, part.index == 0) {
		return nil, false
	}
	ticket = s.gatherTicket(from, request.digest, part)
	return ticket, ticket != nil
}

// checkConnect returns the reason for refusing a connect before its ticket is opened, if any.
func (s *Server) checkConnect(request *Request, protInfo, ticket []byte) string {
	switch reason := checkProtInfo(protInfo); {
	case reason != "" || request.modern:
		return reason
	case len(ticket) > maxTicket:
		return "Invalid ticket.\n"
	case request.Sealed && !s.config.AllowSealedV1:
		return reasonSealedV1
	}
	return ""
}

// answerRepeat deals with a connect that must not become a new request. Of a connect in parts, only one part is answered.
func (s *Server) answerRepeat(from netip.AddrPort, digest [sha256.Size]byte, answer bool) bool {
	reply, repeat := s.admission.replies[digest]
	if peer := s.byAddr[from]; peer != nil && !repeat {
		silence := s.now.Sub(peer.channel.LastHeard)
		if digest == peer.connect {
			reply, repeat = peer.accept, peer.accept != nil || silence < duplicateSilence
		} else {
			repeat = silence < replaceSilence
		}
	}
	if !repeat && s.routes != nil {
		reply, repeat = s.routes.classicRepeat(s.now, from, digest)
	}
	if !repeat && s.admission.pending[from] == nil {
		return false
	}
	if reply == nil || !answer {
		s.drops.add(DropStale)
	} else if s.allow(s.connectionless, from.Addr()) {
		s.out.add(s.now, from, reply)
	}
	return true
}

// unseal opens a sealed ticket into request, and returns the userinfo from inside it.
func (s *Server) unseal(request *Request, line, message []byte) (userInfo []byte, ok bool) {
	a := &s.admission
	if a.exchanges >= maxPumpHandshakes || len(a.remembered) >= maxRemembered {
		s.drops.add(DropRateLimited)
		return nil, false
	}
	a.exchanges++
	responder, payload, err := seal.Respond(s.config.Rand, s.config.Key.pair, sealedPrologue(line, request.modern), message)
	if err != nil {
		s.drops.add(DropForged)
		return nil, false
	}
	userInfo, hello, ok := parseSealedRequest(payload)
	if !ok {
		s.drops.add(DropMalformed)
		return nil, false
	}
	request.responder, request.Hello = responder, append([]byte(nil), hello...)
	a.replies[request.digest] = nil
	a.remembered = append(a.remembered, rememberedConnect{request.digest, s.now})
	return userInfo, true
}

// admit makes the server's own checks, and hands a request that passes to the application.
func (s *Server) admit(request *Request, userInfo string) {
	info, err := oob.ParseInfo(userInfo, oob.MaxUserInfo)
	request.Name = cleanName(info["name"])
	switch {
	case s.draining:
		request.refuse(reasonDraining, "")
	case s.config.RequireSealed && !request.Sealed:
		request.refuse(reasonSealRequired, "")
	case err != nil:
		request.refuse("Invalid userinfo in connect command.\n", "")
	case s.config.Password != "" && !samePassword(info["password"], s.config.Password):
		request.refuse(reasonBadPassword, "")
	case s.fullFor(request):
		request.refuse(reasonFull, "")
	case s.addressFullFor(request):
		request.refuse("Too many connections from your address.\n", "")
	default:
		delete(info, "password")
		request.UserInfo, request.userInfo = info, userInfo
		s.perSource[guard.Source(request.Addr.Addr())]++
		s.admission.pending[request.Addr] = request
		s.admission.queue = append(s.admission.queue, request)
		s.events.push(Event{Kind: EventRequest, Request: request, Addr: request.Addr})
	}
}

func (s *Server) expireRequests() {
	a := &s.admission
	for _, request := range a.queue {
		if s.now.Sub(request.arrived) > s.config.AdmitTimeout {
			request.reject("The server took too long to admit you.\n", causesOf(ErrTimeout))
		}
	}
	a.partials.expire(s.now)
	a.queue = slices.DeleteFunc(a.queue, func(request *Request) bool { return !request.Pending() })
	for len(a.remembered) > 0 && s.now.Sub(a.remembered[0].at) > 2*guard.ChallengePeriod {
		delete(a.replies, a.remembered[0].digest)
		a.remembered = a.remembered[1:]
	}
}
