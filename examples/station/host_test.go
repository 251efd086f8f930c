package main

import (
	"log/slog"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/tickwire/tickwire"
)

func TestUnusedColumnsOfAMapAreLogged(t *testing.T) {
	t.Parallel()
	var log strings.Builder
	flags := hostFlags{mapFile: writeFile(t, "m.csv", "uid,proto,parent,x,y,colour\n1,,0,0,0,\n2,,1,0,0,\n3,SpawnPoint,2,0.5,0.5,red\n")}
	h, err := flags.open(tickwire.ServerConfig{Addr: "127.0.0.1:0", Logger: slog.New(slog.NewTextHandler(&log, nil))}, 1)
	require.NoError(t, err)
	require.NoError(t, h.server.Close("done"))
	require.Contains(t, log.String(), `m.csv:1: columns that are not used: \"colour\"`)
}
