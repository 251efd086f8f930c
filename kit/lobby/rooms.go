package lobby

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/tickwire/tickwire/netchan"
)

const (
	// seatHold is how long a reserved seat waits for its player.
	seatHold = 15 * time.Second
	// A request that is repeated within repeatWindow gets the same seats. That leaves time to take them.
	repeatWindow = 10 * time.Second
	// advertInterval is the least time between two adverts.
	advertInterval = 250 * time.Millisecond
	// maxWaitingRequests bounds those that a host has yet to look at. The lobby is told that it is busy.
	maxWaitingRequests = 512
)

// Rooms gives [Host.OfferRooms] access to the rooms of one host. Package roomhost implements it for kit/rooms. Calls
// come one at a time, and may block. The names of rooms and the tokens of seats go into a client's address; see
// [tickwire.SplitAddr]. The interface will gain no methods.
type Rooms interface {
	// Status describes the rooms as they are now.
	Status() RoomsStatus
	// Reserve reserves seats in a room for the time hold, either all of them or none. It returns a token for each.
	Reserve(room string, seats int, hold time.Duration) (tokens []string, err error)
	// Create creates a room with the tags and reserves seats in it, or does neither. The tags come from a player, and
	// are untrusted.
	Create(tags map[string]string, seats int, hold time.Duration) (room string, tokens []string, err error)
}

// RoomsStatus describes the rooms of a host.
type RoomsStatus struct {
	// Open are the rooms to which players may be sent.
	Open      []Room
	CanCreate bool
	// Draining means that the lobby sends the host no players, whatever the fields above say.
	Draining bool
	// Load runs from 0 to 1. The host with the least is asked to make the next room.
	Load float64
	// Players and MaxPlayers are shown in the host's entry.
	Players, MaxPlayers int
}

// A Room is one of [RoomsStatus].
type Room struct {
	Name string
	Tags map[string]string
	// Free are the seats that are neither taken nor reserved.
	Free int
}

// roomOffer is what a host's socket and [Host.OfferRooms] share, under the host's lock.
type roomOffer struct {
	requests chan waitingRequest
	answers  []*reserved

	advert     advertise
	isDue      bool
	nextAdvert time.Time
	refused    bool
}

type waitingRequest struct {
	*reserve
	arrived time.Time
}

// OfferRooms is used instead of [Host.Announce] for a host of rooms. It lists the host, and reserves seats for players
// who call [JoinOrCreate] for this game. The key is the one that the rooms' servers use. It blocks until ctx ends, and
// then stops offering seats and returns nil. The error matches [ErrInvalid].
func (h *Host) OfferRooms(ctx context.Context, game string, key netchan.Key, rooms Rooms) error {
	status := rooms.Status()
	offer, err := h.startOffer(game, key)
	if err != nil {
		return err
	}
	seater := seater{host: h, rooms: rooms, recent: map[requestID]recentAnswer{}}
	h.setStatus(status)
	ticker := time.NewTicker(advertInterval)
	defer ticker.Stop()
	for {
		select {
		case <-ctx.Done():
			h.stopOffer()
			return nil
		case <-ticker.C:
			h.setStatus(rooms.Status())
			seater.forget()
		case request := <-offer.requests:
			h.queueAnswer(seater.answer(request))
		}
	}
}

func (h *Host) startOffer(game string, key netchan.Key) (*roomOffer, error) {
	h.mu.Lock()
	defer h.mu.Unlock()
	switch {
	case game == "" || key.Public() == netchan.PublicKey{} || len(h.link.lobbies) == 0:
		return nil, fmt.Errorf("%w: offering rooms needs a game's name, a key and a lobby", ErrInvalid)
	case h.game.Key != netchan.PublicKey{}:
		return nil, fmt.Errorf("%w: the host has been announced already", ErrInvalid)
	case !validText(game):
		return nil, checkTexts(game)
	}
	h.key, h.game.Key, h.link.needsRooms = key, key.Public(), true
	h.offer = &roomOffer{
		requests: make(chan waitingRequest, maxWaitingRequests),
		advert:   advertise{advert{game: game}, newHostProof(h.roomSecret, key.Public())},
	}
	return h.offer, nil
}

func (h *Host) stopOffer() {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.offer.advert.canCreate, h.offer.advert.vacancies, h.offer.isDue = false, nil, true
}

func (h *Host) setStatus(status RoomsStatus) {
	if status.Draining {
		status.Open, status.CanCreate = nil, false
	}
	load, vacancies := scaleLoad(status.Load), summarize(status.Open)
	h.mu.Lock()
	defer h.mu.Unlock()
	h.game.Players, h.game.MaxPlayers = status.Players, status.MaxPlayers
	a := &h.offer.advert
	if a.load != load || a.canCreate != status.CanCreate || !slices.Equal(a.vacancies, vacancies) {
		a.load, a.canCreate, a.vacancies, h.offer.isDue = load, status.CanCreate, vacancies, true
	}
}

func (h *Host) queueAnswer(answer *reserved) {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.offer.answers = append(h.offer.answers, answer)
}

func (h *Host) roomsRefused() {
	if h.offer != nil && !h.offer.refused {
		h.offer.refused = true
		h.log.Warn("the lobby sends no players to these rooms", "reason", ErrSecret)
	}
}

// lastTick returns the time at which the socket was last read.
func (h *Host) lastTick() time.Time {
	h.mu.Lock()
	defer h.mu.Unlock()
	return h.now
}

// enqueue hands a request to [Host.OfferRooms], since making a room may take longer than a read of the socket should.
func (o *roomOffer) enqueue(now time.Time, m *reserve) {
	select {
	case o.requests <- waitingRequest{m, now}:
	default:
		o.answers = append(o.answers, &reserved{id: m.id, create: m.create, busy: true})
	}
}

// flush sends the answers that are ready, and the advert if it is due.
func (o *roomOffer) flush(now time.Time, link *uplink, listed bool) {
	for _, answer := range o.answers {
		link.send(now, answer)
	}
	o.answers = nil
	if listed && o.isDue && !now.Before(o.nextAdvert) {
		o.isDue, o.nextAdvert = false, now.Add(advertInterval)
		link.send(now, &o.advert)
	}
}

// A seater answers requests one at a time, so those that race fill a room before the next is made.
type seater struct {
	host   *Host
	rooms  Rooms
	recent map[requestID]recentAnswer
}

type recentAnswer struct {
	reserved
	given time.Time
}

func (s *seater) answer(request waitingRequest) *reserved {
	now, status := s.host.lastTick(), s.rooms.Status()
	answer := reserved{id: request.id, create: request.create}
	recent, isRepeat := s.recent[request.id]
	switch {
	case status.Draining: // even a repeat is refused, since its seats no longer lead anywhere
	case isRepeat:
		answer.created, answer.booking = recent.created, recent.booking
	case now.Sub(request.arrived) >= hostPatience:
		answer.busy = true // the lobby has asked another host by now
	default:
		answer.booking, answer.created = s.seat(request.reserve, status)
		if answer.tokens != nil {
			s.recent[request.id] = recentAnswer{answer, now}
		}
	}
	return &answer
}

// seat reserves seats in the fullest room that has them, or else in a new one.
func (s *seater) seat(request *reserve, status RoomsStatus) (seats booking, created bool) {
	var fitting []Room
	for _, room := range status.Open {
		if room.Free >= request.party && request.tags.within(room.Tags) {
			fitting = append(fitting, room)
		}
	}
	slices.SortFunc(fitting, func(a, b Room) int { return cmp.Or(cmp.Compare(a.Free, b.Free), cmp.Compare(a.Name, b.Name)) })
	for _, room := range fitting {
		// A room can fill or close at any moment.
		if tokens, err := s.rooms.Reserve(room.Name, request.party, seatHold); err == nil {
			return s.checked(room.Name, tokens, request.party), false
		}
	}
	if !request.create || !status.CanCreate {
		return booking{}, false
	}
	name, tokens, err := s.rooms.Create(request.tags.asMap(), request.party, seatHold)
	if err != nil {
		s.host.log.Debug("no room was made for the lobby", "reason", err)
		return booking{}, false
	}
	return s.checked(name, tokens, request.party), true
}

// checked returns a booking, or none if the wire could not carry it.
func (s *seater) checked(room string, tokens []string, party int) booking {
	seats := booking{room: room, tokens: tokens}
	if len(tokens) != party || !seats.isValid() {
		s.host.log.Error("a reservation has a bad name or bad tokens", "room", room, "tokens", len(tokens), "seats", party)
		return booking{}
	}
	return seats
}

func (s *seater) forget() {
	now := s.host.lastTick()
	maps.DeleteFunc(s.recent, func(_ requestID, r recentAnswer) bool { return now.Sub(r.given) >= repeatWindow })
}
