package main

import (
	"encoding/json"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/tickwire/tickwire/netchan"
	"github.com/tickwire/tickwire/netchan/a2s"
	"github.com/tickwire/tickwire/netchan/socket"
)

// startServer serves queries, and rcon that echoes, until the test ends.
func startServer(t *testing.T) string {
	sock, err := socket.Listen("127.0.0.1:0")
	require.NoError(t, err)
	server, err := netchan.NewServer(sock, netchan.ServerConfig{RconPassword: "secret", Queries: a2s.Responder{
		Info:    func() a2s.Info { return a2s.Info{Name: "Box", Players: 1, MaxPlayers: 8} },
		Players: func() []a2s.Player { return []a2s.Player{{Name: "\x1b[2Jbot", Score: 3, Connected: time.Minute}} },
		Rules:   func() []a2s.Rule { return []a2s.Rule{{Name: "gravity", Value: "800"}} },
	}})
	require.NoError(t, err)
	echo := func(event netchan.Event) { server.ReplyRcon(event.Addr, "\x1b"+string(event.Data)+"\r\n") }
	var running sync.WaitGroup
	running.Go(func() {
		for server.Pump(time.Now(), echo) == nil {
			time.Sleep(time.Millisecond)
		}
	})
	t.Cleanup(func() {
		require.NoError(t, sock.Close())
		running.Wait()
	})
	return sock.LocalAddr().String()
}

func tickwire(t *testing.T, env map[string]string, args ...string) (code int, stdout, stderr string) {
	var out, errs strings.Builder
	code = run(t.Context(), &call{args: args, stdout: &out, stderr: &errs, getenv: func(name string) string { return env[name] }})
	return code, out.String(), errs.String()
}

func TestQuery(t *testing.T) {
	addr := startServer(t)
	code, stdout, stderr := tickwire(t, nil, "query", addr)
	require.Zero(t, code, stderr)
	require.Regexp(t, `(?s)name +Box\n.*1 of 8.*\x{fffd}\[2Jbot +3 +1m0s\n.*gravity +800\n`, stdout)

	for _, args := range [][]string{{"query", "-json", addr}, {"query", addr, "-json"}} {
		code, stdout, stderr = tickwire(t, nil, args...)
		require.Zero(t, code, stderr)
		var report queryReport
		require.NoError(t, json.Unmarshal([]byte(stdout), &report))
		require.Equal(t, "Box", report.Info.Name)
		require.Equal(t, []queryPlayer{{"\x1b[2Jbot", 3, 60}}, report.Players)
		require.Equal(t, map[string]string{"gravity": "800"}, report.Rules)
	}
}

func TestQueryOfASilentServer(t *testing.T) {
	silent, err := socket.Listen("127.0.0.1:0")
	require.NoError(t, err)
	defer func() { require.NoError(t, silent.Close()) }()
	code, stdout, stderr := tickwire(t, nil, "query", "-timeout", "20ms", silent.LocalAddr().String())
	require.Equal(t, 1, code)
	require.Empty(t, stdout)
	require.Regexp(t, `^tickwire query: .*no answer.*\n$`, stderr)
}

func TestRcon(t *testing.T) {
	addr, env := startServer(t), map[string]string{passwordVariable: "secret"}
	code, stdout, stderr := tickwire(t, env, "rcon", addr, "kick", "two words", "-1")
	require.Zero(t, code, stderr)
	require.Equal(t, "\ufffdkick \"two words\" -1\n", stdout)

	code, _, stderr = tickwire(t, env, "rcon", "-password", "guess", addr, "status")
	require.Equal(t, 1, code)
	require.Contains(t, stderr, "wrong password")

	code, _, stderr = tickwire(t, env, "rcon", addr, "two\nlines")
	require.Equal(t, 2, code)
	require.Contains(t, stderr, "one line")
}

func TestUsage(t *testing.T) {
	for _, args := range [][]string{
		nil, {"nope"}, {"query"}, {"query", "-nope"}, {"query", "127.0.0.1:x"}, {"rcon", "127.0.0.1"}, {"rcon", "127.0.0.1", "status"},
	} {
		code, stdout, stderr := tickwire(t, nil, args...)
		require.Equal(t, 2, code, args)
		require.Empty(t, stdout)
		require.Contains(t, stderr, "Usage:")
	}
	code, stdout, _ := tickwire(t, nil, "query", "-h")
	require.Zero(t, code)
	require.Contains(t, stdout, "-json")
}
