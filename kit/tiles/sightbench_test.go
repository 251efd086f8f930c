package tiles_test

import (
	"encoding/csv"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/tickwire/tickwire"
	"github.com/tickwire/tickwire/ecs"
	"github.com/tickwire/tickwire/kit/simtest"
	"github.com/tickwire/tickwire/kit/tiles"
	"github.com/tickwire/tickwire/kit/tiles/internal/tilegame"
	"github.com/tickwire/tickwire/netchan/link"
)

// BenchmarkSightOnBox has 250 sessions at 150 ms walk about Space Station 14's Box station, on two servers that take turns: one with sight,
// and one without. It reports the median tick of each, and the share of the other players in range that sight withholds.
func BenchmarkSightOnBox(b *testing.B) {
	rows := readBoxRows(b)
	plain, sighted := newBoxCrowd(b, rows, false), newBoxCrowd(b, rows, true)
	for b.Loop() {
		plain.step()
		sighted.step()
	}
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(plain.medianTick(), "plain-µs/tick")
	b.ReportMetric(sighted.medianTick(), "sight-µs/tick")
	b.ReportMetric(sighted.medianTick()/plain.medianTick(), "ratio")
	b.ReportMetric(100-100*sighted.othersSeen()/plain.othersSeen(), "%withheld")
}

// readBoxRows returns the rows of the station's main grid: uid, proto, parent, x and y.
func readBoxRows(b *testing.B) [][]string {
	file, err := os.Open(filepath.Join(os.Getenv("TICKWIRE_TESTDATA"), "ss14-box.csv"))
	if err != nil {
		b.Skip("TICKWIRE_TESTDATA does not name a folder with ss14-box.csv")
	}
	defer func() { require.NoError(b, file.Close()) }()
	rows, err := csv.NewReader(file).ReadAll()
	require.NoError(b, err)
	const mainGrid = "8364"
	return slices.DeleteFunc(rows, func(row []string) bool { return row[2] != mainGrid })
}

type boxCrowd struct {
	*sightRig
	dice    *rand.Rand
	walkers []*actor
	// closing has the tick on which each open door shuts.
	closing map[tiles.Cell]ecs.Tick
	ticks   []time.Duration
}

const boxSpeed = 4.5

func newBoxCrowd(b *testing.B, rows [][]string, withSight bool) *boxCrowd {
	c := &boxCrowd{dice: rand.New(rand.NewPCG(1, 1)), closing: map[tiles.Cell]ecs.Tick{}}
	c.sightRig = newSightRig(b, simtest.Config{NoAudit: true, Server: tickwire.ServerConfig{ViewRange: 12.5}})
	c.floor = c.spawnAt(ecs.Entity{}, ecs.Vec2{})
	ecs.StoreOf[ecs.Grid](c.world).Set(c.floor, ecs.Grid{})
	vents := c.build(rows)
	if withSight {
		c.startSight(tiles.SightConfig{Speed: boxSpeed, DoorReach: 2})
	}
	c.Server().OnJoin(func(s *tickwire.Session) {
		a := &actor{entity: c.spawnConcealed(oneOf(c.dice, vents...), tiles.Concealed{Radius: 0.35})}
		for range 10 {
			c.spawnAt(a.entity, ecs.Vec2{})
		}
		c.walkers = append(c.walkers, a)
		s.Attach(a.entity)
	})
	require.NoError(b, c.world.AddSystem(ecs.System{Name: "walk", Run: c.walk}))
	for range 250 {
		_, err := c.Join(tickwire.ClientConfig{Light: true, Link: link.Conditions{Lag: 150 * time.Millisecond}})
		require.NoError(b, err)
	}
	require.NoError(b, c.Await(func() bool { return len(c.walkers) == 250 }))
	c.run(10 * time.Second)
	return c
}

// build makes tiles of the walls and windows, and entities of the rest. It returns where the vents are.
func (c *boxCrowd) build(rows [][]string) (vents []ecs.Vec2) {
	for _, row := range rows {
		x, errX := strconv.ParseFloat(row[3], 64)
		y, errY := strconv.ParseFloat(row[4], 64)
		require.True(c.t, errX == nil && errY == nil, "row %v", row)
		pos := ecs.Vec2{X: x, Y: y}
		switch name, cell := row[1], tiles.CellAt(pos); {
		case strings.HasPrefix(name, "Wall") && !strings.HasPrefix(name, "Wallmount") && !strings.HasPrefix(name, "WallWeapon"):
			c.setKind(cell, tilegame.Wall)
		case name == "Grille" || strings.HasSuffix(name, "Window") || strings.HasPrefix(name, "AirlockExternal"):
			c.setKind(cell, tilegame.Window)
		case strings.HasPrefix(name, "Airlock"):
			c.addDoor(cell)
		default:
			c.spawnAt(c.floor, pos)
			if name == "GasVentPump" {
				vents = append(vents, pos)
			}
		}
	}
	return vents
}

// walk moves each walker straight on, until it meets a wall or changes its mind. A door opens for it, for 5 seconds.
func (c *boxCrowd) walk(w *ecs.World) {
	for _, a := range c.walkers {
		to := c.posOf(a.entity).Add(towards(a.heading, boxSpeed/sightTickRate))
		switch cell := tiles.CellAt(to); {
		case kindIsSolid(c.kinds[cell]) || c.dice.IntN(60) == 0:
			a.heading = float64(c.dice.IntN(4)) * math.Pi / 2
		case c.isShut(cell):
			c.setDoor(cell, true)
			c.closing[cell] = w.Tick() + 5*sightTickRate
		default:
			c.moveTo(a.entity, to)
		}
	}
	for cell, due := range c.closing {
		if due == w.Tick() {
			c.setDoor(cell, false)
			delete(c.closing, cell)
		}
	}
}

func (c *boxCrowd) step() {
	require.NoError(c.t, c.Step())
	stats := c.Server().Stats()
	c.ticks = append(c.ticks, stats.Receive+stats.Simulate+stats.Send)
}

// medianTick is in microseconds.
func (c *boxCrowd) medianTick() float64 {
	return float64(slices.Sorted(slices.Values(c.ticks))[len(c.ticks)/2].Microseconds())
}

// othersSeen counts the pairs of a session and another player in its view.
func (c *boxCrowd) othersSeen() (pairs float64) {
	for session := range c.Server().Sessions() {
		for _, a := range c.walkers {
			if a.entity != session.Entity() && session.View().Sees(a.entity) {
				pairs++
			}
		}
	}
	return pairs
}
