package inspect_test

import (
	"context"
	"fmt"
	"log"
	"net/http"
	"net/http/httptest"

	"github.com/tickwire/tickwire"
	"github.com/tickwire/tickwire/kit/inspect"
)

func Example() {
	srv, err := tickwire.NewServer(tickwire.ServerConfig{Addr: "127.0.0.1:0"})
	if err != nil {
		log.Fatal(err)
	}
	inspector, err := inspect.New(srv, inspect.Config{})
	if err != nil {
		log.Fatal(err)
	}
	routes := http.NewServeMux()
	routes.Handle("/inspect/", http.StripPrefix("/inspect", inspector))
	routes.Handle("/healthz", inspect.Health(srv))
	site := httptest.NewServer(routes) // or http.ListenAndServe("127.0.0.1:8080", routes)
	defer site.Close()

	ctx, stop := context.WithCancel(context.Background())
	defer stop()
	go func() {
		if err := srv.Run(ctx); err != nil {
			log.Fatal(err)
		}
	}()

	for _, path := range []string{"/inspect/", "/healthz"} {
		response, err := http.Get(site.URL + path)
		if err != nil {
			log.Fatal(err)
		}
		fmt.Println(path, response.Status)
		_ = response.Body.Close()
	}
	// Output:
	// /inspect/ 200 OK
	// /healthz 200 OK
}
