package codegen

import (
	"fmt"
	"math"
	"reflect"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// optionSet is the options of one directive or tag, and what was wrong with them.
type optionSet struct {
	values   map[string]string
	problems []string
}

// parseOptions sorts words into flags and key=value pairs. known lists the flags, and the keys
// with their "=".
func parseOptions(words, known []string) *optionSet {
	s := &optionSet{values: map[string]string{}}
	for _, word := range words {
		key, value, assigned := strings.Cut(word, "=")
		key, value = strings.TrimSpace(key), strings.TrimSpace(value)
		isFlag, isKey := slices.Contains(known, key), slices.Contains(known, key+"=")
		switch {
		case key == "" && !assigned:
		case !isFlag && !isKey:
			s.problem("unknown option %q; %s", key, suggest(key, optionNames(known)))
		case s.has(key):
			s.problem("option %q is given twice; remove one", key)
		case assigned && !isKey:
			s.problem("option %q takes no value; write it alone", key)
		case value == "" && (assigned || !isFlag):
			s.problem("option %q needs a value; write %s=VALUE", key, key)
		default:
			s.values[key] = value
		}
	}
	return s
}

func optionNames(known []string) []string {
	names := make([]string, len(known))
	for i, option := range known {
		names[i] = strings.TrimSuffix(option, "=")
	}
	return slices.Compact(names)
}

func (s *optionSet) problem(format string, args ...any) {
	s.problems = append(s.problems, fmt.Sprintf(format, args...))
}

func (s *optionSet) has(key string) bool {
	_, ok := s.values[key]
	return ok
}

// count returns an option that is a positive whole number, or 0.
func (s *optionSet) count(key string) int {
	if !s.has(key) {
		return 0
	}
	n, err := strconv.ParseInt(s.values[key], 10, 32)
	if err != nil || n < 1 {
		s.problem("%s=%s is not a count; give a whole number from 1 to %d", key, s.values[key], math.MaxInt32)
		return 0
	}
	return int(n)
}

// positive returns an option that is a positive number, or 0.
func (s *optionSet) positive(key string) float64 {
	if !s.has(key) {
		return 0
	}
	v, err := strconv.ParseFloat(s.values[key], 64)
	if err == nil && v > 0 && !math.IsInf(v, 0) && !math.IsInf(1/v, 0) {
		return v
	}
	s.problem("%s=%s is not a positive number; give one such as 0.25 or 10", key, s.values[key])
	return 0
}

var validName = regexp.MustCompile(`^[\pL\pN_][\pL\pN_./:-]*$`)

// name returns the name= option, or the fallback.
func (s *optionSet) name(fallback string) string {
	if !s.has("name") {
		return fallback
	}
	if !validName.MatchString(s.values["name"]) {
		s.problem("%q is not a name; use letters, digits and _ . / : - without quotes", s.values["name"])
	}
	return s.values["name"]
}

// lerpMode is how the floats of a field are interpolated.
type lerpMode uint8

const (
	lerpNone lerpMode = iota
	lerpLinear
	lerpAngle
)

// fieldOptions is a field's net tag.
type fieldOptions struct {
	omit, sync, owner bool
	step              float64
	limit             int
	lerp              lerpMode
	name              string
	problems          []string
}

// needsSync reports whether there is an option that means nothing on a field that is not sent.
func (o fieldOptions) needsSync() bool {
	return o.owner || o.step != 0 || o.limit != 0 || o.lerp != lerpNone
}

// nearTag finds an attempt at a net tag that reflect.StructTag does not see.
var nearTag = regexp.MustCompile(`(?i)(^|[\s",;])(net|tickwire)\s*[:=]`)

func parseTag(tag, fieldName string) fieldOptions {
	text, found := reflect.StructTag(tag).Lookup("net")
	if !found && nearTag.MatchString(tag) {
		problem := "the tag is malformed; write it as net:\"option,option\", with a space between it and other tags"
		return fieldOptions{name: fieldName, problems: []string{problem}}
	}
	s := parseOptions(strings.Split(text, ","), []string{"sync", "owner", "quant=", "max=", "name=", "lerp", "lerp=", "-"})
	o := fieldOptions{
		omit:  s.has("-"),
		sync:  s.has("sync"),
		owner: s.has("owner"),
		step:  s.positive("quant"),
		limit: s.count("max"),
		name:  s.name(fieldName),
	}
	switch mode := s.values["lerp"]; {
	case mode == "angle":
		o.lerp = lerpAngle
	case mode != "":
		s.problem("unknown mode lerp=%s; write lerp or lerp=angle", mode)
	case s.has("lerp"):
		o.lerp = lerpLinear
	}
	if o.omit && (o.sync || o.needsSync()) {
		s.problem(`"-" leaves the field out, so its other options cannot apply; remove one or the other`)
	}
	o.problems = s.problems
	return o
}
