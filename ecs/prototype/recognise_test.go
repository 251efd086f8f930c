package prototype_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/tickwire/tickwire/ecs/prototype"
)

func TestOtherProgramsFilesAreNamed(t *testing.T) {
	for _, r := range []refusal{
		{"box.yml", "meta:\r\n  format: 6\r\ntilemap:\r\n  0: Space\r\n", "ReadMap of package kit/robust", prototype.ErrRobust},
		{"doors.yml", "# Doors\n- type: entity\n  parent: Base\n  id: Door\n  sound: !type:Path\n", "Load of package kit/robust", prototype.ErrRobust},
		{"town.tmx", "<?xml version=\"1.0\"?>\n<map width=\"3\" tilewidth=\"16\">\n</map>", "kit/tiles/tiled", prototype.ErrTiled},
		{"ground.tsx", "<tileset name=\"a\" tilewidth=\"16\"/>", "kit/tiles/tiled", prototype.ErrTiled},
		{"town.tmj", `{"layers": [], "tiledversion": "1.10.2"}`, "kit/tiles/tiled", prototype.ErrTiled},
		{"world.ldtk", `{"__header__": {"app": "LDtk"}, "levels": []}`, "does not read", prototype.ErrLDtk},
		{"level.ldtkl", `{"identifier": "Cave", "layerInstances": []}`, "does not read", prototype.ErrLDtk},
	} {
		t.Run(r.name, func(t *testing.T) {
			_, err := readMap(r.name, r.text)
			r.check(t, err)
			_, err = load(newWorld(t), r.text)
			r.check(t, err)
		})
	}
}

func TestAFaultInOurOwnFileIsNotBlamedOnAnotherProgram(t *testing.T) {
	_, err := load(newWorld(t), "- id: Door\n  components:\n    Door:\n      access:\n      - type: crew\n        id: 7\n")
	require.ErrorContains(t, err, "p.yml:5")
	_, err = prototype.ReadMap("m.yml", strings.NewReader(`{"entities": [{"uid": 1, "layers": 2}]}`))
	require.ErrorIs(t, err, prototype.ErrUnknown)
}
