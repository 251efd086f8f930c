package browser_test

import (
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/chromedp"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tickwire/tickwire/ecs"
	"github.com/tickwire/tickwire/kit/inspect"
)

// The page's tests share one browser, since it is slow to start.
func TestInspectorPage(t *testing.T) {
	b := openBrowser(t)
	for name, test := range map[string]func(*testing.T, browser){
		"a long pause keeps the map and the plots":    testLongPause,
		"a restart clears the selection":              testRestart,
		"a reused index is not the selected entity":   testReusedIndex,
		"a frozen server is not live":                 testFrozenServer,
		"sending counts a client from its first byte": testSending,
		"a wrong token is named and cleared":          testWrongToken,
		"players can be hidden":                       testHidingPlayers,
		"Back and Forward follow the selection":       testHistory,
		"a search ignores stray spaces":               testSearch,
		"lists are ordered by what they show":         testOrder,
		"the panels fit a small window":               testSmallWindow,
		"a 3D world is shown by plane and slice":      testPlanesAndSlices,
		"a turned grid's chunks are drawn as shadows": testShadows,
	} {
		t.Run(name, func(t *testing.T) { test(t, b.tab(t)) })
	}
}

// These count the pixels of the map's upper canvas that have the colour of a player, and of the selection's highlight.
const (
	countPixels = `((want) => {
		const canvas = document.querySelector("#actors");
		const pixels = canvas.getContext("2d").getImageData(0, 0, canvas.width, canvas.height).data;
		return new Uint32Array(pixels.buffer).filter((pixel) => pixel === want).length;
	})`
	playerPixels    = countPixels + "(0xff66d1ff)"
	highlightPixels = countPixels + "(0xffffffff)"
)

// open sets a rig playing, and shows its inspector.
func (b browser) open(r *rig) *site {
	s := newSite(r.t, r.inspector)
	r.play()
	b.do(chromedp.Navigate(s.url))
	b.await("#status", "^live")
	return s
}

func rigWith(t *testing.T, players ...string) *rig {
	r := newRig(t, inspect.Config{})
	for _, name := range players {
		r.join(name)
	}
	return r
}

func (b browser) enter(selector, text string) {
	b.t.Helper()
	b.do(chromedp.SendKeys(chromedp.CSS(selector), text))
}

func testLongPause(t *testing.T, b browser) {
	r := newRig(t, inspect.Config{})
	floor := ecs.NewPrototype("Floor")
	for i := range 20_000 { // more than one frame holds
		r.spawn(floor, float64(50+i%200), float64(i/200))
	}
	r.join("ada")
	r.move(r.join("bob").Session().Entity(), 10, 10)
	b.open(r)
	b.await("#phases .legend", "simulate")
	// From here on, the page records any moment at which it shows less than it had.
	evaluate[bool](b, `new MutationObserver(() => {
		if (document.querySelector("#kinds").textContent !== "Floor20,000Player2") window.lost = "the map";
		if (document.querySelector("#phases .legend").textContent === "") window.lost = "the plots";
	}).observe(document.body, { subtree: true, childList: true, characterData: true }), true`)
	pastLinger := ecs.Tick(7 * r.sim.Server().TickRate())

	b.click("#pause")
	r.awaitTicks(pastLinger)
	b.click("#clients .client")
	b.await("#client-name", "^ada$")
	b.until(playerPixels + " > 0")
	b.await("#status", "^paused$")

	r.awaitTicks(pastLinger)
	b.click("#pause")
	b.await("#status", "^live")
	assert.Empty(t, evaluate[string](b, `window.lost ?? ""`))
}

func testRestart(t *testing.T, b browser) {
	s := b.open(rigWith(t, "ada"))
	b.click("#clients .client")
	b.enter("#goto", "1\n")
	b.await("#entity-note", "owned by ada")
	b.click("#follow")
	address := evaluate[string](b, "location.href")

	restarted := rigWith(t, "eve")
	restarted.play()
	s.serve(restarted.inspector)
	assertCleared := func() {
		b.await("#clients", "^eve")
		b.await("#notice:not([hidden])", "restarted")
		b.await("#no-client:not([hidden])", "^Choose a client")
		b.await("#no-entity:not([hidden])", "^Click the map")
		b.until(highlightPixels + ` === 0 && location.hash === "" && document.querySelector("#follow").ariaPressed === "false"`)
	}
	assertCleared()

	b.do(chromedp.Navigate("about:blank"), chromedp.Navigate(address))
	assertCleared()
}

func testReusedIndex(t *testing.T, b browser) {
	r := newRig(t, inspect.Config{})
	crate := ecs.NewPrototype("Crate")
	chosen := r.spawn(crate, 0, 0)
	r.spawn(crate, 10, 10)
	b.open(r)
	b.enter("#goto", chosen.String()+"\n")
	b.click("#follow")
	b.until(highlightPixels + " > 0")

	r.do(func() { r.world.Delete(chosen) })
	var stranger ecs.Entity
	r.do(func() { stranger = r.spawn(ecs.NewPrototype("Stranger"), 5, 5) })
	require.Equal(t, chosen.Index(), stranger.Index())
	b.await("#kinds", "Stranger")
	b.await("#no-entity", "is not alive")
	b.until(highlightPixels + " === 0")
	centre := evaluate[[2]float64](b, `((box) => [box.x + box.width / 2, box.y + box.height / 2])(document.querySelector("#actors").getBoundingClientRect())`)
	b.do(chromedp.MouseEvent("mouseMoved", centre[0], centre[1])) // the pointer reads where Follow has left the camera
	b.await("#pointer", `^-?0\.\d, -?0\.\d$`)
}

func testFrozenServer(t *testing.T, b browser) {
	r := rigWith(t)
	s := b.open(r)
	thaw := make(chan struct{})
	s.serve(http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		select {
		case <-thaw:
			r.inspector.ServeHTTP(w, request)
		case <-request.Context().Done():
			t.Error("the page said nothing until it gave the request up")
		}
	}))
	b.await("#status:not(.live)", "not answering")
	close(thaw)
	b.await("#status", "^live")
}

func testSending(t *testing.T, b browser) {
	b.open(rigWith(t, "ada"))
	b.await("#figures", `sending[1-9][\d.]* k?B/s`)

	// Client 1 leaves after 100 more bytes, client 2 joins with 5,000, and the last roster comes too soon to measure by.
	evaluate[bool](b, `import("./world.js").then(({ World }) => {
		const world = new World();
		world.takeRoster({ seconds: 10, sent: 700, clients: [{ id: 1, sent: 700 }] });
		world.takeRoster({ seconds: 12, sent: 5800, clients: [{ id: 2, sent: 5000 }] });
		world.takeRoster({ seconds: 12.03, sent: 7000, clients: [{ id: 2, sent: 6200 }] });
		window.speeds = [world.clients[0].speed, world.sending ?? 0];
	}), true`)
	b.until("Boolean(window.speeds)")
	assert.Equal(t, []float64{2500, 2550}, evaluate[[]float64](b, "window.speeds"))
}

func testWrongToken(t *testing.T, b browser) {
	r := newRig(t, inspect.Config{Token: testToken})
	r.play()
	b.do(chromedp.Navigate(newSite(t, r.inspector).url))
	b.await("#login[open] #login-error", "^$")
	b.enter("#token", "not-the-right-token\n")
	b.await("#login[open] #login-error", "wrong")
	assert.Empty(t, evaluate[string](b, `document.querySelector("#token").value + (sessionStorage.token ?? "")`))
	b.enter("#token", testToken+"\n")
	b.await("#status", "^live")
}

func testHidingPlayers(t *testing.T, b browser) {
	b.open(rigWith(t, "ada"))
	for _, drawn := range []string{" > 0", " === 0", " > 0"} {
		b.until(playerPixels + drawn)
		b.click(`#kinds [data-kind="Player"]`)
	}
}

func testHistory(t *testing.T, b browser) {
	b.open(rigWith(t, "ada"))
	b.click("#clients .client")
	b.await("#client-entity", "^Player 1v1$")
	b.click("#client-entity")
	b.await("#entity:not([hidden])", "1v1.*owned by ada")

	evaluate[bool](b, "history.back(), true")
	b.await("#no-entity:not([hidden])", "^Click the map")
	b.await("#client:not([hidden])", "ada")
	evaluate[bool](b, "history.back(), true")
	b.await("#no-client:not([hidden])", "^Choose a client")
	evaluate[bool](b, "history.go(2), true")
	b.await("#entity:not([hidden])", "1v1.*owned by ada")
}

func testSearch(t *testing.T, b browser) {
	b.open(rigWith(t, "Ada King", "bob"))
	b.await("#client-count", "^2$")
	b.enter("#filter", " ada  king ")
	b.await("#client-count", "^1 of 2$")
	b.await("#clients", "^Ada King")
}

func testOrder(t *testing.T, b browser) {
	r := rigWith(t, "ada")
	// Over the whole plot, the early system takes by far the most time. Lately, it takes none.
	early := true
	for name, run := range map[string]func(*ecs.World){
		"steady": func(*ecs.World) { time.Sleep(time.Millisecond) },
		"early": func(*ecs.World) {
			if early {
				time.Sleep(50 * time.Millisecond)
			}
		},
	} {
		require.NoError(t, r.world.AddSystem(ecs.System{Name: name, Side: ecs.ServerSide, Run: run}))
	}
	b.open(r)
	b.await("#systems .legend", "^early")
	r.do(func() { early = false })
	assert.Regexp(t, "^steady", b.await("#systems .legend", `early([\d.]+ µs|0 ms)`))

	evaluate[bool](b, `Object.assign(document.querySelector("#order"), { value: "owes" }).dispatchEvent(new Event("change"))`)
	b.await(".client.heading", "owed$")
	b.await("#clients .client :last-child", "^0$")
}

func testSmallWindow(t *testing.T, b browser) {
	b.do(chromedp.EmulateViewport(1024, 650))
	r := rigWith(t, strings.Fields("a b c d e f g h i j k l")...)
	for i := range 12 {
		r.spawn(ecs.NewPrototype(fmt.Sprint("Thing", i)), float64(i), 0)
	}
	b.open(r)
	b.click("#clients .client")
	b.enter("#goto", "1\n")
	b.await("#entity-note", "owned by a")
	for selector, least := range map[string]float64{"#clients": 200, "#kinds": 150, "#entity-section": 300, "#map": 500} {
		inView := fmt.Sprintf(`((box) => Math.min(box.bottom, innerHeight) - box.top)(document.querySelector(%q).getBoundingClientRect())`, selector)
		assert.GreaterOrEqual(t, evaluate[float64](b, inView), least, selector)
	}
	for _, width := range []int64{1024, 800, 390} {
		b.do(chromedp.EmulateViewport(width, 650))
		assert.LessOrEqual(t, evaluate[int64](b, "document.documentElement.scrollWidth"), width)
	}
}
