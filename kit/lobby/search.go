package lobby

import (
	"bytes"
	"cmp"
	"math"
	"net/netip"
	"slices"
	"time"

	"github.com/tickwire/tickwire/netchan"
)

const (
	// hostPatience is how long a host may take to answer before the next is asked.
	hostPatience = 1500 * time.Millisecond
	// reserveRetry spaces the repeats of a request to a host.
	reserveRetry = 400 * time.Millisecond
	// One search asks at most maxAsked hosts for a seat in a room that they have, and as many to make one.
	maxAsked = 8
	// For each burstShare of seats that a node has sent to a host, and that the host's advert may not show yet, it takes the
	// load to be shareLoad higher, which is a tenth of the scale. A smaller share would split a few players over several rooms.
	burstShare = 64
	shareLoad  = math.MaxUint16 / 10
)

// A search is a node's work on one findSeats. It has no timer: the player's repeats and the hosts' answers advance it.
type search struct {
	request findSeats
	tags    tagBits
	result  seatsFound

	// The hosts that were asked for a room that they have, and those that were asked to make one.
	askedForSeats, askedToCreate []netchan.PublicKey
	// inconclusive is set if one of them was silent or busy.
	inconclusive bool

	// question is the request that waits for an answer, or nil.
	question          *forwardedReserve
	payer             netip.Addr
	batch             *seatBatch // that counts the question's seats
	deadline, nextAsk time.Time
}

func (s *Server) findSeats(c *client, m *findSeats) bool {
	if c.hosts() || s.scanned >= scanBudget {
		return false
	}
	if c.search == nil || c.search.request.id != m.id {
		s.dropQuestion(c)
		c.search = &search{request: *m, tags: bitsOf(m.tags.asMap()), result: seatsFound{id: m.id, status: statusSearching}}
	}
	s.advanceSearch(c)
	s.send(c, &c.search.result)
	return true
}

func (s *Server) advanceSearch(c *client) {
	search := c.search
	if search.result.status != statusSearching && search.result.status != statusThrottled {
		return
	}
	if search.question != nil && !s.now.Before(search.deadline) {
		if h := s.roomHosts.byKey[search.question.host]; h != nil {
			h.silent = true
		}
		search.inconclusive = true
		s.dropQuestion(c)
	}
	if search.question == nil {
		search.result.status = s.nextQuestion(c)
	}
	if search.question == nil || s.now.Before(search.nextAsk) {
		return
	}
	search.nextAsk, s.questions[search.question.id] = s.now.Add(reserveRetry), c
	if game := s.games.find(search.question.host); game != nil {
		s.post(game.node, search.question)
	}
}

// nextQuestion chooses the next host to ask, and charges the player's address for the most that can come of it.
func (s *Server) nextQuestion(c *client) searchStatus {
	search, ip := c.search, c.peer.Addr().Addr()
	host, create, anyMatched := s.chooseHost(search)
	switch {
	case host == nil && (search.inconclusive || s.isWarmingUp()):
		// The player's next repeat starts again.
		search.askedForSeats, search.askedToCreate, search.inconclusive = nil, nil, false
		return statusSearching
	case !anyMatched && s.now.Before(s.roomHosts.awaited[search.request.game]):
		return statusSearching
	case !anyMatched:
		return statusNoHost
	case host == nil:
		return statusNoSeats
	case !s.quota.allows(s.now, ip):
		return statusThrottled
	}
	request := &search.request
	cost := questionCost + request.party*seatCost
	if create {
		cost += roomCost
		search.askedToCreate = append(search.askedToCreate, host.host)
	} else {
		search.askedForSeats = append(search.askedForSeats, host.host)
	}
	s.quota.charge(s.now, ip, cost)
	search.question = &forwardedReserve{host.host, reserve{request.id.forHost(host.host), request.tags, request.party, create}}
	search.batch = host.countSeats(s.now, request.party)
	search.payer, search.deadline, search.nextAsk = ip, s.now.Add(hostPatience), s.now
	return statusSearching
}

// isWarmingUp reports whether this node is so new that it may not have heard every host's advert.
func (s *Server) isWarmingUp() bool { return s.now.Sub(s.started) < s.config.Heartbeat*3/2 }

// A candidate is a host that a search could ask next.
type candidate struct {
	*roomHost
	create bool
	// suspect is set if the host was silent, or has failed this player.
	suspect bool
}

// compare puts the better candidate first. Nodes that have the same adverts choose the same host, so racing players meet there.
func (a candidate) compare(b candidate) int {
	return cmp.Or(
		falseFirst(a.suspect, b.suspect), falseFirst(a.create, b.create),
		cmp.Compare(a.expectedLoad(), b.expectedLoad()), bytes.Compare(a.host[:], b.host[:]),
	)
}

func falseFirst(a, b bool) int {
	switch {
	case a == b:
		return 0
	case b:
		return -1
	}
	return 1
}

// chooseHost returns the best host that is left to ask, or nil, and whether any host matches the request at all.
func (s *Server) chooseHost(search *search) (host *roomHost, create, anyMatched bool) {
	request := &search.request
	match := request.hosts.matcher()
	var best candidate
	for h := range s.roomHosts.byGame[request.game] {
		s.scanned++
		game := s.games.find(h.host)
		if game == nil || !match.matches(&game.Game, game.searchText) {
			continue
		}
		anyMatched = true
		next := candidate{roomHost: h, suspect: h.silent || slices.Contains(request.failed, h.host)}
		switch {
		case slices.Contains(search.askedToCreate, h.host):
			continue
		case mayAsk(search.askedForSeats, h) && h.mayHaveSeats(search.tags, request.party):
		case mayAsk(search.askedToCreate, h) && h.canCreate:
			next.create = true
		default:
			continue
		}
		if best.roomHost == nil || next.compare(best) < 0 {
			best = next
		}
	}
	return best.roomHost, best.create, anyMatched
}

func mayAsk(asked []netchan.PublicKey, h *roomHost) bool {
	return len(asked) < maxAsked && !slices.Contains(asked, h.host)
}

// takeAnswer applies a host's answer, if a player of this node waits for it.
func (s *Server) takeAnswer(m *reserved) {
	c := s.questions[m.id]
	if c == nil {
		return
	}
	search, question := c.search, c.search.question
	seated := len(m.tokens) == question.party
	// A host may be asked first for a room that it has and then to make one, and its first refusal may come twice.
	if m.host != question.host || !seated && m.create != question.create {
		return
	}
	if h := s.roomHosts.byKey[m.host]; h != nil {
		h.silent = false
	}
	s.dropQuestion(c)
	if question.create && !m.created {
		s.quota.charge(s.now, search.payer, -roomCost)
	}
	if !seated {
		s.quota.charge(s.now, search.payer, -question.party*seatCost)
		search.batch.seats -= question.party
	}
	switch {
	case seated:
		search.result.status, search.result.booking = statusSeated, m.booking
	case m.busy:
		search.inconclusive = true
		return // the player's next repeat goes on
	default:
		s.advanceSearch(c)
	}
	if search.question == nil {
		s.send(c, &search.result)
	}
}

// dropQuestion stops waiting for a host. Any seats that it has reserved lapse by themselves.
func (s *Server) dropQuestion(c *client) {
	if c.search == nil || c.search.question == nil {
		return
	}
	if id := c.search.question.id; s.questions[id] == c {
		delete(s.questions, id)
	}
	c.search.question = nil
}
