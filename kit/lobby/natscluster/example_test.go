package natscluster_test

import (
	"context"
	"fmt"
	"log"
	"time"

	"github.com/tickwire/tickwire/kit/lobby"
	"github.com/tickwire/tickwire/kit/lobby/natscluster"
)

// This node needs a NATS server with JetStream, such as "nats-server -js".
func Example() {
	cluster, err := natscluster.Connect(context.Background(), natscluster.Config{URL: "nats://127.0.0.1:4222"})
	check(err)
	defer func() { check(cluster.Close()) }()
	node, err := lobby.NewServer(lobby.ServerConfig{Addr: "127.0.0.1:0", Cluster: cluster})
	check(err)
	check(node.Tick(time.Now())) // or Run
	fmt.Println(node.Stats().Games, "games on all nodes")
	check(node.Close())
}

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}
