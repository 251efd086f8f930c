package postgres

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
)

const escapingHint = "in a URL, %-escape the password; in key=value form, put 'quotes' around a value that is empty or has spaces"

// discreetError has a text of its own, since that of its cause may hold a password.
type discreetError struct {
	text  string
	cause error
}

func (e *discreetError) Error() string { return e.text }
func (e *discreetError) Unwrap() error { return e.cause }

// parseError says what is wrong with a connection string in pgx's words, without any part of the string.
// pgx masks only the passwords that it recognises, and in a malformed string any value could be one.
func parseError(err error) error {
	text := "postgres: cannot parse the connection string"
	if parse, ok := errors.AsType[*pgconn.ParseConfigError](err); ok {
		blank := *parse
		blank.ConnString = ""
		problem := strings.TrimPrefix(blank.Error(), "cannot parse ``: ")
		// pgx puts a value after a colon or in quotes. Single punctuation marks in quotes are its own.
		values := regexp.MustCompile(`: | "[^=\]]| "[=\]][^"]`)
		problem = strings.Replace(values.Split(problem, 2)[0], " (", ": ", 1)
		text += ": " + strings.TrimRight(strings.TrimSuffix(problem, " after"), ")")
	}
	if file, ok := errors.AsType[*fs.PathError](err); ok {
		return &discreetError{text + ": " + file.Err.Error(), err}
	}
	return &discreetError{text + " (" + escapingHint + ")", err}
}

// openError names the database and gives the cause, unless those could hold a part of the password.
func openError(url string, cfg *pgx.ConnConfig, err error) error {
	if _, connecting := errors.AsType[*pgconn.ConnectError](err); connecting && mayBeMisread(url, cfg) {
		return &discreetError{"postgres: cannot connect, and a password seems to have run into another setting (" + escapingHint + ")", err}
	}
	return fmt.Errorf("postgres: opening %q on %s: %w", cfg.Database, cfg.Host, err)
}

// mayBeMisread reports whether a connection string that parses looks like one with its password in the wrong place.
func mayBeMisread(url string, cfg *pgx.ConnConfig) bool {
	// An unescaped @ or / ends a URL's password early, and the rest becomes the host or the database.
	if strings.Contains(url, "://") && strings.Contains(cfg.Host+cfg.Database, "@") {
		return true
	}
	// An empty value takes the next setting for its own, and a URL of another scheme is read as one key.
	settings := slices.Concat([]string{cfg.Host, cfg.Database, cfg.User},
		slices.Collect(maps.Keys(cfg.RuntimeParams)), slices.Collect(maps.Values(cfg.RuntimeParams)))
	return slices.ContainsFunc(settings, func(setting string) bool {
		return strings.Contains(strings.ToLower(setting), "password=") || strings.Contains(setting, "://")
	})
}
