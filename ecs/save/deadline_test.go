package save_test

import (
	"math"
	"math/rand/v2"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/tickwire/tickwire/ecs"
	"github.com/tickwire/tickwire/ecs/save"
)

type Spell struct {
	Ends   ecs.Tick `save:"deadline"`
	Length ecs.Tick
	Next   *Spell
}

type Lease struct {
	Holder string
	Until  ecs.Tick
}

type Caster struct {
	Lease   `save:"deadline"`
	Ready   ecs.Tick `net:"sync" save:"deadline"`
	Plain   ecs.Tick
	Spells  map[ecs.Tick][]Spell
	Charges map[string][1]*ecs.Tick `save:"deadline"`
	Leases  []Lease                 `save:"deadline"`
	Last    ecs.Tick
}

// casterWith has a deadline in every place that can hold one, with plain ticks before and after.
func casterWith(deadline, plain ecs.Tick) Caster {
	return Caster{
		Lease: Lease{"a", deadline}, Ready: deadline, Plain: plain, Last: plain,
		Spells:  map[ecs.Tick][]Spell{plain: {{deadline, plain, &Spell{Ends: deadline, Length: plain}}}},
		Charges: map[string][1]*ecs.Tick{"fire": {&deadline}}, Leases: []Lease{{"b", deadline}},
	}
}

func worldAt[T any](t *testing.T, tick ecs.Tick) (*ecs.World, *ecs.Store[T]) {
	w := ecs.NewWorld()
	for w.Tick() < tick {
		w.EndTick()
	}
	return w, register[T](t, w, "C")
}

// carried saves v at one tick, and loads it as a To at another.
func carried[To, From any](t *testing.T, v From, saved, loaded ecs.Tick) To {
	from, source := worldAt[From](t, saved)
	source.Set(from.Spawn(), v)
	to, target := worldAt[To](t, loaded)
	return *target.Get(load(t, to, saveWorld(t, from), save.Options{Strict: true}).Roots[0])
}

func TestDeadlinesAreShifted(t *testing.T) {
	for name, c := range map[string]struct{ deadline, saved, loaded, want ecs.Tick }{
		"ahead, into a new world":     {530, 500, 1, 31},
		"ahead, into an older world":  {530, 500, 9000, 9030},
		"due now":                     {500, 500, 70, 70},
		"past":                        {490, 500, 70, 60},
		"past by the world's age":     {430, 500, 70, 1},
		"past, into a new world":      {3, 500, 1, 1},
		"none":                        {0, 500, 9000, 0},
		"never":                       {math.MaxUint32, 500, 1, math.MaxUint32},
		"beyond the last tick of all": {math.MaxUint32 - 5, 1, 500, math.MaxUint32},
	} {
		t.Run(name, func(t *testing.T) {
			require.Equal(t, casterWith(c.want, 77), carried[Caster](t, casterWith(c.deadline, 77), c.saved, c.loaded))
		})
	}
}

// The model is a countdown, which knows nothing of any world's clock.
func TestDeadlineFallsDueAfterAsManyTicksInAnyWorlds(t *testing.T) {
	for seed := range uint64(100) {
		random := rand.New(rand.NewPCG(seed, 0))
		left, now := random.IntN(100), ecs.Tick(1+random.IntN(200))
		spell := Spell{Ends: now + ecs.Tick(left)}
		for range 8 {
			played := random.IntN(30)
			arrival := ecs.Tick(1 + random.IntN(3)*random.IntN(100))
			spell = carried[Spell](t, spell, now+ecs.Tick(played), arrival)
			now, left = arrival, max(left-played, 0)
			require.NotZero(t, spell.Ends, "seed %d", seed)
			require.Equal(t, left, max(int(spell.Ends)-int(now), 0), "seed %d", seed)
		}
	}
}

func TestDeadlineTagAddedOrRemoved(t *testing.T) {
	type untagged struct{ Ends ecs.Tick }
	require.EqualValues(t, 530, carried[Spell](t, untagged{530}, 500, 70).Ends)
	type tagged struct {
		Ends ecs.Tick `save:"deadline"`
	}
	require.EqualValues(t, 100, carried[untagged](t, tagged{530}, 500, 70).Ends)
	_, _, err := loadAs[struct{ Ends string }](t, saveOf(t, tagged{530}), save.Options{})
	require.ErrorIs(t, err, save.ErrMismatch)
}

func TestDeadlineBytes(t *testing.T) {
	const before = "\x91\x81\xaacomponents\x81\xa1C\x81\xa4Ends"
	type tagged struct {
		Ends ecs.Tick `save:"deadline"`
	}
	require.Equal(t, frame(1, before+"\xd7\x02\x00\x00\x00\x00\x00\x00\x01\x00"), saveOf(t, tagged{257}))
	_, _, err := loadAs[tagged](t, frame(1, before+"\xd7\x02\x7f\xff\xff\xff\xff\xff\xff\xff"), save.Options{})
	require.ErrorIs(t, err, save.ErrDamaged)
	_, _, err = loadAs[tagged](t, frame(1, before+"\xd7\x03\x00\x00\x00\x00\x00\x00\x01\x00"), save.Options{})
	require.ErrorIs(t, err, save.ErrMismatch)
}

func refusesToSave[T any](t *testing.T, v T, want string) {
	w, store := worldAt[T](t, 1)
	store.Set(w.Spawn(), v)
	_, err := save.World(w)
	require.ErrorIs(t, err, save.ErrUnsupported)
	require.ErrorContains(t, err, want)
}

func TestDeadlinesThatCannotBeShiftedFailTheSave(t *testing.T) {
	refusesToSave(t, struct {
		At time.Time `save:"deadline"`
	}{}, "C.At")
	refusesToSave(t, struct {
		Due map[ecs.Tick]string `save:"deadline"`
	}{}, "holds no ecs.Tick")
	refusesToSave(t, struct{ Cast map[Spell]bool }{map[Spell]bool{{Ends: 5}: true}}, "map's key")
}
