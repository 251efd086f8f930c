package client_test

import (
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"

	"github.com/tickwire/tickwire/kit/web/client"
)

func ExampleHandler() {
	// The game's page then has: import { Client } from "/tickwire.js";
	routes := http.NewServeMux()
	routes.Handle("GET /tickwire.js", client.Handler())

	response := httptest.NewRecorder()
	routes.ServeHTTP(response, httptest.NewRequestWithContext(context.Background(), http.MethodGet, "/tickwire.js", nil))
	fmt.Println(response.Code, response.Header().Get("Content-Type"))
	// Output: 200 text/javascript; charset=utf-8
}
