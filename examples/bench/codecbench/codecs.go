package codecbench

//go:generate go tool tickwire-gen

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"reflect"

	"github.com/vmihailenco/msgpack/v5"

	"github.com/tickwire/tickwire/codegen/wire"
	"github.com/tickwire/tickwire/ecs"
)

// creature is the typical component: mostly numbers, with a string, a reference, a nested struct
// and a short slice.
//
//tickwire:component
type creature struct {
	Name     string     `net:"sync"`
	Health   int        `net:"sync"`
	Stance   uint8      `net:"sync"`
	Running  bool       `net:"sync"`
	Stamina  float32    `net:"sync,quant=0.01"`
	Velocity ecs.Vec2   `net:"sync"`
	Target   ecs.Entity `net:"sync"`
	Effects  []uint16   `net:"sync"`
}

// plainCreature is a creature for reflection, which cannot see inside an entity.
type plainCreature struct {
	Name     string
	Health   int
	Stance   uint8
	Running  bool
	Stamina  float32
	Velocity ecs.Vec2
	Target   uint64
	Effects  []uint16
}

// population is how many different values each codec cycles through.
const population = 256

func creatures() ([]creatureState, []plainCreature) {
	rng := rand.New(rand.NewPCG(1, 2))
	states, plain := make([]creatureState, population), make([]plainCreature, population)
	for i := range states {
		c := creature{
			Name:     fmt.Sprintf("space carp %d", i),
			Health:   rng.IntN(500),
			Stance:   uint8(rng.IntN(4)),
			Running:  rng.IntN(2) == 0,
			Stamina:  float32(rng.IntN(101)) / 100,
			Velocity: ecs.Vec2{X: rng.NormFloat64(), Y: rng.NormFloat64()},
			Target:   ecs.EntityAt(rng.Uint32N(30000), 1),
			Effects:  []uint16{uint16(rng.IntN(300)), uint16(rng.IntN(300)), uint16(rng.IntN(300))},
		}
		c.GetState(&states[i])
		target := uint64(c.Target.Generation())*ecs.MaxEntities + uint64(c.Target.Index())
		plain[i] = plainCreature{c.Name, c.Health, c.Stance, c.Running, c.Stamina, c.Velocity, target, c.Effects}
	}
	return states, plain
}

// codec is one way to encode and decode the population.
type codec struct {
	name   string
	encode func(i int) ([]byte, error) // the bytes hold until the next call
	decode func(data []byte) error
	holds  func(i int) bool // whether the last decode gave value i
}

// codecs returns the generated codec and then the baselines.
func codecs() []codec {
	states, plain := creatures()
	return []codec{generated(states), marshalled(plain), tuned(plain)}
}

// generated goes field by field, as replication does.
func generated(values []creatureState) codec {
	const fields = int(creatureEffectsField) + 1
	var w wire.Writer
	var r wire.Reader
	var decoded creatureState
	return codec{
		name: "generated",
		encode: func(i int) ([]byte, error) {
			w.Reset()
			for field := range fields {
				tickwireWriteCreatureField(&values[i], &w, field)
			}
			return w.Buf, w.Err()
		},
		decode: func(data []byte) error {
			r.Reset(data)
			for field := range fields {
				tickwireReadCreatureField(&decoded, &r, field)
			}
			return r.Err()
		},
		holds: func(i int) bool { return reflect.DeepEqual(decoded, values[i]) },
	}
}

func marshalled(values []plainCreature) codec {
	var decoded plainCreature
	return codec{
		name:   "msgpack",
		encode: func(i int) ([]byte, error) { return msgpack.Marshal(&values[i]) },
		decode: func(data []byte) error { return msgpack.Unmarshal(data, &decoded) },
		holds:  func(i int) bool { return reflect.DeepEqual(decoded, values[i]) },
	}
}

func tuned(values []plainCreature) codec {
	var output bytes.Buffer
	var input bytes.Reader
	var decoded plainCreature
	enc, dec := msgpack.NewEncoder(&output), msgpack.NewDecoder(&input)
	enc.UseArrayEncodedStructs(true)
	enc.UseCompactInts(true)
	return codec{
		name: "msgpack, tuned",
		encode: func(i int) ([]byte, error) {
			output.Reset()
			err := enc.Encode(&values[i])
			return output.Bytes(), err
		},
		decode: func(data []byte) error {
			input.Reset(data)
			return dec.Decode(&decoded)
		},
		holds: func(i int) bool { return reflect.DeepEqual(decoded, values[i]) },
	}
}
