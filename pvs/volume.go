package pvs

import (
	"math"

	"github.com/tickwire/tickwire/ecs"
	"github.com/tickwire/tickwire/internal/interest"
)

// An index starts in 2D, where grids turn only about Z and chunks and ranges are square. It goes over to 3D, for good, when
// it meets a Transform3, or sizes or ranges that differ between the axes. Each frame then has a volume.

// A volume is what a frame needs only in 3D.
type volume struct {
	pose ecs.Transform3 // of a grid, in its space
	// spread holds, for each of the grid's axes, how far a unit along it reaches along each of the space's.
	spread [3]ecs.Vec3
	// occupied holds the key and the id of each strip that has members, stamped with Index.filled.
	occupied cellTree
}

func newVolume(pose ecs.Transform3) *volume {
	v := &volume{}
	v.setPose(pose)
	return v
}

// setPose moves a grid, unless the transform is unusable.
func (v *volume) setPose(t ecs.Transform3) {
	t.Rot = t.Rot.Unit()
	if !interest.ValidPosition3(t.Pos) || math.IsNaN(t.Rot.X+t.Rot.Y+t.Rot.Z+t.Rot.W) {
		return
	}
	v.pose = t
	for k, axis := range [...]ecs.Vec3{{X: 1}, {Y: 1}, {Z: 1}} {
		v.spread[k] = abs(t.Rot.Rotate(axis))
	}
}

// toSpace returns the box of the space that bounds a box of the grid.
func (v *volume) toSpace(b box) box {
	half := b.half()
	return boxAround(v.pose.Apply(b.centre()), v.spread[0].Scale(half.X).Add(v.spread[1].Scale(half.Y)).Add(v.spread[2].Scale(half.Z)))
}

// toGrid returns the box of the grid that bounds a box of the space.
func (v *volume) toGrid(b box) box {
	half := b.half()
	return boxAround(v.pose.Unapply(b.centre()), ecs.Vec3{X: v.spread[0].Dot(half), Y: v.spread[1].Dot(half), Z: v.spread[2].Dot(half)})
}

// noticeTransform3 goes over to 3D if the world has a Transform3.
func (ix *Index) noticeTransform3() {
	if !ix.is3D && ix.transforms3.Len() > 0 {
		ix.enter3D()
	}
}

// enter3D goes over to 3D. The order in which it takes the frames and strips makes no difference to any result.
func (ix *Index) enter3D() {
	if ix.is3D {
		return
	}
	ix.is3D = true
	for _, s := range ix.strips {
		// Going by the strips takes in the frames that are gone, but that a view still covers.
		if f := s.frame; f != nil && f.volume == nil {
			f.volume = newVolume(f.pose.In3D())
		}
	}
	for id, s := range ix.strips {
		if s.occupants > 0 {
			ix.noteOccupied(stripID(id))
		}
	}
	for _, f := range ix.frames {
		if f.space != nil {
			f.space.grids.remove(f)
		}
	}
	for _, f := range ix.frames {
		ix.refileGrid(f)
	}
	for _, v := range ix.views {
		if v != nil {
			v.needsCover = true
		}
	}
}

// noteOccupied takes in that a strip has gained its first member.
func (ix *Index) noteOccupied(id stripID) {
	if s := ix.strips[id]; s.frame != nil && id != s.frame.self {
		ix.filled++
		s.frame.volume.occupied.add(s.key, int32(id), ix.filled)
	}
}

// noteVacated takes in that a strip has lost its last member.
func (ix *Index) noteVacated(id stripID) {
	if s := ix.strips[id]; s.frame != nil && id != s.frame.self {
		ix.vacated++
		s.frame.volume.occupied.remove(s.key)
	}
}
