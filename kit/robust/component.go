package robust

import (
	"slices"

	"github.com/tickwire/tickwire/ecs/prototype"
)

// The components that mean something to the reader. Robust's MapGrid is our Grid.
const (
	transformName = "Transform"
	mapName       = "Map"
	mapGridName   = "MapGrid"
	gridName      = "Grid"
	metaDataName  = "MetaData"
	// transformFlagsName is the component that gets the fields of Robust's Transform that ours lacks, such as anchored.
	transformFlagsName = "TransformFlags"
)

// component is an item of a list of components, without its type key.
type component struct {
	record
	name string
}

func readComponents(v prototype.Value) ([]component, error) {
	records, err := readRecords(v)
	if err != nil {
		return nil, err
	}
	components := make([]component, len(records))
	seen := map[string]bool{}
	for i, r := range records {
		name, err := r.name("type")
		if err != nil {
			return nil, err
		}
		if seen[name] {
			return nil, r.Errorf("%w component %.64q", prototype.ErrDuplicate, name)
		}
		seen[name] = true
		r.entries = slices.DeleteFunc(r.entries, func(e prototype.Entry) bool { return e.Key == "type" })
		components[i] = component{r, name}
	}
	return components, nil
}

// appendSettings appends one setting for the component and one for each of its fields, under our names for them.
func (c component) appendSettings(settings []prototype.Setting) []prototype.Setting {
	name := ourName(c.name)
	settings = append(settings, prototype.Setting{Component: name, Value: prototype.Value{Place: c.Place}})
	for _, entry := range c.entries {
		if entry.Key != "" {
			settings = append(settings, prototype.Setting{Component: name, Field: entry.Key, Value: entry.Value, Mode: prototype.ModeReplace})
		}
	}
	return settings
}

func ourName(component string) string {
	if component == mapGridName {
		return gridName
	}
	return component
}

// take removes some keys from the component, and returns them as a record of their own.
func (c *component) take(keys ...string) record {
	taken := record{Place: c.Place}
	c.entries = slices.DeleteFunc(c.entries, func(e prototype.Entry) bool {
		if !slices.Contains(keys, e.Key) {
			return false
		}
		taken.entries = append(taken.entries, e)
		return true
	})
	return taken
}

// splitTransform divides Robust's Transform into its parent, pos and rot, and the settings for its other fields.
func (c component) splitTransform() (placement record, flags []prototype.Setting) {
	placement = c.take("parent", "pos", "rot")
	if len(c.entries) > 0 {
		c.name = transformFlagsName
		flags = c.appendSettings(nil)
	}
	return placement, flags
}
