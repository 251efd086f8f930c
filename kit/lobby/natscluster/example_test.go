package natscluster_test

import (
	"context"
	"fmt"
	"log"
	"os"
	"time"

	"github.com/nats-io/nats-server/v2/server"

	"github.com/tickwire/tickwire/kit/lobby"
	"github.com/tickwire/tickwire/kit/lobby/natscluster"
)

func Example() {
	url, stop := exampleNATS()
	defer stop()

	cluster, err := natscluster.Connect(context.Background(), natscluster.Config{URL: url})
	check(err)
	defer func() { check(cluster.Close()) }()
	node, err := lobby.NewServer(lobby.ServerConfig{Addr: "127.0.0.1:0", Cluster: cluster})
	check(err)
	check(node.Tick(time.Now())) // or Run
	fmt.Println(node.Stats().Games, "games on all nodes")
	check(node.Close())
	// Output: 0 games on all nodes
}

// exampleNATS stands in for "nats-server -js".
func exampleNATS() (url string, stop func()) {
	dir, err := os.MkdirTemp("", "nats")
	check(err)
	nats, err := server.NewServer(&server.Options{
		Host: "127.0.0.1", Port: server.RANDOM_PORT, JetStream: true, StoreDir: dir, NoLog: true, NoSigs: true,
	})
	check(err)
	nats.Start()
	nats.ReadyForConnections(time.Minute)
	return nats.ClientURL(), func() {
		nats.Shutdown()
		check(os.RemoveAll(dir))
	}
}

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}
