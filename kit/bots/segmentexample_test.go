package bots_test

import (
	"context"
	"encoding/json"
	"flag"
	"log"
	"os"
	"time"

	"github.com/tickwire/tickwire/kit/bots"
)

// Each machine runs this with its own -segment, and `tickwire report` merges what they print.
func ExampleSegment() {
	cfg := bots.Config{Bots: 6000, Duration: 5 * time.Minute, Thresholds: []string{"rtt_ms.p95 < 150"}}
	flag.TextVar(&cfg.Segment, "segment", bots.Segment{}, "this machine's share, as K/N")
	flag.TextVar(&cfg.StartAt, "start-at", time.Time{}, "when all of them start")
	flag.Parse()

	report, err := bots.Run(context.Background(), cfg, register)
	if report == nil {
		log.Fatal(err)
	}
	if err := json.NewEncoder(os.Stdout).Encode(report); err != nil {
		log.Fatal(err)
	}
}
