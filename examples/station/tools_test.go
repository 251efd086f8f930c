package main

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tickwire/tickwire"
	"github.com/tickwire/tickwire/examples/station/game"
	"github.com/tickwire/tickwire/examples/station/internal/stationtest"
	"github.com/tickwire/tickwire/netchan/a2s"
	"github.com/tickwire/tickwire/netchan/socket"
)

// These tests point other people's GoldSrc tools at station serve.

const serverName = "Outpost Nine"

// servedStation starts a server on which Ada and Grace are playing.
func servedStation(t *testing.T) (addr string) {
	addr = startServer(t, "-map", stationtest.SmallMap(t), "-name", serverName, "-max-clients", "32")
	for _, name := range []string{"Ada", "Grace"} {
		cfg := tickwire.ClientConfig{Addr: addr}
		cfg.Net.Name = name
		client, err := tickwire.NewClient(cfg, game.Register)
		require.NoError(t, err)
		done := make(chan error, 1)
		go func() { done <- client.Run(t.Context()) }()
		t.Cleanup(func() { assert.NoError(t, <-done) })
		for playing := false; !playing; {
			require.NoError(t, client.Do(t.Context(), func() { playing = !client.Entity().IsZero() }))
		}
	}
	return addr
}

// rulesOf returns the rules as our own client reads them, having checked that they can't fit one packet.
func rulesOf(t *testing.T, addr string) map[string]string {
	server, err := socket.Resolve(t.Context(), addr)
	require.NoError(t, err)
	client, err := a2s.Dial(server)
	require.NoError(t, err)
	defer func() { assert.NoError(t, client.Close()) }()
	list, err := client.Rules(t.Context())
	require.NoError(t, err)

	rules, size := map[string]string{}, 0
	for _, rule := range list {
		rules[rule.Name] = rule.Value
		size += len(rule.Name) + len(rule.Value) + 2
	}
	require.Greater(t, size, 1400, "the reply must be split")
	require.Equal(t, "4.5", rules["player_walk_speed"])
	require.Equal(t, "2", rules["count_crew"])
	return rules
}

func program(t *testing.T, name, source string) string {
	path, err := exec.LookPath(name)
	if err != nil {
		t.Skipf("%s is not on PATH; it comes from %s", name, source)
	}
	return path
}

// nodeModules returns the entry of NODE_PATH that has an npm package, or nothing.
func nodeModules(name string) string {
	for _, dir := range filepath.SplitList(os.Getenv("NODE_PATH")) {
		if _, err := os.Stat(filepath.Join(dir, name, "package.json")); err == nil {
			return dir
		}
	}
	return ""
}

func output(t *testing.T, program string, args ...string) string {
	ctx, cancel := context.WithTimeout(t.Context(), stationtest.Timeout)
	defer cancel()
	var stderr bytes.Buffer
	cmd := exec.CommandContext(ctx, program, args...)
	cmd.Stderr = &stderr
	out, err := cmd.Output()
	require.NoError(t, err, "%s%s", out, &stderr)
	return string(out)
}

func TestQuakestatReadsTheServer(t *testing.T) {
	t.Parallel()
	quakestat := program(t, "quakestat", "Debian's qstat")
	addr := servedStation(t)
	out := output(t, quakestat, "-a2s", addr, "-R", "-P")
	for _, want := range []string{serverName, "outpost", " 2/32 ", "Ada", "Grace"} {
		assert.Contains(t, out, want)
	}
	for name, value := range rulesOf(t, addr) {
		assert.Contains(t, out, name+"="+value)
	}
}

func TestGameDigReadsTheServer(t *testing.T) {
	t.Parallel()
	gamedig := filepath.Join(nodeModules("gamedig"), ".bin", "gamedig")
	if !filepath.IsAbs(gamedig) {
		gamedig = program(t, "gamedig", "npm, and may also be found through NODE_PATH")
	}
	addr := servedStation(t)
	out := output(t, gamedig, "--type", "counterstrike16", "--givenPortOnly", "--requestRules", addr)

	type player struct{ Name string }
	var got struct {
		Name, Map              string
		NumPlayers, MaxPlayers int
		Players                []player
		Raw                    struct{ Rules map[string]string }
	}
	require.NoError(t, json.Unmarshal([]byte(out), &got), out)
	assert.Equal(t, serverName, got.Name, out)
	assert.Equal(t, "outpost", got.Map)
	assert.Equal(t, 2, got.NumPlayers)
	assert.Equal(t, 32, got.MaxPlayers)
	assert.ElementsMatch(t, []player{{"Ada"}, {"Grace"}}, got.Players)
	assert.Equal(t, rulesOf(t, addr), got.Raw.Rules)
}

// rconScript sends one command, and prints the first answer.
const rconScript = `
const Rcon = require('rcon');
const [host, port, password, command] = process.argv.slice(1);
const connection = new Rcon(host, Number(port), password, {tcp: false, challenge: true});
connection.on('auth', () => connection.send(command));
connection.on('response', text => process.stdout.write(text, () => process.exit(0)));
connection.on('error', error => { console.error(error); process.exit(1); });
connection.connect();
`

func TestNodeRconRunsCommands(t *testing.T) {
	t.Parallel()
	node := program(t, "node", "Debian's nodejs")
	if nodeModules("rcon") == "" {
		t.Skip("npm's rcon is not in any folder of NODE_PATH")
	}
	addr := servedStation(t)
	host, port, err := net.SplitHostPort(addr)
	require.NoError(t, err)
	rcon := func(password, command string) string {
		return output(t, node, "-e", rconScript, host, port, password, command)
	}

	status := rcon(testRconPassword, "status")
	for _, want := range []string{"hostname: " + serverName, "players: 2 of 32", `"Ada"`, `"Grace"`} {
		assert.Contains(t, status, want)
	}
	// A reply ends with two zero bytes, and this client strips one.
	assert.Equal(t, "is anyone there?\n\x00", rcon(testRconPassword, "echo is anyone there?"))

	const command = "station_door_time %ds"
	rcon(testRconPassword, fmt.Sprintf(command, 9))
	assert.Contains(t, strings.ToLower(rcon("wrong", fmt.Sprintf(command, 2))), "bad rcon_password")
	assert.Equal(t, "9s", rulesOf(t, addr)["station_door_time"])
}
