package replay_test

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tickwire/tickwire"
	"github.com/tickwire/tickwire/ecs"
	"github.com/tickwire/tickwire/events"
	"github.com/tickwire/tickwire/netchan/link"
	"github.com/tickwire/tickwire/pvs"
	"github.com/tickwire/tickwire/replication"
	"github.com/tickwire/tickwire/replication/internal/duel"
	"github.com/tickwire/tickwire/replication/predict"
)

func TestAWholeWorldReplaysToEveryStateOfTheServers(t *testing.T) {
	// The same seed gives the same match, so the second can be compared with the first's recording as it goes.
	var matches [2]*match
	for i := range matches {
		matches[i] = newMatch(t, 1, link.Conditions{})
		matches[i].spatial = true
		matches[i].play(50)
	}
	finish := record(t, matches[0].Server().Record)
	matches[0].play(700)
	p := open(t, finish())

	witness, err := matches[1].Server().Source().Join(replication.PeerConfig{Lossless: true, Send: func(int, [][]byte) {}})
	require.NoError(t, err)
	witness.View().SeeAll(true)
	for range 700 {
		matches[1].play(1)
		require.NoError(t, p.Step())
		require.Equal(t, matches[1].world.Tick()-1, p.Tick())
		require.NoError(t, witness.Compare(p.Replica()))
	}
	assert.Equal(t, io.EOF, p.Step())
}

func TestSeekingToAnyTickEqualsPlayingToIt(t *testing.T) {
	for seed := range uint64(2) {
		m := newMatch(t, seed, link.Conditions{Lag: 150 * time.Millisecond, Loss: 15, Burst: 3, Reorder: 5, Duplicate: 5})
		m.spatial = seed == 1
		m.play(int(seed) * 100)
		world, view := record(t, m.Server().Record), record(t, m.client.Record)
		m.play(400)
		m.client.Replica().Resync()
		m.play(400)

		for name, file := range map[string][]byte{"world": world(), "view": view()} {
			t.Run(fmt.Sprint(name, " of seed ", seed), func(t *testing.T) {
				played, p := playAll(t, open(t, file)), open(t, file)
				heard := notices(p)
				require.GreaterOrEqual(t, p.Info().Checkpoints, 2)
				for _, i := range m.Rand().Perm(len(played)) {
					tick := p.Info().First + ecs.Tick(i)
					require.NoError(t, p.Seek(tick))
					require.Equal(t, played[tick], describe(p))
				}
				assert.Empty(t, *heard)
				require.NoError(t, p.Seek(p.Info().Last-50))
				for tick, state := range playAll(t, p) {
					require.Equal(t, played[tick], state)
				}
				assert.ErrorContains(t, p.Seek(p.Info().Last+1), "the recording has ticks")
			})
		}
	}
}

func TestAClientsRecordingIsWhatItWasSent(t *testing.T) {
	m := newMatch(t, 1, link.Conditions{Lag: 100 * time.Millisecond, Loss: 5})
	finish := record(t, m.client.Record)
	var sent []string
	events.Receive(m.client.Bus(), func(_ events.SessionID, n *duel.Notice) { sent = append(sent, n.Text) })
	m.play(300)
	require.NoError(t, predict.SetInput(m.client.World(), duel.Control{}))
	require.NoError(t, m.Run(3*time.Second))

	p := open(t, finish())
	heard := notices(p)
	playAll(t, p)
	require.NoError(t, m.client.Session().Peer().Compare(p.Replica()))
	assert.True(t, p.Info().ClientView)
	assert.Equal(t, m.client.Session().Entity(), p.Replica().Remote(p.Entity()))
	assert.NotZero(t, ecs.StoreOf[duel.Ship](p.World()).Get(p.Entity()).ReadyAt, "it has the owner's fields")
	assert.NotEmpty(t, sent)
	assert.Equal(t, sent, *heard)
}

func TestWhatARecordingHoldsAndLeavesOut(t *testing.T) {
	m := newMatch(t, 1, link.Conditions{})
	w, bus := m.world, m.Server().Bus()
	spawn := func(text string, v pvs.Visibility, parent ecs.Entity) ecs.Entity {
		e := w.Spawn()
		require.NoError(t, w.SetParent(e, parent))
		ecs.StoreOf[pvs.Visibility](w).Set(e, v)
		ecs.StoreOf[duel.Gauge](w).Set(e, duel.Gauge{Log: []string{text}, Secret: "an owner's field"})
		return e
	}
	spawn("inside an old box", pvs.Visibility{}, spawn("", pvs.Visibility{Container: true}, ecs.Entity{}))
	require.NoError(t, m.Converge())
	world, view := record(t, m.Server().Record), record(t, m.client.Record)
	m.step()

	session := m.client.Session()
	session.View().Own(spawn("on a layer", pvs.Visibility{Layers: math.MaxUint32}, ecs.Entity{}), true)
	spawn("a private thing", pvs.Visibility{Private: true}, ecs.Entity{})
	spawn("the server's own", pvs.Visibility{ServerOnly: true}, ecs.Entity{})
	require.NoError(t, events.SendToServer(m.client.Bus(), duel.Say{Text: "a password"}))
	require.NoError(t, predict.SetInput(m.client.World(), duel.Emote{Text: "an input"}))
	require.NoError(t, events.Send(bus, session.ID(), duel.Notice{Text: "a whisper"}))
	session.SetPlaying(false)
	require.NoError(t, events.Send(bus, session.ID(), duel.Notice{Text: "a login"}))
	session.SetPlaying(true)
	require.NoError(t, m.Run(time.Second))

	check := func(file []byte, has, lacks []string) {
		var items []byte
		for _, b := range blocksOf(t, file) {
			items = append(items, b.items...)
		}
		for _, text := range has {
			assert.True(t, bytes.Contains(items, []byte(text)), text)
		}
		for _, text := range append(lacks, "the server's own", "a password", "an input", "a login", "an owner's field") {
			assert.False(t, bytes.Contains(items, []byte(text)), text)
		}
	}
	check(world(), []string{"inside an old box", "on a layer", "a private thing", "a whisper"}, nil)
	check(view(), []string{"a whisper"}, []string{"inside an old box", "on a layer", "a private thing"})
}

func TestAnEventFindsTheEntityOfItsTick(t *testing.T) {
	m := newMatch(t, 1, link.Conditions{})
	finish := record(t, m.Server().Record)
	require.NoError(t, events.Send(m.Server().Bus(), events.Everyone(), duel.Notice{About: duel.SpawnShip(m.world)}))
	m.step()
	p, found := open(t, finish()), false
	events.Receive(p.Bus(), func(_ events.SessionID, n *duel.Notice) { found = p.World().Alive(n.About) })
	require.NoError(t, p.Step())
	assert.True(t, found)
}

type writerFunc func([]byte) (int, error)

func (f writerFunc) Write(b []byte) (int, error) { return f(b) }

func TestAStuckDiskHoldsUpNoTick(t *testing.T) {
	m := newMatch(t, 1, link.Conditions{})
	var file bytes.Buffer
	unstuck := make(chan struct{})
	recording, err := m.Server().Record(writerFunc(func(b []byte) (int, error) {
		<-unstuck
		return file.Write(b)
	}))
	require.NoError(t, err)
	m.play(100)

	ended, cancel := context.WithCancel(t.Context())
	cancel()
	require.ErrorIs(t, recording.Close(ended), context.Canceled)
	closed := make(chan error)
	go func() { closed <- recording.Close(t.Context()) }() // the wait is off the tick's goroutine, which goes on
	finish := record(t, m.Server().Record)
	m.play(10)
	finish()
	close(unstuck)
	require.NoError(t, <-closed)
	assert.Len(t, playAll(t, open(t, file.Bytes())), 100)
}

func TestAFailedDiskIsReportedOnceAndTheGameGoesOn(t *testing.T) {
	m, full := newMatch(t, 1, link.Conditions{}), errors.New("the disk is full")
	recording, err := m.Server().Record(writerFunc(func([]byte) (int, error) { return 0, full }))
	require.NoError(t, err)
	for range 10_000 {
		err = m.Step()
		if err != nil {
			break
		}
		time.Sleep(time.Millisecond) // the writer has a goroutine of its own
	}
	require.ErrorIs(t, err, full)
	m.play(10)
	assert.ErrorIs(t, recording.Close(t.Context()), full)
}

func TestClientsWithNothingToRecordSaySo(t *testing.T) {
	m := newMatch(t, 1, link.Conditions{})
	recording, err := m.client.Record(io.Discard)
	require.NoError(t, err)
	assert.ErrorContains(t, recording.Close(t.Context()), "nothing was recorded")

	light, err := m.Join(tickwire.ClientConfig{Light: true})
	require.NoError(t, err)
	_, err = light.Record(io.Discard)
	assert.ErrorContains(t, err, "light client")
}
