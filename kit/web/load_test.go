//go:build unix

package web_test

import (
	"context"
	"flag"
	"fmt"
	"math"
	"net/netip"
	"syscall"
	"testing"
	"time"

	"github.com/coder/websocket"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tickwire/tickwire"
	"github.com/tickwire/tickwire/ecs"
	"github.com/tickwire/tickwire/internal/testwalk"
	"github.com/tickwire/tickwire/kit/bots"
	"github.com/tickwire/tickwire/kit/web"
	"github.com/tickwire/tickwire/netchan/socket"
	"github.com/tickwire/tickwire/replication/predict"
)

var (
	botCount   = flag.Int("bots", 500, "how many bots BenchmarkLoad plays")
	botCarrier = flag.String("carrier", string(web.WebSocket), "their carrier: websocket, webtransport or udp")
)

// BenchmarkLoad has bots walk for 20 s in circles, each in sight of about 60 others. Beside them are ten connections
// that never read, and to which the tick sends a megabyte a second each.
func BenchmarkLoad(b *testing.B) {
	at := newSite(b, web.Config{UDPAddr: "127.0.0.1:0", WebTransportAddr: "127.0.0.1:0", IdleTimeout: patience})
	var stuck []*websocket.Conn
	var burst []socket.Packet
	for range 10 {
		conn, addr := openRaw(b, at)
		stuck = append(stuck, conn)
		for range 24 {
			burst = append(burst, socket.Packet{Addr: addr, Data: make([]byte, 1400)})
		}
	}

	srv, err := tickwire.NewServer(tickwire.ServerConfig{Socket: at.Server}, testwalk.Register)
	require.NoError(b, err)
	require.NoError(b, testwalk.Setup(srv.World()))
	require.NoError(b, srv.World().AddSystem(ecs.System{Name: "burst", Run: func(*ecs.World) {
		for _, conn := range stuck {
			assert.NoError(b, conn.Write(context.Background(), websocket.MessageBinary, nil)) // so that it does not count as silent
		}
		assert.NoError(b, at.Send(time.Now(), burst))
	}}))
	srv.OnJoin(func(s *tickwire.Session) {
		e, n := testwalk.SpawnWalker(srv.World()), int(s.ID())
		ecs.StoreOf[ecs.Transform](srv.World()).Mut(e).Pos = ecs.Vec2{X: float64(n % 25 * 5), Y: float64(n / 25 * 5)}
		s.Attach(e)
	})
	ended := make(chan error, 1)
	go func() { ended <- srv.Run(b.Context()) }()
	b.Cleanup(func() { assert.NoError(b, <-ended) })

	client := tickwire.ClientConfig{Addr: srv.Addr().String()}
	if carrier := web.Carrier(*botCarrier); carrier != web.UDP {
		client, err = patient.Configure(urlFor(at, carrier), tickwire.ClientConfig{})
		require.NoError(b, err)
	}
	report, err := bots.Run(b.Context(), bots.Config{
		Client: client, Bots: *botCount, Duration: 20 * time.Second, RampUp: 3 * time.Second,
		Play: func(bot *bots.Bot) func(*ecs.World) {
			assert.NoError(b, testwalk.Setup(bot.Client().World()))
			angle := bot.Rand().Float64() * 2 * math.Pi
			return func(w *ecs.World) {
				angle += 0.05
				assert.NoError(b, predict.SetInput(w, testwalk.Walk{Way: ecs.Vec2{X: math.Cos(angle) / 8, Y: math.Sin(angle) / 8}}))
			}
		},
	}, testwalk.Register)
	require.NoError(b, err)
	fmt.Println(report) // a benchmark's log would be cut to ten lines
	b.ReportMetric(report.ServerTickHz, "ticks/s")
}

// BenchmarkExchange measures both ends of 500 connections. In each round every client sends 60 bytes, and is answered with 300.
func BenchmarkExchange(b *testing.B) {
	for _, carrier := range []web.Carrier{web.UDP, web.WebSocket, web.WebTransport} {
		b.Run(string(carrier), func(b *testing.B) {
			at := newSite(b, web.Config{UDPAddr: "127.0.0.1:0", WebTransportAddr: "127.0.0.1:0", IdleTimeout: time.Hour})
			open, server := socket.Open, at.LocalAddr()
			if carrier != web.UDP {
				cfg, err := patient.Configure(urlFor(at, carrier), tickwire.ClientConfig{})
				require.NoError(b, err)
				open, server = cfg.OpenSocket, netip.MustParseAddrPort(tickwire.DefaultAddr)
			}
			clients := make([]socket.Socket, 500)
			for i := range clients {
				var err error
				clients[i], err = open(server)
				require.NoError(b, err)
				defer func() { _ = clients[i].Close() }()
			}
			up, down := []socket.Packet{{Addr: server, Data: make([]byte, 60)}}, make([]byte, 300)
			round := func() (answers int) {
				for _, client := range clients {
					packets, _, _ := client.Receive(time.Now())
					answers += len(packets)
					_ = client.Send(time.Now(), up)
				}
				time.Sleep(time.Second / 30)
				for more := true; more; {
					var packets []socket.Packet
					packets, more, _ = at.Receive(time.Now())
					for i := range packets {
						packets[i].Data = down
					}
					_ = at.Send(time.Now(), packets)
				}
				return answers
			}
			for round() < len(clients) {
				continue
			}
			answers, before := 0, cpuTime()
			for b.Loop() {
				answers += round()
			}
			b.ReportMetric(float64((cpuTime()-before).Microseconds())/float64(answers), "cpu-µs/exchange")
		})
	}
}

func urlFor(at site, carrier web.Carrier) string {
	if carrier == web.WebSocket {
		return at.wsURL
	}
	return at.httpURL
}

func cpuTime() time.Duration {
	var usage syscall.Rusage
	_ = syscall.Getrusage(syscall.RUSAGE_SELF, &usage) // it fails only for bad arguments
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
}
