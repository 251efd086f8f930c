package robust

import (
	"encoding"
	"image/color"
	"math"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/tickwire/tickwire/ecs"
	"github.com/tickwire/tickwire/ecs/prototype"
)

// done is what convert returns for a field that it has set itself.
var done prototype.Value

// convert reads the values that Robust spells in its own way. It is an Importer's Convert.
func convert(v prototype.Value, to reflect.Value, tag reflect.StructTag) (prototype.Value, error) {
	t := to.Type()
	switch {
	case v.Kind() == prototype.KindNull:
		to.SetZero()
		return done, nil
	case t.Kind() == reflect.Pointer: // the importer comes back with its target
		return v, nil
	case v.Kind() == prototype.KindScalar:
		return convertScalar(v, to, tag)
	case v.Kind() == prototype.KindList && isEnum(to):
		return done, setFlags(v, to)
	case v.Tag() != "" && t.Kind() == reflect.Struct:
		setSubtype(v.Tag(), to)
	}
	return v, nil
}

func convertScalar(v prototype.Value, to reflect.Value, tag reflect.StructTag) (prototype.Value, error) {
	t, text := to.Type(), strings.TrimSpace(v.Text())
	switch {
	case t.Kind() == reflect.Struct && t.ConvertibleTo(reflect.TypeFor[ecs.Entity]()):
		uid, err := readUID(v)
		return v.Scalar(strconv.FormatUint(uint64(uid), 10)), err
	case t == reflect.TypeFor[time.Duration]():
		return done, setTimeSpan(v, to)
	case t == reflect.TypeFor[color.NRGBA](), t == reflect.TypeFor[color.RGBA]():
		return done, setColour(v, to)
	case isEnum(to):
		return done, setEnum(v, to)
	case readsText(t):
		return v, nil
	case to.CanFloat() && hasOption(tag, "angle"):
		radians, err := readAngle(v)
		to.SetFloat(radians)
		return done, err
	case to.CanFloat() && strings.HasSuffix(text, "rad"):
		return done, v.Errorf(`%.64q is an angle; tag the field robust:"angle", so that a bare number is read as degrees too`, text)
	case to.CanFloat() && (text == "Infinity" || text == "-Infinity" || text == "NaN"):
		return v.Scalar(strings.NewReplacer("Infinity", ".inf", "NaN", ".nan").Replace(text)), nil
	case isVector(t):
		return done, setVector(v, to)
	}
	return v, nil
}

func hasOption(tag reflect.StructTag, option string) bool {
	return slices.Contains(strings.Split(tag.Get("robust"), ","), option)
}

func readsText(t reflect.Type) bool {
	return reflect.PointerTo(t).Implements(reflect.TypeFor[encoding.TextUnmarshaler]())
}

// ZeroUID replaces the uid 0, which old maps give to an entity, because in package prototype 0 means no entity.
const ZeroUID prototype.UID = 1 << 32

// readUID returns 0 for no entity.
func readUID(v prototype.Value) (prototype.UID, error) {
	text := strings.TrimSpace(v.Text())
	if v.Kind() == prototype.KindNull || text == "invalid" {
		return 0, nil
	}
	uid, err := strconv.ParseUint(text, 10, 32)
	if err != nil {
		return 0, v.Expected("the uid of an entity, or invalid")
	}
	if uid == 0 {
		return ZeroUID, nil
	}
	return prototype.UID(uid), nil
}

// readNumber reads the part of a scalar that is a finite number.
func readNumber(v prototype.Value, text string) (number float64, ok bool) {
	err := v.Scalar(text).Decode(reflect.ValueOf(&number).Elem())
	return number, err == nil && !math.IsInf(number, 0) && !math.IsNaN(number)
}

// readAngle returns radians.
func readAngle(v prototype.Value) (float64, error) {
	text, inRadians := strings.CutSuffix(strings.TrimSpace(v.Text()), "rad")
	angle, ok := readNumber(v, text)
	if !ok {
		return 0, v.Expected("an angle such as 90, which is in degrees, or 1.57 rad")
	}
	if inRadians {
		return angle, nil
	}
	return angle / 180 * math.Pi, nil
}

func setTimeSpan(v prototype.Value, to reflect.Value) error {
	text, unit := strings.TrimSpace(v.Text()), time.Second
	if at := len(text) - 1; at > 0 {
		if i := strings.IndexByte("smh", text[at]); i >= 0 {
			text, unit = text[:at], [...]time.Duration{time.Second, time.Minute, time.Hour}[i]
		}
	}
	count, ok := readNumber(v, text)
	span := math.Round(count * float64(unit))
	if !ok || math.Abs(span) >= math.MaxInt64 {
		return v.Expected("a time span of under 292 years, in seconds or as one number with s, m or h")
	}
	to.SetInt(int64(span))
	return nil
}

// isVector reports whether t is a struct or an array of two to four numbers.
func isVector(t reflect.Type) bool {
	isNumber := func(t reflect.Type) bool { return t.Kind() >= reflect.Int && t.Kind() <= reflect.Float64 }
	switch t.Kind() {
	case reflect.Array:
		return t.Len() >= 2 && t.Len() <= 4 && isNumber(t.Elem())
	case reflect.Struct:
		for field := range t.Fields() {
			if !field.IsExported() || !isNumber(field.Type) {
				return false
			}
		}
		return t.NumField() >= 2 && t.NumField() <= 4
	}
	return false
}

// setVector reads "1,2" or "1x2" into a type for which isVector holds.
func setVector(v prototype.Value, to reflect.Value) error {
	size, part := to.Len, to.Index
	if to.Kind() == reflect.Struct {
		size, part = to.NumField, to.Field
	}
	separator := ","
	if !strings.Contains(v.Text(), ",") {
		separator = "x"
	}
	if strings.Count(v.Text(), separator) != size()-1 {
		return v.Expected(strconv.Itoa(size()) + " numbers with commas between them")
	}
	for i, text := range strings.Split(v.Text(), separator) {
		if err := v.Scalar(text).Decode(part(i)); err != nil {
			return err
		}
	}
	return nil
}

// isEnum reports whether to is an integer that reads its own names.
func isEnum(to reflect.Value) bool { return (to.CanInt() || to.CanUint()) && readsText(to.Type()) }

// setEnum reads "Member" or "enum.Type.Member".
func setEnum(v prototype.Value, to reflect.Value) error {
	if text := v.Text(); strings.HasPrefix(text, "enum.") {
		v = v.Scalar(text[strings.LastIndexByte(text, '.')+1:])
	}
	return v.Decode(to)
}

// setFlags reads a list of an enum's members as their union.
func setFlags(v prototype.Value, to reflect.Value) error {
	items, err := v.Items()
	if err != nil {
		return err
	}
	to.SetZero()
	flag := reflect.New(to.Type()).Elem()
	for _, item := range items {
		if err := setEnum(item, flag); err != nil {
			return err
		}
		if to.CanInt() {
			to.SetInt(to.Int() | flag.Int())
		} else {
			to.SetUint(to.Uint() | flag.Uint())
		}
	}
	return nil
}

// setSubtype gives the name in a !type: tag to the field of a struct that asks for it.
func setSubtype(name string, to reflect.Value) {
	for field, value := range to.Fields() {
		if field.IsExported() && value.Kind() == reflect.String && hasOption(field.Tag, "type") {
			value.SetString(name)
		}
	}
}
