package browser_test

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"testing"

	windows "github.com/chromedp/cdproto/browser"
	"github.com/chromedp/cdproto/page"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tickwire/tickwire"
	"github.com/tickwire/tickwire/ecs"
	"github.com/tickwire/tickwire/events"
	"github.com/tickwire/tickwire/internal/testgame"
	"github.com/tickwire/tickwire/kit/web"
	webclient "github.com/tickwire/tickwire/kit/web/client"
)

// javaScriptPage has the same globals as wasmPage. Its longest token makes the handshake use large datagrams from the start.
const javaScriptPage = `<!doctype html><script>
var speed = 0, toSay = [], seen = {chat: [], x: {}}, failure = "";
onerror = (message) => failure = message;
</script><script type="module">
import { Client } from "/tickwire.js";
const query = new URLSearchParams(location.search), schema = await (await fetch("/schema.json")).json();
const client = new Client({ url: query.get("server"), name: query.get("player"), schema, token: "t".repeat(8192), fallBackAfter: +query.get("wait") * 1000 });
client.on("error", (error) => failure = String(error));
client.on("disconnect", (error) => failure = String(error));
client.on("message", (opcode, data) => client.sendMessage(opcode, data));
client.onEvent("Notice", (notice) => seen.chat.push(notice.Text));
client.predict((step) => step.player.place({ x: step.player.transform.x + step.input("Walk").Way.X }));
client.on("state", () => {
  client.setInput("Walk", { Way: { X: speed } });
  for (const Text of toSay.splice(0)) client.send("Say", { Text });
  seen.x = Object.fromEntries(client.world.with("Body").map((e) => [e.get("Body").Name, client.view.transform(e).x]));
  Object.assign(seen, { carrier: client.carrier, predicted: client.stats.predictedTicks > 0 });
});
await client.connect();
</script>`

// withJavaScript returns the same game behind a site that has the JavaScript client's page.
func (g *wasmGame) withJavaScript() *wasmGame {
	target, err := url.Parse(g.url)
	require.NoError(g.t, err)
	routes := http.NewServeMux()
	routes.Handle("/play", g.gateway)
	routes.Handle("/blocked", httputil.NewSingleHostReverseProxy(target))
	routes.Handle("/tickwire.js", webclient.Handler())
	routes.HandleFunc("/schema.json", func(w http.ResponseWriter, _ *http.Request) {
		assert.NoError(g.t, json.NewEncoder(w).Encode(g.srv.Schema()))
	})
	routes.HandleFunc("/{$}", func(w http.ResponseWriter, _ *http.Request) { _, _ = fmt.Fprint(w, javaScriptPage) })
	site := httptest.NewServer(routes)
	g.t.Cleanup(site.Close)
	other := *g
	other.url = site.URL
	return &other
}

func TestJavaScriptClient(t *testing.T) {
	b := openBrowser(t)
	wasm := startWasmGame(t)
	g := wasm.withJavaScript()
	tabs := map[string]browser{
		"wasm":      wasm.open(b, "wasm", "wait=80&server="+wasm.url+"/play", web.WebTransport),
		"socket":    g.open(b, "socket", "server=ws"+g.url[len("http"):]+"/play", web.WebSocket),
		"transport": g.open(b, "transport", "wait=80&server=/play", web.WebTransport),
		"fallback":  g.open(b, "fallback", "wait=1&server=/blocked", web.WebSocket),
	}
	g.checkAllSeeAndHearAll(t, tabs)

	// A frozen tab runs nothing at all, so the server closes its carrier. It resumes over a new one.
	for _, name := range []string{"socket", "transport"} {
		tabs[name].setWindow(windows.WindowStateMinimized)
		tabs[name].until("document.hidden")
		tabs[name].setLifecycle(page.SetWebLifecycleStateStateFrozen)
	}
	for _, name := range []string{"socket", "transport"} {
		g.until(t, name, func(s *tickwire.Session) bool {
			return s.Away() && g.gateway.Carrier(s.Addr()) == "" && events.Send(g.srv.Bus(), s.ID(), testgame.Notice{Text: "while you were away"}) == nil
		})
		tabs[name].setLifecycle(page.SetWebLifecycleStateStateActive)
		tabs[name].until("seen.chat.includes('while you were away')")
		evaluate[float64](tabs[name], "speed = -1/4")
		g.until(t, name, func(s *tickwire.Session) bool {
			return ecs.StoreOf[ecs.Transform](g.srv.World()).Get(s.Entity()).Pos.X < 0
		})
		evaluate[float64](tabs[name], "speed = 0")
	}
	for name, tab := range tabs {
		assert.Empty(t, evaluate[string](tab, "failure"), name)
	}
}
