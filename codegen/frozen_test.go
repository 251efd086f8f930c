package codegen_test

import (
	"encoding/hex"
	"math/big"
	"net/netip"
	"os"
	"regexp"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tickwire/tickwire"
	"github.com/tickwire/tickwire/codegen"
	v1 "github.com/tickwire/tickwire/codegen/testdata/v1"
	"github.com/tickwire/tickwire/ecs"
	"github.com/tickwire/tickwire/events"
	"github.com/tickwire/tickwire/kit/simtest"
	"github.com/tickwire/tickwire/replication"
)

// These hold later releases to what the first one generated, in testdata/v1. If one
// fails, users' programs or replays would too: mend the change, and not the sample.

func frozenValues() v1.Values {
	return v1.Values{
		Bool: true, Int: -300, Uint: 300, Float: 1.5, Quant: 2.75, Complex: complex(1, 0.1),
		String: "é", Bytes: []byte{1}, Digest: [2]byte{2, 3}, Array: [2]int8{4, -5},
		Map: map[string][]int{"b": {6}, "a": {7}}, Pointer: new(new(8)),
		Time: time.Unix(1e9, 9).UTC(), Place: ecs.Transform{Pos: ecs.Vec2{X: 1, Y: 2}, Angle: 3}, Tick: 10, Session: 11,
		Binary: netip.MustParseAddr("127.0.0.1"), Big: *big.NewInt(12), Tree: v1.Tree{Branches: []v1.Tree{{}}},
	}
}

func TestFrozenOutputStillReplicates(t *testing.T) {
	sim, err := simtest.New(simtest.Config{}, v1.Register)
	require.NoError(t, err)
	w := sim.Server().World()
	e := w.Spawn()
	ecs.StoreOf[v1.Crate](w).Set(e, v1.Crate{Values: frozenValues(), Level: 1, Code: 1234})
	ecs.StoreOf[v1.Purse](w).Set(e, v1.Purse{Coins: 3})
	ecs.StoreOf[v1.Brain](w).Set(e, v1.Brain{})
	client, err := sim.Join(tickwire.ClientConfig{})
	require.NoError(t, err)
	require.NoError(t, sim.Converge())

	local := client.Replica().Local(e)
	assert.Equal(t, &v1.Crate{Values: frozenValues(), Level: 1}, ecs.StoreOf[v1.Crate](client.World()).Get(local))
	assert.Zero(t, ecs.StoreOf[v1.Purse](client.World()).Len()+ecs.StoreOf[v1.Brain](client.World()).Len())

	var changed []bool
	events.SubscribeOn(client.Bus(), func(_ ecs.Entity, _ *v1.Crate, applied *replication.StateApplied[v1.Crate]) {
		changed = []bool{applied.Changed(v1.CrateLevelField), applied.Changed(v1.CrateNeedleField)}
	})
	ecs.StoreOf[v1.Crate](w).Mut(e).Needle = 2
	require.NoError(t, sim.Converge())
	assert.Equal(t, []bool{false, true}, changed)
}

func TestFrozenOutputStillGivesAndTakesTheSameBytes(t *testing.T) {
	const frozen = "0091dc0014c3d1fed4cd012cca3fc000000b9201cb3fb999999999999aa2c3a9c40101c40202039204" +
		"fb82a1619107a16291069108d7ff000000243b9aca00920d0e92920102030a0bc4047f000001a2313291919190"
	schema, err := replication.NewSchema(v1.Register)
	require.NoError(t, err)
	var sent string
	bus := events.BusOf(ecs.NewWorld())
	network := events.Connect(bus, schema.Events(), events.Link{
		Now: time.Now,
		Deliver: func(_ []events.SessionID, payload []byte, _ bool) error {
			sent = hex.EncodeToString(payload)
			return nil
		},
	})
	parcel := v1.Parcel{Values: frozenValues()}
	parcel.Values.Entity = ecs.EntityAt(13, 14)
	require.NoError(t, events.SendToServer(bus, parcel))
	require.Equal(t, frozen, sent)

	var got v1.Parcel
	events.Receive(bus, func(_ events.SessionID, p *v1.Parcel) { got = *p })
	payload, err := hex.DecodeString(frozen)
	require.NoError(t, err)
	_, err = network.Dispatch(events.Server, true, payload)
	require.NoError(t, err)
	assert.Equal(t, parcel, got)
}

// A replay plays only while its types' names, shapes and options are as they were.
func TestGeneratingAgainDescribesTheSameTypes(t *testing.T) {
	t.Parallel()
	description := regexp.MustCompile(`\b(Name|Shape|ReplyShape|Save|OwnerOnly|PerClient|ToServer|ToClient|Unreliable|MaxBytes|PerSecond): +("[^"]*"|true|[0-9.]+)`)
	describe := func(code []byte) (facts []string) {
		for _, match := range description.FindAllStringSubmatch(string(code), -1) {
			facts = append(facts, match[1]+" "+match[2])
		}
		return facts
	}
	for dir, fact := range map[string]string{
		"testdata/v1": `Shape "[]{X float64; Y float64}"`,
		"testdata/v2": `ReplyShape "{Item entity; Note string(max=32)}"`,
	} {
		result, err := codegen.Generate(t.Context(), codegen.Config{Dir: dir})
		require.NoError(t, err)
		require.Len(t, result.Outputs, 1)
		frozen, err := os.ReadFile(result.Outputs[0].Path)
		require.NoError(t, err)
		require.Contains(t, describe(frozen), fact)
		assert.Equal(t, describe(frozen), describe(result.Outputs[0].Content), dir)

		// A release may add a field to a struct of its own, and must not break users' output by that.
		assert.NotContains(t, string(result.Outputs[0].Content), "_ ecs.Transform")
	}
}
