package bots

import (
	"errors"
	"fmt"
	"strconv"
	"strings"
)

// A Segment is the Index-th of Count equal shares of a load test, from 1. The zero value is a
// test that is not divided. As text it is "2/3", so it can be given to flag.TextVar.
type Segment struct{ Index, Count int }

// String returns the segment as in "2/3".
func (s Segment) String() string { return fmt.Sprintf("%d/%d", s.Index, s.Count) }

// MarshalText returns the segment as in "2/3", or nothing for the zero value.
func (s Segment) MarshalText() ([]byte, error) {
	if !s.isSet() {
		return nil, nil
	}
	return []byte(s.String()), nil
}

// UnmarshalText reads a segment as in "2/3". It refuses an empty text, which is what a script's unset variable gives.
func (s *Segment) UnmarshalText(text []byte) error {
	before, after, _ := strings.Cut(string(text), "/")
	index, indexErr := strconv.Atoi(strings.TrimSpace(before))
	count, countErr := strconv.Atoi(strings.TrimSpace(after))
	if indexErr != nil || countErr != nil {
		return errors.New(`want a segment as K/N, such as "2/3"`)
	}
	parsed := Segment{index, count}
	if err := parsed.check(); err != nil {
		return err
	}
	*s = parsed
	return nil
}

func (s Segment) isSet() bool { return s != Segment{} }

func (s Segment) check() error {
	if s.Index < 1 || s.Index > s.Count || s.Count > maxSegments {
		return fmt.Errorf("there is no segment %v; want K/N with K from 1 to N, and N at most %d", s, maxSegments)
	}
	return nil
}

// checkSeats checks the size of a whole test, of which s is a segment or the zero value.
func (s Segment) checkSeats(bots, light int) error {
	least, most := 1, MaxBots
	if s.isSet() {
		if err := s.check(); err != nil {
			return err
		}
		least, most = s.Count, min(s.Count*MaxBots, maxSegmentedBots)
	}
	switch {
	case s.isSet() && (bots < least || bots > most):
		return fmt.Errorf("%d bots in %d segments; want %d to %d", bots, s.Count, least, most)
	case bots < least || bots > most:
		return fmt.Errorf("%d bots; want %d to %d", bots, least, most)
	case light < 0 || light > bots:
		return fmt.Errorf("%d light bots; want at most the %d that there are in all", light, bots)
	}
	return nil
}

// owns reports whether a seat is in the Config's segment. The full bots are dealt to the segments in
// turn, and then the light ones, so that each has its share of both kinds and of the ramp-up.
func (c Config) owns(seat int) bool {
	if !c.Segment.isSet() {
		return true
	}
	turn := seat - c.lightBefore(seat)
	if c.isLight(seat) {
		turn = c.Bots - c.Light + c.lightBefore(seat)
	}
	return turn%c.Segment.Count == c.Segment.Index-1
}

// dealt returns how many of the first turns fall to the segment.
func (s Segment) dealt(turns int) int { return (turns + s.Count - s.Index) / s.Count }

func (c Config) ownSeats() []int {
	var seats []int
	for seat := range c.Bots {
		if c.owns(seat) {
			seats = append(seats, seat)
		}
	}
	return seats
}
