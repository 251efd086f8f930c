package prototype

import (
	"math"
	"reflect"
	"strconv"
	"strings"
	"time"
)

// scalar reads a node by the type of the field that it fills, not by what YAML
// would guess: 007, 1.10 and no stay as they are written in a string field.
func (s source) scalar(n *node, v reflect.Value) error {
	text := strings.TrimSpace(n.value)
	var want string
	var ok bool
	switch {
	case v.Kind() == reflect.String:
		v.SetString(n.value)
		want, ok = "text", true
	case v.Kind() == reflect.Bool:
		want, ok = "true or false", setBool(v, text)
	case v.Type() == reflect.TypeFor[time.Duration]():
		d, err := time.ParseDuration(strings.ReplaceAll(text, " ", ""))
		v.SetInt(int64(d))
		want, ok = "a duration with its unit, such as 1.5s", err == nil
	case v.CanInt():
		digits, base := integerSyntax(text)
		i, err := strconv.ParseInt(digits, base, v.Type().Bits())
		v.SetInt(i)
		want, ok = "a whole number that fits "+v.Kind().String(), err == nil
	case v.CanUint():
		digits, base := integerSyntax(text)
		u, err := strconv.ParseUint(digits, base, v.Type().Bits())
		v.SetUint(u)
		want, ok = "a whole number that fits "+v.Kind().String(), err == nil
	case v.CanFloat():
		want, ok = "a number such as 1234.5 that fits "+v.Kind().String(), setFloat(v, text)
	default:
		return s.errorf(n.line(), "a %s cannot be set from a file", v.Type())
	}
	if !ok || n.kind != scalarNode {
		return s.expected(n, want)
	}
	return nil
}

func setBool(v reflect.Value, text string) bool {
	switch strings.ToLower(text) {
	case "true", "yes", "on":
		v.SetBool(true)
	case "false", "no", "off":
		v.SetBool(false)
	default:
		return false
	}
	return true
}

// integerSyntax returns the arguments for strconv. As in YAML 1.2, a leading
// zero does not mean octal.
func integerSyntax(text string) (digits string, base int) {
	text = strings.TrimPrefix(strings.ReplaceAll(text, "_", ""), "+")
	unsigned := strings.ToLower(strings.TrimPrefix(text, "-"))
	for _, prefix := range []string{"0x", "0o", "0b"} {
		if strings.HasPrefix(unsigned, prefix) {
			return text, 0
		}
	}
	return wholeDigits(text), 10
}

func setFloat(v reflect.Value, text string) bool {
	var f float64
	ok := true
	switch strings.ToLower(text) {
	case ".inf", "+.inf":
		f = math.Inf(1)
	case "-.inf":
		f = math.Inf(-1)
	case ".nan":
		f = math.NaN()
	default:
		f, ok = parseDecimal(strings.ReplaceAll(text, "_", ""), v.Type().Bits())
	}
	v.SetFloat(f)
	return ok
}

// instant reads a time. One without a zone is in UTC, on every machine.
func (s source) instant(n *node, v reflect.Value) error {
	text := strings.Replace(strings.ToUpper(strings.TrimSpace(n.value)), " ", "T", 1)
	for _, layout := range []string{time.RFC3339, "2006-01-02T15:04:05", "2006-01-02T15:04", time.DateOnly} {
		if t, err := time.ParseInLocation(layout, text, time.UTC); err == nil {
			v.Set(reflect.ValueOf(t).Convert(v.Type()))
			return nil
		}
	}
	return s.expected(n, "a time such as 2024-01-31 or 2024-01-31T18:30:00Z")
}
