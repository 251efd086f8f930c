package labtest

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

const (
	script    = "../../../../.ci/natlab.sh"
	lobbyAddr = "198.51.100.10:27010"
	patience  = time.Minute
)

func need(t *testing.T, program, debianPackage string) {
	if _, err := exec.LookPath(program); err != nil {
		t.Skipf("needs %s, from Debian's %s", program, debianPackage)
	}
}

func needLab(t *testing.T) {
	if os.Geteuid() != 0 {
		t.Skip("needs root on Linux, to make network namespaces")
	}
	need(t, "ip", "iproute2")
	need(t, "nft", "nftables")
	// Root in a container often may not.
	name := fmt.Sprintf("lobby%d-%s-probe", os.Getpid(), t.Name())
	if out, err := exec.Command("ip", "netns", "add", name).CombinedOutput(); err != nil {
		t.Skipf("needs the right to make network namespaces: %s", out)
	}
	require.NoError(t, exec.Command("ip", "netns", "delete", name).Run())
}

// A lab is two LANs behind routers, and two public machines.
type lab struct {
	t   *testing.T
	env []string
}

func newLab(t *testing.T, modeA, modeB string) *lab {
	name := fmt.Sprintf("lobby%d-%s", os.Getpid(), filepath.Base(t.Name()))
	l := &lab{t, append(os.Environ(), "NATLAB="+name)}
	t.Cleanup(func() { l.script("down") })
	l.script("up", modeA, modeB)
	return l
}

func (l *lab) command(ctx context.Context, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, "bash", append([]string{script}, args...)...)
	cmd.Env = l.env
	return cmd
}

func (l *lab) script(args ...string) {
	out, err := l.command(context.WithoutCancel(l.t.Context()), args...).CombinedOutput()
	require.NoError(l.t, err, "%s", out)
}

// run returns what a program on a host prints, and fails unless it succeeds.
func (l *lab) run(host string, args ...string) []byte {
	ctx, cancel := context.WithTimeout(l.t.Context(), patience)
	defer cancel()
	var stderr bytes.Buffer
	cmd := l.command(ctx, append([]string{"exec", host}, args...)...)
	cmd.Stderr = &stderr
	stdout, err := cmd.Output()
	require.NoError(l.t, err, "%s%s", stdout, &stderr)
	return stdout
}

// start runs a program on a host until the test ends.
func (l *lab) start(host string, args ...string) *process {
	p := &process{t: l.t}
	cmd := l.command(l.t.Context(), append([]string{"exec", host}, args...)...)
	cmd.Stdout, cmd.Stderr = p, p
	require.NoError(l.t, cmd.Start())
	l.t.Cleanup(func() {
		_ = cmd.Wait() // it has been killed
		if l.t.Failed() {
			l.t.Logf("%s on %s:\n%s", args, host, p)
		}
	})
	return p
}

type process struct {
	t      *testing.T
	mu     sync.Mutex
	output bytes.Buffer
}

func (p *process) Write(data []byte) (int, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.output.Write(data)
}

func (p *process) String() string {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.output.String()
}

func (p *process) await(text string) {
	require.Eventually(p.t, func() bool { return strings.Contains(p.String(), text) }, patience, 20*time.Millisecond, "waiting for %q", text)
}
