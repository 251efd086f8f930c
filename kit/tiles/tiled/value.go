package tiled

import (
	"cmp"
	"encoding"
	"encoding/hex"
	"image/color"
	"reflect"
	"strconv"
	"strings"

	"github.com/tickwire/tickwire/ecs"
	"github.com/tickwire/tickwire/ecs/prototype"
)

// convert reads the values that Tiled spells in its own way. It is an Importer's Convert.
func convert(v prototype.Value, to reflect.Value, _ reflect.StructTag) (prototype.Value, error) {
	var done prototype.Value
	t, text := to.Type(), strings.TrimSpace(v.Text())
	readsText := reflect.PointerTo(t).Implements(reflect.TypeFor[encoding.TextUnmarshaler]())
	switch {
	case v.Kind() != prototype.KindScalar:
	case t == reflect.TypeFor[color.NRGBA](), t == reflect.TypeFor[color.RGBA]():
		return done, setColour(v, to)
	case readsText && setEnumNumber(text, to):
		return done, nil
	case !readsText && takesList(t):
		if strings.Count(text, ",") >= maxValues {
			return done, v.Errorf("%w: the list has more than %d items", prototype.ErrLimit, maxValues)
		}
		if strings.HasPrefix(text, "[") {
			return done, v.Expected("items with commas between them, and no brackets")
		}
		var items []prototype.Value
		for item := range strings.SplitSeq(text, ",") {
			if text != "" {
				items = append(items, v.Scalar(strings.TrimSpace(item)))
			}
		}
		return v.List(items...), nil
	}
	return v, nil
}

// takesList reports whether t is filled from a list, which a text property gives with commas.
func takesList(t reflect.Type) bool {
	switch t.Kind() {
	case reflect.Slice:
		return t.Elem().Kind() != reflect.Uint8
	case reflect.Map:
		return t.Elem().Size() == 0
	}
	return t.Kind() == reflect.Array || t == reflect.TypeFor[ecs.Vec2]() || t == reflect.TypeFor[ecs.Vec3]()
}

// setEnumNumber sets an integer from an enum that the editor saves as a number, and reports whether it was one.
func setEnumNumber(text string, to reflect.Value) bool {
	number, err := strconv.ParseUint(text, 10, 32)
	switch {
	case err == nil && to.CanUint() && !to.OverflowUint(number):
		to.SetUint(number)
	case err == nil && to.CanInt() && !to.OverflowInt(int64(number)):
		to.SetInt(int64(number))
	default:
		return false
	}
	return true
}

// setColour sets a color.NRGBA or a color.RGBA. Tiled puts the alpha first, and leaves a colour that was never chosen empty.
func setColour(v prototype.Value, to reflect.Value) error {
	digits := cmp.Or(strings.TrimPrefix(strings.TrimSpace(v.Text()), "#"), "00000000")
	if len(digits) == 6 {
		digits = "ff" + digits
	}
	b, err := hex.DecodeString(digits)
	if err != nil || len(b) != 4 {
		return v.Expected("a colour such as #AARRGGBB or #RRGGBB")
	}
	var colour color.Color = color.NRGBA{A: b[0], R: b[1], G: b[2], B: b[3]}
	if to.Type() == reflect.TypeFor[color.RGBA]() {
		colour = color.RGBAModel.Convert(colour)
	}
	to.Set(reflect.ValueOf(colour))
	return nil
}
