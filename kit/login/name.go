package login

import (
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/cases"
	"golang.org/x/text/secure/precis"
	"golang.org/x/text/unicode/norm"
)

// parseName returns a name in the form in which it is stored and shown.
func parseName(text string) (string, error) {
	// The profile refuses characters that are invisible, or mere variants of others.
	name, err := precis.UsernameCasePreserved.String(strings.TrimSpace(text))
	first, _ := utf8.DecodeRuneInString(name)
	if err != nil || !unicode.IsLetter(first) || strings.ContainsFunc(name, notInNames) || utf8.RuneCountInString(name) > MaxName {
		return "", fmt.Errorf("a name starts with a letter, and has up to %d letters, digits, hyphens and underscores", MaxName)
	}
	return name, nil
}

func notInNames(r rune) bool {
	return !unicode.In(r, unicode.Letter, unicode.Mark, unicode.Digit) && r != '-' && r != '_'
}

// foldName returns what two names share if they differ only in case. It is an
// account's key in the database, so it must never change.
func foldName(name string) string {
	return norm.NFC.String(cases.Fold().String(norm.NFKC.String(name)))
}
