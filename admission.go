package tickwire

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/netip"
	"sync"
	"time"

	"github.com/tickwire/tickwire/netchan"
)

// An Applicant is a client that asks to connect, for [ServerConfig.Admit].
type Applicant struct {
	Addr netip.AddrPort
	// Name is printable, but not yet unique.
	Name string
	// Token is the client's [ClientConfig.Token]. It was encrypted on its way if Sealed is set.
	Token  []byte
	Sealed bool
	// ConsoleOnly is set for a GoldSrc client that names no schema. Its Token is its ticket, unverified.
	ConsoleOnly bool

	gameData
}

var errNotTickwire = errors.New("this server is only for Tickwire clients")

const (
	defaultAdmitTimeout = 10 * time.Second
	// maxAdmitting bounds the calls of Admit that are running, also if they ignore their context.
	maxAdmitting = 1024
)

// admission holds the clients between their request and their first packet.
type admission struct {
	ctx      context.Context
	close    context.CancelFunc
	running  int
	accepted map[*netchan.Peer]*Applicant

	mu       sync.Mutex
	verdicts []verdict
}

type verdict struct {
	request   *netchan.Request
	applicant *Applicant
	err       error
}

func (a *admission) open() {
	a.ctx, a.close = context.WithCancel(context.Background())
	a.accepted = map[*netchan.Peer]*Applicant{}
}

func (s *Server) consider(request *netchan.Request) {
	applicant, err := s.applicantOf(request)
	switch {
	case err != nil || s.cfg.Admit == nil:
		s.answer(verdict{request, applicant, err})
	case s.admission.running == maxAdmitting:
		request.Reject("the server is busy; try again")
	default:
		s.admission.running++
		go s.admit(request, applicant)
	}
}

func (s *Server) applicantOf(r *netchan.Request) (*Applicant, error) {
	a := &Applicant{Addr: r.Addr, Name: r.Name, Sealed: r.Sealed}
	if r.Hello == nil && s.cfg.AllowConsoleClients {
		a.Token, a.ConsoleOnly = r.Ticket, true
		return a, nil
	}
	h, err := parseHello(r.Hello)
	if err != nil {
		return nil, err
	}
	if h.schema != s.schema.Hash() {
		return nil, fmt.Errorf("the client's build does not match the server's: its networked types have the schema hash %016x, and the server's %016x",
			h.schema, s.schema.Hash())
	}
	a.Token = h.token
	return a, nil
}

// admit asks the game about an applicant. It runs on a goroutine of its own.
func (s *Server) admit(request *netchan.Request, applicant *Applicant) {
	a := &s.admission
	ctx, cancel := context.WithTimeout(a.ctx, cmp.Or(s.cfg.Net.AdmitTimeout, defaultAdmitTimeout))
	v := verdict{request, applicant, errors.New("the server could not check your request")}
	defer func() {
		cancel()
		if value := recover(); value != nil {
			s.log.Error("panic in game code", "in", "Admit", "value", value)
		}
		a.mu.Lock()
		defer a.mu.Unlock()
		a.verdicts = append(a.verdicts, v)
	}()
	v.err = s.cfg.Admit(ctx, applicant)
}

func (s *Server) answerApplicants() {
	s.admission.mu.Lock()
	verdicts := s.admission.verdicts
	s.admission.verdicts = nil
	s.admission.mu.Unlock()
	for _, v := range verdicts {
		s.admission.running--
		s.answer(v)
	}
}

func (s *Server) answer(v verdict) {
	if v.err != nil {
		v.request.Reject(v.err.Error())
		return
	}
	// If it fails, the client has been told or has gone.
	if peer, err := v.request.Accept(encodeWelcome(s.cfg.TickRate)); err == nil {
		s.admission.accepted[peer] = v.applicant
		if v.applicant.ConsoleOnly {
			peer.MarkJoined()
		}
	}
}

// arrived makes the session of an admitted client whose first packet has come.
func (s *Server) arrived(peer *netchan.Peer) {
	applicant := s.admission.accepted[peer]
	delete(s.admission.accepted, peer)
	if !applicant.ConsoleOnly {
		s.join(peer, applicant)
	}
}

// forgetApplicant drops the applicant of a connection that has ended, if it never became a session.
func (s *Server) forgetApplicant(peer *netchan.Peer) { delete(s.admission.accepted, peer) }
