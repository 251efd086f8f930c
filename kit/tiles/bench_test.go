package tiles_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/tickwire/tickwire/ecs"
	"github.com/tickwire/tickwire/ecs/prototype"
	"github.com/tickwire/tickwire/kit/tiles"
)

// A crowd is bodies that walk at 4.5 tiles a second, and turn when they hit something.
type crowd struct {
	world     *ecs.World
	collision *tiles.Collision
	random    *rand.Rand
	bodies    []ecs.Entity
	steps     []ecs.Vec2
}

func newCrowd(b *testing.B) *crowd {
	w := ecs.NewWorld()
	return &crowd{world: w, collision: newCollision(b, w), random: rand.New(rand.NewPCG(1, 1))}
}

func (c *crowd) anyStep() ecs.Vec2 { return vec(0.15, 0).Rotate(2 * math.Pi * c.random.Float64()) }

func (c *crowd) add(b *testing.B, parent ecs.Entity, pos ecs.Vec2) {
	c.bodies, c.steps = append(c.bodies, spawnBody(b, c.world, parent, pos, tiles.Collider{Radius: 0.35})), append(c.steps, c.anyStep())
}

func (c *crowd) walk(b *testing.B, eachTick func()) {
	b.ReportAllocs()
	for i := 0; b.Loop(); i = (i + 1) % len(c.bodies) {
		if i == 0 {
			c.world.EndTick()
			eachTick()
		}
		if len(c.collision.Move(c.bodies[i], c.steps[i])) > 0 && c.random.IntN(10) == 0 {
			c.steps[i] = c.anyStep()
		}
	}
}

// crowdOnBox has the walls and windows of Space Station 14's Box station, and bodies at its vents.
func crowdOnBox(b *testing.B, bodies int) (*crowd, ecs.Entity) {
	dir := os.Getenv("TICKWIRE_TESTDATA")
	if dir == "" {
		b.Skip("TICKWIRE_TESTDATA does not name the folder with ss14-box.csv")
	}
	m, err := prototype.ReadMapFile(filepath.Join(dir, "ss14-box.csv"))
	require.NoError(b, err)
	c := newCrowd(b)
	grid := spawnGrid(b, c.world, ecs.Entity{}, ecs.Transform{})
	var vents []ecs.Vec2
	for _, row := range m.Rows {
		if strings.HasPrefix(row.Proto, "Wall") || strings.HasSuffix(row.Proto, "Window") || strings.HasPrefix(row.Proto, "AirlockExternal") {
			require.NoError(b, terrainOf(c.world).Layer(grid, "walls").Set(tiles.CellAt(row.Pos), wall))
		} else if row.Proto == "GasVentPump" {
			vents = append(vents, row.Pos)
		}
	}
	for i := range bodies {
		c.add(b, grid, vents[i%len(vents)])
	}
	return c, grid
}

func BenchmarkMoveOnBox(b *testing.B) {
	for _, bodies := range []int{100, 1000} {
		b.Run(fmt.Sprint("bodies=", bodies), func(b *testing.B) {
			c, _ := crowdOnBox(b, bodies)
			c.walk(b, func() {})
		})
	}
}

func BenchmarkRayOnBox(b *testing.B) {
	c, grid := crowdOnBox(b, 250)
	for i := 0; b.Loop(); i++ {
		from := posOf(c.world, c.bodies[i%250])
		for range c.collision.Ray(grid, from, from.Add(c.steps[i%249].Scale(30/0.15))) {
			break
		}
	}
}

// Each ship turns on every tick, and has one body aboard.
func BenchmarkMoveAmongShips(b *testing.B) {
	for _, count := range []int{100, 1000, 10000} {
		b.Run(fmt.Sprint("ships=", count), func(b *testing.B) {
			c, side := newCrowd(b), int(math.Sqrt(float64(count)))
			var ships []ecs.Entity
			for i := range count {
				ships = append(ships, spawnGrid(b, c.world, ecs.Entity{}, ecs.Transform{Pos: vec(float64(i%side*20), float64(i/side*20))}))
				draw(b, c.world, ships[i], "#####", "#   #", "#   #", "#####")
				c.add(b, ships[i], vec(2, 2))
			}
			c.walk(b, func() {
				for _, ship := range ships {
					ecs.StoreOf[ecs.Transform](c.world).Mut(ship).Angle += 0.01
				}
			})
		})
	}
}
