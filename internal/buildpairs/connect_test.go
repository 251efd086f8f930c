package buildpairs

import (
	"context"
	"crypto/sha256"
	"encoding/binary"
	"errors"
	"fmt"
	"log/slog"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tickwire/tickwire"
	"github.com/tickwire/tickwire/codegen/wire"
	"github.com/tickwire/tickwire/ecs"
	"github.com/tickwire/tickwire/events"
	"github.com/tickwire/tickwire/internal/buildpairs/one"
	"github.com/tickwire/tickwire/internal/buildpairs/two"
	"github.com/tickwire/tickwire/kit/simtest"
	"github.com/tickwire/tickwire/netchan"
	"github.com/tickwire/tickwire/netchan/link"
	"github.com/tickwire/tickwire/replication"
	"github.com/tickwire/tickwire/replication/predict"
)

func awaitEnd(t *testing.T, sim *simtest.Sim, c *simtest.Client) error {
	require.NoError(t, sim.Await(func() bool { return c.Err() != nil }))
	return c.Err()
}

func TestByDefaultAnotherBuildIsRefused(t *testing.T) {
	sim := second().serve(t, tickwire.ServerConfig{})
	err := awaitEnd(t, sim, first().join(t, sim.Servers()[0], tickwire.ClientConfig{}).Client)
	assert.ErrorIs(t, err, netchan.ErrVersion)
	assert.ErrorContains(t, err, "schema hash")
}

func TestAdmitCanSetAMinimum(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		errTooOld, cfg := errors.New("please update the game"), allowing()
		cfg.Admit = func(_ context.Context, a *tickwire.Applicant) error {
			if a.Build.Number < 40 || string(a.Token) != "token" {
				return errTooOld
			}
			return nil
		}
		sim := second().serve(t, cfg)
		old := first().join(t, sim.Servers()[0], tickwire.ClientConfig{BuildNumber: 39, Token: []byte("token")})
		recent := first().join(t, sim.Servers()[0], tickwire.ClientConfig{BuildNumber: 40, Token: []byte("token")})
		require.NoError(t, sim.Await(func() bool {
			synctest.Wait() // for Admit, whose goroutine the simulated clock would otherwise outrun
			return old.Err() != nil && recent.Session() != nil
		}))
		assert.ErrorIs(t, old.Err(), errTooOld)
		assert.Equal(t, tickwire.Build{Number: 40, Schema: first().schema(t).Hash()}, recent.Session().Build())
	})
}

// lamp registers a component with one field, which is always nil on the wire.
func lamp[T any](name, field, shape string) func(*replication.Registry) {
	return func(r *replication.Registry) {
		replication.RegisterComponent(r, replication.Component[T, T]{
			Name: name, Fields: []replication.Field{{Name: field, Shape: shape}},
			GetState: func(_, _ *T) {}, HandleState: func(_, _ *T) {},
			Write: func(_ *T, w *wire.Writer, _ int) { w.Nil() }, Read: func(_ *T, r *wire.Reader, _ int) { r.Nil() },
		})
	}
}

func TestWhatCantBeMappedIsRefusedByName(t *testing.T) {
	sim := second().with(lamp[bool]("Lamp", "Bulb", "*{Watts int8}")).serve(t, allowing())
	abandoned, connects := 0, 0
	sim.Server().OnJoinFailed(func(_ *tickwire.Applicant, reason error) {
		abandoned++
		assert.ErrorIs(t, reason, netchan.ErrVersion)
		assert.ErrorContains(t, reason, `component "Lamp" field "Bulb.Watts" was int8 and is string`)
	})
	b := first().with(lamp[bool]("Lamp", "Bulb", "*{Watts string}")).join(t, sim.Servers()[0], tickwire.ClientConfig{})
	b.OnConnect(func() { connects++ })
	for attempt := 1; attempt <= 2; attempt++ {
		err := awaitEnd(t, sim, b.Client)
		assert.ErrorIs(t, err, netchan.ErrVersion)
		assert.ErrorContains(t, err, `component "Lamp" field "Bulb.Watts" was int8 and is string`)
		require.NoError(t, sim.Await(func() bool { return abandoned == attempt }))
		require.NoError(t, b.Reconnect())
	}
	assert.Zero(t, connects+int(sim.Server().Stats().Joins))
}

// These make 2ⁿ types of one shape of code.
type (
	left[K any]  struct{ _ *K }
	right[K any] struct{ _ *K }
)

func types2[K any](add func(func(name string) func(*replication.Registry))) {
	add(wide[*left[K]])
	add(wide[*right[K]])
}

func wide[K any](name string) func(*replication.Registry) {
	return lamp[left[K]](name, fmt.Sprintf("%x%x", sha256.Sum256([]byte(name)), sha256.Sum256([]byte(name+name))), "*int8")
}

func types8[K any](add func(func(string) func(*replication.Registry))) {
	types2[*left[*left[K]]](add)
	types2[*left[*right[K]]](add)
	types2[*right[*left[K]]](add)
	types2[*right[*right[K]]](add)
}

func types32[K any](add func(func(string) func(*replication.Registry))) {
	types8[*left[*left[K]]](add)
	types8[*left[*right[K]]](add)
	types8[*right[*left[K]]](add)
	types8[*right[*right[K]]](add)
}

func types128[K any](add func(func(string) func(*replication.Registry))) {
	types32[*left[*left[K]]](add)
	types32[*left[*right[K]]](add)
	types32[*right[*left[K]]](add)
	types32[*right[*right[K]]](add)
}

// manyTypes registers 512 components whose names don't compress, so that their description takes several messages.
func manyTypes(r *replication.Registry) {
	count := 0
	add := func(register func(string) func(*replication.Registry)) {
		count++
		register(fmt.Sprint("Part", count))(r)
	}
	types128[*bool](add)
	types128[*int](add)
	types128[*uint](add)
	types128[*string](add)
}

func TestADescriptionOfManyTypesIsSentOnce(t *testing.T) {
	for _, classic := range []bool{false, true} {
		sim := second().with(manyTypes).serve(t, allowing())
		cfg := tickwire.ClientConfig{Schema: first().schema(t), Link: link.Conditions{Lag: 50 * time.Millisecond, Loss: 5}}
		cfg.Net.Classic = classic
		sent := func(b bot) int {
			require.NoError(t, sim.Await(func() bool { return b.Session() != nil && b.Connected() && !b.Entity().IsZero() }))
			return int(b.Session().Conn().Stats().BytesSent)
		}
		b := first().join(t, sim.Servers()[0], cfg)
		assert.Greater(t, sent(b), 33_000, "classic: %v", classic)
		wander(t, sim, 30, b)
		require.NoError(t, sim.Converge())

		require.NoError(t, b.Reconnect())
		assert.Less(t, sent(b), 1500, "after reconnecting")
		assert.Less(t, sent(first().join(t, sim.Servers()[0], cfg)), 1500, "to a client with the same schema")
		require.NoError(t, sim.Converge())
	}
}

func TestAClientGoesFromOneBuildToAnotherAndBack(t *testing.T) {
	deployed := first()
	sim := newSim(t, allowing(), func(r *replication.Registry) { deployed.register(r) })
	deployed.host(t, sim.Server())
	deployed = third()
	green, err := sim.AddServer(allowing())
	require.NoError(t, err)
	deployed.host(t, green.Server)

	var log strings.Builder
	b := first().enter(t, sim, tickwire.ClientConfig{Link: link.Conditions{Lag: 60 * time.Millisecond}, Logger: slog.New(slog.NewTextHandler(&log, nil))})
	for _, server := range []*simtest.Server{green, sim.Servers()[0], green} {
		b.FailOnMisprediction(false)
		require.NoError(t, b.Connect(tickwire.Destination{Addr: server.Addr().String()}))
		assert.False(t, tickwire.Shares[one.Walker](b.Client.Client))
		// These wait until the server's build is known, and the new one lacks the first.
		require.NoError(t, predict.Issue(b.World(), one.Whistle{}))
		require.NoError(t, predict.Issue(b.World(), one.Pay{Coins: 3}))
		awaitPlaying(t, sim, server, []bot{b})
		b.FailOnMisprediction(true)
		wander(t, sim, 30, b)
		require.NoError(t, sim.Converge())
		assert.EqualValues(t, 3, ecs.StoreOf[one.Walker](b.World()).Get(b.Entity()).Coins)
		assert.Equal(t, server != green, tickwire.Shares[one.Torch](b.Client.Client, "Fuel"))
		assert.False(t, tickwire.Shares[one.Walker](b.Client.Client, "Coins", "Nonesuch"))
		assert.False(t, tickwire.Shares[two.Aura](b.Session()))
		require.NoError(t, events.SendToServer(b.Bus(), one.Say{Text: "bye"}))
	}
	assert.Equal(t, 2, strings.Count(log.String(), "command=Whistle"))
}

// adaptingPair returns both ends of a connection whose client has been let in, and has yet to get the description.
func adaptingPair(t *testing.T) (*simtest.Sim, bot, *netchan.Peer) {
	sim := second().serve(t, allowing())
	b := first().join(t, sim.Servers()[0], tickwire.ClientConfig{})
	require.NoError(t, sim.Await(func() bool { return b.Transport().State() >= netchan.StateConnected }))
	require.False(t, b.Connected())
	require.Zero(t, b.ID())
	require.ErrorIs(t, events.SendToServer(b.Bus(), one.Say{}), netchan.ErrNotConnected)
	return sim, b, sim.Server().Transport().Peers()[0]
}

const opDescribe, opDescription, opAdapted, opUnmappable = 77, 78, 79, 80

func TestABadDescriptionEndsTheConnection(t *testing.T) {
	piece := func(size uint32, data string) []byte {
		return append(binary.LittleEndian.AppendUint32(nil, size), data...)
	}
	for want, message := range map[string][]byte{
		"did not describe": {1},
		"is too large":     piece(1<<31, "x"),
		"is damaged":       piece(7, "\x01\x02\x00\xfd\xff{}"), // which inflates, to another text than the welcome named
	} {
		sim, b, peer := adaptingPair(t)
		require.NoError(t, peer.Send(opDescription, message))
		err := awaitEnd(t, sim, b.Client)
		assert.ErrorIs(t, err, netchan.ErrProtocol)
		assert.ErrorContains(t, err, want)
	}
}

func TestAClientCanAskOnceAndSayLittle(t *testing.T) {
	for op, message := range map[netchan.Opcode][]byte{opDescribe: nil, opAdapted: make([]byte, 100), opUnmappable: make([]byte, 401)} {
		sim, b, _ := adaptingPair(t)
		raw := 0
		sim.Server().OnRaw(func(netchan.Event) { raw++ })
		require.NoError(t, b.Transport().Send(tickwire.FirstRawOpcode, nil))
		require.NoError(t, b.Transport().Send(op, message))
		assert.ErrorIs(t, awaitEnd(t, sim, b.Client), netchan.ErrProtocol)
		assert.Zero(t, raw+int(sim.Server().Stats().Joins))
	}
}

func TestAClientsReasonIsMadePrintable(t *testing.T) {
	sim, b, _ := adaptingPair(t)
	var reason error
	sim.Server().OnJoinFailed(func(_ *tickwire.Applicant, err error) { reason = err })
	require.NoError(t, b.Transport().Send(opUnmappable, []byte("a\x1b[2J\nb")))
	require.NoError(t, sim.Await(func() bool { return reason != nil }))
	assert.ErrorContains(t, reason, "the client says: a[2Jb")
}
