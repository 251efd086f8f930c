package main

import (
	"encoding/json"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const sampleReplay = "../../replication/replay/testdata/v1.replay"

func TestReplayInfo(t *testing.T) {
	code, stdout, stderr := tickwire(t, nil, "replay", "info", sampleReplay)
	require.Zero(t, code, stderr)
	assert.Regexp(t, `game +Duel\n`, stdout)
	assert.Regexp(t, `ticks +1 to 330, at 30 a second\n`, stdout)
	assert.NotContains(t, stdout, "cut off")

	for _, args := range [][]string{{"-json", "info", sampleReplay}, {"info", "-json", sampleReplay}, {"info", sampleReplay, "-json"}} {
		_, stdout, stderr = tickwire(t, nil, append([]string{"replay"}, args...)...)
		var report replayReport
		require.NoError(t, json.Unmarshal([]byte(stdout), &report), stderr)
		assert.Equal(t, []any{"world", 11.0, true}, []any{report.Scope, report.Seconds, report.Complete})
		assert.Contains(t, string(report.Types), `{"name":"ReadyAt","shape":"uint32","owner":true}`)
	}
}

func TestReplayInfoOfOtherFiles(t *testing.T) {
	whole, err := os.ReadFile(sampleReplay)
	require.NoError(t, err)
	cut := filepath.Join(t.TempDir(), "cut.replay")
	require.NoError(t, os.WriteFile(cut, whole[:len(whole)/2], 0o666))
	code, stdout, _ := tickwire(t, nil, "replay", "info", cut)
	assert.Zero(t, code)
	assert.Regexp(t, `cut off +after tick \d+0\n`, stdout)

	code, _, stderr := tickwire(t, nil, "replay", "info", "replay.go")
	assert.Equal(t, 1, code)
	assert.Contains(t, stderr, "not a Tickwire replay")
	code, _, _ = tickwire(t, nil, "replay", sampleReplay)
	assert.Equal(t, 2, code)
}
