// Package bots load-tests a Tickwire game with real, headless clients.
//
// A bot is a function of its client's world. [Run] joins any number of them to a
// server, plays for a while, and returns a [Report]:
//
//	report, err := bots.Run(ctx, bots.Config{
//		Client:     tickwire.ClientConfig{Addr: "127.0.0.1:27015"},
//		Bots:       500,
//		Duration:   time.Minute,
//		Play:       game.Wander,
//		Thresholds: []string{"rtt_ms.p95 < 150", "dropped == 0"},
//	}, game.Register)
//
// [Report.Passed] is the verdict. The report prints as text, marshals as JSON,
// and writes itself as one HTML page.
//
// # Several machines
//
// Give each process the same Config, with its own [Config.Segment] and one
// [Config.StartAt]. [Merge] makes one report of theirs, as `tickwire report` does.
//
// # Goroutines
//
// The bots share [Config.Workers] goroutines, and their ticks are spread over the
// tick interval, so the server sees a steady stream and not a burst. One goroutine
// at a time runs any one bot, but different bots run at once: whatever they share
// needs a lock. Only [Config.Join] and [Config.Verify] may block.
package bots
