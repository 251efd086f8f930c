// Package promise lets tests hold a command to the flags and JSON keys that scripts rely on.
//
// A test's list may grow. Nothing in it may be removed or renamed: see docs/compatibility.md.
package promise

import (
	"cmp"
	"reflect"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
)

// Flags checks that a command's help has exactly the promised flags, which are separated by spaces.
func Flags(t *testing.T, help, promised string) {
	t.Helper()
	var names []string
	for _, match := range regexp.MustCompile(`(?m)^  -(\S+)`).FindAllStringSubmatch(help, -1) {
		names = append(names, match[1])
	}
	assert.ElementsMatch(t, strings.Fields(promised), names, help)
}

// Keys checks that a struct's JSON can have exactly the promised keys. It does not look into their values.
func Keys[T any](t *testing.T, promised string) {
	t.Helper()
	var keys []string
	for _, field := range reflect.VisibleFields(reflect.TypeFor[T]()) {
		key, _, _ := strings.Cut(field.Tag.Get("json"), ",")
		if field.IsExported() && !field.Anonymous && key != "-" {
			keys = append(keys, cmp.Or(key, field.Name))
		}
	}
	assert.ElementsMatch(t, strings.Fields(promised), keys, reflect.TypeFor[T]().String())
}
