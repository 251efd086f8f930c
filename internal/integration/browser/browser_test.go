// Package browser_test drives Tickwire's pages in Chromium.
package browser_test

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"testing"
	"time"

	"github.com/chromedp/chromedp"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// browserPatience only ends a test that has failed. A busy machine can take long to start Chromium.
const browserPatience = 90 * time.Second

type browser struct {
	t   testing.TB
	ctx context.Context
}

func openBrowser(t testing.TB) browser {
	path, err := exec.LookPath("chromium")
	if err != nil {
		t.Skip("there is no chromium on PATH; Debian's package has that name")
	}
	options := append(chromedp.DefaultExecAllocatorOptions[:],
		chromedp.ExecPath(path), chromedp.WindowSize(1400, 900), chromedp.WSURLReadTimeout(browserPatience), chromedp.DisableGPU,
		chromedp.Flag("no-sandbox", os.Geteuid() == 0),
		// With the defaults, these keep it off the network.
		chromedp.Flag("disable-quic", true), chromedp.Flag("disable-component-update", true), chromedp.Flag("no-proxy-server", true),
		chromedp.Flag("host-resolver-rules", "MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"),
	)
	ctx, stopClock := context.WithTimeout(t.Context(), 4*browserPatience)
	t.Cleanup(stopClock)
	ctx, stopProcess := chromedp.NewExecAllocator(ctx, options...)
	t.Cleanup(stopProcess)
	ctx, closeTab := chromedp.NewContext(ctx)
	t.Cleanup(closeTab)
	return browser{t, ctx}
}

func (b browser) do(steps ...chromedp.Action[chromedp.Void]) {
	b.t.Helper()
	require.NoError(b.t, chromedp.Do(b.ctx, steps...))
}

// tab opens another tab, which closes with the test.
func (b browser) tab(t testing.TB) browser {
	b.do() // the first action starts the process that the tabs share
	ctx, closeTab := chromedp.NewContext(b.ctx)
	t.Cleanup(closeTab)
	return browser{t, ctx}
}

func (b browser) click(selector string) {
	b.t.Helper()
	b.do(chromedp.Click(chromedp.CSS(selector)))
}

// evaluate returns the value of a JavaScript expression.
func evaluate[T any](b browser, expression string) T {
	b.t.Helper()
	value, err := chromedp.Run(b.ctx, chromedp.Evaluate[T](expression))
	require.NoError(b.t, err)
	return value
}

// until waits for a JavaScript expression to be true.
func (b browser) until(expression string) {
	b.t.Helper()
	require.EventuallyWithT(b.t, func(c *assert.CollectT) {
		holds, err := chromedp.Run(b.ctx, chromedp.Evaluate[bool](expression))
		require.NoError(c, err)
		assert.True(c, holds)
	}, browserPatience, 50*time.Millisecond, expression)
}

// await waits for an element's text to match, and returns it.
func (b browser) await(selector, pattern string) (text string) {
	b.t.Helper()
	read := chromedp.Evaluate[string](fmt.Sprintf("document.querySelector(%q)?.textContent ?? ''", selector))
	require.EventuallyWithT(b.t, func(c *assert.CollectT) {
		var err error
		text, err = chromedp.Run(b.ctx, read)
		require.NoError(c, err)
		assert.Regexp(c, pattern, text)
	}, browserPatience, 50*time.Millisecond, selector)
	return text
}
