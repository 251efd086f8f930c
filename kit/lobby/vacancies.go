package lobby

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"maps"
	"slices"
)

const (
	// A request has at most maxTags, whose keys and values take at most maxTagBytes in all.
	maxTags     = 8
	maxTagBytes = 256
	// maxVacancies keeps an advert within one datagram.
	maxVacancies = 64
)

type tag struct{ key, value string }

// tagList is the tags of a request, in order of key.
type tagList []tag

func newTagList(tags map[string]string) (tagList, error) {
	var list tagList
	for _, key := range slices.Sorted(maps.Keys(tags)) {
		if err := checkTexts(key, tags[key]); err != nil {
			return nil, err
		}
		list = append(list, tag{key, tags[key]})
	}
	if len(list) > maxTags || list.size() > maxTagBytes {
		return nil, fmt.Errorf("%w: %d tags of %d bytes; want at most %d, of %d bytes in all",
			ErrInvalid, len(list), list.size(), maxTags, maxTagBytes)
	}
	return list, nil
}

func (l tagList) size() (bytes int) {
	for _, t := range l {
		bytes += len(t.key) + len(t.value)
	}
	return bytes
}

func (l *tagList) fields(c *codec) {
	repeated(c, (*[]tag)(l), maxTags, func(t *tag) {
		c.text(&t.key)
		c.text(&t.value)
	})
	c.require(l.size() <= maxTagBytes)
}

func (l tagList) asMap() map[string]string {
	tags := make(map[string]string, len(l))
	for _, t := range l {
		tags[t.key] = t.value
	}
	return tags
}

// within reports whether a room's tags include all of these.
func (l tagList) within(room map[string]string) bool {
	return !slices.ContainsFunc(l, func(t tag) bool {
		value, ok := room[t.key]
		return !ok || value != t.value
	})
}

// tagBits is a Bloom filter of tags. A set that includes another has all of the other's bits.
type tagBits uint64

func bitsOf(tags map[string]string) (bits tagBits) {
	for key, value := range tags {
		sum := sha256.Sum256([]byte(key + "\n" + value))
		bits |= 1<<(sum[0]%64) | 1<<(sum[1]%64) | 1<<(sum[2]%64)
	}
	return bits
}

// A vacancy stands for all of a host's rooms with the same tags, and has the most free seats that one of them has.
type vacancy struct {
	tags  tagBits
	seats int
}

// summarize returns the vacancies of some rooms. Past maxVacancies it merges them,
// so a summary may promise seats that no room has, but never hides any.
func summarize(rooms []Room) []vacancy {
	seats := map[tagBits]int{}
	for _, room := range rooms {
		if room.Free > 0 {
			bits := bitsOf(room.Tags)
			seats[bits] = max(seats[bits], min(room.Free, MaxParty))
		}
	}
	kinds := slices.SortedFunc(maps.Keys(seats), func(a, b tagBits) int {
		return cmp.Or(cmp.Compare(seats[a], seats[b]), cmp.Compare(a, b))
	})
	vacancies := make([]vacancy, min(len(kinds), maxVacancies))
	for i, bits := range kinds {
		v := &vacancies[i*len(vacancies)/len(kinds)]
		v.tags, v.seats = v.tags|bits, max(v.seats, seats[bits])
	}
	return vacancies
}

// mayHaveSeats reports whether the host could have a room for a party.
func (a *advert) mayHaveSeats(tags tagBits, party int) bool {
	return slices.ContainsFunc(a.vacancies, func(v vacancy) bool { return v.tags&tags == tags && v.seats >= party })
}
