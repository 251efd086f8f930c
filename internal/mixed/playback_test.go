package mixed

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/tickwire/tickwire/ecs"
	"github.com/tickwire/tickwire/events"
	"github.com/tickwire/tickwire/replication/replay"
)

// A playback plays a tape, and compares each tick of it with what was live.
type playback struct {
	*match
	copyOf
	tape   *tape
	player *replay.Player
	// notices has the serial numbers of those that it has raised.
	notices []int
}

func (p *playback) String() string {
	recorder := fmt.Stringer(p.server)
	if p.visit != nil {
		recorder = p.visit
	}
	return fmt.Sprintf("the recording of %v, played to tick %d in the %v build", recorder, p.player.Tick(), p.build)
}

func (m *match) playBack(t *tape) {
	b := oneOf(m, olderBuild, newerBuild)
	player, err := replay.Open(bytes.NewReader(t.file.Bytes()), b.register)
	m.must(err)
	w := newWorld(player.World(), b)
	p := &playback{match: m, copyOf: copyOf{&w, player.Replica(), t.server, t.visit}, tape: t, player: player}
	events.Receive(player.Bus(), p.checkNotice)
	m.meet(playedInOther, b != t.server.build)

	for err = player.Step(); err == nil; err = player.Step() {
		p.checkTick()
	}
	if !errors.Is(err, io.EOF) {
		m.fail(trueRecording, p, "%v", err)
	}
	p.checkNoticesAllCame()
	if info := player.Info(); info.Last > info.First {
		m.must(player.Seek(info.First + ecs.Tick(m.Rand().IntN(int(info.Last-info.First)))))
		p.checkTick()
	}
}

func (p *playback) checkTick() {
	played := map[ecs.Entity]ecs.Entity{}
	for e := range p.w.Entities() {
		played[p.remote(e)] = e
	}
	if p.visit == nil {
		p.checkWholeWorld(played)
	} else {
		p.checkClientsView(played)
	}
}

// checkWholeWorld checks that a server's recording has every entity as it was on this very tick, whatever was hidden or slowed.
func (p *playback) checkWholeWorld(played map[ecs.Entity]ecs.Entity) {
	tick := p.player.Tick()
	for _, e := range played {
		if err := p.compare(e, tick); err != nil {
			p.fail(trueRecording, p, "%v", err)
		}
	}
	if want := p.server.history.sizes[tick]; len(played) != want {
		p.fail(trueRecording, p, "it has %d entities, and not %d", len(played), want)
	}
	p.meet(serverTickPlayed, true)
}

// checkClientsView checks that a client's recording has what the client had, as the server described it and with no prediction.
func (p *playback) checkClientsView(played map[ecs.Entity]ecs.Entity) {
	tick := p.player.Tick()
	for remote, e := range played {
		if version := p.replica.Version(e); !p.visit.sightings.any(remote, 0, tick) {
			p.fail(noLeak, p, "it has the server's %v, which was never in view", remote)
		} else if err := p.compare(e, version); err != nil {
			p.fail(trueRecording, p, "%v", err)
		}
	}
	holdings := p.tape.holdings[newestPacket(p.replica)]
	for _, held := range holdings {
		e, ok := played[held.life.entity]
		// A live client may keep a deleted entity for an event that is late.
		if held.life.until >= tick && (!ok || held.life.indexAt(p.replica.Version(e)) != held.life.indexAt(held.version)) {
			p.fail(trueRecording, p, "it has the server's %v of tick %d, and not of %d", held.life.entity, p.replica.Version(e), held.version)
		}
	}
	p.meet(clientTickPlayed, holdings != nil)
}

func (p *playback) checkNotice(_ events.SessionID, n *Notice) {
	p.notices = append(p.notices, n.Serial)
	meant := p.server.notices[n.Serial]
	// A server's recording misses nothing, so there a notice finds whatever existed as its tick began.
	findable := p.visit == nil && meant.tick > p.player.Info().First && p.server.history.lives[meant.about].at(meant.tick-1) != nil
	if (findable || p.w.Alive(n.About)) && (!p.w.Alive(n.About) || p.replica.Remote(n.About) != meant.about) {
		p.fail(trueRecording, p, "event %d names %v, which is not the server's %v", n.Serial, n.About, meant.about)
	}
	p.meet(noticePlayed, true)
}

// checkNoticesAllCame compares the notices after the recording's first tick with those that were live.
func (p *playback) checkNoticesAllCame() {
	live := p.tape.notices
	for serial := 0; p.visit == nil && serial < len(p.server.notices); serial++ {
		live = append(live, serial)
	}
	early := func(serial int) bool { return p.server.notices[serial].tick <= p.player.Info().First }
	if got, want := slices.DeleteFunc(p.notices, early), slices.DeleteFunc(live, early); !slices.Equal(got, want) {
		p.fail(trueRecording, p, "it raises the events\n%v, and not\n%v", got, want)
	}
}
