package browser_test

import (
	"fmt"
	"math"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tickwire/tickwire"
	"github.com/tickwire/tickwire/ecs"
	"github.com/tickwire/tickwire/kit/inspect"
)

func (r *rig) spawn3(name string, at ecs.Vec3) ecs.Entity {
	e := r.world.SpawnFrom(ecs.NewPrototype(name))
	ecs.StoreOf[ecs.Transform3](r.world).Set(e, ecs.Transform3{Pos: at})
	return e
}

// set gives a control a value, as a user would.
func (b browser) set(selector, value string) {
	evaluate[bool](b, fmt.Sprintf(
		`["input", "change"].every((type) => Object.assign(document.querySelector(%q), { value: %q }).dispatchEvent(new Event(type)))`, selector, value))
}

// pointAtMiddle has the pointer read the middle of the map, and waits for what it says.
func (b browser) pointAtMiddle(pattern string) {
	b.t.Helper()
	middle := evaluate[[2]float64](b, `((box) => [box.x + box.width / 2, box.y + box.height / 2])(document.querySelector("#actors").getBoundingClientRect())`)
	b.do(chromedp.MouseEvent("mouseMoved", middle[0], middle[1]))
	b.await("#pointer", pattern)
}

// groundPixels counts the pixels of the map's lower canvas that have a colour, given as ABGR.
func groundPixels(colour uint32) string {
	return fmt.Sprintf(`((canvas) => new Uint32Array(canvas.getContext("2d").getImageData(0, 0, canvas.width, canvas.height).data.buffer)
		.filter((pixel) => pixel === %d).length)(document.querySelector("#ground"))`, colour)
}

func testPlanesAndSlices(t *testing.T, b browser) {
	const red, lime, seenChunk = 0xff0000ff, 0xff00ff00, 0xff2c2610
	var server tickwire.ServerConfig
	server.Replication.PVS.ChunkSize3.Y = math.Inf(1)
	r := newRigOn(t, inspect.Config{Look: func(p *ecs.Prototype) inspect.Look {
		return inspect.Look{Color: map[string]string{"Beacon": "red", "Cloud": "lime"}[p.Name()], Size: 2}
	}}, server)
	r.join("ada")
	beacon := r.spawn3("Beacon", ecs.Vec3{X: 10, Y: 20, Z: 50})
	for i := range 30 {
		r.spawn3("Cloud", ecs.Vec3{X: 18, Y: 5, Z: float64(60 + i)})
	}
	r.spawn3("Mast", ecs.Vec3{X: 20, Y: 40, Z: 100})
	b.open(r)
	b.await("#section:not([hidden]) #slice-axis", "^z$")
	b.pointAtMiddle(`^Beacon .*x (10\.\d|9\.9), y (20\.\d|19\.9)$`)
	b.set("#plane", "YZ")
	b.await("#slice-axis", "^x$")
	b.pointAtMiddle(`^Beacon .*y (20\.\d|19\.\d), z (50\.\d|49\.\d)$`)

	b.set("#plane", "XY")
	b.until(groundPixels(lime) + " > 0")
	b.click("#clients .client")
	b.await("#client-name", "^ada$")
	b.until(groundPixels(seenChunk) + " > 0")
	b.until(`((canvas) => canvas.getContext("2d").getImageData(0, 0, canvas.width, canvas.height).data
		.every((value, i, data) => i % 4 !== 1 || value * data[i + 2] < 200 * 255))(document.querySelector("#ground"))`) // the unseen clouds are dim, however many
	b.click("#drop-client")
	b.until(playerPixels + " > 0 && " + groundPixels(red) + " > 0")
	b.enter("#slice-to", "5")
	b.enter("#slice-from", "-5")
	b.until(playerPixels + " > 0 && " + groundPixels(red) + " === 0")
	b.pointAtMiddle(`^x `)

	b.enter("#goto", beacon.String()+"\n")
	b.await("#components", "^Transform3Pos10, 20, 50Rot0, 0, 0, 0parent")
	b.until(playerPixels + " === 0 && " + groundPixels(red) + " > 0")
	const slice = `["from", "to"].map((end) => document.querySelector("#slice-" + end).value).join()`
	assert.Equal(t, "45,55", evaluate[string](b, slice))
	b.click("#follow")
	r.do(func() { ecs.StoreOf[ecs.Transform3](r.world).Mut(beacon).Pos.Z = 70 })
	b.until(slice + ` === "65,75"`)
}

func testShadows(t *testing.T, b browser) {
	const chunk = 0xff1c140e
	r := rigWith(t)
	ship, cargo := r.world.Spawn(), r.spawn(ecs.NewPrototype("Crate"), 4, 4)
	ecs.StoreOf[ecs.Grid](r.world).Set(ship, ecs.Grid{})
	require.NoError(t, r.world.SetParent(cargo, ship))
	b.open(r)
	b.until(groundPixels(chunk) + " > 0")
	assert.True(t, evaluate[bool](b, `document.querySelector("#section").hidden`), "a 2D world has no such controls")
	face := evaluate[float64](b, groundPixels(chunk))

	// Seen along its diagonal, a cube casts a hexagon with √3 times the area of a face. The crate is in its middle.
	turn, middle := ecs.AxisAngle(ecs.Vec3{X: 1, Y: -1}, math.Acos(1/math.Sqrt(3))), ecs.Vec3{X: 4, Y: 4, Z: 4}
	r.do(func() {
		transforms := ecs.StoreOf[ecs.Transform3](r.world)
		transforms.Set(ship, ecs.Transform3{Pos: middle.Sub(turn.Rotate(middle)), Rot: turn})
		transforms.Set(cargo, ecs.Transform3{Pos: middle})
	})
	b.until(fmt.Sprintf("Math.abs(%s / %v - Math.sqrt(3)) < 0.03", groundPixels(chunk), face))
}
