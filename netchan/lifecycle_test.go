package netchan_test

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/tickwire/tickwire/internal/testsize"
	"github.com/tickwire/tickwire/netchan"
	"github.com/tickwire/tickwire/netchan/link"
)

var lifeSeeds = flag.Int("life-seeds", testsize.Choose(6, 25), "how many random lives of a connection to run")

// life is one connection that suffers at random, beside a model of what each end must see.
type life struct {
	*world
	dice     *rand.Rand
	p        *player
	peer     *netchan.Peer
	down, up []string
}

func (l *life) talk() {
	for range l.dice.IntN(4) {
		l.down = append(l.down, fmt.Sprint(len(l.down), strings.Repeat("d", l.dice.IntN(1500))))
		l.up = append(l.up, fmt.Sprint(len(l.up), strings.Repeat("u", l.dice.IntN(300))))
		require.NoError(l.t, l.peer.Send(opData, []byte(l.down[len(l.down)-1])))
		require.NoError(l.t, l.p.Send(opData, []byte(l.up[len(l.up)-1])))
	}
}

// watch runs, and checks at each tick that the peer is away just when it has been silent, and is then sent nothing.
func (l *life) watch(d time.Duration) {
	for range d / tick {
		wasAway, sent := l.peer.Away(), len(l.tap.sent)
		l.step()
		require.Equal(l.t, l.now.Sub(l.peer.Stats().LastHeard) > netchan.AwayAfter, l.peer.Away())
		if wasAway && l.peer.Away() {
			require.Len(l.t, l.tap.sent, sent)
		}
	}
}

func (l *life) suffer() {
	outage := time.Duration(l.dice.Int64N(int64(12 * time.Second)))
	switch l.dice.IntN(5) {
	case 0:
		l.freeze(l.p, outage)
	case 1:
		l.p.setLink(l.t, link.Conditions{Partition: true})
		l.watch(outage)
		l.p.setLink(l.t, lossy())
	case 2:
		l.p.tap.muted = true
		l.watch(outage)
		l.p.tap.muted = false
	case 3:
		l.tap.muted = true
		l.watch(outage)
		l.tap.muted = false
	}
	if l.dice.IntN(3) == 0 {
		l.move(l.p, fmt.Sprintf("203.0.113.%d:0", 1+l.dice.IntN(200)))
	}
}

// causeOfLeaving returns why the server must have ended the connection of a client that has left. The client's last
// packets are its goodbyes: three copies, and four repeats. A burst of loss may take them all.
func (l *life) causeOfLeaving() error {
	const goodbyes = 7
	heard := l.peer.Stats()
	if l.p.Stats().PacketsSent-heard.PacketsReceived-heard.PacketsLost >= goodbyes {
		return netchan.ErrTimeout
	}
	return netchan.ErrGoodbye
}

func TestRandomLivesLoseAndRepeatNothing(t *testing.T) {
	for seed := range *lifeSeeds {
		t.Run(fmt.Sprint("seed=", seed), func(t *testing.T) {
			config := netchan.ServerConfig{Timeout: 3 * time.Second, ResumeWindow: 2 * time.Minute, GoodbyeTimeout: time.Minute}
			l := &life{world: newWorld(t, byte(seed), config), dice: rand.New(rand.NewPCG(uint64(seed), 0))}
			l.p, l.peer = l.join(netchan.ClientConfig{Timeout: 3 * time.Second, GoodbyeTimeout: time.Minute})
			l.peer.MarkJoined()
			l.p.setLink(t, lossy())
			for range 8 {
				l.talk()
				l.suffer()
				l.talk()
				l.watch(time.Duration(l.dice.Int64N(int64(2 * time.Second))))
			}
			// The end that leaves delivers everything, and hears a part of what the other sent.
			if seed%2 == 0 {
				l.peer.Disconnect("enough")
				requireCauses(t, l.failure(l.p), netchan.ErrGoodbye, netchan.ErrKicked)
				l.up = l.up[:len(l.of(netchan.EventMessage))]
			} else {
				l.p.Disconnect()
				l.until(func() bool { return l.peer.Err() != nil })
				requireCauses(t, l.peer.Err(), l.causeOfLeaving())
				l.down = l.down[:len(l.p.of(netchan.EventMessage))]
			}
			require.Equal(t, strings.Join(l.down, " "), strings.Join(l.p.texts(netchan.EventMessage), " "))
			require.Equal(t, strings.Join(l.up, " "), strings.Join(l.texts(netchan.EventMessage), " "))
			require.Regexp(t, `^connected( message| migrated| away resumed)*( away)? disconnected$`, strings.Join(l.kindsOf(l.peer), " "))
			l.until(func() bool { return l.server.Footprint() == 0 })
		})
	}
}
