package prototype

import (
	"errors"
	"fmt"
	"io"
	"math"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	encodings "golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
	"golang.org/x/text/unicode/norm"
)

// readText returns a file as UTF-8 with "\n" line ends and composed accents,
// so that names that look the same are the same.
func (s source) readText(r io.Reader) (string, error) {
	data, err := io.ReadAll(io.LimitReader(r, MaxFileBytes+1))
	if err != nil {
		return "", s.errorf(0, "%w", err)
	}
	if len(data) > MaxFileBytes {
		return "", s.errorf(0, "%w: the file is larger than %d MiB", ErrLimit, MaxFileBytes>>20)
	}
	data, _, err = transform.Bytes(encodings.BOMOverride(transform.Nop), data)
	if err != nil {
		return "", s.errorf(0, "%w", err)
	}
	text := strings.ReplaceAll(strings.ReplaceAll(string(data), "\r\n", "\n"), "\r", "\n")

	number := 0
	for line := range strings.Lines(text) {
		number++
		if strings.IndexByte(line, 0) >= 0 {
			return "", s.errorf(number, "the line holds a NUL byte; save the file as UTF-8 text")
		}
		if !utf8.ValidString(line) {
			return "", s.errorf(number, "this is not UTF-8 text; save the file as UTF-8")
		}
	}
	return norm.NFC.String(text), nil
}

// checkName refuses a prototype name that could not be shown or sent.
func checkName(name string) error {
	switch {
	case name == "":
		return errors.New("the prototype name is empty")
	case len(name) > MaxNameBytes:
		return fmt.Errorf("%w: the prototype name %s is longer than %d bytes", ErrLimit, quote(name), MaxNameBytes)
	case strings.ContainsFunc(name, unicode.IsControl):
		return fmt.Errorf("the prototype name %s holds a control character", quote(name))
	}
	return nil
}

// parseDecimal reads a number in decimal or exponent notation, and none of the
// other spellings that strconv knows.
func parseDecimal(text string, bits int) (float64, bool) {
	text = strings.Replace(text, "\u2212", "-", 1) // the typographer's minus
	if strings.Trim(text, "0123456789+-.eE") != "" {
		return 0, false
	}
	f, err := strconv.ParseFloat(text, bits)
	return f, err == nil
}

// wholeDigits respells 12.0 and 1.2e3 as plain digits, and returns any other
// text as it is. It leaves alone what may have been meant otherwise: 1.000 is
// a thousand in much of the world, and a spreadsheet shows a number from 1e11
// up in exponent notation with its last digits gone.
func wholeDigits(text string) string {
	if !strings.ContainsAny(text, "eE") {
		for _, zeros := range []string{".0", ".00"} {
			if digits, ok := strings.CutSuffix(text, zeros); ok {
				return digits
			}
		}
		return text
	}
	if f, ok := parseDecimal(text, 64); ok && f == math.Trunc(f) && math.Abs(f) < 1e11 {
		return strconv.FormatInt(int64(f), 10)
	}
	return text
}

func checkCoordinate(name string, value float64) error {
	if math.IsNaN(value) || math.IsInf(value, 0) {
		return fmt.Errorf("%s is %v, not a finite number", name, value)
	}
	if math.Abs(value) > MaxCoordinate {
		return fmt.Errorf("%w: %s is %v, further than %v from zero", ErrLimit, name, value, MaxCoordinate)
	}
	return nil
}
