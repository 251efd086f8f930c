package metrics_test

import (
	"context"
	"fmt"
	"log"
	"net/http"
	"net/http/httptest"
	"regexp"

	"github.com/tickwire/tickwire"
	"github.com/tickwire/tickwire/kit/inspect/metrics"
)

func ExampleHandler() {
	srv, err := tickwire.NewServer(tickwire.ServerConfig{Addr: "127.0.0.1:0"})
	if err != nil {
		log.Fatal(err)
	}
	srv.World().Spawn()
	handler := metrics.Handler(srv)

	ctx, stop := context.WithCancel(context.Background())
	defer stop()
	go func() {
		if err := srv.Run(ctx); err != nil {
			log.Fatal(err)
		}
	}()

	page := httptest.NewRecorder()
	handler.ServeHTTP(page, httptest.NewRequest(http.MethodGet, "/metrics", nil))
	fmt.Println(regexp.MustCompile(`tickwire_entities \d+`).FindString(page.Body.String()))
	// Output: tickwire_entities 1
}
