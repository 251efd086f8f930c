package robust

import (
	"reflect"
	"slices"
	"strings"

	"github.com/tickwire/tickwire/ecs/prototype"
)

// newImporter returns an importer for Robust's tags and values.
func newImporter() *prototype.Importer {
	return &prototype.Importer{TagPrefix: "!type:", Convert: convert}
}

// record is a mapping whose keys Robust itself defines.
type record struct {
	prototype.Place
	entries []prototype.Entry
}

func readRecord(v prototype.Value) (record, error) {
	entries, err := v.Entries()
	return record{v.Place, entries}, err
}

// readRecords reads a list of records.
func readRecords(v prototype.Value) ([]record, error) {
	items, err := v.Items()
	if err != nil {
		return nil, err
	}
	records := make([]record, len(items))
	for i, item := range items {
		records[i], err = readRecord(item)
		if err != nil {
			return nil, err
		}
	}
	return records, nil
}

// get returns the value of a key, or a null at the record's own place.
func (r record) get(key string) prototype.Value {
	for _, entry := range r.entries {
		if entry.Key == key {
			return entry.Value
		}
	}
	return prototype.Value{Place: r.Place}
}

func (r record) has(key string) bool { return r.get(key).Kind() != prototype.KindNull }

// only refuses a key that is not listed, since what a misspelt key holds would otherwise be lost without a word.
func (r record) only(keys ...string) error {
	for _, entry := range r.entries {
		if !slices.Contains(keys, entry.Key) {
			return entry.Value.Errorf("%w key %.64q; the choices are %s", prototype.ErrUnknown, entry.Key, strings.Join(keys, ", "))
		}
	}
	return nil
}

// name returns the text of a key that must be there.
func (r record) name(key string) (string, error) {
	v := r.get(key)
	name := strings.TrimSpace(v.Text())
	if name == "" {
		return "", v.Expected("a name under " + key)
	}
	return name, nil
}

// decode reads a key into a Go value, which it leaves as it is if the key is missing.
func decode[T bool | int](r record, key string, to *T) error {
	if !r.has(key) {
		return nil
	}
	return r.get(key).Decode(reflect.ValueOf(to).Elem())
}

// names reads one name or a list of them.
func names(v prototype.Value) ([]prototype.Value, error) {
	if v.Kind() == prototype.KindScalar {
		return []prototype.Value{v}, nil
	}
	items, err := v.Items()
	if err != nil {
		return nil, v.Expected("a name or a list of names")
	}
	for _, item := range items {
		if item.Kind() != prototype.KindScalar {
			return nil, item.Expected("a name")
		}
	}
	return items, nil
}
