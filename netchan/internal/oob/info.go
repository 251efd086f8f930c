package oob

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"unicode/utf8"
)

// Limits of an info string, as in ReHLDS.
const (
	MaxUserInfo  = 255
	MaxProtInfo  = 1023
	maxInfoField = 126
)

// errInfo means that an info string breaks the rules.
var errInfo = errors.New("invalid info string")

// ParseInfo reads `\key\value\key\value`.
func ParseInfo(text string, limit int) (map[string]string, error) {
	if len(text) > limit {
		return nil, fmt.Errorf("%w: over %d bytes", errInfo, limit)
	}
	fields := strings.Split(text, `\`)
	if fields[0] != "" || len(fields)%2 == 0 {
		return nil, fmt.Errorf(`%w: not in the form \key\value`, errInfo)
	}
	info := make(map[string]string, len(fields)/2)
	for i := 1; i < len(fields); i += 2 {
		key, value := fields[i], fields[i+1]
		if err := checkPair(key, value); err != nil {
			return nil, err
		}
		if _, repeated := info[key]; repeated {
			return nil, fmt.Errorf("%w: key %q is repeated", errInfo, key)
		}
		info[key] = value
	}
	return info, nil
}

// FormatInfo writes an info string with its keys in order, and leaves out empty values.
func FormatInfo(info map[string]string, limit int) (string, error) {
	var text strings.Builder
	for _, key := range slices.Sorted(maps.Keys(info)) {
		if info[key] == "" {
			continue
		}
		if err := checkPair(key, info[key]); err != nil {
			return "", err
		}
		text.WriteString(`\` + key + `\` + info[key])
	}
	if text.Len() > limit {
		return "", fmt.Errorf("%w: %d bytes, and the limit is %d", errInfo, text.Len(), limit)
	}
	return text.String(), nil
}

// checkPair never quotes the value, which may be a password.
func checkPair(key, value string) error {
	forbidden := func(r rune) bool { return r < ' ' || r == 0x7f || r == '"' || r == '\\' }
	for _, field := range [...]string{key, value} {
		if field == "" || len(field) > maxInfoField {
			return fmt.Errorf("%w: %q and its value must each have 1 to %d bytes", errInfo, key, maxInfoField)
		}
		if !utf8.ValidString(field) || strings.ContainsFunc(field, forbidden) || strings.Contains(field, "..") {
			return fmt.Errorf(`%w: %q and its value must be UTF-8 without quotes, backslashes, ".." or control characters`,
				errInfo, key)
		}
	}
	return nil
}
