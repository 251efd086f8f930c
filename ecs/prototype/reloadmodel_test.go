package prototype_test

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"

	"github.com/tickwire/tickwire/ecs"
	"github.com/tickwire/tickwire/internal/testgame"
)

// This file is a model of reloading that knows no Go types and no reflection. Every field holds
// one of three numbers, so that a change and a reload often agree by chance.

// A sheet holds the fields of each component that a prototype or an entity has. A missing field is zero.
type sheet map[string]map[string]int

var sheetFields = map[string][]string{
	"Body": {"Name", "Health", "Secret", "Plans"}, "Bag": {"Items", "Counts"}, "Diary": {"Text"}, "Glowing": nil,
}

var sheetComponents = slices.Sorted(maps.Keys(sheetFields))

func (s sheet) clone() sheet {
	out := sheet{}
	for c, fields := range s {
		out[c] = maps.Clone(fields)
	}
	return out
}

// scribble adds or removes a component, or sets one field.
func (s sheet) scribble(random *rand.Rand) {
	c := sheetComponents[random.IntN(len(sheetComponents))]
	switch fields := sheetFields[c]; {
	case s[c] == nil:
		s[c] = map[string]int{}
	case random.IntN(4) == 0 || fields == nil:
		delete(s, c)
	default:
		s.set(c, fields[random.IntN(len(fields))], random.IntN(3))
	}
}

func (s sheet) set(component, field string, n int) {
	s[component][field] = n
	if n == 0 {
		delete(s[component], field)
	}
}

// yaml writes every field of the sheet's components, as a flow mapping.
func (s sheet) yaml() string {
	var components []string
	for _, c := range slices.Sorted(maps.Keys(s)) {
		var fields []string
		for _, f := range sheetFields[c] {
			n, text := s[c][f], strconv.Itoa(s[c][f])
			switch {
			case n == 0 && f != "Health":
				text = "null"
			case f == "Items":
				text = "[" + text + "]"
			case f == "Counts":
				text = "{n: " + text + "}"
			}
			fields = append(fields, f+": "+text)
		}
		components = append(components, fmt.Sprintf("%s: {%s}", c, strings.Join(fields, ", ")))
	}
	return "{" + strings.Join(components, ", ") + "}"
}

// writeTo gives an entity exactly the sheet's components.
func (s sheet) writeTo(w *ecs.World, e ecs.Entity) {
	text := func(n int) string { return strings.TrimPrefix(strconv.Itoa(n), "0") }
	body := s["Body"]
	var bag testgame.Bag
	if n := s["Bag"]["Items"]; n != 0 {
		bag.Items = []int{n}
	}
	if n := s["Bag"]["Counts"]; n != 0 {
		bag.Counts = map[string]int{"n": n}
	}
	setOrRemove(w, e, body != nil, testgame.Body{Name: text(body["Name"]), Health: body["Health"], Secret: text(body["Secret"]), Plans: text(body["Plans"])})
	setOrRemove(w, e, s["Bag"] != nil, bag)
	setOrRemove(w, e, s["Diary"] != nil, testgame.Diary{Text: text(s["Diary"]["Text"])})
	setOrRemove(w, e, s["Glowing"] != nil, testgame.Glowing{})
}

func setOrRemove[T any](w *ecs.World, e ecs.Entity, has bool, v T) {
	if has {
		ecs.StoreOf[T](w).Set(e, v)
	} else {
		ecs.StoreOf[T](w).Remove(e)
	}
}

func sheetOf(w *ecs.World, e ecs.Entity) sheet {
	s := sheet{}
	add := func(component string, values ...int) {
		s[component] = map[string]int{}
		for i, n := range values {
			s.set(component, sheetFields[component][i], n)
		}
	}
	number := func(text string) int {
		n, _ := strconv.Atoi(text) // an empty text is zero
		return n
	}
	if b := ecs.StoreOf[testgame.Body](w).Get(e); b != nil {
		add("Body", number(b.Name), b.Health, number(b.Secret), number(b.Plans))
	}
	if b := ecs.StoreOf[testgame.Bag](w).Get(e); b != nil {
		add("Bag", slices.Concat(b.Items, []int{0})[0], b.Counts["n"])
	}
	if d := ecs.StoreOf[testgame.Diary](w).Get(e); d != nil {
		add("Diary", number(d.Text))
	}
	if ecs.StoreOf[testgame.Glowing](w).Has(e) {
		add("Glowing")
	}
	return s
}

// public returns what a client that does not own the entity is sent.
func (s sheet) public() sheet {
	out := s.clone()
	delete(out, "Diary")
	delete(out["Body"], "Secret")
	delete(out["Body"], "Plans")
	return out
}

type modelEntity struct {
	prototype string
	sheet     sheet
	// own holds "Component" and "Component.Field" for the changes that a reload has made invisible.
	own map[string]bool
}

// reload applies the rules of docs/prototypes.md.
func (m *modelEntity) reload(old, next sheet) {
	for _, c := range sheetComponents {
		has := m.sheet[c] != nil
		switch {
		case old[c] == nil && next[c] != nil:
			if !has && !m.own[c] {
				m.sheet[c] = maps.Clone(next[c])
			}
			m.own[c] = has
		case old[c] != nil && next[c] == nil:
			changed := m.own[c] || !maps.Equal(m.sheet[c], old[c])
			for _, f := range sheetFields[c] {
				changed = changed || m.own[c+"."+f]
				m.own[c+"."+f] = false
			}
			if !changed {
				delete(m.sheet, c)
			}
			m.own[c] = !has
		case old[c] != nil && has:
			m.reloadFields(c, old[c], next[c])
		}
	}
}

func (m *modelEntity) reloadFields(c string, old, next map[string]int) {
	for _, f := range sheetFields[c] {
		if old[f] == next[f] {
			continue
		}
		if m.own[c+"."+f] || m.sheet[c][f] != old[f] {
			m.own[c+"."+f] = m.sheet[c][f] == next[f]
		} else {
			m.sheet.set(c, f, next[f])
		}
	}
}
