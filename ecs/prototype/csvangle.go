package prototype

import (
	"math"
	"strings"
	"unicode"
)

// angleUnit is the unit that a CSV map gives for its angles.
type angleUnit uint8

const (
	noUnit angleUnit = iota
	radians
	degrees
)

// parseUnit reads a unit in lower case. The empty text is noUnit.
func parseUnit(text string) (unit angleUnit, ok bool) {
	switch text {
	case "":
		return noUnit, true
	case "rad", "rads", "radian", "radians":
		return radians, true
	case "deg", "degs", "degree", "degrees", "°", "º":
		return degrees, true
	}
	return noUnit, false
}

// fullTurn is 2π, however it was rounded.
const fullTurn = 6.3

// cutUnit takes the unit, if there is one, from the end of an angle.
func cutUnit(text string) (number string, unit angleUnit) {
	end := strings.LastIndexAny(text, "0123456789") + 1
	if unit, ok := parseUnit(strings.ToLower(strings.TrimSpace(text[end:]))); ok && unit != noUnit && end > 0 {
		return text[:end], unit
	}
	return text, noUnit
}

// lettersOf returns a column's name in lower case, without spaces and punctuation.
func lettersOf(name string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsSpace(r) || unicode.IsPunct(r) {
			return -1
		}
		return unicode.ToLower(r)
	}, name)
}

// parseAngleName reads a column's name such as "rot", "Angle (rad)" or "rotation_in_degrees".
func parseAngleName(name string) (unit angleUnit, ok bool) {
	const longest = 64
	if len(name) > longest {
		return noUnit, false
	}
	letters := lettersOf(name)
	for _, word := range []string{"rotationangle", "rotation", "rot", "angle", "orientation"} {
		if rest, ok := strings.CutPrefix(letters, word); ok {
			// A turn about the z axis is the one in the plane of x and y.
			return parseUnit(strings.TrimPrefix(strings.TrimPrefix(rest, "z"), "in"))
		}
	}
	return noUnit, false
}

// angleSurvey is what a file's angles show about the unit of those that name none.
type angleSurvey struct {
	named     bool // some cell has a unit of its own
	pastTurn  bool // some angle is more than a full turn, as radians
	irregular bool // some angle is no multiple of a quarter, as round numbers of degrees are
}

// angle reads a cell such as "1.57", "1.57 rad" or "90°". Without a unit in the cell or the
// header, the number is left as it is for settleAngles.
func (t *table) angle(text string, line int) (float64, error) {
	text, unit := cutUnit(text)
	if unit != noUnit {
		t.angles.named = true
	} else {
		unit = t.unit
	}
	value, err := t.number(angleColumn, text, line)
	if err != nil {
		return 0, err
	}
	switch unit {
	case degrees:
		value = toRadians(value)
	case noUnit:
		t.angles.pastTurn = t.angles.pastTurn || math.Abs(value) > fullTurn
		t.angles.irregular = t.angles.irregular || math.Mod(value, 0.25) != 0
	}
	return value, checkCoordinate("angle", value)
}

// settleAngles decides the unit of angles that name none, and returns any doubt about it. They
// are radians, unless they are round numbers that pass a full turn in a column not called "angle".
func (t *table) settleAngles(rows []Row) (doubt string) {
	const advice = "; add (deg) or (rad) to its name"
	switch {
	case !t.angles.pastTurn:
		return ""
	case t.angles.irregular || t.angles.named || t.hasPlainAngle():
		return "has no unit and is read as radians, although some values are more than a full turn" + advice
	}
	for i := range rows {
		rows[i].Angle = toRadians(rows[i].Angle)
	}
	return "has no unit and is read as degrees, which its values look like" + advice
}

func toRadians(angle float64) float64 { return angle / 180 * math.Pi }
