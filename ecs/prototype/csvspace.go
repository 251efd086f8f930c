package prototype

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/tickwire/tickwire/ecs"
)

// This file reads the columns of three dimensions. A 2D game's map may have a column z of its own,
// such as a drawing order. So only z with the columns of a rotation places a row in space, and z
// alone counts only for a prototype that has a Transform3.

func quatColumns() []column { return []column{qxColumn, qyColumn, qzColumn, qwColumn} }
func axisColumns() []column { return []column{axisXColumn, axisYColumn, axisZColumn} }

// findSpace takes the column z, and each set of a rotation's columns that is complete.
func (h *header) findSpace() {
	const longest = 16
	found, repeated := map[column]int{}, ""
	for i, name := range h.names {
		for c := zColumn; c < columnCount && len(name) <= longest; c++ {
			if lettersOf(name) != lettersOf(c.String()) {
				continue
			}
			if _, again := found[c]; again {
				repeated = c.String()
			}
			found[c] = i
		}
	}
	at, hasZ := found[zColumn]
	if !hasZ {
		return
	}
	for _, set := range [][]column{quatColumns(), axisColumns()} {
		if slices.ContainsFunc(set, func(c column) bool { _, ok := found[c]; return !ok }) {
			continue
		}
		h.place[zColumn] = at
		for _, c := range set {
			h.place[c] = found[c]
		}
	}
	switch {
	case !h.has(zColumn):
		h.loneZ = &at
	case repeated != "":
		h.repeated = repeated
	}
}

// placeInSpace moves a row's position to a Transform3, unless its cells for three dimensions are empty.
// The angle stays in the row for turnInSpace, since its unit may not be known yet.
func (t *table) placeInSpace(row *Row, cells []string) error {
	q, hasQuat, err := t.numbers(quatColumns(), cells, row.Line)
	if err != nil {
		return err
	}
	a, hasAxis, err := t.numbers(axisColumns(), cells, row.Line)
	if err != nil {
		return err
	}
	if t.cell(cells, zColumn) == "" && !hasQuat && !hasAxis {
		return nil
	}
	z, err := t.number(zColumn, t.cell(cells, zColumn), row.Line)
	if err != nil {
		return err
	}
	rot, axis := ecs.Quat{X: q[0], Y: q[1], Z: q[2], W: q[3]}, ecs.Vec3{Z: 1}
	switch {
	case hasQuat && (hasAxis || row.Angle != 0):
		return errors.New("the row has two rotations; give either a quaternion or an angle")
	case hasAxis && t.cell(cells, angleColumn) == "":
		return errors.New("the row has an axis but no angle")
	case hasAxis:
		axis = ecs.Vec3{X: a[0], Y: a[1], Z: a[2]}
	}
	if err := checkTypedQuat(rot); err != nil {
		return err
	}
	row.Transform3, row.Pos = &ecs.Transform3{Pos: ecs.Vec3{X: row.Pos.X, Y: row.Pos.Y, Z: z}, Rot: rot}, ecs.Vec2{}
	t.axes = append(t.axes, axis)
	return checkAxis(axis, row.Angle)
}

// numbers reads a set of cells, which must all be filled or all be empty.
func (t *table) numbers(set []column, cells []string, line int) (values [4]float64, filled bool, err error) {
	filled = slices.ContainsFunc(set, func(c column) bool { return t.cell(cells, c) != "" })
	for i := 0; filled && err == nil && i < len(set); i++ {
		values[i], err = t.number(set[i], t.cell(cells, set[i]), line)
	}
	return values, filled, err
}

// turnInSpace makes a rotation of the angle of each row that has a Transform3.
func (t *table) turnInSpace(rows []Row) {
	for i := range rows {
		row := &rows[i]
		if row.Transform3 == nil {
			continue
		}
		if row.Angle != 0 {
			row.Transform3.Rot, row.Angle = ecs.AxisAngle(t.axes[0], row.Angle), 0
		}
		t.axes = t.axes[1:]
	}
}

// readLoneZ returns a row's height, or NaN if it is no number. That is an error only if Spawn comes to need it.
func (t *table) readLoneZ(cells []string, line int) float64 {
	if *t.loneZ >= len(cells) || cells[*t.loneZ] == "" {
		return 0
	}
	trial := *t // so that the cell has no say in how the other columns are read
	z, err := trial.number(zColumn, cells[*t.loneZ], line)
	if err != nil || strings.ContainsAny(cells[*t.loneZ], ".,") && !trial.settled {
		return math.NaN()
	}
	return z
}

// loneZAdvice follows the list of the columns that are not used.
func (h header) loneZAdvice() string {
	if h.loneZ == nil {
		return ""
	}
	return fmt.Sprintf("; %s counts only where the prototype has a Transform3, unless there are also the columns qx, qy, qz and qw, which may be empty",
		quote(h.names[*h.loneZ]))
}
