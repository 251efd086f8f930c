package main

import (
	"bytes"
	"context"
	"crypto/rand"
	_ "embed"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"text/template"
	"time"
)

const (
	module    = "github.com/tickwire/tickwire"
	goVersion = "go 1.26.0\n"
	// fewTypes is the size of the game that a larger one is compared with.
	fewTypes = 10
	// maxTypes keeps a slip of the finger from exhausting memory: a build takes about 2 GiB for each thousand.
	maxTypes = 5000
)

var (
	//go:embed types_game.tmpl
	gameSource string
	//go:embed types_probe.tmpl
	probeSource string
)

type typesReport struct {
	Types int `json:"types"`
	// BuildSeconds is the CPU time to compile the game's package. A type's share is what it adds to a game of fewTypes.
	BuildSeconds   float64 `json:"build_cpu_s"`
	BuildMsPerType float64 `json:"build_cpu_ms_per_type"`
	// These come from the probe, which is the program that runs both games.
	ClientAllocated int     `json:"client_allocated_bytes"`
	ClientKept      int     `json:"client_kept_bytes"`
	ClientMs        float64 `json:"client_ms"`
	IdleMicros      float64 `json:"idle_tick_us"`
	FewIdleMicros   float64 `json:"idle_tick_us_10_types"`
}

func (r *typesReport) print(w io.Writer) {
	fmt.Fprintf(w, "%d component types\n", r.Types)
	fmt.Fprintf(w, "build        %.1f s of CPU, %.0f ms for each type\n", r.BuildSeconds, r.BuildMsPerType)
	fmt.Fprintf(w, "new client   %.2f ms; it allocates %d KiB and keeps %d\n", r.ClientMs, r.ClientAllocated>>10, r.ClientKept>>10)
	fmt.Fprintf(w, "idle tick    %.1f µs, %.2f times that with %d types\n", r.IdleMicros, r.IdleMicros/r.FewIdleMicros, fewTypes)
}

func typesBenchmark(flags *flag.FlagSet) func(context.Context) (report, error) {
	types := flags.Int("types", 1000, "number of distinct component types")
	return func(ctx context.Context) (report, error) {
		if *types <= fewTypes || *types > maxTypes {
			return nil, fmt.Errorf("%w: -types must be from %d to %d", errUsage, fewTypes+1, maxTypes)
		}
		dir, err := os.MkdirTemp("", "tickwire-types")
		if err != nil {
			return nil, err
		}
		r, err := scratchModule(dir).measure(ctx, *types)
		return r, errors.Join(err, os.RemoveAll(dir))
	}
}

// A scratchModule is the folder of a temporary module, with a large game, a small one, and the probe.
type scratchModule string

func (m scratchModule) measure(ctx context.Context, types int) (*typesReport, error) {
	if err := m.create(ctx, types); err != nil {
		return nil, err
	}
	// The first step compiles what the games import, so that the other two compile one package each.
	var cpu [3]time.Duration
	for i, pkg := range [...]string{module + "/replication", "./few", "./many"} {
		var err error
		_, cpu[i], err = goCommand(ctx, string(m), "build", pkg)
		if err != nil {
			return nil, err
		}
	}
	few, many := cpu[1], cpu[2]
	r := &typesReport{Types: types, BuildSeconds: many.Seconds(), BuildMsPerType: milliseconds(many-few) / float64(types-fewTypes)}
	figures, _, err := goCommand(ctx, string(m), "run", "./probe")
	if err != nil {
		return nil, err
	}
	return r, json.Unmarshal(figures, r)
}

// create writes the module, on the Tickwire that the current folder builds with, and runs the generator in it.
func (m scratchModule) create(ctx context.Context, types int) error {
	found, _, err := goCommand(ctx, "", "list", "-m", "-f", "{{.Dir}}", module)
	if err != nil {
		return fmt.Errorf("run this inside Tickwire's source, or a module that uses it: %w", err)
	}
	err = errors.Join(
		m.write("go.mod", []byte("module scratch\n\n"+goVersion)),
		m.write("go.work", fmt.Appendf(nil, "%s\nuse .\nuse %q\n", goVersion, bytes.TrimSpace(found))),
		m.write("probe/main.go", []byte(probeSource)),
		m.writeGame("few", fewTypes), m.writeGame("many", types),
	)
	if err != nil {
		return err
	}
	_, _, err = goCommand(ctx, string(m), "run", module+"/cmd/tickwire-gen", "./few", "./many")
	return err
}

func (m scratchModule) writeGame(name string, types int) error {
	funcs := template.FuncMap{"queried": func(i int) bool { return i%4 == 0 }}
	game := template.Must(template.New(name).Funcs(funcs).Parse(gameSource))
	var text bytes.Buffer
	err := game.Execute(&text, struct {
		Package, Nonce string
		Types          int
	}{name, rand.Text(), types})
	if err != nil {
		return err
	}
	return m.write(name+"/game.go", text.Bytes())
}

func (m scratchModule) write(name string, content []byte) error {
	path := filepath.Join(string(m), name)
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	return os.WriteFile(path, content, 0o600)
}

// goCommand runs go in a scratch module, or in the current folder if dir is empty. It returns the output and the CPU time.
func goCommand(ctx context.Context, dir string, args ...string) ([]byte, time.Duration, error) {
	cmd := exec.CommandContext(ctx, "go", args...)
	if dir != "" {
		cmd.Dir, cmd.Env = dir, append(os.Environ(), "GOWORK="+filepath.Join(dir, "go.work"), "GOFLAGS=")
	}
	var complaints bytes.Buffer
	cmd.Stderr = &complaints
	output, err := cmd.Output()
	if err != nil {
		return nil, 0, fmt.Errorf("go %s: %w\n%s", strings.Join(args, " "), err, complaints.Bytes())
	}
	return output, cmd.ProcessState.UserTime() + cmd.ProcessState.SystemTime(), nil
}
