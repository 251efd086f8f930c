package browser_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tickwire/tickwire/ecs"
	"github.com/tickwire/tickwire/events"
	"github.com/tickwire/tickwire/internal/testgame"
	"github.com/tickwire/tickwire/kit/inspect"
)

func TestInBrowser(t *testing.T) {
	const name = "<b>x</b>"
	b := openBrowser(t)
	r := newRig(t, inspect.Config{Token: testToken})
	// The beacon is in the middle of the map, and out of the player's range.
	floor := ecs.NewPrototype("Floor")
	for i := range 30_000 {
		r.spawn(floor, float64(i%200), float64(i/200))
	}
	beacon, bodies := r.spawn(ecs.NewPrototype("<i>Beacon</i>"), 99.5, 74.5), ecs.StoreOf[testgame.Body](r.world)
	bodies.Set(beacon, testgame.Body{Name: "<img src=x>"})
	session := r.join(name).Session()
	require.NoError(t, r.world.AddSystem(ecs.System{Name: "pulse", Side: ecs.ServerSide, Run: func(*ecs.World) {
		bodies.Mut(beacon).Health++
		assert.NoError(t, events.Send(r.sim.Server().Bus(), events.Everyone(), testgame.Ping{}))
	}}))
	site := httptest.NewServer(http.StripPrefix("/debug", r.inspector))
	defer site.Close()
	r.play()

	b.do(chromedp.Navigate(site.URL + "/debug/"))
	b.await("#status", "token is missing")
	b.do(chromedp.SendKeys(chromedp.CSS("#token"), testToken+"\n"))
	b.await("#status", "^live")
	b.await("#figures", "entities30,002")
	b.await("#kinds", "^Floor30,000.*<i>Beacon</i>1")
	assert.Equal(t, name, b.await("#clients bdi", "."))

	b.do(chromedp.Click(chromedp.CSS("#kinds .kind")), chromedp.Click(chromedp.CSS("#actors")))
	b.await("#entity-name", "^<i>Beacon</i>$")
	b.do(chromedp.Click(chromedp.CSS("#clients .client")))
	b.await("#client-name", "^"+name+"$")
	b.await("#why", "^"+name+" does not see it: out of range$")

	before := b.await("#components", `^BodyName"<img src=x>".*Health\d+`)
	require.NoError(t, r.sim.Server().Do(t.Context(), func() { session.View().Override(beacon, true) }))
	b.await("#why", "^"+name+" sees it: overridden$")
	assert.NotEqual(t, before, b.await("#components", `Health\d+`), "the health rises on every tick")

	b.await("#phases .legend", `simulate[\d.]+ .s`)
	b.await("#systems .legend", `^pulse[\d.]+ .s$`)
	b.await("#bytes .legend", `Body[1-9]\d* B/s`)
	b.await("#events .legend", `^Ping out90 B/s$`)
	// A client is owed the changes of the ticks between its updates.
	require.NoError(t, r.sim.Server().Do(t.Context(), func() { session.Conn().SetUpdateRate(1) }))
	b.await("#owed", "^Owed:<i>Beacon</i> "+beacon.String()+"$")
	injected, err := chromedp.Run(b.ctx, chromedp.Evaluate[int](`document.querySelectorAll("b, aside img, i:not(:empty)").length`))
	require.NoError(t, err)
	assert.Zero(t, injected)

	// The pointer reads the map, so it shows whether that has been zoomed and panned.
	point := chromedp.MouseEvent("mouseMoved", 500, 300)
	b.do(point)
	was := b.await("#pointer", `\d, -?\d`)
	for _, key := range []string{"+", "-"} {
		b.do(chromedp.SendKeys(chromedp.CSS("#actors"), key), point)
		assert.Equal(t, key == "-", was == b.await("#pointer", `\d`), key)
	}
	b.do(chromedp.DragAndDropXY(700, 400, 600, 350), point)
	assert.NotEqual(t, was, b.await("#pointer", `\d`))

	b.do(chromedp.SendKeys(chromedp.CSS("#goto"), fmt.Sprintln(beacon.Index()+1)))
	b.await("#entity-note", "owned by "+name)
	require.NoError(t, r.sim.Server().Do(t.Context(), func() { session.Kick("goodbye") }))
	b.await("#no-client", "has left")
}
