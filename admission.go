package tickwire

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/netip"
	"slices"
	"sync"
	"time"

	"github.com/tickwire/tickwire/events"
	"github.com/tickwire/tickwire/netchan"
)

// An Applicant is a client that has asked to connect. [ServerConfig.Admit] accepts or refuses it.
type Applicant struct {
	Addr netip.AddrPort
	// Name is printable, but not yet unique.
	Name string
	// Token is the client's [ClientConfig.Token]. If Sealed is set, it was encrypted in transit.
	Token  []byte
	Sealed bool
	// ConsoleOnly is set for a GoldSrc client that sends no schema hash; see [ServerConfig.AllowConsoleClients]. Token
	// is then the client's ticket, which is not verified.
	ConsoleOnly bool
	// Build identifies the client's build of the game. Its schema equals the server's, unless
	// [ServerConfig.AllowOtherBuilds] is set.
	Build Build

	tokens clientTokens
	// acceptedInDrain is set if only its tokens got it in, and usedUp if another client has since joined with them.
	acceptedInDrain, usedUp bool

	gameData
	adapting
}

var errNotTickwire = errors.New("this server is only for Tickwire clients")

const (
	defaultAdmitTimeout = 10 * time.Second
	// maxAdmitting bounds the calls of Admit that are running, also if they ignore their context.
	maxAdmitting = 1024
)

// admission holds the clients between their request and their session.
type admission struct {
	ctx    context.Context
	cancel context.CancelFunc
	// awaited has an entry for each call of Admit whose verdict no tick has taken.
	awaited  []awaitedVerdict
	accepted map[*netchan.Peer]*Applicant
	// description is empty unless the server allows other builds.
	description description

	// onJoinFailed holds the hooks, each guarded against its panics. Only one runs at a time, under reporting.
	onJoinFailed []func(a *Applicant, reason error)
	reporting    sync.Mutex

	mu       sync.Mutex
	verdicts []verdict
	closed   bool // no tick will take another verdict
}

// An awaitedVerdict has a copy of the tokens, since the applicant belongs to Admit's goroutine meanwhile.
type awaitedVerdict struct {
	request *netchan.Request
	tokens  clientTokens
}

type verdict struct {
	request   *netchan.Request
	applicant *Applicant
	err       error
}

func (a *admission) open() {
	a.ctx, a.cancel = context.WithCancel(context.Background())
	a.accepted = map[*netchan.Peer]*Applicant{}
}

// close ends the calls of Admit, and reports the applicants whose verdict no tick has taken.
func (a *admission) close() {
	a.mu.Lock()
	verdicts := a.verdicts
	a.verdicts, a.closed = nil, true
	a.mu.Unlock()
	a.cancel()
	for _, v := range verdicts {
		a.discard(v)
	}
}

// post leaves a verdict for the next tick, and reports false if there will be none.
func (a *admission) post(v verdict) bool {
	a.mu.Lock()
	defer a.mu.Unlock()
	if !a.closed {
		a.verdicts = append(a.verdicts, v)
	}
	return !a.closed
}

// discard deals with a verdict that came too late for the server.
func (a *admission) discard(v verdict) {
	if v.err == nil {
		a.joinFailed(v.applicant, &netchan.DisconnectError{Cause: netchan.ErrShutdown})
	}
}

// OnJoinFailed adds a hook that runs for each applicant that was admitted but will never become a session. Use it to
// release whatever [ServerConfig.Admit] reserved. Every admitted applicant reaches either the [Server.OnJoin] hooks or
// these hooks, exactly once. A console client has no session, so it reaches these hooks when it leaves.
//
// The reason is a [netchan.DisconnectError]. Admit may have taken too long; the server may have filled up, started
// draining or closed; or the client may have left, timed out before its first packet, or failed to map its types to the
// server's.
//
// Add the hook before the first tick. It runs in a tick or in Close. If Admit returns after Close, the hook runs on
// Admit's goroutine, but never at the same time as another call of these hooks.
func (s *Server) OnJoinFailed(hook func(a *Applicant, reason error)) {
	s.admission.onJoinFailed = append(s.admission.onJoinFailed, func(a *Applicant, reason error) {
		if !s.isClosed() {
			s.protect("OnJoinFailed", func() { hook(a, reason) })
			return
		}
		defer func() { s.logPanic("OnJoinFailed", recover()) }()
		hook(a, reason)
	})
}

// joinFailed runs the hooks.
func (a *admission) joinFailed(applicant *Applicant, reason error) {
	a.reporting.Lock()
	defer a.reporting.Unlock()
	for _, hook := range a.onJoinFailed {
		hook(applicant, reason)
	}
}

// logPanic logs what recover returned, if anything. Any goroutine may call it.
func (s *Server) logPanic(in string, value any) {
	if value != nil {
		s.log.Error("panic in game code", "in", in, "value", value)
	}
}

func (s *Server) consider(request *netchan.Request) {
	applicant, err := s.applicantOf(request)
	switch {
	case err == nil && s.drainRefuses(applicant):
		request.RejectWith(netchan.ErrDraining)
	case err != nil || s.cfg.Admit == nil:
		s.answer(verdict{request, applicant, err})
	case len(s.admission.awaited) == maxAdmitting:
		request.Reject("the server is busy; try again")
	default:
		s.admission.awaited = append(s.admission.awaited, awaitedVerdict{request, applicant.tokens})
		go s.admit(request, applicant)
	}
}

func (s *Server) applicantOf(r *netchan.Request) (*Applicant, error) {
	a := &Applicant{Addr: r.Addr, Name: r.Name, Sealed: r.Sealed}
	seat := hashToken([]byte(r.UserInfo[seatInfoKey]))
	if r.Hello == nil && s.cfg.AllowConsoleClients {
		a.Token, a.ConsoleOnly = r.Ticket, true
		a.tokens = clientTokens{hashToken(a.Token), seat}
		return a, nil
	}
	h, err := parseHello(r.Hello)
	if err != nil {
		return nil, err
	}
	a.Build, a.isOther = h.build, h.build.Schema != s.schema.Hash()
	if a.isOther && !s.cfg.AllowOtherBuilds {
		return nil, fmt.Errorf("%w: the client's build does not match the server's: its networked types have the schema hash %016x, and the server's %016x",
			netchan.ErrVersion, h.build.Schema, s.schema.Hash())
	}
	// A client with other limits needs the description too, to keep to the server's.
	a.isOther = a.isOther || s.cfg.AllowOtherBuilds && h.limits != s.admission.description.limits
	a.Token, a.tokens = h.token, clientTokens{hashToken(h.token), seat}
	return a, nil
}

// admit asks the game about an applicant. It runs on a goroutine of its own.
func (s *Server) admit(request *netchan.Request, applicant *Applicant) {
	a := &s.admission
	ctx, cancel := context.WithTimeout(a.ctx, cmp.Or(s.cfg.Net.AdmitTimeout, defaultAdmitTimeout))
	v := verdict{request, applicant, errors.New("the server could not check your request")}
	defer func() {
		cancel()
		s.logPanic("Admit", recover())
		if !a.post(v) {
			a.discard(v)
		}
	}()
	v.err = s.cfg.Admit(ctx, applicant)
}

func (s *Server) answerApplicants() {
	s.admission.mu.Lock()
	verdicts := s.admission.verdicts
	s.admission.verdicts = nil
	s.admission.mu.Unlock()
	for _, v := range verdicts {
		s.admission.awaited = slices.DeleteFunc(s.admission.awaited, func(a awaitedVerdict) bool { return a.request == v.request })
		s.answer(v)
	}
}

func (s *Server) answer(v verdict) {
	if errors.Is(v.err, ErrClosed) {
		v.request.Reject(v.err.Error()) // as a cause, it would tell the client's loop that the client was closed
		return
	}
	if v.err != nil {
		v.request.RejectWith(v.err)
		return
	}
	peer, err := v.request.Accept(welcome{s.cfg.TickRate, v.applicant.isOther, s.admission.description.digest}.encode())
	if err != nil {
		s.admission.joinFailed(v.applicant, cmp.Or[error](v.request.Err(), &netchan.DisconnectError{Cause: netchan.ErrClosed, Reason: err.Error()}))
		return
	}
	s.admission.accepted[peer] = v.applicant
	v.applicant.acceptedInDrain = s.Draining()
	if v.applicant.ConsoleOnly {
		peer.MarkJoined()
	}
}

// arrived makes the session of an admitted client whose first packet has come, unless it has yet to adapt to this build.
func (s *Server) arrived(peer *netchan.Peer) {
	if applicant := s.admission.accepted[peer]; !applicant.ConsoleOnly && !applicant.isOther {
		s.startSession(peer)
	}
}

func (s *Server) startSession(peer *netchan.Peer) {
	applicant := s.admission.accepted[peer]
	if applicant.usedUp {
		peer.DisconnectWith(netchan.ErrDraining)
		return
	}
	s.stopExpecting(applicant)
	s.join(peer, applicant)
	if s.Session(events.SessionID(peer.ID())) != nil {
		delete(s.admission.accepted, peer)
	}
}

// forgetApplicant reports the applicant of a connection that has ended, if it never became a session.
func (s *Server) forgetApplicant(peer *netchan.Peer) {
	if applicant := s.admission.accepted[peer]; applicant != nil {
		delete(s.admission.accepted, peer)
		s.admission.joinFailed(applicant, peer.Err())
	}
}
