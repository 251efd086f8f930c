package tiled_test

import (
	"errors"
	"image/color"
	"maps"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tickwire/tickwire/ecs"
	"github.com/tickwire/tickwire/ecs/prototype"
	"github.com/tickwire/tickwire/kit/tiles"
	"github.com/tickwire/tickwire/kit/tiles/tiled"
)

func TestSpawnWithTiles(t *testing.T) {
	for _, name := range []string{townXML, townJSON} {
		w := newWorld()
		store := tiles.Of[Terrain](w)
		spawned, err := tiled.SpawnWithTiles(w, readTown(t, name), makeUp, store, toTile)
		require.NoError(t, err)
		require.Len(t, spawned.Entities, 6)
		chest, door, button := spawned.Entities[1], spawned.Entities[2], spawned.Entities[3]

		assert.True(t, ecs.StoreOf[ecs.Map](w).Has(spawned.Root))
		assert.Equal(t, &Health{Max: 1000}, ecs.StoreOf[Health](w).Get(spawned.Root))
		assert.Equal(t, spawned.Root, w.Parent(door))
		assert.Equal(t, "Door", w.PrototypeOf(door).Name())
		assert.Nil(t, w.PrototypeOf(spawned.Entities[4]))
		assertNear(t, 0.5, 1, w.WorldTransform(door).Pos)

		assert.Equal(t, &Health{Max: 20, Current: 15}, ecs.StoreOf[Health](w).Get(chest), "the object wins, and then its template")
		assert.Equal(t, &Health{Max: 20, Current: 5}, ecs.StoreOf[Health](w).Get(spawned.Entities[6]))
		assert.Equal(t, map[string]int{"gold": 10, "iron": 2}, ecs.StoreOf[Chest](w).Get(chest).Items)
		assert.Equal(t, &Door{Title: "Open\n& shut", Delay: 1500 * time.Millisecond, Access: []string{"crew", "cook"}, Tint: color.NRGBA{255, 0, 16, 128}},
			ecs.StoreOf[Door](w).Get(door))
		assert.Equal(t, door, ecs.StoreOf[Button](w).Get(button).Target)
		assert.True(t, ecs.StoreOf[Solid](w).Has(door))
		assert.False(t, ecs.StoreOf[Solid](w).Has(button))
		require.Len(t, spawned.Skipped, 1)
		assert.Equal(t, "music", spawned.Skipped[0].Component)

		assert.Equal(t, Tile{2, true}, store.Layer(spawned.Root, "Ground").Get(tiles.Cell{X: 1}))
		assert.Equal(t, map[tiles.Cell]Tile{{X: 3, Y: -1}: {Picture: 4}}, maps.Collect(store.Layer(spawned.Root, "House/Roof").All()))
	}
}

// spawnObject spawns an object with the id 1 and no class, whose properties are on line 2.
func spawnObject(t *testing.T, w *ecs.World, properties string) (*tiled.Spawned, error) {
	m, err := readText(xmlMap("", "<objectgroup><object id='1'><properties>\n"+properties+"</properties></object></objectgroup>"))
	require.NoError(t, err)
	return m.Spawn(w, nil)
}

func TestProperties(t *testing.T) {
	for properties, want := range map[string]Door{
		`<property name="Door" type="bool" value="true"/>`:                                          {},
		`<property name="Door.exit" value="1.5, -2"/>`:                                              {Exit: ecs.Vec2{X: 1.5, Y: -2}},
		`<property name="Door.EXIT.x" value="1"/><property name="Door.exit.y" value="2"/>`:          {Exit: ecs.Vec2{X: 1, Y: 2}},
		`<property name="Door.side" propertytype="Side" value="Right"/>`:                            {Side: 1},
		`<property name="Door.side" type="int" propertytype="Side" value="1"/>`:                     {Side: 1},
		`<property name="Door.tint" type="color" value=""/>`:                                        {},
		`<property name="Door.title" value="007, null"/>`:                                           {Title: "007, null"},
		`<property name="Door.access" type="list"><item value="a, b"/><item value="c"/></property>`: {Access: []string{"a, b", "c"}},
		`<property name="front" type="class" propertytype="Door"><properties><property name="exit" type="class"><properties>
			<property name="y" type="float" value="3"/></properties></property></properties></property>`: {Exit: ecs.Vec2{Y: 3}},
	} {
		w := newWorld()
		spawned, err := spawnObject(t, w, properties)
		require.NoError(t, err, properties)
		assert.Equal(t, &want, ecs.StoreOf[Door](w).Get(spawned.Entities[1]), properties)
		assert.Empty(t, spawned.Skipped, properties)
	}

	spawned, err := spawnObject(t, newWorld(), `<property name="Door.exit.z"/><property name="Door.speed"/><property name="Lamp.on"/>`)
	require.NoError(t, err)
	var skipped []string
	for _, s := range spawned.Skipped {
		skipped = append(skipped, s.String())
	}
	assert.Equal(t, []string{"m:2: Door.Exit.z", "m:2: Door.speed", "m:2: Lamp"}, skipped)
}

func TestAFailedSpawnLeavesTheWorldAsItWas(t *testing.T) {
	w := newWorld()
	for properties, message := range map[string]string{
		`<property name="Health.max" type="float" value="1.5"/>`:                         "m:2: uid 1: Health: Max: expected a whole number",
		`<property name="Button.target" type="object" value="9"/>`:                       "unknown uid 9",
		`<property name="Door.access" value="[a, b]"/>`:                                  "no brackets",
		`<property name="Door.tint" value="red"/>`:                                       "expected a colour",
		`<property name="Solid" type="bool" value="maybe"/>`:                             "expected true or false",
		`<property name="Health" type="int" value="5"/>`:                                 "expected a mapping of fields",
		`<property name="Transform.angle" value="1"/>`:                                   "give the Transform as",
		`<property name="Health.max" value="1"/><property name="Health.Max" value="2"/>`: "another property sets it too",
		`<property name="Door.exit" value="1,2"/><property name="Door.exit.x"/>`:         "another property sets it too",
	} {
		_, err := spawnObject(t, w, properties)
		requireFault(t, err, message, nil)
	}

	m, err := tiled.ReadMap(edited(t, "templates/door.tj", "1.5s", "soon"), townXML)
	require.NoError(t, err)
	_, err = m.Spawn(w, makeUp)
	requireFault(t, err, "templates/door.tj:4: uid 2: Door: Delay: expected a duration", nil)

	m, errTile := readTown(t, townXML), errors.New("no such tile")
	_, err = m.Spawn(w, nil)
	requireFault(t, err, `town.tmx:19: unknown prototype "Chest"`, prototype.ErrUnknown)
	_, err = tiled.SpawnWithTiles(w, m, makeUp, tiles.Of[Terrain](w), func(tiled.Tile) (Tile, error) { return Tile{}, errTile })
	requireFault(t, err, `tile 0 of "ground" at 0,0 in the layer "Ground"`, errTile)
	m.Layers[1].Name = strings.Repeat("x", 200)
	_, err = tiled.SpawnWithTiles(w, m, makeUp, tiles.Of[Terrain](w), toTile)
	requireFault(t, err, "name of a layer", tiles.ErrInvalid)
	assert.Zero(t, w.Len())
}

func TestAFieldMayHaveTheNameOfAComponent(t *testing.T) {
	type Warp struct {
		Map    string
		Health int
	}
	w := newWorld()
	require.NoError(t, ecs.Register[Warp](w, "Warp", ecs.TypeOptions{}))
	m, err := readText(xmlMap("", `<objectgroup><object id="1" type="Warp"><properties><property name="Map" value="cave"/>
		<property name="Health" type="int" value="3"/><property name="Health.max" type="int" value="9"/></properties></object></objectgroup>`))
	require.NoError(t, err)
	spawned, err := m.Spawn(w, makeUp)
	require.NoError(t, err)
	assert.Equal(t, &Warp{"cave", 3}, ecs.StoreOf[Warp](w).Get(spawned.Entities[1]))
	assert.Equal(t, &Health{Max: 9}, ecs.StoreOf[Health](w).Get(spawned.Entities[1]))
	assert.False(t, ecs.StoreOf[ecs.Map](w).Has(spawned.Entities[1]))
}

func TestAFaultInTheMapsOwnPropertiesSaysSo(t *testing.T) {
	m, err := readText(xmlMap("", `<properties><property name="Button.target" type="object" value="9"/></properties>`))
	require.NoError(t, err)
	_, err = m.Spawn(newWorld(), nil)
	requireFault(t, err, "m:1: the map's properties: Button: Target: unknown uid 9", prototype.ErrUnknown)
}
