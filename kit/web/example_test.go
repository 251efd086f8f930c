//go:build !js

package web_test

import (
	"context"
	"fmt"
	"log"
	"net/http"
	"net/http/httptest"
	"time"

	"github.com/tickwire/tickwire"
	"github.com/tickwire/tickwire/kit/web"
)

func Example() {
	gateway, err := web.Listen(web.Config{UDPAddr: "127.0.0.1:0", WebTransportAddr: "127.0.0.1:0"})
	if err != nil {
		log.Fatal(err)
	}
	server, err := tickwire.NewServer(tickwire.ServerConfig{Socket: gateway, ResumeWindow: time.Minute})
	if err != nil {
		log.Fatal(err)
	}
	ctx, stop := context.WithCancel(context.Background())
	defer stop()
	go func() {
		if err := server.Run(ctx); err != nil {
			log.Fatal(err)
		}
	}()
	routes := http.NewServeMux()
	routes.Handle("/play", gateway)
	site := httptest.NewServer(routes)
	defer site.Close()

	client, err := web.Dialer{FallBackAfter: 10 * time.Second}.NewClient(site.URL+"/play", tickwire.ClientConfig{})
	if err != nil {
		log.Fatal(err)
	}
	client.OnConnect(func() {
		fmt.Println("connected over", client.Carrier())
		_ = client.Close()
	})
	if err := client.Run(ctx); err != nil {
		log.Print(err)
	}
	// Output: connected over webtransport
}
