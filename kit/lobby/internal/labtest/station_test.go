package labtest

import (
	"encoding/json"
	"os/exec"
	"path/filepath"
	"sync"
	"testing"

	"github.com/stretchr/testify/require"
)

const module = "github.com/tickwire/tickwire"

type stationCase struct {
	name, routers, botsOn string
	paths                 []string
	coturn                bool
}

func TestStation(t *testing.T) {
	needLab(t)
	bin := t.TempDir()
	out, err := exec.CommandContext(t.Context(), "go", "build", "-o", bin, module+"/cmd/tickwire", module+"/examples/station").CombinedOutput()
	require.NoError(t, err, "%s", out)

	// The cases mostly wait, so they all run at once, however few the cores.
	var running sync.WaitGroup
	for _, c := range []stationCase{
		{name: "lan", routers: "cone", botsOn: "a2", paths: []string{"lan"}},
		{name: "cone", routers: "cone", botsOn: "b1", paths: []string{"direct"}},
		{name: "symmetric", routers: "symmetric", botsOn: "b1", paths: []string{"relay"}},
		{name: "leaky", routers: "leaky", botsOn: "b1", paths: []string{"direct", "relay"}},
		{name: "coturn", routers: "symmetric", botsOn: "b1", paths: []string{"relay"}, coturn: true},
	} {
		running.Go(func() { t.Run(c.name, func(t *testing.T) { c.play(t, bin) }) })
	}
	running.Wait()
}

func (c stationCase) play(t *testing.T, bin string) {
	if c.coturn {
		need(t, "turnserver", "coturn")
	}
	tickwire, station := filepath.Join(bin, "tickwire"), filepath.Join(bin, "station")
	l := newLab(t, c.routers, c.routers)
	lobby := []string{tickwire, "lobby", "-listen", "0.0.0.0:27010"}
	if c.coturn {
		startCoturn(l)
		lobby = append([]string{"env", "TICKWIRE_TURN_SECRET=lab"}, append(lobby, "-turn", "198.51.100.11")...)
	}
	l.start("s1", lobby...).await("listening")
	server := l.start("a1", station, "serve", "-listen", "0.0.0.0:27015", "-lobby", lobbyAddr, "-name", "Night shift")
	server.await("the game is listed")

	var result struct {
		Path      string  `json:"path"`
		Connected int     `json:"bots_connected"`
		Bytes     float64 `json:"bytes_per_client_tick"`
	}
	out := l.run(c.botsOn, station, "bots", "-lobby", lobbyAddr, "-game", "Night shift", "-json", "-bots", "3", "-duration", "6s")
	require.NoError(t, json.Unmarshal(out, &result), "%s", out)
	t.Logf("%+v", result)
	require.Contains(t, c.paths, result.Path)
	require.Equal(t, 3, result.Connected)
	require.Positive(t, result.Bytes)

	if c.name == "lan" {
		require.Regexp(t, `Night shift .* 198.51.100.1:27015`, string(l.run("b1", tickwire, "lobby", "list", lobbyAddr)))
		require.Regexp(t, `Night shift .* 192.168.1.11:27015`, string(l.run("a2", tickwire, "lobby", "list", "-lan")))
		require.Equal(t, "No games.\n", string(l.run("b1", tickwire, "lobby", "list", "-lan")))
	}
}

func startCoturn(l *lab) {
	dir := l.t.TempDir()
	l.start("s2", "turnserver", "-n", "--listening-ip=198.51.100.11", "--relay-ip=198.51.100.11",
		"--use-auth-secret", "--static-auth-secret=lab", "--realm=lab", "--no-tcp", "--no-tls", "--no-dtls", "--no-cli",
		"--log-file=stdout", "--pidfile="+filepath.Join(dir, "pid"), "--userdb="+filepath.Join(dir, "db"))
	require.Eventually(l.t, func() bool {
		out, err := l.command(l.t.Context(), "exec", "s2", "ss", "-Hlun", "sport = :3478").Output()
		return err == nil && len(out) > 0
	}, patience, patience/1000)
}
