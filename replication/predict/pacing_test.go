package predict_test

import (
	"fmt"
	"math"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tickwire/tickwire/ecs"
	"github.com/tickwire/tickwire/netchan/link"
	"github.com/tickwire/tickwire/replication/internal/duel"
	"github.com/tickwire/tickwire/replication/predict"
)

// A race has the player and a stranger going east at one speed, and notes how they are drawn.
type race struct {
	*rig
	view     *predict.Interpolator
	stranger ecs.Entity
	// own and other are the speeds in each frame since the last reset, as shares of the true one.
	own, other []float64

	lastFrame time.Time
	lastX     [2]float64
}

const raceSpeed = 0.125

func newRace(t *testing.T, conditions link.Conditions) *race {
	r := &race{rig: newRig(t, 1, conditions)}
	speed := raceSpeed
	r.stranger = r.mover(&speed)
	r.control(duel.Control{Thrust: ecs.Vec2{X: raceSpeed}})
	r.view = r.interpolate()
	return r
}

func (r *race) draw(now time.Time) {
	x := [2]float64{r.view.Transform(r.ownsShip, now).Pos.X, r.view.Transform(r.local(r.stranger), now).Pos.X}
	expected := raceSpeed * float64(now.Sub(r.lastFrame)) / float64(interval)
	r.own, r.other = append(r.own, (x[0]-r.lastX[0])/expected), append(r.other, (x[1]-r.lastX[1])/expected)
	r.lastFrame, r.lastX = now, x
}

// play forgets the frames so far, and runs for a time.
func (r *race) play(d time.Duration) {
	r.own, r.other = nil, nil
	require.NoError(r.t, r.Run(d))
}

// delay returns how many ticks the picture of the stranger is behind the server.
func (r *race) delay() float64 { return float64(r.server.Tick()) - r.view.Tick(r.lastFrame) }

func (r *race) requireSpeeds(want, tolerance float64) {
	r.t.Helper()
	require.NotEmpty(r.t, r.own)
	for i := range r.own {
		require.InEpsilon(r.t, want, r.own[i], tolerance, "the player in frame %d", i)
		require.InEpsilon(r.t, want, r.other[i], tolerance, "the stranger in frame %d", i)
	}
}

// eachLoop runs a test for a game that calls Frame, and for one that calls Tick and draws in between.
func eachLoop(t *testing.T, fps int, conditions link.Conditions, test func(*testing.T, *race)) {
	for _, loop := range []string{"Frame", "Tick"} {
		t.Run(fmt.Sprint(loop, " at ", fps), func(t *testing.T) {
			r := newRace(t, conditions)
			if loop == "Frame" {
				require.NoError(t, r.client.RunFrames(fps, r.draw))
			} else {
				require.NoError(t, r.client.Draw(fps, r.draw))
			}
			r.play(3 * time.Second)
			test(t, r)
		})
	}
}

func TestMotionIsEvenAtAnyFrameRate(t *testing.T) {
	for _, fps := range []int{24, 60, 144} {
		eachLoop(t, fps, link.Conditions{Lag: lag}, func(_ *testing.T, r *race) {
			r.play(10 * time.Second)
			r.requireSpeeds(1, 0.06)
		})
		eachLoop(t, fps, link.Conditions{Lag: lag, Jitter: 20 * time.Millisecond, Loss: 5}, func(_ *testing.T, r *race) {
			r.play(10 * time.Second)
			r.requireSpeeds(1, 0.25)
		})
	}
}

func TestDrawingFollowsASlowServer(t *testing.T) {
	for _, speed := range []float64{0.93, 0.7, 0.5} {
		t.Run(fmt.Sprint(speed), func(t *testing.T) {
			eachLoop(t, 60, link.Conditions{Lag: lag}, func(t *testing.T, r *race) {
				usual := r.delay()
				for _, speed := range []float64{speed, 1} {
					require.NoError(t, r.Servers()[0].SetSpeed(speed))
					r.play(3 * time.Second)
					r.play(5 * time.Second)
					r.requireSpeeds(speed, 0.2)
					assert.Less(t, r.delay(), usual+1.5)
				}
			})
		})
	}
}

func TestTheDelayRecoversWithinTwoSecondsOfAHitch(t *testing.T) {
	for _, end := range []string{"client", "server", "link"} {
		for _, hitch := range []time.Duration{3 * interval, 15 * interval, 27 * interval, 90 * interval} {
			t.Run(fmt.Sprint(end, " ", hitch.Round(time.Millisecond)), func(t *testing.T) {
				eachLoop(t, 60, link.Conditions{Lag: lag}, func(t *testing.T, r *race) {
					usual := r.delay()
					switch end {
					case "client":
						r.client.Freeze(hitch)
					case "server":
						r.Servers()[0].Freeze(hitch)
					default:
						require.NoError(t, r.client.Link.Set(link.Conditions{Lag: lag, Partition: true}))
					}
					r.play(hitch)
					require.NoError(t, r.client.Link.Set(link.Conditions{Lag: lag}))
					r.play(2 * time.Second)
					assert.InDelta(t, usual, r.delay(), 2)
					for i, speed := range r.other {
						require.GreaterOrEqual(t, speed, 0.0, "frame %d", i)
					}
					r.play(time.Second)
					r.requireSpeeds(1, 0.2)
				})
			})
		}
	}
}

func TestAFrameAtAWrongTimeDoesNoHarm(t *testing.T) {
	r := newRace(t, link.Conditions{Lag: lag})
	require.NoError(t, r.client.Draw(60, func(now time.Time) {
		for _, wrong := range []time.Time{{}, now.Add(-time.Hour), now.Add(time.Hour)} {
			for _, e := range []ecs.Entity{r.ownsShip, r.local(r.stranger)} {
				assert.Less(t, math.Abs(r.view.Transform(e, wrong).Pos.X-posOf(r.world, e).X), 10*raceSpeed)
			}
		}
		r.draw(now)
	}))
	r.play(time.Second)
	r.play(time.Second)
	r.requireSpeeds(1, 0.02)
}

func TestAClockThatIsSetBackDoesNoHarm(t *testing.T) {
	r := newRace(t, link.Conditions{Lag: lag})
	r.client.Freeze(time.Hour) // the test drives it instead
	var back time.Duration
	for tick := range 90 {
		if tick == 30 {
			back, r.lastFrame = time.Minute, r.lastFrame.Add(-time.Minute)
		}
		r.steps(1)
		require.NoError(t, r.client.Tick(r.Now().Add(-back)))
		r.draw(r.Now().Add(-back))
	}
	assert.GreaterOrEqual(t, min(r.own[30], r.other[30]), 0.0, "the frame in which it is set back")
	r.own, r.other = r.own[31:], r.other[31:]
	r.requireSpeeds(1, 0.3)
}

func TestAClientsOwnSystemsRunWhileItWaitsForTheServer(t *testing.T) {
	r := newRig(t, 1, link.Conditions{Lag: lag})
	var own, shared, timed int
	r.system(r.world, ecs.ClientSide, "own", func() { own++ })
	r.system(r.world, ecs.Shared, "shared", func() { shared++ })
	r.world.StartTimer(ecs.TimerConfig{After: 1, Every: 1, Run: func(*ecs.World) { timed++ }})
	r.Servers()[0].Freeze(90 * interval)
	r.steps(120)
	assert.Greater(t, own, 100)
	assert.Greater(t, timed, 100)
	assert.Less(t, shared, 60)
}
