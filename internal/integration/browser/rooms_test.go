package browser_test

import (
	"context"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tickwire/tickwire"
	"github.com/tickwire/tickwire/kit/inspect"
	"github.com/tickwire/tickwire/kit/rooms"
	"github.com/tickwire/tickwire/netchan/socket"
)

func TestRoomsInBrowser(t *testing.T) {
	b := openBrowser(t)
	sock, err := new(socket.Network).Listen(netip.AddrPort{})
	require.NoError(t, err)
	host, err := rooms.New(rooms.Config{
		Server: tickwire.ServerConfig{Socket: sock},
		Open: func(_ context.Context, room *rooms.Room, cfg tickwire.ServerConfig) (*tickwire.Server, error) {
			srv, err := tickwire.NewServer(cfg)
			for i := 0; i < room.Info().Seats && err == nil; i++ {
				srv.World().Spawn()
			}
			return srv, err
		},
	})
	require.NoError(t, err)
	for _, spec := range []rooms.Spec{{Name: "red", Seats: 3, Keep: true}, {Name: "blue", Seats: 57, Keep: true, Tags: map[string]string{"map": "<b>pit</b>"}}} {
		_, err := host.Create(spec)
		require.NoError(t, err)
	}
	ended := make(chan error, 1)
	go func() { ended <- host.Run(t.Context()) }()
	t.Cleanup(func() { assert.NoError(t, <-ended) })
	inspector, err := inspect.NewHostInspector(host, inspect.Config{Token: testToken})
	require.NoError(t, err)
	site := httptest.NewServer(http.StripPrefix("/debug", inspector))
	defer site.Close()

	b.do(chromedp.Navigate(site.URL + "/debug/"))
	b.await("#status", "token is missing")
	b.do(chromedp.SendKeys(chromedp.CSS("#token"), testToken+"\n"))
	b.await("#totals", "^rooms 2 of 1024")
	b.await("#rooms", "^red.*blue.*map=<b>pit</b>$")
	b.do(chromedp.SendKeys(chromedp.CSS("#filter"), "pit"))
	b.await("#rooms", "^blue")
	b.click("#rooms a")
	b.await("#figures", "entities57")
}
