package manifest

import (
	"fmt"
	"slices"
	"strings"
)

// A Role is one of a manifest's lists of types.
type Role string

// The roles.
const (
	ComponentRole Role = "component"
	EventRole     Role = "event"
	InputRole     Role = "input"
	CommandRole   Role = "command"
)

// A Change is one difference between two builds.
type Change struct {
	// Role and Type are empty for a change to the whole build.
	Role Role
	Type string
	// Field is a path such as "Slots[].Count", or empty for a change to the whole type. That of a reply starts with "reply".
	Field string
	// What is the rest of a sentence about that, such as "was int8 and is int16". It is safe to print.
	What string
	// Refused is set if the two builds can't play together because of it. Any other change is mapped.
	Refused bool
}

// String returns the whole sentence, which is safe to print.
func (c Change) String() string {
	switch {
	case c.Role == "":
		return c.What
	case c.Field == "":
		return fmt.Sprintf("%s %.100q %s", c.Role, c.Type, c.What)
	}
	return fmt.Sprintf("%s %.100q field %.200q %s", c.Role, c.Type, c.Field, c.What)
}

// Compare lists what has changed from one build to another. Both manifests must pass [Manifest.Check].
// Whether a change is refused does not depend on which is the older, nor on which is the server.
func Compare(was, is Manifest) []Change {
	var c comparison
	if was.Protocol != is.Protocol {
		c.refuse("", "the protocol was %d and is %d", was.Protocol, is.Protocol)
	}
	if was.PositionStep != is.PositionStep {
		c.note("", "the position step was %v and is %v", was.PositionStep, is.PositionStep)
	}
	compareTypes(&c, ComponentRole, was.Components, is.Components, c.components)
	compareTypes(&c, EventRole, was.Events, is.Events, c.events)
	compareTypes(&c, InputRole, was.Inputs, is.Inputs, c.inputs)
	compareTypes(&c, CommandRole, was.Commands, is.Commands, c.inputs)
	c.checkLoneInputs(was.Inputs, is.Inputs)
	c.checkLoneInputs(is.Inputs, was.Inputs)
	return c.changes
}

// maxListed is how many refusals [Refusals] names. The rest are counted.
const maxListed = 20

// Refusals names the changes that are refused, on one line. It is empty if there are none.
func Refusals(changes []Change) string {
	var named []string
	more := 0
	for _, change := range changes {
		switch {
		case !change.Refused:
		case len(named) < maxListed:
			named = append(named, change.String())
		default:
			more++
		}
	}
	if more > 0 {
		named = append(named, fmt.Sprintf("and %d more", more))
	}
	return strings.Join(named, "; ")
}

// Meet reports whether two builds of an event have a direction in common. If not, neither ever gets it from the other.
func Meet(a, b Event) bool { return a.ToServer && b.ToServer || a.ToClient && b.ToClient }

// A comparison is one call of Compare.
type comparison struct {
	changes []Change
	// These name the type at hand.
	role     Role
	typeName string
}

func (c *comparison) note(field, format string, args ...any) {
	c.changes = append(c.changes, Change{Role: c.role, Type: c.typeName, Field: field, What: fmt.Sprintf(format, args...)})
}

func (c *comparison) refuse(field, format string, args ...any) {
	c.note(field, format, args...)
	c.changes[len(c.changes)-1].Refused = true
}

func (c *comparison) flag(field, name string, was, is bool) {
	switch {
	case is && !was:
		c.note(field, "has gained %s", name)
	case was && !is:
		c.note(field, "has lost %s", name)
	}
}

// option notes a change to a number whose zero means that it is not set.
func (c *comparison) option(field, name string, was, is float64) {
	switch {
	case was == is:
	case was == 0:
		c.note(field, "has gained %s=%v", name, is)
	case is == 0:
		c.note(field, "has lost %s=%v", name, was)
	default:
		c.note(field, "had %s=%v and has %s=%v", name, was, name, is)
	}
}

func compareTypes[T Named](c *comparison, role Role, was, is []T, both func(was, is T)) {
	c.role = role
	for i, place := range Match(was, is) {
		c.typeName = was[i].name()
		if place < 0 {
			c.note("", "was removed")
		} else {
			both(was[i], is[place])
		}
	}
	for i, place := range Match(is, was) {
		if place < 0 {
			c.typeName = is[i].name()
			c.note("", "was added")
		}
	}
}

// compareFields matches the fields of a component, or those of the struct at a path.
func compareFields[T Named](c *comparison, path string, was, is []T, both func(path string, was, is T)) {
	places := Match(was, is)
	for i, place := range places {
		if place < 0 {
			c.note(join(path, was[i].name()), "was removed")
		} else {
			both(join(path, was[i].name()), was[i], is[place])
		}
	}
	for i, place := range Match(is, was) {
		if place < 0 {
			c.note(join(path, is[i].name()), "was added")
		}
	}
	kept := slices.DeleteFunc(places, func(place int) bool { return place < 0 })
	if !slices.IsSorted(kept) {
		c.note(path, "has its fields in another order")
	}
}

func join(path, name string) string {
	if path == "" {
		return name
	}
	return path + "." + name
}

func (c *comparison) components(was, is Component) {
	c.flag("", "owner", was.OwnerOnly, is.OwnerOnly)
	c.flag("", "perclient", was.PerClient, is.PerClient)
	compareFields(c, "", was.Fields, is.Fields, func(path string, was, is Field) {
		c.flag(path, "owner", was.OwnerOnly, is.OwnerOnly)
		c.shapes(path, was.Shape, is.Shape)
	})
}

func (c *comparison) events(was, is Event) {
	c.flag("", "toserver", was.ToServer, is.ToServer)
	c.flag("", "toclient", was.ToClient, is.ToClient)
	if !Meet(was, is) {
		return
	}
	c.flag("", "unreliable", was.Unreliable, is.Unreliable)
	c.limits(was.Limits, is.Limits)
	c.shapes("", was.Shape, is.Shape)
	switch {
	case was.Reply == "" && is.Reply != "":
		c.refuse("", "has become a request")
	case was.Reply != "" && is.Reply == "":
		c.refuse("", "is no longer a request")
	default:
		c.shapes("reply", was.Reply, is.Reply)
	}
}

func (c *comparison) inputs(was, is Input) {
	c.limits(was.Limits, is.Limits)
	c.shapes("", was.Shape, is.Shape)
}

func (c *comparison) limits(was, is Limits) {
	c.option("", "maxbytes", float64(was.MaxBytes), float64(is.MaxBytes))
	c.option("", "rate", was.PerSecond, is.PerSecond)
}

// checkLoneInputs refuses an input that only one build has, if the other can't make the zero value that it must send for it.
func (c *comparison) checkLoneInputs(inputs, other []Input) {
	for i, place := range Match(inputs, other) {
		if place >= 0 {
			continue
		}
		if _, err := ParseShape(inputs[i].Shape); err != nil {
			c.role, c.typeName = InputRole, inputs[i].Name
			c.refuse("", "can't be left out: %v", err)
		}
	}
}
