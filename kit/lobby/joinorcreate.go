package lobby

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"time"

	"github.com/tickwire/tickwire"
	"github.com/tickwire/tickwire/kit/internal/roomerr"
	"github.com/tickwire/tickwire/netchan"
	"github.com/tickwire/tickwire/netchan/socket"
)

const (
	// searchTimeout ends a search for seats in which the lobby answers, but no host does.
	searchTimeout = 30 * time.Second
	// maxAttempts is how many times one call reserves seats that it then can't get to.
	maxAttempts = 4
	// entryTimeout bounds the wait of [Enter] for one host, also if the client would go on trying.
	entryTimeout = seatHold
)

// A Request describes the seats that [JoinOrCreate] and [Enter] are to find.
type Request struct {
	// Game is the name under which the hosts offer their rooms.
	Game string
	// Tags are what the room must have, such as a mode or a map, and what a new room is made with.
	// There may be 8, of 256 bytes in all. Default: any room of the game.
	Tags map[string]string
	// HostFilter selects among the entries of the game's hosts. Default: all of them.
	HostFilter Filter
	// Party is how many seats to reserve in the one room, up to [MaxParty]. Default 1.
	Party int

	// Invitation takes a seat that the party's leader has reserved; see [Route.Invitations].
	// The other fields are then ignored.
	Invitation string
}

// JoinOrCreate reserves seats in a room that has them, or asks the least loaded host to create one, and finds a path to
// that host as [Join] does. If there is no path, it tries another host. The seats are held for 15 s, so connect at
// once. The route is private, as with [Config.Private].
//
// The error is one of [Join]'s errors, [ErrNoSeats], [ErrThrottled], or [ErrNoAnswer] if the hosts stay silent. It is
// [ErrNotFound] if no host offers the game, and matches [ErrVersion] if the lobby is of the first release.
func JoinOrCreate(ctx context.Context, cfg Config, request Request) (*Route, error) {
	return findRoom(ctx, cfg, request, func(*Route) error { return nil })
}

// Enter is like [JoinOrCreate], but also connects. If a host dies, drains or loses the seat before it admits the
// player, Enter tries another. For each host, it applies the route to a copy of config, passes that to newClient, and
// ticks the client until the host admits it. The returned client is connected: continue with its Run, Frame or Tick.
//
// The error may also be that of newClient, or of the last client.
func Enter(ctx context.Context, cfg Config, request Request, config tickwire.ClientConfig,
	newClient func(tickwire.ClientConfig) (*tickwire.Client, error),
) (*tickwire.Client, *Route, error) {
	var client *tickwire.Client
	route, err := findRoom(ctx, cfg, request, func(route *Route) (err error) {
		routed := config
		route.Apply(&routed)
		client, err = newClient(routed)
		if err != nil {
			return err
		}
		if err := awaitEntry(ctx, client); err != nil {
			_ = client.Close() // the first error is the one to report
			return err
		}
		return nil
	})
	if err != nil {
		return nil, nil, err
	}
	return client, route, nil
}

func awaitEntry(ctx context.Context, client *tickwire.Client) error {
	ticker := time.NewTicker(pollInterval)
	defer ticker.Stop()
	for began := time.Now(); time.Since(began) < entryTimeout; {
		if err := client.Frame(time.Now()); err != nil || client.Connected() {
			return err
		}
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-ticker.C:
		}
	}
	return fmt.Errorf("lobby: %w, after %v", netchan.ErrNoAnswer, entryTimeout)
}

// lentSocket outlives the attempts that fail. Only the route that the call returns may close it.
type lentSocket struct {
	socket.Socket
	isGiven bool
}

func (s *lentSocket) Close() error {
	if !s.isGiven {
		return nil
	}
	return s.Socket.Close()
}

// findRoom reserves seats and finds a path to them, until enter succeeds with one.
func findRoom(ctx context.Context, cfg Config, request Request, enter func(*Route) error) (*Route, error) {
	cfg.Private = true
	first, err := newVisit(ctx, cfg, Filter{})
	if err != nil {
		return nil, err
	}
	first.link.isPatient = true
	a := &roomAttempts{config: cfg, sock: &lentSocket{Socket: first.sock}, link: first.link}
	var route *Route
	if err = a.prepare(request); err == nil {
		route, err = a.run(ctx, enter)
	}
	if err != nil {
		first.close()
		return nil, err
	}
	a.sock.isGiven = true
	return route, nil
}

// roomAttempts is the state of one call, over all the hosts that it tries.
type roomAttempts struct {
	config Config
	sock   *lentSocket
	link   *uplink // one that has yet to connect, which each attempt copies

	request   findSeats
	isInvited bool
	seats     booking
}

func (a *roomAttempts) prepare(request Request) (err error) {
	switch {
	case len(a.link.lobbies) == 0:
		return fmt.Errorf("%w: finding a room needs a lobby", ErrInvalid)
	case request.Invitation != "":
		a.isInvited = true
		a.seats, err = parseInvitation(request.Invitation)
		return err
	case request.Game == "":
		return fmt.Errorf("%w: the request names no game", ErrInvalid)
	case request.Party < 0 || request.Party > MaxParty:
		return fmt.Errorf("%w: a party of %d; want 1 to %d", ErrInvalid, request.Party, MaxParty)
	}
	a.link.needsRooms = true
	a.request = findSeats{game: request.Game, hosts: request.HostFilter, party: max(request.Party, 1)}
	a.request.tags, err = newTagList(request.Tags)
	return cmp.Or(err, checkTexts(request.Game), request.HostFilter.check())
}

func (a *roomAttempts) run(ctx context.Context, enter func(*Route) error) (*Route, error) {
	var failure error
	for {
		// A lobby starts only one punch for each connection, so each attempt has its own.
		link := *a.link
		v := &visit{a.config, a.sock, &link}
		if err := a.reserve(ctx, v); err != nil {
			v.close()
			return nil, errors.Join(err, failure)
		}
		a.link.current = link.current
		route, err := a.reach(ctx, v, enter)
		if err == nil || a.isInvited || !isHostsFault(err) || len(a.request.failed) == maxAttempts-1 {
			return route, err
		}
		a.request.failed, failure = append(a.request.failed, a.seats.host), err
	}
}

func (a *roomAttempts) reserve(ctx context.Context, v *visit) error {
	if a.isInvited {
		return nil
	}
	rand.Read(a.request.id[:])
	seeker := &seeker{link: v.link, request: &a.request}
	err := v.await(ctx, seeker)
	a.seats = seeker.answer.booking
	return err
}

func (a *roomAttempts) reach(ctx context.Context, v *visit, enter func(*Route) error) (*Route, error) {
	route, err := v.join(ctx, Filter{Key: a.seats.host})
	if err != nil {
		return nil, err
	}
	route.Room, route.member.seats = a.seats.room, a.seats
	if err := enter(route); err != nil {
		_ = route.Socket.Close() // it leaves the lent socket open, and can't fail
		return nil, err
	}
	return route, nil
}

// isHostsFault reports whether another host might let in a player whom one did not.
func isHostsFault(err error) bool {
	for _, cause := range []error{
		ErrNotFound, ErrNoPath, roomerr.ErrNoRoom, roomerr.ErrNoSeat,
		netchan.ErrNoAnswer, netchan.ErrTimeout, netchan.ErrShutdown, netchan.ErrDraining, netchan.ErrServerFull, netchan.ErrKeyMismatch,
	} {
		if errors.Is(err, cause) {
			return true
		}
	}
	return false
}

// seeker repeats a request for seats until the lobby's search has ended.
type seeker struct {
	link              *uplink
	request           *findSeats
	answer            seatsFound
	nextAsk, deadline time.Time
}

func (*seeker) fromOther(time.Time, socket.Packet) {}

func (s *seeker) fromLobby(_ time.Time, m message) {
	answer, ok := m.(*seatsFound)
	if ok && answer.id == s.request.id && (answer.status != statusSeated || len(answer.tokens) == s.request.party) {
		s.answer = *answer
	}
}

func (s *seeker) advance(now time.Time) (bool, error) {
	s.deadline = cmp.Or(s.deadline, now.Add(searchTimeout))
	switch status, game := s.answer.status, s.request.game; {
	case status == statusSeated:
		return true, nil
	case status == statusNoHost:
		return false, fmt.Errorf("%w: no host offers rooms of %q (hosts: %s)", ErrNotFound, game, s.request.hosts)
	case status == statusNoSeats:
		return false, fmt.Errorf("%w for a party of %d in %q, with the tags %v", ErrNoSeats, s.request.party, game, s.request.tags.asMap())
	case now.After(s.deadline) && status == statusThrottled:
		return false, ErrThrottled
	case now.After(s.deadline) && status == 0:
		return false, fmt.Errorf("%w: %w", ErrNoLobby, cmp.Or(s.link.err, ErrNoAnswer))
	case now.After(s.deadline):
		return false, fmt.Errorf("lobby: %w from the hosts of %q", ErrNoAnswer, game)
	case !s.link.connected:
		s.nextAsk = now
	case !now.Before(s.nextAsk):
		s.nextAsk = now.Add(retryInterval)
		s.link.send(now, s.request)
	}
	return false, s.link.exhausted()
}
