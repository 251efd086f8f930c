package main

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// asCommand makes the test binary act as station itself, which saves building another.
const asCommand = "STATION_TEST_AS_COMMAND"

func TestMain(m *testing.M) {
	if os.Getenv(asCommand) != "" {
		main()
	}
	os.Exit(m.Run())
}

// patience bounds every process that a test starts. It is far above what any needs.
const patience = 2 * time.Minute

func stationProcess(t *testing.T, args ...string) *exec.Cmd {
	self, err := os.Executable()
	require.NoError(t, err)
	ctx, cancel := context.WithTimeout(context.Background(), patience) // it must outlast t.Context, for a clean stop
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

func boxFile(t *testing.T) string {
	dir := os.Getenv("TICKWIRE_TESTDATA")
	if dir == "" {
		t.Skip("TICKWIRE_TESTDATA does not name the folder with ss14-box.csv")
	}
	return filepath.Join(dir, "ss14-box.csv")
}

func writeFile(t *testing.T, name, content string) string {
	file := filepath.Join(t.TempDir(), name)
	require.NoError(t, os.WriteFile(file, []byte(content), 0o600))
	return file
}

// smallMap is quick to load, and has a door and an item within reach of where players arrive.
func smallMap(t *testing.T) string {
	return writeFile(t, "outpost.csv", "uid,proto,parent,x,y\n1,,0,0,0\n2,,1,0,0\n3,Vent,2,0.5,0.5\n4,Airlock,2,1.5,0.5\n5,Pen,2,0.5,1.5\n")
}
