package browser_test

import (
	"bytes"
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"testing"
	"time"

	windows "github.com/chromedp/cdproto/browser"
	"github.com/chromedp/cdproto/page"
	"github.com/chromedp/chromedp"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// The station is in the module of the examples, so these tests build it and run it as a process.
const (
	examplesDir = "../../../examples"
	witness     = "./station/testdata/witness"
)

func buildExample(t testing.TB, pkg string, env ...string) string {
	binary := filepath.Join(t.TempDir(), "example.exe")
	build := exec.CommandContext(t.Context(), "go", "build", "-C", examplesDir, "-buildvcs=false", "-ldflags=-s -w", "-o", binary, pkg)
	build.Env = append(os.Environ(), env...)
	output, err := build.CombinedOutput()
	require.NoError(t, err, "%s", output)
	return binary
}

// A process runs until it is stopped or its test ends, and keeps what it prints.
type process struct {
	t    testing.TB
	stop func()

	mu     sync.Mutex
	output bytes.Buffer
}

func startProcess(t testing.TB, binary string, args ...string) *process {
	ctx, cancel := context.WithCancel(t.Context())
	command, p := exec.CommandContext(ctx, binary, args...), &process{t: t}
	command.Stdout, command.Stderr, command.WaitDelay = p, p, 10*time.Second
	command.Cancel = func() error { return command.Process.Signal(os.Interrupt) }
	p.stop = sync.OnceFunc(func() {
		cancel()
		_ = command.Wait() // it reports the cancellation
	})
	require.NoError(t, command.Start())
	t.Cleanup(p.stop)
	return p
}

func (p *process) Write(text []byte) (int, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.output.Write(text)
}

func (p *process) printed() string {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.output.String()
}

// await waits for the output to match, and returns the pattern's last group.
func (p *process) await(pattern string) string {
	p.t.Helper()
	require.EventuallyWithT(p.t, func(c *assert.CollectT) { assert.Regexp(c, pattern, p.printed()) }, browserPatience, 50*time.Millisecond)
	match := regexp.MustCompile(pattern).FindStringSubmatch(p.printed())
	return match[len(match)-1]
}

// A station is station serve -web.
type station struct {
	*process
	web, udp string
}

func startStation(t testing.TB, binary string, args ...string) station {
	p := startProcess(t, binary, append([]string{"serve", "-listen", "127.0.0.1:0", "-web", "127.0.0.1:0"}, args...)...)
	return station{p, p.await(`url=http://(\S+)/`), p.await(`msg=listening addr=(\S+)`)}
}

// drawStation returns the arguments for a station with no bots, whose map is a picture.
func drawStation(t *testing.T, picture ...string) []string {
	names := map[rune]string{'#': "Wall", '+': "Airlock", '*': "Ration", '@': "SpawnPoint", 'H': "CargoCrate", 'S': "Shuttle"}
	rows := []string{"uid,proto,parent,x,y", "1,,0,0,0", "2,,1,0,0"}
	for y, line := range picture {
		for x, glyph := range line {
			if name, ok := names[glyph]; ok {
				rows = append(rows, fmt.Sprintf("%d,%s,2,%v,%v", len(rows), name, float64(x)+0.5, 0.5-float64(y)))
			}
		}
	}
	file := filepath.Join(t.TempDir(), "drawn.csv")
	require.NoError(t, os.WriteFile(file, []byte(strings.Join(rows, "\n")), 0o600))
	return []string{"-web-bots", "0", "-map", file}
}

// stationHelpers gives a tab its client, and some short ways to ask about the world and to play.
const stationHelpers = `void import("/main.js").then(({client}) => Object.assign(window, {
	client,
	one: (component) => [...client.world.with(component)][0],
	key: (type, code) => dispatchEvent(new KeyboardEvent(type, {code})),
	enter(id, text) { const field = document.getElementById(id); field.value = text; field.form.requestSubmit(); },
}))`

// open shows the page in a small tab, since it is drawn without a graphics card.
func (s station) open(b browser, query string) browser {
	tab := b.tab(b.t)
	tab.do(chromedp.EmulateViewport(480, 320), chromedp.Navigate("http://"+s.web+"/?"+query))
	tab.run(stationHelpers)
	tab.until("window.client?.status === 'connected'")
	return tab
}

func (s station) join(b browser, query string) browser {
	tab := s.open(b, query)
	tab.until("!!client.player && client.world.complete")
	return tab
}

func (b browser) run(statements string) {
	b.t.Helper()
	evaluate[bool](b, statements+"; true")
}

// walkUntil holds a key until something is true. The page itself lets go, so a slow test doesn't walk too far.
func (b browser) walkUntil(code, condition string) {
	b.t.Helper()
	b.run(fmt.Sprintf(`window.arrived = false; key("keydown", %[1]q);
		(function check() { if (%[2]s) { key("keyup", %[1]q); arrived = true; } else requestAnimationFrame(check); })()`, code, condition))
	b.until("arrived")
}

// openWitness runs the witness as WebAssembly, from a site of its own that passes /play on to the station.
func (s station) openWitness(b browser, name string) browser {
	binary := buildExample(b.t, witness, "GOOS=js", "GOARCH=wasm")
	support := filepath.Join(goForWasm(b.t, "env", "GOROOT"), "lib", "wasm", "wasm_exec.js")
	routes := http.NewServeMux()
	routes.Handle("/play", httputil.NewSingleHostReverseProxy(&url.URL{Scheme: "http", Host: s.web}))
	routes.HandleFunc("/witness.wasm", func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Type", "application/wasm")
		http.ServeFile(w, r, binary)
	})
	routes.HandleFunc("/wasm_exec.js", func(w http.ResponseWriter, r *http.Request) { http.ServeFile(w, r, support) })
	routes.HandleFunc("/{$}", func(w http.ResponseWriter, _ *http.Request) {
		_, _ = fmt.Fprintf(w, `<!doctype html><pre></pre><script src="/wasm_exec.js"></script><script>
			console.log = (line) => document.querySelector("pre").append(line + "\n");
			const go = new Go();
			go.argv.push(location.href + "play", %q);
			WebAssembly.instantiateStreaming(fetch("/witness.wasm"), go.importObject).then(loaded => go.run(loaded.instance));
		</script>`, name)
	})
	site := httptest.NewServer(routes)
	b.t.Cleanup(site.Close)
	tab := b.tab(b.t)
	tab.do(chromedp.Navigate(site.URL))
	return tab
}

func TestStationPage(t *testing.T) {
	b := openBrowser(t)
	binary := buildExample(t, "./station")
	room := []string{"#######", "#  @  #", "#######"}

	t.Run("four kinds of client see and hear each other", func(t *testing.T) {
		b, s := browser{t, b.ctx}, startStation(t, binary, drawStation(t, room...)...)
		udp, wasm := startProcess(t, buildExample(t, witness), s.udp, "udp"), s.openWitness(b, "wasm")
		wasm.await("pre", "wasm moved")
		tabs := map[string]browser{"WebSocket": s.join(b, "name=WebSocket&carrier=websocket"), "WebTransport": s.join(b, "name=WebTransport")}
		for carrier, tab := range tabs {
			tab.await("#carrier", carrier)
			tab.run(`window.places = {}; window.moved = {};
				setInterval(() => {
					for (const e of client.world.with("Player")) {
						const {Name} = e.get("Player"), {x} = client.view.transform(e);
						moved[Name] ||= Math.abs(x - (places[Name] ??= x)) > 0.5;
					}
				}, 50)`)
			tab.until("Object.keys(places).length === 4")
		}
		for _, tab := range tabs {
			tab.run(`key("keydown", "KeyD"); enter("say", "hello")`)
		}
		for _, name := range []string{"WebSocket", "WebTransport", "wasm", "udp"} {
			for _, tab := range tabs {
				tab.until(fmt.Sprintf("moved[%q]", name))
				tab.await("#log", name+" hello")
			}
			for _, line := range []string{name + " moved", name + " said hello"} {
				wasm.await("pre", line)
				udp.await(line)
			}
		}
	})

	t.Run("a player uses everything at 150 ms", func(t *testing.T) {
		args := drawStation(t,
			"#######",
			"#@ +* H       S",
			"#######",
		)
		b, s := browser{t, b.ctx}, startStation(t, binary, append(args, "-lag", "150ms")...)
		// The watcher predicts nothing of the player's, so it shows what the server did.
		tab, watcher := s.join(b, "name=player"), s.join(b, "name=watcher")
		watcher.run(`window.other = () => [...client.world.with("Player")].find((e) => e !== client.player)`)

		tab.walkUntil("KeyD", "client.player.transform.x > 4.3")
		watcher.until("other()?.transform.x > 4.3")
		tab.run(`key("keydown", "KeyE")`)
		watcher.until("other().children.length === 11")
		tab.until("document.querySelectorAll('#inventory button').length === 11")
		tab.click("#inventory button")
		watcher.until("other().children.length === 10")

		tab.walkUntil("ArrowRight", "one('Crate').transform.x > 8.4")
		watcher.until("one('Crate').transform.x > 8.4")
		// The player now stands on the shuttle's circle, and is taken aboard as it passes.
		watcher.until("!!other()?.parent.has('Shuttle')")
		tab.until("client.player.parent.has('Shuttle')")
	})

	t.Run("text stays text", func(t *testing.T) {
		const markup = "<img src=x><b>hi</b>"
		b, s := browser{t, b.ctx}, startStation(t, binary, append(drawStation(t, room...), "-name", markup)...)
		tab := s.join(b, "name="+url.QueryEscape("<i>me</i>"))
		tab.run(fmt.Sprintf(`enter("say", %q)`, markup))
		tab.await("#log", regexp.QuoteMeta("<i>me</i> "+markup))
		tab.await("#title", regexp.QuoteMeta(markup))
		assert.Zero(t, evaluate[int](tab, "document.querySelectorAll('b, i, img[src=x]').length"))
	})

	t.Run("it comes back after a restart", func(t *testing.T) {
		args := drawStation(t, room...)
		b, s := browser{t, b.ctx}, startStation(t, binary, args...)
		tab := s.join(b, "")
		s.stop()
		tab.await("#banner:not([hidden])", "Connection lost")
		startStation(t, binary, append(args, "-web", s.web)...)
		tab.until("document.getElementById('banner').hidden && !!client.player")
		tab.walkUntil("KeyD", "client.player.transform.x > 4.5")
	})

	t.Run("a frozen tab resumes", func(t *testing.T) {
		b, s := browser{t, b.ctx}, startStation(t, binary, drawStation(t, room...)...)
		tab, watcher := s.join(b, "name=sleeper"), s.join(b, "name=watcher")
		player := evaluate[string](tab, "client.player.id")
		tab.setWindow(windows.WindowStateMinimized)
		tab.setLifecycle(page.SetWebLifecycleStateStateFrozen)
		time.Sleep(4 * time.Second) // the server takes 2 s to find that a session is away
		watcher.run(`enter("say", "wake up")`)
		watcher.await("#log", "wake up")
		tab.setLifecycle(page.SetWebLifecycleStateStateActive)
		tab.setWindow(windows.WindowStateNormal)
		tab.await("#log", "wake up")
		tab.walkUntil("KeyD", "client.player.transform.x > 4.5")
		watcher.until(fmt.Sprintf("client.world.get(%q).transform.x > 4.5", player))
	})

	t.Run("it logs in", func(t *testing.T) {
		b, s := browser{t, b.ctx}, startStation(t, binary, append(drawStation(t, room...), "-db", filepath.Join(t.TempDir(), "accounts.db"))...)
		tab := s.open(b, "")
		for _, turn := range []struct{ question, answer, field string }{
			{"name", "Ada", "text"}, {"password", "correct horse", "password"}, {"password", "correct horse", "password"},
			{"Roll again", "n", "text"}, {"class", "d", "text"},
		} {
			tab.until("!document.getElementById('answer').readOnly")
			tab.await("#question", turn.question)
			assert.Equal(t, turn.field, evaluate[string](tab, "document.getElementById('answer').type"))
			tab.run(fmt.Sprintf(`enter("answer", %q)`, turn.answer))
		}
		tab.until("document.getElementById('login').hidden && client.player?.get('Player').Name === 'Ada'")
	})
}
