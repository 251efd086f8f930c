package browser_test

import (
	"bytes"
	"compress/gzip"
	"context"
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	windows "github.com/chromedp/cdproto/browser"
	"github.com/chromedp/cdproto/page"
	"github.com/chromedp/chromedp"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tickwire/tickwire"
	"github.com/tickwire/tickwire/ecs"
	"github.com/tickwire/tickwire/events"
	"github.com/tickwire/tickwire/internal/testgame"
	"github.com/tickwire/tickwire/internal/testwalk"
	"github.com/tickwire/tickwire/kit/web"
	"github.com/tickwire/tickwire/netchan"
)

const wasmPlayer = "./testdata/wasmplayer"

const wasmPage = `<!doctype html><script src="/wasm_exec.js"></script><script>
const query = new URLSearchParams(location.search);
var server = query.get("server"), player = query.get("player"), fallBackAfter = +query.get("wait"), byFrames = query.has("frames");
var speed = 0, toSay = [], seen = {chat: [], x: {}}, failure = "";
const go = new Go();
WebAssembly.instantiateStreaming(fetch("/player.wasm"), go.importObject).then(loaded => go.run(loaded.instance));
</script>`

func goForWasm(t testing.TB, args ...string) string {
	command := exec.CommandContext(t.Context(), "go", args...)
	command.Env = append(os.Environ(), "GOOS=js", "GOARCH=wasm", "CGO_ENABLED=0")
	output, err := command.CombinedOutput()
	require.NoError(t, err, "%s", output)
	return strings.TrimSpace(string(output))
}

func TestWebAssemblyLinksNoNetworkLibrary(t *testing.T) {
	linked := goForWasm(t, "list", "-deps", wasmPlayer)
	require.Contains(t, linked, "tickwire/kit/web")
	for _, library := range []string{"quic-go", "coder/websocket", "net/http", "crypto/tls"} {
		assert.NotContains(t, linked, library)
	}
}

// A wasmGame is a running server with a page for the WebAssembly client.
type wasmGame struct {
	t       *testing.T
	srv     *tickwire.Server
	gateway *web.Server
	url     string
	// echoed has what each player last sent back, and belongs to the server's tick.
	echoed map[int][]byte
}

func startWasmGame(t *testing.T) *wasmGame {
	binary := filepath.Join(t.TempDir(), "player.wasm")
	goForWasm(t, "build", "-buildvcs=false", "-ldflags=-s -w", "-o", binary, wasmPlayer)
	if testing.Verbose() {
		logGzippedSize(t, binary)
	}
	support := filepath.Join(goForWasm(t, "env", "GOROOT"), "lib", "wasm", "wasm_exec.js")

	gateway, err := web.Listen(web.Config{UDPAddr: "127.0.0.1:0", WebTransportAddr: "127.0.0.1:0", IdleTimeout: 3 * time.Second})
	require.NoError(t, err)
	srv, err := tickwire.NewServer(tickwire.ServerConfig{Socket: gateway, ResumeWindow: 5 * time.Minute, ViewRange: 100}, testwalk.Register, testgame.Register)
	require.NoError(t, err)
	g := &wasmGame{t: t, srv: srv, gateway: gateway, echoed: map[int][]byte{}}
	require.NoError(t, testwalk.Setup(srv.World()))
	srv.OnJoin(func(s *tickwire.Session) {
		e := testwalk.SpawnWalker(srv.World())
		ecs.StoreOf[testgame.Body](srv.World()).Set(e, testgame.Body{Name: s.Name()})
		s.Attach(e)
	})
	events.Receive(srv.Bus(), func(from events.SessionID, say *testgame.Say) {
		assert.NoError(t, events.Send(srv.Bus(), events.Everyone(), testgame.Notice{Text: srv.Session(from).Name() + ": " + say.Text}))
	})
	srv.OnRaw(func(e netchan.Event) { g.echoed[e.Peer.ID()] = bytes.Clone(e.Data) })
	runUntilCleanup(t, srv.Run)

	// This port takes datagrams and never answers, as a network that blocks UDP does.
	deaf, err := net.ListenPacket("udp", "127.0.0.1:0")
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, deaf.Close()) })

	routes := http.NewServeMux()
	routes.Handle("/play", gateway)
	routes.HandleFunc("/blocked", func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Upgrade") != "" {
			gateway.ServeHTTP(w, r)
			return
		}
		_, _ = fmt.Fprintf(w, `{"protocol": "tickwire.1", "webTransport": {"url": "https://%s/"}}`, deaf.LocalAddr())
	})
	routes.HandleFunc("/player.wasm", func(w http.ResponseWriter, r *http.Request) { http.ServeFile(w, r, binary) })
	routes.HandleFunc("/wasm_exec.js", func(w http.ResponseWriter, r *http.Request) { http.ServeFile(w, r, support) })
	routes.HandleFunc("/{$}", func(w http.ResponseWriter, _ *http.Request) { _, _ = fmt.Fprint(w, wasmPage) })
	site := httptest.NewServer(routes)
	t.Cleanup(site.Close)
	g.url = site.URL
	return g
}

func logGzippedSize(t *testing.T, path string) {
	binary, err := os.ReadFile(path)
	require.NoError(t, err)
	var packed bytes.Buffer
	packer := gzip.NewWriter(&packed)
	_, err = packer.Write(binary)
	require.NoError(t, err)
	require.NoError(t, packer.Close())
	t.Logf("the WebAssembly client has %d bytes, and %d gzipped", len(binary), packed.Len())
}

func runUntilCleanup(t *testing.T, run func(context.Context) error) {
	ended := make(chan error, 1)
	go func() { ended <- run(t.Context()) }()
	t.Cleanup(func() { assert.NoError(t, <-ended) })
}

// open starts a player in a new tab, and waits until it sees itself over the carrier.
func (g *wasmGame) open(b browser, name, query string, carrier web.Carrier) browser {
	tab := b.tab(b.t)
	tab.do(chromedp.Navigate(g.url + "/?player=" + name + "&" + query))
	tab.until(fmt.Sprintf("failure != '' || %q in seen.x", name))
	require.Empty(b.t, evaluate[string](tab, "failure"))
	require.Equal(b.t, string(carrier), evaluate[string](tab, "seen.carrier"))
	g.until(b.t, name, func(s *tickwire.Session) bool { return g.gateway.Carrier(s.Addr()) == carrier })
	return tab
}

// until waits for something to be true of a player's session.
func (g *wasmGame) until(t testing.TB, name string, holds func(*tickwire.Session) bool) {
	t.Helper()
	require.Eventually(t, func() (held bool) {
		assert.NoError(t, g.srv.Do(t.Context(), func() {
			for s := range g.srv.Sessions() {
				held = held || s.Name() == name && holds(s)
			}
		}))
		return held
	}, browserPatience, 50*time.Millisecond, name)
}

// checkEcho has a player send back a message that fills many packets, in both directions.
func (g *wasmGame) checkEcho(t *testing.T, name string) {
	message := bytes.Repeat([]byte(name), 30_000/len(name))
	g.until(t, name, func(s *tickwire.Session) bool { return s.Conn().Send(tickwire.FirstRawOpcode, message) == nil })
	g.until(t, name, func(s *tickwire.Session) bool { return bytes.Equal(g.echoed[s.Conn().ID()], message) })
}

func (b browser) setLifecycle(state page.SetWebLifecycleStateState) {
	_, err := chromedp.Call(b.ctx, page.SetWebLifecycleState, page.SetWebLifecycleStateParams{State: state})
	require.NoError(b.t, err)
}

func (b browser) setWindow(state windows.WindowState) {
	window, err := chromedp.Call(b.ctx, windows.GetWindowForTarget, windows.GetWindowForTargetParams{})
	require.NoError(b.t, err)
	_, err = chromedp.Call(b.ctx, windows.SetWindowBounds, windows.SetWindowBoundsParams{WindowID: window.WindowID, Bounds: &windows.Bounds{WindowState: state}})
	require.NoError(b.t, err)
}

func TestWebAssemblyClient(t *testing.T) {
	b := openBrowser(t)
	g := startWasmGame(t)
	viaWebSocket := "server=ws" + strings.TrimPrefix(g.url, "http") + "/play"
	viaWebTransport := "wait=80&server=" + g.url + "/play"

	t.Run("players on every carrier see and hear each other", func(t *testing.T) {
		b := browser{t, b.ctx}
		tabs := map[string]browser{
			"socket":    g.open(b, "socket", viaWebSocket, web.WebSocket),
			"transport": g.open(b, "transport", viaWebTransport, web.WebTransport),
			"fallback":  g.open(b, "fallback", "wait=1&server="+g.url+"/blocked", web.WebSocket),
		}
		g.checkAllSeeAndHearAll(t, tabs)
	})

	t.Run("a hidden tab resumes", func(t *testing.T) {
		b := browser{t, b.ctx}
		// A hidden tab gets no animation frames, and a frozen one runs nothing at all.
		tabs := map[string]browser{}
		tabs["hidden"] = g.open(b, "hidden", "frames&"+viaWebTransport, web.WebTransport)
		tabs["frozen"] = g.open(b, "frozen", "frames&"+viaWebSocket, web.WebSocket)
		for _, tab := range tabs {
			tab.setWindow(windows.WindowStateMinimized)
			tab.until("document.hidden")
		}
		tabs["frozen"].setLifecycle(page.SetWebLifecycleStateStateFrozen)

		ids := map[string]events.SessionID{}
		for name := range tabs {
			g.until(t, name, func(s *tickwire.Session) bool {
				ids[name] = s.ID()
				return s.Away() && g.gateway.Carrier(s.Addr()) == ""
			})
		}
		require.NoError(t, g.srv.Do(t.Context(), func() {
			assert.NoError(t, events.Send(g.srv.Bus(), events.Everyone(), testgame.Notice{Text: "while you were away"}))
		}))

		tabs["frozen"].setLifecycle(page.SetWebLifecycleStateStateActive)
		for name, tab := range tabs {
			tab.setWindow(windows.WindowStateNormal)
			tab.until("seen.chat.includes('while you were away')")
			evaluate[float64](tab, "speed = 1/64")
			g.until(t, name, func(s *tickwire.Session) bool {
				return s.ID() == ids[name] && ecs.StoreOf[ecs.Transform](g.srv.World()).Get(s.Entity()).Pos.X > 0
			})
		}
	})
}
