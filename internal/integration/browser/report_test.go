package browser_test

import (
	"errors"
	"net/http"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/stretchr/testify/assert"

	"github.com/tickwire/tickwire/kit/bots"
)

func TestLoadTestReportOnAPhone(t *testing.T) {
	b := openBrowser(t)
	large := bots.Distribution{Count: 1, Mean: 14790, Min: 10250, P50: 12000, P90: 19584, P95: 33024, P99: 37120, Max: 98643}
	group := bots.Group{Bots: 15, Connected: 15, ConnectMs: large, BytesInPerS: large}
	report := &bots.Report{
		Seconds: 10, All: group, Full: group, Timeline: []bots.Sample{{Seconds: 1}, {Seconds: 2}},
		Thresholds:  []bots.Threshold{{Rule: "full.bytes_out_per_s.p99 <= 10000"}},
		Disconnects: []bots.Disconnect{{Reason: strings.Repeat("long", 40), Count: 1}},
	}
	report.Fail(errors.New(strings.Repeat("long", 40)))
	s := newSite(t, http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { assert.NoError(t, report.WriteHTML(w)) }))

	b.do(chromedp.EmulateViewport(360, 740), chromedp.Navigate(s.url))
	b.await("body > :first-child b", "^Failed$")
	assert.Empty(t, evaluate[[]string](b, `[...document.querySelectorAll("html, section, td")]
		.filter((box) => box.scrollWidth > box.clientWidth).map((box) => box.textContent.trim())`), "these are cut off")
	assert.Empty(t, evaluate[[]string](b, `[...document.querySelectorAll("td")]
		.filter((cell) => /^(time to|bytes in)/.test(cell.textContent) && cell.offsetHeight > 30).map((cell) => cell.textContent)`), "these names wrap")
}
