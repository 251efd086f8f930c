package lobby

import (
	"crypto/hmac"
	"crypto/sha256"
	"math"
	"slices"
	"strings"

	"github.com/tickwire/tickwire/netchan"
)

// These messages find seats in rooms. A host is the only authority on its seats,
// so the nodes need not agree on anything: they choose whom to ask, and the host decides.
//
//	host    advertise >, on each heartbeat and change; the node passes it to all as an advertisement
//	player  findSeats > < seatsFound, repeated until the search has ended
//	node    reserve to the host, through its node as a forwardedReserve; its reserved > to all as a forwardedReserved
//
// They came after the first release, whose readers ignore them. A lobby that knows them says so after its welcome.

const (
	// MaxParty is the most seats that one [Request] may ask for.
	MaxParty = 16
	// maxWord bounds a room's name and a seat's token, as a client's address does.
	maxWord = 48
)

// features follows the welcome of every lobby since the first release.
type features struct {
	welcome
	rooms bool
}

func (m *features) fields(c *codec) {
	m.welcome.fields(c)
	c.flag(&m.rooms)
}

// advert is what a host says of its rooms. It fits in one datagram, however many they are.
type advert struct {
	game string
	// load runs from 0 to the largest uint16.
	load      uint16
	canCreate bool
	vacancies []vacancy
}

func (a *advert) fields(c *codec) {
	c.text(&a.game)
	number(c, &a.load)
	c.flag(&a.canCreate)
	repeated(c, &a.vacancies, maxVacancies, func(v *vacancy) {
		number(c, &v.tags)
		c.count(&v.seats, MaxParty)
	})
}

// A hostProof shows that a host knows the lobby's secret. It is of no use without that host's key.
type hostProof [sha256.Size]byte

func newHostProof(secret string, host netchan.PublicKey) hostProof {
	mac := hmac.New(sha256.New, []byte(secret))
	mac.Write(host[:])
	return hostProof(mac.Sum(nil))
}

type advertise struct {
	advert
	proof hostProof
}

func (*advertise) opcode() netchan.Opcode { return opAdvertise }
func (m *advertise) fields(c *codec) {
	m.advert.fields(c)
	c.array(m.proof[:])
}

// advertisement is an advert on its way to the other nodes. Of two, the one with the higher stamp counts.
type advertisement struct {
	advert
	host  netchan.PublicKey
	stamp uint64
}

func (*advertisement) opcode() netchan.Opcode { return opAdvertisement }
func (m *advertisement) fields(c *codec) {
	m.advert.fields(c)
	c.array(m.host[:])
	number(c, &m.stamp)
}

// A requestID is a player's secret. A request that is repeated with the same one gets the same seats from a host.
type requestID [16]byte

// forHost returns the id by which one host knows the request, so that no host can answer for another.
func (id requestID) forHost(host netchan.PublicKey) requestID {
	sum := sha256.Sum256(append(id[:], host[:]...))
	return requestID(sum[:len(id)])
}

type findSeats struct {
	id    requestID
	game  string
	hosts Filter
	tags  tagList
	party int
	// failed are the hosts that this player could not get in to.
	failed []netchan.PublicKey
}

func (*findSeats) opcode() netchan.Opcode { return opFindSeats }
func (m *findSeats) fields(c *codec) {
	c.array(m.id[:])
	c.text(&m.game)
	m.hosts.fields(c)
	m.tags.fields(c)
	c.count(&m.party, MaxParty)
	c.require(m.party > 0)
	repeated(c, &m.failed, maxAttempts-1, func(host *netchan.PublicKey) { c.array(host[:]) })
}

type searchStatus uint8

const (
	statusSearching searchStatus = iota + 1
	statusThrottled
	statusSeated
	statusNoHost
	statusNoSeats
)

// seatsFound answers each findSeats. Only with statusSeated does it have a host and seats.
type seatsFound struct {
	id     requestID
	status searchStatus
	booking
}

func (*seatsFound) opcode() netchan.Opcode { return opSeatsFound }
func (m *seatsFound) fields(c *codec) {
	c.array(m.id[:])
	number(c, &m.status)
	m.booking.fields(c)
}

// A booking is some seats in one room.
type booking struct {
	host   netchan.PublicKey
	room   string
	tokens []string
}

func (b *booking) fields(c *codec) {
	c.array(b.host[:])
	c.text(&b.room)
	repeated(c, &b.tokens, MaxParty, c.text)
	c.require(len(b.tokens) == 0 || b.isValid())
}

// isValid reports whether a client's address can name the room and each seat.
func (b *booking) isValid() bool {
	return !notWord(b.room) && !slices.ContainsFunc(b.tokens, notWord)
}

func notWord(text string) bool {
	const allowed = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789-_"
	return text == "" || len(text) > maxWord || strings.Trim(text, allowed) != ""
}

// reserve asks a host for seats in a room that it has, or with create, in a new one if none will do.
type reserve struct {
	id     requestID
	tags   tagList
	party  int
	create bool
}

func (*reserve) opcode() netchan.Opcode { return opReserve }
func (m *reserve) fields(c *codec) {
	c.array(m.id[:])
	m.tags.fields(c)
	c.count(&m.party, MaxParty)
	c.require(m.party > 0)
	c.flag(&m.create)
}

// reserved answers a reserve. A refusal has no tokens.
type reserved struct {
	id requestID
	// create repeats the question's, and created says whether the host did make a room.
	create, created bool
	// busy means that the host was not asked, or did not look, because too many requests were waiting.
	busy bool
	booking
}

func (*reserved) opcode() netchan.Opcode { return opReserved }
func (m *reserved) fields(c *codec) {
	c.array(m.id[:])
	c.flag(&m.create)
	c.flag(&m.created)
	c.flag(&m.busy)
	m.booking.fields(c)
}

// forwardedReserve is a reserve on its way to the host's node.
type forwardedReserve struct {
	host netchan.PublicKey
	reserve
}

func (*forwardedReserve) opcode() netchan.Opcode { return opForwardedReserve }
func (m *forwardedReserve) fields(c *codec) {
	c.array(m.host[:])
	m.reserve.fields(c)
}

// forwardedReserved is a host's answer on its way to all nodes, since its own does not remember which one asked.
type forwardedReserved struct{ reserved }

func (*forwardedReserved) opcode() netchan.Opcode { return opForwardedReserved }

// scaleLoad maps a share from 0 to 1 on to an advert's load. What is not a number counts as fully loaded.
func scaleLoad(share float64) uint16 {
	if math.IsNaN(share) {
		return math.MaxUint16
	}
	return uint16(min(max(share, 0), 1) * math.MaxUint16)
}
