package host_test

import (
	"log/slog"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/tickwire/tickwire/examples/station/internal/stationtest"
)

func TestUnusedColumnsOfAMapAreLogged(t *testing.T) {
	t.Parallel()
	var log strings.Builder
	cfg := stationtest.HostConfig(stationtest.WriteFile(t, "m.csv", "uid,proto,parent,x,y,colour\n1,,0,0,0,\n2,,1,0,0,\n3,SpawnPoint,2,0.5,0.5,red\n"))
	cfg.Server.Logger = slog.New(slog.NewTextHandler(&log, nil))
	stationtest.Open(t, cfg)
	require.Contains(t, log.String(), `m.csv:1: columns that are not used: \"colour\"`)
}
