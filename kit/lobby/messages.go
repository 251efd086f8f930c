package lobby

import (
	"math"
	"net/netip"

	"github.com/tickwire/tickwire/events"
	"github.com/tickwire/tickwire/netchan"
	"github.com/tickwire/tickwire/netchan/nat"
)

// A client talks to a lobby over a sealed netchan connection, which challenges
// its address and keeps tokens and credentials secret. Every message is
// unreliable: requests can be repeated safely, and are until they have had their
// effect, which also covers a loss between two lobby nodes.
//
//	host    announce > < challenge, announce with proof > < listed, and again on each heartbeat
//	list    list > < page...
//	join    connect > < directions, and punch to the host
//	member  attend > < listed, on each heartbeat
//	reach   reach > vouch to the host, its verdict > punch to both members
//
// matchmessages.go has those that find seats in rooms.
const (
	// protocolVersion covers these messages, those on a LAN, and those between nodes.
	// It changes only if an older reader would misread them.
	protocolVersion = 1
	// helloHeader and the version are the hello of a connection.
	helloHeader = "twlobby"
	// versionRefusal and its version begin the reason with which a lobby of any version turns away another.
	versionRefusal = "This is a Tickwire lobby, and speaks version "
	// proofSize is the size of a key challenge, and of its proof.
	proofSize = 48
)

const (
	opWelcome netchan.Opcode = netchan.FirstOpcode + iota
	opAnnounce
	opWithdraw
	opList
	opAttend
	opConnect
	opReach
	opVerdict
	opChallenge
	opListed
	opPage
	opDirections
	opRefusal
	opPunch
	opVouch
	opAsk
	opOffer
	opProve
	opProof
	opRecord
	opSummons
	opInquiry
	opRuling
	opAdvertise
	opFindSeats
	opReserved
	opSeatsFound
	opReserve
	opAdvertisement
	opForwardedReserve
	opForwardedReserved
)

// toLobby returns an empty message of a kind that a client may send, or nil.
func toLobby(op netchan.Opcode) message {
	switch op {
	case opAnnounce:
		return new(announce)
	case opWithdraw:
		return new(withdraw)
	case opList:
		return new(list)
	case opAttend:
		return new(attend)
	case opConnect:
		return new(connect)
	case opReach:
		return new(reach)
	case opVerdict:
		return new(verdict)
	case opAdvertise:
		return new(advertise)
	case opFindSeats:
		return new(findSeats)
	case opReserved:
		return new(reserved)
	}
	return nil
}

func fromLobby(op netchan.Opcode) message {
	switch op {
	case opChallenge:
		return new(challenge)
	case opListed:
		return new(listed)
	case opPage:
		return new(page)
	case opDirections:
		return new(directions)
	case opRefusal:
		return new(refusal)
	case opPunch:
		return new(punch)
	case opVouch:
		return new(vouch)
	case opSeatsFound:
		return new(seatsFound)
	case opReserve:
		return new(reserve)
	}
	return nil
}

// ownerPurpose ties a host's proof to one lobby, so that another lobby can't pass it on.
func ownerPurpose(lobby netchan.PublicKey) string { return "lobby " + lobby.String() }

// A ticket is a secret that a player gives to both the lobby and the game's
// server. By it the host tells the lobby who is in the game.
type ticket [16]byte

// listing is a game, with the port at which its own LAN finds it.
type listing struct {
	Game
	port uint16
}

func (l *listing) fields(c *codec) {
	c.text(&l.Name)
	c.text(&l.User)
	c.text(&l.Map)
	c.count(&l.Players, math.MaxInt32)
	c.count(&l.MaxPlayers, math.MaxInt32)
	c.flag(&l.Password)
	number(c, &l.Schema)
	c.array(l.Key[:])
	c.address(&l.Addr)
	number(c, &l.port)
}

// welcome is attached to the lobby's accept.
type welcome struct {
	heartbeatMS uint32
	public      netip.AddrPort
}

func (*welcome) opcode() netchan.Opcode { return opWelcome }
func (m *welcome) fields(c *codec) {
	number(c, &m.heartbeatMS)
	c.address(&m.public)
}

// announce is a host's heartbeat. The proof counts only the first time.
type announce struct {
	listing
	proof [proofSize]byte
}

func (*announce) opcode() netchan.Opcode { return opAnnounce }
func (m *announce) fields(c *codec) {
	m.listing.fields(c)
	c.array(m.proof[:])
}

type withdraw struct{}

func (*withdraw) opcode() netchan.Opcode { return opWithdraw }
func (*withdraw) fields(*codec)          {}

type challenge struct{ message [proofSize]byte }

func (*challenge) opcode() netchan.Opcode { return opChallenge }
func (m *challenge) fields(c *codec)      { c.array(m.message[:]) }

// listed answers a heartbeat, with the address that it came from.
type listed struct{ public netip.AddrPort }

func (*listed) opcode() netchan.Opcode { return opListed }
func (m *listed) fields(c *codec)      { c.address(&m.public) }

// list asks for the games that sort after a place.
type list struct {
	id     uint32
	filter Filter
	after  place
}

func (*list) opcode() netchan.Opcode { return opList }
func (m *list) fields(c *codec) {
	number(c, &m.id)
	m.filter.fields(c)
	m.after.fields(c)
}

func (f *Filter) fields(c *codec) {
	c.text(&f.Name)
	c.text(&f.User)
	c.text(&f.Map)
	c.text(&f.Search)
	number(c, &f.Schema)
	c.array(f.Key[:])
	c.flag(&f.Open)
}

// page is one datagram of the answer to a list. Each says where to go on from,
// so a loss costs only the pages after it.
type page struct {
	id    uint32
	index uint8
	games []listing
	next  place
	last  bool // of this answer
	end   bool // of the list
}

func (*page) opcode() netchan.Opcode { return opPage }
func (m *page) fields(c *codec) {
	number(c, &m.id)
	number(c, &m.index)
	m.next.fields(c)
	c.flag(&m.last)
	c.flag(&m.end)
	n := len(m.games)
	c.count(&n, netchan.MaxUnreliable/len(netchan.PublicKey{}))
	if c.reading && n > 0 {
		m.games = make([]listing, n)
	}
	for i := range m.games {
		m.games[i].fields(c)
	}
}

// attend is a player's heartbeat. Local is its address on its own LAN.
type attend struct {
	seat
	local netip.AddrPort
}

func (*attend) opcode() netchan.Opcode { return opAttend }
func (m *attend) fields(c *codec) {
	m.seat.fields(c)
	c.address(&m.local)
}

// seat names a client of the lobby: a player, or with no ticket, the host.
type seat struct {
	game   netchan.PublicKey
	ticket ticket
}

func (s *seat) fields(c *codec) {
	c.array(s.game[:])
	c.array(s.ticket[:])
}

// connect has a host punch towards the sender, or towards its relayed address.
type connect struct {
	token   nat.Token
	game    netchan.PublicKey
	relayed netip.AddrPort
}

func (*connect) opcode() netchan.Opcode { return opConnect }
func (m *connect) fields(c *codec) {
	c.array(m.token[:])
	c.array(m.game[:])
	c.address(&m.relayed)
}

type directions struct {
	host  netip.AddrPort
	relay nat.Credentials // zero if the lobby has none
}

func (*directions) opcode() netchan.Opcode { return opDirections }
func (m *directions) fields(c *codec) {
	c.address(&m.host)
	c.address(&m.relay.Server)
	c.text(&m.relay.Username)
	c.text(&m.relay.Password)
}

type refusalCode uint8

const (
	refusedNoGame refusalCode = iota + 1
	refusedFull
	refusedRelay
	refusedStranger
	refusedSecret
)

type refusal struct {
	token nat.Token
	code  refusalCode
}

func (*refusal) opcode() netchan.Opcode { return opRefusal }
func (m *refusal) fields(c *codec) {
	c.array(m.token[:])
	number(c, &m.code)
}

// punch tells its receiver to probe someone. Only members are told a local address and a session.
type punch struct {
	token         nat.Token
	public, local netip.AddrPort
	session       events.SessionID
}

func (*punch) opcode() netchan.Opcode { return opPunch }
func (m *punch) fields(c *codec) {
	c.array(m.token[:])
	c.address(&m.public)
	c.address(&m.local)
	number(c, &m.session)
}

type reach struct {
	token  nat.Token
	target events.SessionID
}

func (*reach) opcode() netchan.Opcode { return opReach }
func (m *reach) fields(c *codec) {
	c.array(m.token[:])
	number(c, &m.target)
}

// vouch asks a host whether both ends of a reach are in its game.
type vouch struct {
	reach
	asker ticket
}

func (*vouch) opcode() netchan.Opcode { return opVouch }
func (m *vouch) fields(c *codec) {
	m.reach.fields(c)
	c.array(m.asker[:])
}

// verdict fills in the other half of each end. It leaves both zero if the asker
// is not a member, and the ticket alone if the target is not.
type verdict struct {
	vouch
	askerSession events.SessionID
	targetTicket ticket
}

func (*verdict) opcode() netchan.Opcode { return opVerdict }
func (m *verdict) fields(c *codec) {
	m.vouch.fields(c)
	number(c, &m.askerSession)
	c.array(m.targetTicket[:])
}
