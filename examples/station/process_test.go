package main

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"flag"
	"io"
	"os"
	"os/exec"
	"regexp"
	"runtime"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tickwire/tickwire/examples/station/internal/stationtest"
)

// asCommand makes the test binary act as station itself, which saves building another.
const asCommand = "STATION_TEST_AS_COMMAND"

// bigMaps holds a place for each running test that loads a map of some 27,000 entities.
var bigMaps = make(chan struct{}, runtime.GOMAXPROCS(0))

// waitForACore is for the tests with a big map, which compute as well as wait. Only as many run at once as there are cores.
func waitForACore(t *testing.T) {
	bigMaps <- struct{}{}
	t.Cleanup(func() { <-bigMaps })
}

func TestMain(m *testing.M) {
	if os.Getenv(asCommand) != "" {
		main()
	}
	// This only sets the default, so a -parallel flag still wins.
	if err := flag.Set("test.parallel", strconv.Itoa(testsPerCore*runtime.GOMAXPROCS(0))); err != nil {
		panic(err)
	}
	os.Exit(m.Run())
}

func stationProcess(t *testing.T, args ...string) *exec.Cmd {
	self, err := os.Executable()
	require.NoError(t, err)
	ctx, cancel := context.WithTimeout(context.Background(), stationtest.Timeout) // it must outlast t.Context, for a clean stop
	t.Cleanup(cancel)
	cmd := exec.CommandContext(ctx, self, args...)
	cmd.Env = append(os.Environ(), asCommand+"=1", rconVariable+"="+testRconPassword)
	return cmd
}

const testRconPassword = "open-sesame"

type outcome struct {
	code           int
	stdout, stderr string
}

func runStation(t *testing.T, args ...string) outcome {
	var stdout, stderr bytes.Buffer
	cmd := stationProcess(t, args...)
	cmd.Stdout, cmd.Stderr = &stdout, &stderr
	if err := cmd.Run(); err != nil {
		require.ErrorAs(t, err, new(*exec.ExitError))
	}
	return outcome{cmd.ProcessState.ExitCode(), stdout.String(), stderr.String()}
}

// figures runs a command that must succeed, and returns its JSON by the names that scripts rely on.
func figures(t *testing.T, args ...string) map[string]any {
	out := runStation(t, append(args, "-json")...)
	require.Zero(t, out.code, out.stderr)
	var values map[string]any
	require.NoError(t, json.Unmarshal([]byte(out.stdout), &values), out.stdout)
	return values
}

// startServer runs station serve on a free port, and checks at the end that SIGTERM stops it cleanly.
func startServer(t *testing.T, args ...string) (addr string) {
	cmd := stationProcess(t, append([]string{"serve", "-listen", "127.0.0.1:0"}, args...)...)
	stderr, err := cmd.StderrPipe()
	require.NoError(t, err)
	require.NoError(t, cmd.Start())

	listening := regexp.MustCompile(`msg=listening addr=(\S+)`)
	var log strings.Builder
	for lines := bufio.NewScanner(stderr); addr == "" && lines.Scan(); {
		log.WriteString(lines.Text() + "\n")
		if match := listening.FindStringSubmatch(lines.Text()); match != nil {
			addr = match[1]
		}
	}
	drained := make(chan struct{})
	go func() {
		defer close(drained)
		_, _ = io.Copy(&log, stderr) // it ends with the process
	}()
	t.Cleanup(func() {
		if err := cmd.Process.Signal(syscall.SIGTERM); err != nil {
			_ = cmd.Process.Kill() // Windows has no SIGTERM
		}
		<-drained
		err := cmd.Wait()
		if runtime.GOOS != "windows" {
			assert.NoError(t, err, log.String())
		}
	})
	require.NotEmpty(t, addr, "the server did not start")
	return addr
}
