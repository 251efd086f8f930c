package robust

import (
	"encoding/hex"
	"image/color"
	"reflect"
	"strings"

	"golang.org/x/image/colornames"

	"github.com/tickwire/tickwire/ecs/prototype"
)

// setColour sets a color.NRGBA or a color.RGBA.
func setColour(v prototype.Value, to reflect.Value) error {
	colour, ok := parseColour(strings.ToLower(strings.TrimSpace(v.Text())))
	switch {
	case !ok:
		return v.Expected(`a colour such as "#RRGGBB", "#RRGGBBAA" or a name from CSS`)
	case to.Type() == reflect.TypeFor[color.RGBA]():
		to.Set(reflect.ValueOf(color.RGBAModel.Convert(colour)))
	default:
		to.Set(reflect.ValueOf(colour))
	}
	return nil
}

func parseColour(text string) (color.NRGBA, bool) {
	digits, isHex := strings.CutPrefix(text, "#")
	if !isHex {
		if text == "transparent" {
			return color.NRGBA{R: 255, G: 255, B: 255}, true
		}
		named, ok := colornames.Map[text]
		return color.NRGBA(named), ok // they are all opaque
	}
	if len(digits) == 3 || len(digits) == 4 { // #RGB is short for #RRGGBB
		var long []byte
		for _, digit := range []byte(digits) {
			long = append(long, digit, digit)
		}
		digits = string(long)
	}
	if len(digits) == 6 {
		digits += "ff"
	}
	b, err := hex.DecodeString(digits)
	if err != nil || len(b) != 4 {
		return color.NRGBA{}, false
	}
	return color.NRGBA{R: b[0], G: b[1], B: b[2], A: b[3]}, true
}
