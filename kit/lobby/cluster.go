package lobby

import (
	"net/netip"
	"time"

	"github.com/tickwire/tickwire/netchan"
)

// A Cluster connects the nodes of one lobby; package natscluster has one. Nodes
// trust each other. No method may block, and each may lose, repeat or reorder
// what it is given: heartbeats and retries make up for that. Put and Send may keep their bytes.
// The interface will gain no methods.
type Cluster interface {
	// Node returns this node's name: unique in the cluster, and at most [MaxText] bytes.
	Node() string
	// Put hands a game's record to every other node, and stores it, in place of
	// the last one with that key, for nodes that start in the next three heartbeats.
	Put(game netchan.PublicKey, record []byte)
	// Send hands a message to one node, or if that is "", to every other.
	Send(node string, message []byte)
	// Receive returns the records and messages that have arrived since the last call.
	Receive() [][]byte
}

// clusterHeader, the version and an opcode begin what nodes store and send.
const clusterHeader = "twnode"

func betweenNodes(op netchan.Opcode) message {
	switch op {
	case opRecord:
		return new(record)
	case opSummons:
		return new(summons)
	case opInquiry:
		return new(inquiry)
	case opRuling:
		return new(ruling)
	case opAdvertisement:
		return new(advertisement)
	case opForwardedReserve:
		return new(forwardedReserve)
	case opForwardedReserved:
		return new(forwardedReserved)
	}
	return nil
}

// record is a game as of one heartbeat. Of two, the one with the higher stamp
// counts. Each node expires it by its own clock.
type record struct {
	listing
	node   string // the one that its host talks to
	stamp  uint64
	lifeMS uint16
	gone   bool
}

func (*record) opcode() netchan.Opcode { return opRecord }
func (m *record) fields(c *codec) {
	m.listing.fields(c)
	c.text(&m.node)
	number(c, &m.stamp)
	number(c, &m.lifeMS)
	c.flag(&m.gone)
}

// summons is a punch on its way to the node that has its receiver.
type summons struct {
	to    seat
	punch punch
}

func (*summons) opcode() netchan.Opcode { return opSummons }
func (m *summons) fields(c *codec) {
	m.to.fields(c)
	m.punch.fields(c)
}

// inquiry is a vouch on its way to the host's node.
type inquiry struct {
	game  netchan.PublicKey
	vouch vouch
}

func (*inquiry) opcode() netchan.Opcode { return opInquiry }
func (m *inquiry) fields(c *codec) {
	c.array(m.game[:])
	m.vouch.fields(c)
}

// ruling is a verdict on its way to all nodes, since none knows where a member is.
type ruling struct {
	game    netchan.PublicKey
	verdict verdict
}

func (*ruling) opcode() netchan.Opcode { return opRuling }
func (m *ruling) fields(c *codec) {
	c.array(m.game[:])
	m.verdict.fields(c)
}

// publish lists or unlists a game on every node. It returns false if there is no room.
func (s *Server) publish(game listing, gone bool) bool {
	r := &record{
		listing: game, node: s.node, gone: gone,
		stamp:  s.games.stamp(s.now, game.Key),
		lifeMS: uint16((missedHeartbeats * s.config.Heartbeat).Milliseconds()),
	}
	if !s.games.put(s.now, r) {
		return false
	}
	if s.config.Cluster != nil {
		s.config.Cluster.Put(game.Key, frame(clusterHeader, r))
	}
	return true
}

// everyNode is an address for post.
const everyNode = ""

func (s *Server) post(node string, m message) {
	if node == s.node || node == everyNode {
		s.fromNode(m)
	}
	if node != s.node && s.config.Cluster != nil {
		s.config.Cluster.Send(node, frame(clusterHeader, m))
	}
}

func (s *Server) readCluster() {
	for _, data := range s.config.Cluster.Receive() {
		if version, other := otherVersion(clusterHeader, data); other && !s.warned {
			s.warned = true
			s.config.Logger.Warn("a node speaks another version of the lobby's protocol; its games are not listed here",
				"theirs", version, "ours", protocolVersion)
		}
		s.fromNode(unframe(clusterHeader, data, betweenNodes))
	}
}

func (s *Server) fromNode(m message) {
	switch m := m.(type) {
	case *record:
		if !s.games.put(s.now, m) {
			s.dropped++
		}
	case *summons:
		if c := s.seats[m.to]; c != nil {
			// A private address is of use only behind the same router, and is nobody else's business.
			punch := m.punch
			if punch.public.Addr() != c.peer.Addr().Addr() {
				punch.local = netip.AddrPort{}
			}
			s.send(c, &punch)
		}
	case *inquiry:
		// A host of rooms vouches for nobody, and keeps its rate for reservations.
		if host := s.seats[seat{game: m.game}]; host != nil && !host.offersRooms && host.vouches.AllowN(s.now, 1) {
			s.send(host, &m.vouch)
		} else if host != nil {
			s.dropped++
		}
	case *ruling:
		s.introduce(m.game, &m.verdict)
	case *advertisement:
		if game := s.games.find(m.host); game != nil {
			s.roomHosts.put(m, s.now, s.now.Add(time.Duration(game.lifeMS)*time.Millisecond))
		}
	case *forwardedReserve:
		s.forwardReserve(m)
	case *forwardedReserved:
		s.takeAnswer(&m.reserved)
	default:
		s.dropped++
	}
}

// introduce tells each end of a reach about the other, if that other is on this node.
func (s *Server) introduce(game netchan.PublicKey, v *verdict) {
	asker, target := seat{game, v.asker}, seat{game, v.targetTicket}
	if v.asker == (ticket{}) {
		return
	}
	if v.targetTicket == (ticket{}) {
		if c := s.seats[asker]; c != nil {
			if v.askerSession == 0 {
				s.strangers.charge(s.now, c)
			}
			s.send(c, &refusal{v.token, refusedStranger})
		}
		return
	}
	if c := s.seats[asker]; c != nil {
		s.post(everyNode, &summons{target, punch{v.token, c.peer.Addr(), c.local, v.askerSession}})
	}
	if c := s.seats[target]; c != nil {
		s.post(everyNode, &summons{asker, punch{v.token, c.peer.Addr(), c.local, v.target}})
	}
}
