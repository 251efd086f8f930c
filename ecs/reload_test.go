package ecs_test

import (
	"math"
	"net/netip"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tickwire/tickwire/ecs"
)

type latch struct {
	Locked bool
	Code   int
}

type shade struct{ R, G int }

func (*shade) UnmarshalText([]byte) error { return nil }

type hatch struct {
	Latch  latch
	Spare  *latch
	Access []string
	Facing ecs.Vec2
	Shade  shade
	Addr   netip.Addr
	Built  time.Time
	Drift  float64
	Open   func()
	Next   *hatch
	wear   int
}

func prototypeWith[T any](v T) *ecs.Prototype {
	p := ecs.NewPrototype("P")
	ecs.Provide(p, v)
	return p
}

// reloaded spawns an entity from old, lets the game change it, and reloads it as each of next in turn.
func reloaded(old hatch, play func(*hatch), next ...hatch) hatch {
	w, p := ecs.NewWorld(), prototypeWith(old)
	e := w.SpawnFrom(p)
	play(ecs.StoreOf[hatch](w).Mut(e))
	for _, v := range next {
		p.Redefine(prototypeWith(v))
		w.RefreshPrototypes()
	}
	return *ecs.StoreOf[hatch](w).Get(e)
}

func TestReloadMergesStructsByFieldAndAllElseWhole(t *testing.T) {
	old := hatch{Spare: &latch{}, Access: []string{"crew", "cook"}, Drift: math.NaN()}
	next := hatch{
		Latch: latch{true, 1}, Spare: &latch{true, 2}, Access: []string{"crew", "chef"}, Facing: ecs.Vec2{X: 1},
		Shade: shade{R: 9}, Addr: netip.IPv6Loopback(), Built: time.Unix(5, 0), Drift: 3, wear: 4,
	}
	require.Equal(t, next, reloaded(old, func(*hatch) {}, next))

	want := next
	want.Latch.Code, want.Spare, want.Access = 7, &latch{true, 8}, []string{"all", "cook"}
	want.Facing, want.Shade = ecs.Vec2{Y: 1}, shade{G: 1}
	shared := &latch{Code: 8}
	require.Equal(t, want, reloaded(old, func(h *hatch) {
		h.Latch.Code, h.Spare, h.Access[0], h.Facing.Y, h.Shade.G = 7, shared, "all", 1, 1
	}, next))
	require.Equal(t, &latch{Code: 8}, shared)
}

func TestUndoingAReloadKeepsAChangeThatItHid(t *testing.T) {
	open, locked := hatch{}, hatch{Latch: latch{Locked: true}}
	require.True(t, reloaded(open, func(h *hatch) { h.Latch.Locked = true }, locked, open, locked, open).Latch.Locked)
	require.False(t, reloaded(open, func(*hatch) {}, locked, open).Latch.Locked)
}

func TestReloadOfValuesThatEqualNothingOrLoop(t *testing.T) {
	looped := func(code int) hatch {
		h := hatch{Drift: math.NaN(), Open: t.FailNow, Next: &hatch{Latch: latch{Code: code}}}
		h.Next.Next = h.Next
		return h
	}
	require.False(t, prototypeWith(looped(1)).Redefine(prototypeWith(looped(1))))
	require.Equal(t, 2, reloaded(looped(1), func(*hatch) {}, looped(2)).Next.Latch.Code)
}

func TestReloadedEntitiesShareNothing(t *testing.T) {
	w, p := ecs.NewWorld(), prototypeWith(hatch{})
	a, b := w.SpawnFrom(p), w.SpawnFrom(p)
	p.Redefine(prototypeWith(hatch{Access: []string{"crew"}}))
	require.Equal(t, 2, w.RefreshPrototypes())
	ecs.StoreOf[hatch](w).Mut(a).Access[0] = "nobody"
	require.Equal(t, []string{"crew"}, ecs.StoreOf[hatch](w).Get(b).Access)
	require.Equal(t, []string{"crew"}, ecs.Provided[hatch](p).Access)
	require.Zero(t, w.RefreshPrototypes())
}

func TestReloadLeavesAnEntityWhereItStands(t *testing.T) {
	w, p := ecs.NewWorld(), ecs.NewPrototype("P")
	e, first := w.SpawnFrom(p), ecs.Transform{Angle: 1}
	for _, next := range []*ecs.Prototype{
		prototypeWith(first), prototypeWith(ecs.Transform{Angle: 2}), prototypeWith(ecs.Transform3{}), ecs.NewPrototype("P"),
	} {
		p.Redefine(next)
		w.RefreshPrototypes()
		require.Equal(t, &first, ecs.StoreOf[ecs.Transform](w).Get(e))
	}
}

func TestHooksMayChangeTheWorldDuringAReload(t *testing.T) {
	w, p := ecs.NewWorld(), prototypeWith(shade{})
	a, b := w.SpawnFrom(p), w.SpawnFrom(p)
	var heir ecs.Entity
	w.Observe(ecs.Hooks{Removing: func(e ecs.Entity, _ ecs.ComponentID) {
		if e == a {
			w.Delete(a)
			w.Delete(b)
			heir = w.SpawnFrom(p)
		}
	}})
	p.Redefine(prototypeWith(latch{Code: 3}))
	w.RefreshPrototypes()
	require.Equal(t, 1, w.Len())
	require.Equal(t, &latch{Code: 3}, ecs.StoreOf[latch](w).Get(heir))
}

// Each world holds entities of many versions at once, and catches up when it likes.
func TestWorldsThatShareAPrototypeRefreshApart(t *testing.T) {
	const last = 200
	p, redefined := prototypeWith(latch{}), make(chan struct{})
	var worlds sync.WaitGroup
	for every := range 3 {
		worlds.Go(func() {
			w := ecs.NewWorld()
			for i := range 300 {
				w.SpawnFrom(p)
				if i%(1+50*every) == 0 {
					w.RefreshPrototypes()
				}
			}
			<-redefined
			w.RefreshPrototypes()
			for e, l := range ecs.StoreOf[latch](w).All() {
				assert.Equal(t, last, l.Code)
				assert.Same(t, p, w.PrototypeOf(e))
			}
		})
	}
	for code := range last + 1 {
		p.Redefine(prototypeWith(latch{Code: code}))
	}
	close(redefined)
	worlds.Wait()
}
