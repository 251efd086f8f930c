package local_test

import (
	"context"
	"net/netip"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tickwire/tickwire"
	"github.com/tickwire/tickwire/ecs"
	"github.com/tickwire/tickwire/kit/rooms"
	"github.com/tickwire/tickwire/kit/travel"
	"github.com/tickwire/tickwire/kit/travel/local"
	"github.com/tickwire/tickwire/netchan/socket"
)

// The client vanishes on its way from red to blue, and one of those never finishes a tick. Green stays open.
func TestTheTripsOfARoomThatIsStuckForGoodEndInAnotherRoom(t *testing.T) {
	for name, c := range map[string]struct {
		stuck string
		// shutDownAfter is either past the tickets' lifetime, or only past the StuckTimeout.
		shutDownAfter time.Duration
	}{
		"the source": {"red", lifetime + 2*time.Second}, "the source, and then the host stops": {"red", 8 * time.Second},
		"the target": {"blue", lifetime + 2*time.Second}, "the target, and then the host stops": {"blue", 8 * time.Second},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				var network socket.Network
				sock, err := network.Listen(netip.MustParseAddrPort(hostAddr))
				require.NoError(t, err)
				abandoned, wake := make(chan []int, 4), make(chan struct{})
				clientRuns, vanish := context.WithCancel(t.Context())
				defer vanish()
				var hub *local.Hub
				open := func(_ context.Context, room *rooms.Room, cfg tickwire.ServerConfig) (*tickwire.Server, error) {
					srv, err := tickwire.NewServer(cfg)
					if err != nil {
						return nil, err
					}
					w := srv.World()
					stickIf := func(name string) {
						if c.stuck == name {
							vanish()
							<-wake
						}
					}
					srv.OnJoin(func(s *tickwire.Session) {
						if !travel.IsTicket(s.Token()) {
							s.Attach(w.Spawn())
							travelSoon(w, s, "blue", nil)
							w.StartTimer(ecs.TimerConfig{After: 4, Run: func(*ecs.World) { stickIf("red") }})
						}
					})
					_, err = hub.Join(room, srv, local.Config{
						Travel:    travel.Config{TicketLifetime: lifetime, OnArrive: func(*tickwire.Session, ecs.Entity, string) { stickIf("blue") }},
						OnAbandon: func(e ecs.Entity) { abandoned <- carried(w, e) }, Logger: quiet,
					})
					assert.NoError(t, err)
					return srv, ecs.Register[item](w, "Item", ecs.TypeOptions{Save: true})
				}
				host, err := rooms.New(rooms.Config{Server: tickwire.ServerConfig{Socket: sock, Logger: quiet}, StuckTimeout: 5 * time.Second, Open: open})
				require.NoError(t, err)
				hub = local.NewHub(host)
				_, err = host.Create(rooms.Spec{Name: "green", Keep: true})
				require.NoError(t, err)
				client, err := tickwire.NewClient(tickwire.ClientConfig{Addr: hostAddr + "/red", Logger: quiet, OpenSocket: func(netip.AddrPort) (socket.Socket, error) {
					return network.Listen(netip.MustParseAddrPort("127.0.0.1:0"))
				}})
				require.NoError(t, err)
				var running sync.WaitGroup
				running.Go(func() { assert.NoError(t, host.Run(t.Context())) })
				running.Go(func() { _ = client.Run(clientRuns) })

				time.Sleep(c.shutDownAfter)
				assert.Equal(t, c.shutDownAfter > lifetime, len(abandoned) == 1, "it is given up when its tickets expire, and no sooner")
				host.Shutdown("the test is over")
				running.Wait()
				assert.Len(t, abandoned, 1)
				close(wake)
				synctest.Wait()
				require.Len(t, abandoned, 1, "a room that wakes after all does not get the character too")
				assert.Equal(t, []int{0}, <-abandoned)
			})
		})
	}
}
