package loadtest

import (
	"fmt"
	"sync/atomic"

	"github.com/tickwire/tickwire/ecs"
	"github.com/tickwire/tickwire/kit/bots"
	"github.com/tickwire/tickwire/replication/predict"
)

// A predictionCounter counts the ticks that the full bots play, predict, and have to correct.
type predictionCounter struct{ played, predicted, mispredicted atomic.Uint64 }

// watch has the bots of a load test report to the counter.
func (c *predictionCounter) watch(cfg *bots.Config) {
	earlier := cfg.Play
	cfg.Play = func(b *bots.Bot) func(*ecs.World) {
		behave := earlier(b)
		if behave == nil || b.Light() {
			return behave
		}
		var last predict.Stats
		return func(w *ecs.World) {
			if !b.Client().Entity().IsZero() {
				stats := predict.StatsOf(w)
				predicted := stats.PredictedTicks - last.PredictedTicks
				c.played.Add(max(predicted, 1)) // a bot that is catching up plays several in one
				c.predicted.Add(predicted)
				c.mispredicted.Add(stats.MispredictedTicks - last.MispredictedTicks)
				last = stats
			}
			behave(w)
		}
	}
}

type predictionResult struct {
	// PlayedTicks counts the ticks on which a full bot had a player.
	PlayedTicks     uint64  `json:"played_ticks"`
	PredictedTicks  uint64  `json:"predicted_ticks"`
	MispredictedPct float64 `json:"mispredicted_pct"`
}

func (c *predictionCounter) result() predictionResult {
	predicted := c.predicted.Load()
	return predictionResult{c.played.Load(), predicted, 100 * float64(c.mispredicted.Load()) / float64(max(predicted, 1))}
}

func (r predictionResult) summary() string {
	return fmt.Sprintf("The full bots predicted %d of their %d ticks, and %.2f%% of those needed a correction.\n",
		r.PredictedTicks, r.PlayedTicks, r.MispredictedPct)
}
