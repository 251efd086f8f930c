package bots_test

import (
	"testing"

	"github.com/tickwire/tickwire/internal/promise"
	"github.com/tickwire/tickwire/kit/bots"
)

func TestPromisedKeys(t *testing.T) {
	promise.Keys[bots.Report](t, `passed failures version started seconds seed interrupted server_tick_hz server_silence_ms
		all full light disconnects thresholds runner timeline segment`)
	promise.Keys[bots.Group](t, `bots connected verified joins failed churned dropped bytes_per_tick
		connect_ms join_ms trip_ms rtt_ms state_age_ms input_ack_ms loss_pct choke_pct bytes_in_per_s bytes_out_per_s packets_in_per_s`)
	promise.Keys[bots.Distribution](t, "count mean min p50 p90 p95 p99 max")
	promise.Keys[bots.Disconnect](t, "reason count")
	promise.Keys[bots.Threshold](t, "rule value measured met")
	promise.Keys[bots.Runner](t, "workers busy_pct tick_late_ms overdue_pct bottleneck")
	promise.Keys[bots.Sample](t, "seconds connected server_tick_hz bytes_per_tick loss_pct rtt_ms state_age_ms input_ack_ms tick_late_ms")
}
