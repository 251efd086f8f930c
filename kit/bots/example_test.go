package bots_test

import (
	"context"
	"fmt"
	"log"
	"time"

	"github.com/tickwire/tickwire"
	"github.com/tickwire/tickwire/kit/bots"
)

func ExampleRun() {
	server, err := tickwire.NewServer(tickwire.ServerConfig{Addr: "127.0.0.1:0"})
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

	report, err := bots.Run(ctx, bots.Config{
		Client:     tickwire.ClientConfig{Addr: server.Addr().String()},
		Bots:       10,
		Light:      4,
		Duration:   2 * time.Second,
		Thresholds: []string{"dropped == 0"},
	})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println("passed:", report.Passed)
	fmt.Println(report.Full.Connected, "full and", report.Light.Connected, "light")
	// Output:
	// passed: true
	// 6 full and 4 light
}
