package main

import (
	"context"
	"encoding/json"
	"io"
	"log/slog"
	"path/filepath"
	"regexp"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	framework "github.com/tickwire/tickwire"
	"github.com/tickwire/tickwire/kit/lobby"
)

// logLines passes on each write, which for a logger is one line.
type logLines chan string

func (l logLines) Write(line []byte) (int, error) {
	l <- string(line)
	return len(line), nil
}

func TestLobbyServesAndLists(t *testing.T) {
	var running sync.WaitGroup
	defer running.Wait()
	ctx, stop := context.WithCancel(t.Context())
	defer stop()
	log, exit := make(logLines, 100), make(chan int, 1)
	args := []string{"lobby", "-listen", "127.0.0.1:0", "-key", filepath.Join(t.TempDir(), "key")}
	go func() {
		exit <- run(ctx, &call{args: args, stdout: io.Discard, stderr: log, getenv: func(string) string { return "" }})
	}()
	line := <-log
	facts := regexp.MustCompile(`addr=(\S+) key=(\S+) relay=127.0.0.1:`).FindStringSubmatch(line)
	require.NotNil(t, facts, line)
	addr, key := facts[1], facts[2]

	_, stdout, stderr := tickwire(t, nil, "lobby", "list", addr, "-json")
	require.JSONEq(t, `{"games": []}`, stdout, stderr)
	for _, name := range []string{"Night shift", "Day shift"} {
		cfg := framework.ServerConfig{Addr: "127.0.0.1:0", Name: name, Map: "box", Logger: slog.New(slog.DiscardHandler)}
		host, err := lobby.NewHost(ctx, &cfg, lobby.HostConfig{Lobbies: []string{addr}, User: "ana"})
		require.NoError(t, err)
		srv, err := framework.NewServer(cfg)
		require.NoError(t, err)
		host.Announce(srv)
		running.Go(func() { _ = srv.Run(ctx) })
		require.Eventually(t, func() bool { _, err := host.Listed(); return err == nil }, time.Minute, time.Millisecond)
	}

	code, stdout, stderr := tickwire(t, nil, "lobby", "list", "-pin", key, addr)
	require.Zero(t, code, stderr)
	require.Regexp(t, `^NAME .*\nDay shift +ana +box +0/4096 +false +127.0.0.1:\d+ +[0-9a-f]{16}\nNight shift .*\n$`, stdout)
	for want, flags := range map[string][]string{"Day shift": {"-limit", "1"}, "Night shift": {"-search", "NIGHT"}} {
		_, stdout, stderr = tickwire(t, nil, append([]string{"lobby", "list", addr, "-json"}, flags...)...)
		var report struct{ Games []listedGame }
		require.NoError(t, json.Unmarshal([]byte(stdout), &report), stderr)
		require.Len(t, report.Games, 1)
		require.Equal(t, want, report.Games[0].Name)
	}
	code, _, stderr = tickwire(t, nil, "lobby", "list", "-pin", key[1:]+key[:1], addr)
	require.Equal(t, 1, code)
	require.Contains(t, stderr, "not the pinned one")

	stop()
	require.Zero(t, <-exit)
}

func TestLobbyUsageErrors(t *testing.T) {
	for want, args := range map[string][]string{
		"unexpected argument": {"lsit"},
		"expected -lan":       {"list"},
		"negative":            {"list", "-limit", "-1", "127.0.0.1"},
		"the port must be":    {"list", "127.0.0.1:x"},
		turnSecretVariable:    {"-turn", "127.0.0.1"},
		"exclude each other":  {"-no-relay", "-relay-private"},
		"want two ports":      {"-relay-ports", "5000"},
		"need -nats":          {"-nats-bucket", "b"},
		"the heartbeat is":    {"-listen", "127.0.0.1:0", "-heartbeat", "1ms"},
		"a limit is negative": {"-listen", "127.0.0.1:0", "-seats-per-address", "-1"},
	} {
		code, _, stderr := tickwire(t, nil, append([]string{"lobby"}, args...)...)
		require.Equal(t, 2, code, args)
		require.Regexp(t, "^tickwire lobby( list)?: .*"+want, stderr)
	}
}
