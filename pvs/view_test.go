package pvs_test

import (
	"math"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tickwire/tickwire/ecs"
	"github.com/tickwire/tickwire/internal/interest"
	"github.com/tickwire/tickwire/internal/seam"
	"github.com/tickwire/tickwire/pvs"
)

// Package replication's property test checks every rule against a brute-force oracle. These pin down the edges.

type scene struct {
	*ecs.World
	t        *testing.T
	index    *pvs.Index
	interest interest.Index[*pvs.View]
	views    map[*pvs.View]bool
	update   func(*pvs.View) bool
}

func newScene(t *testing.T, cfg pvs.Config) scene {
	w := ecs.NewWorld()
	index, err := pvs.NewIndex(w, cfg)
	require.NoError(t, err)
	return scene{w, t, index, seam.Of(index), map[*pvs.View]bool{}, seam.Of(index).NewViewUpdater()}
}

func (s scene) at(parent ecs.Entity, x, y float64) ecs.Entity {
	e := s.Spawn()
	s.move(e, x, y)
	require.NoError(s.t, s.SetParent(e, parent))
	return e
}

func (s scene) move(e ecs.Entity, x, y float64) {
	ecs.StoreOf[ecs.Transform](s.World).Set(e, ecs.Transform{Pos: ecs.Vec2{X: x, Y: y}})
}

func (s scene) open() *pvs.View {
	return s.openWith(&interest.Window{})
}

func (s scene) openWith(w *interest.Window) *pvs.View {
	v, err := s.interest.Open(w)
	require.NoError(s.t, err)
	s.views[v] = true
	return v
}

func (s scene) close(v *pvs.View) {
	s.interest.Close(v)
	delete(s.views, v)
}

func (s scene) viewFrom(e ecs.Entity, reach float64) *pvs.View {
	v := s.open()
	require.NoError(s.t, v.AddViewer(e, reach))
	return v
}

// tick returns how many entities it refiled.
func (s scene) tick() int {
	touches, _, _ := s.interest.Update()
	for v := range s.views {
		if !s.update(v) {
			s.interest.Cover(v)
		}
	}
	s.interest.EndTick()
	s.EndTick()
	return len(touches)
}

var none ecs.Entity

func TestViewIsTheChunksThatTouchItsSquare(t *testing.T) {
	for _, origin := range []float64{0, -800, 8e8, -8e8} {
		s := newScene(t, pvs.Config{Hysteresis: -1})
		v := s.viewFrom(s.at(none, origin+1, origin+1), 10)
		s.tick()
		for x, want := range map[float64]bool{-16.01: false, -16: true, 15.99: true, 16: false} {
			assert.Equal(t, want, v.Sees(s.at(none, origin+x, origin)), "%v from %v", x, origin)
			assert.Equal(t, want, v.Sees(s.at(none, origin, origin+x)), "%v from %v", x, origin)
		}
	}
}

func TestMovingAGridRefilesNothing(t *testing.T) {
	s := newScene(t, pvs.Config{})
	shuttle := s.at(none, 1000, 0)
	ecs.StoreOf[ecs.Grid](s.World).Set(shuttle, ecs.Grid{})
	nose, tail := s.at(shuttle, 50, 0), s.at(shuttle, -50, 0)
	v := s.viewFrom(s.at(none, 0, 0), 10)
	s.tick()
	assert.False(t, v.Sees(shuttle))

	*ecs.StoreOf[ecs.Transform](s.World).Mut(shuttle) = ecs.Transform{Pos: ecs.Vec2{Y: -50}, Angle: math.Pi / 2}
	assert.Zero(t, s.tick())
	assert.Equal(t, []bool{true, true, false}, []bool{v.Sees(shuttle), v.Sees(nose), v.Sees(tail)})
}

func TestWhyGivesEachReason(t *testing.T) {
	s := newScene(t, pvs.Config{})
	v := s.viewFrom(s.at(none, 0, 0), 10)
	ruled := func(rule pvs.Visibility) ecs.Entity {
		parent := s.at(none, 1, 1)
		ecs.StoreOf[pvs.Visibility](s.World).Set(parent, rule)
		return s.at(parent, 0, 0)
	}
	otherMap, pinned := s.Spawn(), s.at(none, 500, 0)
	ecs.StoreOf[ecs.Map](s.World).Set(otherMap, ecs.Map{})
	v.Override(pinned, true)
	s.tick()

	for e, want := range map[ecs.Entity]pvs.Reason{
		ecs.EntityAt(9999, 1):                   pvs.NotAlive,
		ruled(pvs.Visibility{ServerOnly: true}): pvs.ServerOnly,
		ruled(pvs.Visibility{Layers: 2}):        pvs.WrongLayer,
		ruled(pvs.Visibility{Container: true}):  pvs.NoAccess,
		s.at(otherMap, 0, 0):                    pvs.OutOfRange,
		s.at(none, 5, 5):                        pvs.InRange,
		s.at(pinned, 0, 0):                      pvs.Overridden,
		s.Spawn():                               pvs.Placeless,
	} {
		assert.Equal(t, want.String(), v.Why(e).String())
	}
	s.close(v)
	assert.Equal(t, pvs.Suspended, v.Why(pinned))
}

func TestDisabledLiftsRangeButNotRules(t *testing.T) {
	s := newScene(t, pvs.Config{Disabled: true})
	v := s.open()
	far, secret := s.at(none, 1e6, 0), s.at(none, 0, 0)
	ecs.StoreOf[pvs.Visibility](s.World).Set(secret, pvs.Visibility{Private: true})
	s.tick()
	assert.Equal(t, []pvs.Reason{pvs.SeesAll, pvs.NoAccess}, []pvs.Reason{v.Why(far), v.Why(secret)})

	v.Own(secret, true)
	assert.True(t, v.Sees(secret))
	assert.Same(t, v, s.index.Owner(secret))
	s.close(v)
	assert.Nil(t, s.index.Owner(secret))
}

func TestBadSettingsAreNamed(t *testing.T) {
	_, err := pvs.NewIndex(ecs.NewWorld(), pvs.Config{ChunkSize: math.NaN()})
	assert.ErrorContains(t, err, "ChunkSize NaN")
	_, err = pvs.NewIndex(ecs.NewWorld(), pvs.Config{Hysteresis: 9})
	assert.ErrorContains(t, err, "Hysteresis 9")
	assert.ErrorIs(t, err, pvs.ErrInvalid)

	s := newScene(t, pvs.Config{})
	_, err = pvs.NewIndex(s.World, pvs.Config{})
	assert.ErrorContains(t, err, "already has")
	e := s.at(none, 0, 0)
	v := s.viewFrom(e, 1)
	assert.ErrorContains(t, v.AddViewer(e, 1e9), "want 0 to 2048")
	assert.ErrorIs(t, v.AddViewer(none, 1), ecs.ErrNotAlive)
}
