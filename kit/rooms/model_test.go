package rooms_test

import (
	"flag"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/tickwire/tickwire"
	"github.com/tickwire/tickwire/kit/rooms"
	"github.com/tickwire/tickwire/netchan"
)

var seeds = flag.Int("seeds", 4, "how many random histories to check against the model")

// The model counts in turns. A turn has one action, and is long enough for all that follows from it.
// Timeouts end in the quiet middle of a turn, so the model need not know on which tick anything happens.
const (
	turn          = time.Second
	modelRooms    = 3
	modelSeats    = 3
	emptyTurns    = 3
	turnsInASeed  = 150
	overAHalfTurn = turn * 6 / 10
)

// A modelRoom is a room as plain maps.
type modelRoom struct {
	rooms.Spec
	players map[*player]bool
	tokens  map[string]int // the last turn of each
	// lastUsed is when it last had a seat taken, in tenths of a turn.
	lastUsed int
}

type model struct {
	*rig
	dice   *rand.Rand
	turn   int
	rooms  map[string]*modelRoom
	issued map[string][]string // every token so far, by room
}

func TestSeatsAndRoomsFollowTheModel(t *testing.T) {
	outcomes := map[error]int{}
	for seed := range *seeds {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			m := &model{dice: rand.New(rand.NewPCG(uint64(seed), 0)), rooms: map[string]*modelRoom{}, issued: map[string][]string{}}
			m.rig = newRig(t, rooms.Config{MaxRooms: modelRooms, Seats: modelSeats, EmptyTimeout: emptyTurns*turn + overAHalfTurn})
			m.step()
			for m.turn = range turnsInASeed {
				end := m.now.Add(turn - interval/2)
				outcomes[m.act()]++
				m.until("the turn is over", func() bool { return m.now.After(end) })
				m.passTime()
				m.check()
			}
		})
	}
	for _, outcome := range []error{nil, netchan.ErrServerFull, rooms.ErrTooManyRooms, rooms.ErrNoRoom, rooms.ErrNoSeat} {
		require.Positive(t, outcomes[outcome], "no action ended with %v", outcome)
	}
}

func pick[T any](dice *rand.Rand, from []T) (item T) {
	if len(from) == 0 {
		return item
	}
	return from[dice.IntN(len(from))]
}

// act does one random thing to both, and returns the outcome that they agree on.
func (m *model) act() error {
	name := fmt.Sprint("room", m.dice.IntN(modelRooms+1))
	recent := m.issued[name][max(len(m.issued[name])-3, 0):]
	switch m.dice.IntN(12) {
	case 0, 1:
		return m.connect(name, "")
	case 2, 3, 4:
		return m.connect(name, pick(m.dice, recent))
	case 5, 6, 7:
		return m.reserve(name)
	case 8:
		m.release(name, pick(m.dice, recent))
	case 9, 10:
		m.leave(name)
	default:
		m.closeRoom(name)
	}
	return nil
}

func (m *model) add(spec rooms.Spec) *modelRoom {
	m.rooms[spec.Name] = &modelRoom{Spec: spec, players: map[*player]bool{}, tokens: map[string]int{}}
	return m.rooms[spec.Name]
}

func (r *modelRoom) taken() int { return len(r.players) + len(r.tokens) }

func (m *model) connect(name, token string) (want error) {
	r := m.rooms[name]
	switch {
	case r == nil && token != "":
		want = rooms.ErrNoRoom
	case r == nil && len(m.rooms) == modelRooms:
		want = rooms.ErrTooManyRooms
	case r == nil:
		r = m.add(rooms.Spec{Name: name, Seats: modelSeats})
	case r.tokens[token] > 0:
		delete(r.tokens, token)
	case r.Private:
		want = rooms.ErrNoSeat
	case r.taken() == r.Seats:
		want = netchan.ErrServerFull
	}
	isClassic := m.dice.IntN(3) == 0
	p := m.try(tickwire.JoinAddr("", name, token)[1:], classic(isClassic))
	switch {
	case want == nil:
		require.NoError(m.t, p.err, "turn %d", m.turn)
		r.players[p] = true
	case isClassic:
		require.ErrorIs(m.t, p.err, netchan.ErrRejected, "turn %d", m.turn)
		require.ErrorContains(m.t, p.err, want.Error(), "turn %d", m.turn)
	default:
		require.ErrorIs(m.t, p.err, want, "turn %d", m.turn)
	}
	return want
}

func (m *model) reserve(name string) (want error) {
	spec := rooms.Spec{Name: name, Seats: 1 + m.dice.IntN(4), Private: m.dice.IntN(3) == 0, Keep: m.dice.IntN(8) == 0}
	seats, create, turns := 1+m.dice.IntN(3), m.dice.IntN(4) > 0, 1+m.dice.IntN(12)
	r := m.rooms[name]
	switch {
	case r == nil && !create:
		want = rooms.ErrNoRoom
	case r == nil && seats > spec.Seats, r != nil && r.taken()+seats > r.Seats:
		want = netchan.ErrServerFull
	case r == nil && len(m.rooms) == modelRooms:
		want = rooms.ErrTooManyRooms
	case r == nil:
		r = m.add(spec)
	}
	tokens, err := m.host.Reserve(rooms.Reservation{Room: spec, Create: create, Seats: seats, Hold: time.Duration(turns)*turn + overAHalfTurn})
	require.ErrorIs(m.t, err, want, "turn %d", m.turn)
	if want == nil {
		require.Len(m.t, tokens, seats)
	}
	for _, token := range tokens {
		r.tokens[token], m.issued[name] = m.turn+turns, append(m.issued[name], token)
	}
	return want
}

func (m *model) release(name, token string) {
	m.host.Release(name, token)
	if r := m.rooms[name]; r != nil && r.tokens[token] > 0 {
		delete(r.tokens, token)
		r.lastUsed = 10 * m.turn
	}
}

// leave has a player of the room say goodbye, or be kicked.
func (m *model) leave(name string) {
	r := m.rooms[name]
	i := slices.IndexFunc(m.players, func(p *player) bool { return r != nil && r.players[p] })
	if i < 0 {
		return
	}
	if m.dice.IntN(2) == 0 {
		require.NoError(m.t, m.players[i].Close())
	} else {
		m.session(name, m.players[i]).Kick("bye")
	}
	delete(r.players, m.players[i])
	r.lastUsed = 10 * m.turn
}

func (m *model) closeRoom(name string) {
	if m.rooms[name] != nil {
		m.host.Room(name).Close("over")
		delete(m.rooms, name)
	}
}

// passTime takes the model to the end of the turn.
func (m *model) passTime() {
	const midTurn = 6
	for name, r := range m.rooms {
		if r.taken() > 0 {
			r.lastUsed = 10*m.turn + midTurn
		}
		maps.DeleteFunc(r.tokens, func(_ string, last int) bool { return last == m.turn })
		if !r.Keep && r.lastUsed+10*emptyTurns+midTurn < 10*(m.turn+1) {
			delete(m.rooms, name)
		}
	}
}

func (m *model) check() {
	type summary struct {
		rooms.Spec
		taken, reserved, sessions int
	}
	want, got := map[string]summary{}, map[string]summary{}
	seated := map[*player]*tickwire.Session{}
	for _, info := range m.host.Rooms() {
		got[info.Name] = summary{info.Spec, info.Taken, info.Reserved, info.Stats.Sessions}
	}
	for name, r := range m.rooms {
		want[name] = summary{r.Spec, r.taken(), len(r.tokens), len(r.players)}
		for p := range r.players {
			seated[p] = m.session(name, p)
		}
	}
	require.Equal(m.t, want, got, "turn %d", m.turn)
	for _, p := range m.players {
		require.Equal(m.t, seated[p] != nil, p.playing(), "turn %d", m.turn)
		if session := seated[p]; session != nil {
			require.NoError(m.t, session.Compare(p.Client), "turn %d", m.turn)
		}
	}
}
