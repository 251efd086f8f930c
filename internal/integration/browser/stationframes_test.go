package browser_test

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/stretchr/testify/assert"
)

// roam walks about for 20 s, and stops now and then. It times each frame's script, and
// counts the frames from each start to the first in which the player is drawn somewhere else.
const roam = `window.figures = undefined; {
	const request = requestAnimationFrame.bind(window), scripts = [], gaps = [], delays = [], before = {...client.stats};
	const keys = ["KeyD", "KeyW", "KeyA", "KeyS"], start = performance.now();
	let last, held, turnAt = 0, turns = 0, from, waited = 0;
	const drawn = () => client.view.transform(client.player);
	window.requestAnimationFrame = (frame) => request((now) => {
		const began = performance.now();
		frame(now);
		scripts.push(performance.now() - began);
		if (last) gaps.push(now - last);
		last = now;
		if (from) waited++;
		if (from && Math.hypot(drawn().x - from.x, drawn().y - from.y) > 1e-3) delays.push(waited), from = undefined;
		if (now > turnAt && held) {
			key("keyup", held);
			[held, from, turnAt] = [undefined, undefined, now + 300];
		} else if (now > turnAt) {
			[held, from, waited, turnAt] = [keys[turns++ * 7 % 9 % 4], drawn(), 0, now + 1200];
			key("keydown", held);
		}
		if (now - start < 20000 || figures) return;
		const at = (list, share) => list.toSorted((a, b) => a - b)[Math.floor(list.length * share)].toFixed(1);
		figures = [
			(1000 * gaps.length / gaps.reduce((a, b) => a + b)).toFixed(1) + " frames a second, with " + client.world.size + " entities",
			"script " + at(scripts, 0.5) + " ms a frame, and " + at(scripts, 0.99) + " at the 99th percentile",
			"frames from a key to movement: " + delays.join(" "),
			(client.stats.corrections - before.corrections) + " corrections in " + (client.stats.predictedTicks - before.predictedTicks) + " ticks",
			"ping " + Math.round(client.stats.ping) + " ms",
		].join("; ");
	});
}`

// BenchmarkStationFrames measures the page on Box station, at 150 ms.
func BenchmarkStationFrames(t *testing.B) {
	data := os.Getenv("TICKWIRE_TESTDATA")
	if data == "" {
		t.Skip("TICKWIRE_TESTDATA does not name the folder with ss14-box.csv")
	}
	b := openBrowser(t)
	s := startStation(t, buildExample(t, "./station"), "-map", filepath.Join(data, "ss14-box.csv"), "-lag", "150ms")
	for _, screen := range []struct {
		name          string
		width, height int64
		density       float64
	}{{"laptop", 1440, 900, 1}, {"dense laptop", 1440, 900, 2}, {"phone", 390, 844, 3}} {
		t.Run(screen.name, func(t *testing.B) {
			tab := s.join(browser{t, b.ctx}, "")
			tab.do(chromedp.EmulateViewport(screen.width, screen.height, chromedp.EmulateScale(screen.density)))
			tab.run(roam)
			tab.until("!!figures")
			t.Log(evaluate[string](tab, "figures"))
			assert.Equal(t, "connected", evaluate[string](tab, "client.status"))
		})
	}
}
