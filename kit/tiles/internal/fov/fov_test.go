package fov

import (
	"flag"
	"math"
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

var seeds = flag.Int("seeds", 60, "how many random windows each test takes")

// randomWalls scatters single cells and straight walls, from very few to very many.
func randomWalls(dice *rand.Rand) (walls Bitmap) {
	for range 10 + dice.IntN(300) {
		x, y, dx := dice.IntN(Side), dice.IntN(Side), dice.IntN(2)
		for n := []int{1, 1, 3, 9}[dice.IntN(4)]; n > 0 && x < Side && y < Side; n-- {
			walls.Add(x, y)
			x, y = x+dx, y+1-dx
		}
	}
	return walls
}

// cast visits the cells that a ray enters, until visit returns false or the ray leaves the window.
func cast(x, y, angle float64, visit func(x, y int) bool) {
	dy, dx := math.Sincos(angle)
	toBorder := func(at float64, cell int, d float64) float64 {
		return (float64(cell) + max(math.Copysign(1, d), 0) - at) / d
	}
	for cx, cy := int(x), int(y); uint(cx|cy) < Side && visit(cx, cy); {
		if toBorder(x, cx, dx) < toBorder(y, cy, dy) {
			cx += int(math.Copysign(1, dx))
		} else {
			cy += int(math.Copysign(1, dy))
		}
	}
}

// nearBorder returns a fraction that is often close to 0 or 1, since the lines that see furthest start at a cell's edge.
func nearBorder(dice *rand.Rand) float64 {
	return []float64{1e-6, 1 - 1e-6, dice.Float64()}[dice.IntN(3)]
}

func TestVisibleHoldsEveryCellThatARayEnters(t *testing.T) {
	hit, lit := 0, 0
	for seed := range uint64(*seeds) {
		dice := rand.New(rand.NewPCG(seed, 0))
		walls := randomWalls(dice)
		var eyes, byRays Bitmap
		var cells [][2]int
		for range 1 + dice.IntN(3) {
			x, y := dice.IntN(Side), dice.IntN(Side)
			eyes.Add(x, y)
			cells = append(cells, [2]int{x, y})
		}
		seen := Visible(&eyes, &walls)
		for range 20000 {
			from := cells[dice.IntN(len(cells))]
			cast(float64(from[0])+nearBorder(dice), float64(from[1])+nearBorder(dice), dice.Float64()*2*math.Pi, func(x, y int) bool {
				if walls.Has(x, y) && !eyes.Has(x, y) {
					return false
				}
				if !seen.Has(x, y) {
					t.Fatalf("seed %d: a ray from %v enters (%d, %d)", seed, from, x, y)
				}
				byRays.Add(x, y)
				return true
			})
		}
		hit, lit = hit+count(&byRays), lit+count(&seen)
	}
	t.Logf("rays entered %d cells, and the sweep lit %d", hit, lit)
	assert.Less(t, lit, hit*3/2, "light bends too much")
}

func count(b *Bitmap) (n int) {
	for cell := range Side * Side {
		if b.Has(cell%Side, cell/Side) {
			n++
		}
	}
	return n
}

func TestLightDoesNotPassBetweenWallsThatTouchAtACorner(t *testing.T) {
	var eyes, walls Bitmap
	for n := range Side {
		walls.Add(n, Side-1-n)
	}
	eyes.Add(30, 30)
	seen := Visible(&eyes, &walls)
	assert.Equal(t, Side*(Side-1)/2, count(&seen))
}

func TestGrowStepAndBoundsAgreeWithLoopsOverCells(t *testing.T) {
	for seed := range uint64(*seeds) {
		dice := rand.New(rand.NewPCG(seed, 1))
		solid := randomWalls(dice)
		var start, grown, stepped Bitmap
		bounds := Bounds{Side, Side, -1, -1}
		for range 1 + dice.IntN(1+int(seed)) {
			x, y := dice.IntN(Side), dice.IntN(Side)
			start.Add(x, y)
			bounds = Bounds{min(bounds.MinX, x), min(bounds.MinY, y), max(bounds.MaxX, x), max(bounds.MaxY, y)}
			for toY := max(y-1, 0); toY <= min(y+1, Side-1); toY++ {
				for toX := max(x-1, 0); toX <= min(x+1, Side-1); toX++ {
					grown.Add(toX, toY)
					if toX == x && toY == y || !solid.Has(x, y) && (!solid.Has(toX, y) || !solid.Has(x, toY)) {
						stepped.Add(toX, toY)
					}
				}
			}
		}
		require.Equal(t, bounds, start.Bounds(), "seed %d", seed)
		got := start
		got.Grow()
		require.Equal(t, grown, got, "seed %d", seed)
		got = start
		got.Step(&solid)
		require.Equal(t, stepped, got, "seed %d", seed)
	}
}

func BenchmarkVisible(b *testing.B) {
	walls := randomWalls(rand.New(rand.NewPCG(3, 0)))
	var eyes Bitmap
	eyes.Add(Side/2, Side/2)
	eyes.Grow()
	eyes.Grow()
	for b.Loop() {
		Visible(&eyes, &walls)
	}
}
