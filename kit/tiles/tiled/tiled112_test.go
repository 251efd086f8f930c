package tiled_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tickwire/tickwire/ecs"
	"github.com/tickwire/tickwire/kit/tiles/tiled"
)

// Tiled 1.12 added lists, capsules, an object's opacity, a layer's blend mode and oblique maps.
func TestWhatTiled112Added(t *testing.T) {
	type Patrol struct {
		Guards []ecs.Entity
		Stops  []ecs.Vec2
		Shifts [][]bool
		Calls  []string
		Spare  []int
	}
	for format, text := range map[string]string{
		"XML": xmlMap("", `<objectgroup mode="add"><object id="1" x="8" y="8" width="8" height="24" opacity="0.5"><properties>
			<property name="Patrol" type="class" propertytype="Patrol"><properties>
				<property name="stops" type="list"><item type="class" propertytype="Vec"><properties>
					<property name="y" type="float" value="2.5"/></properties></item><item type="class" propertytype="Vec"/></property>
			</properties></property>
			<property name="Patrol.calls" type="list"><item value=""/><item>who goes`+"\n"+`there?</item></property>
			<property name="Patrol.guards" type="list"><item type="object" value="2"/><item type="object" value="0"/></property>
			<property name="Patrol.shifts" type="list"><item type="list"><item type="bool" value="true"/></item></property>
			<property name="Patrol.spare" type="list"/>
			</properties><capsule/></object><object id="2"/></objectgroup>`),
		"JSON": `{"type": "map", "orientation": "orthogonal", "tilewidth": 8, "tileheight": 8, "layers": [{"type": "objectgroup", "mode": "add", "objects": [
			{"id": 1, "x": 8, "y": 8, "width": 8, "height": 24, "opacity": 0.5, "capsule": true, "properties": [
				{"name": "Patrol", "type": "class", "propertytype": "Patrol", "value": {"stops": [
					{"type": "class", "propertytype": "Vec", "value": {"y": 2.5}}, {"type": "class", "propertytype": "Vec", "value": {}}]}},
				{"name": "Patrol.calls", "type": "list", "value": [{"type": "string", "value": ""}, {"type": "string", "value": "who goes\nthere?"}]},
				{"name": "Patrol.guards", "type": "list", "value": [{"type": "object", "value": 2}, {"type": "object", "value": 0}]},
				{"name": "Patrol.shifts", "type": "list", "value": [{"type": "list", "value": [{"type": "bool", "value": true}]}]},
				{"name": "Patrol.spare", "type": "list", "value": []}
			]}, {"id": 2}]}]}`,
	} {
		t.Run(format, func(t *testing.T) {
			m, err := readText(text)
			require.NoError(t, err)
			assert.Empty(t, m.Warnings)
			assert.Equal(t, tiled.Capsule, m.Objects[0].Shape)
			assertNear(t, 1.5, 2.5, m.Objects[0].Pos)

			w := newWorld()
			require.NoError(t, ecs.Register[Patrol](w, "Patrol", ecs.TypeOptions{}))
			spawned, err := m.Spawn(w, nil)
			require.NoError(t, err)
			assert.Empty(t, spawned.Skipped)
			patrol := ecs.StoreOf[Patrol](w).Get(spawned.Entities[1])
			assert.Equal(t, []ecs.Entity{spawned.Entities[2], {}}, patrol.Guards)
			assert.Equal(t, []ecs.Vec2{{Y: 2.5}, {}}, patrol.Stops)
			assert.Equal(t, [][]bool{{true}}, patrol.Shifts)
			assert.Equal(t, []string{"", "who goes\nthere?"}, patrol.Calls)
			assert.Empty(t, patrol.Spare)
		})
	}

	_, err := tiled.ReadMap(edited(t, townXML, `"orthogonal"`, `"oblique" skewx="8"`), townXML)
	requireFault(t, err, `unsupported orientation "oblique"`, tiled.ErrOrientation)
}
