package replication_test

import (
	"fmt"
	"log"

	"github.com/tickwire/tickwire/ecs"
	"github.com/tickwire/tickwire/internal/testgame"
	"github.com/tickwire/tickwire/pvs"
	"github.com/tickwire/tickwire/replication"
)

// Replication rides on anything that carries packets. Here that is a function call.
func Example() {
	check := func(err error) {
		if err != nil {
			log.Fatal(err)
		}
	}
	schema, err := replication.NewSchema(testgame.Register)
	check(err)
	server, client := ecs.NewWorld(), ecs.NewWorld()
	source, err := replication.NewSource(server, schema, replication.SourceConfig{})
	check(err)
	replica, err := replication.NewReplica(client, schema)
	check(err)
	peer, err := source.Join(replication.PeerConfig{Send: func(_ int, packets [][]byte) {
		for _, packet := range packets {
			check(replica.Apply(packet))
		}
	}})
	check(err)

	e := server.Spawn()
	ecs.StoreOf[testgame.Body](server).Set(e, testgame.Body{Name: "crate", Health: 10, Secret: "for its owner"})
	check(source.EndTick())
	check(peer.Acknowledge(replica.AppendAck(nil)))

	fmt.Printf("%+v\n", *ecs.StoreOf[testgame.Body](client).Get(replica.Local(e)))
	// Output: {Name:crate Health:10 Secret: Plans:}
}

// An entity with an interval is sent on only some ticks, as it then is.
func Example_interval() {
	check := func(err error) {
		if err != nil {
			log.Fatal(err)
		}
	}
	schema, err := replication.NewSchema(testgame.Register)
	check(err)
	server, client := ecs.NewWorld(), ecs.NewWorld()
	source, err := replication.NewSource(server, schema, replication.SourceConfig{})
	check(err)
	replica, err := replication.NewReplica(client, schema)
	check(err)
	peer, err := source.Join(replication.PeerConfig{Send: func(_ int, packets [][]byte) {
		for _, packet := range packets {
			check(replica.Apply(packet))
		}
	}})
	check(err)

	e := server.Spawn()
	ecs.StoreOf[pvs.Visibility](server).Set(e, pvs.Visibility{Interval: 3})
	var seen []int
	for health := range 9 {
		ecs.StoreOf[testgame.Body](server).Set(e, testgame.Body{Health: health})
		check(source.EndTick())
		check(peer.Acknowledge(replica.AppendAck(nil)))
		seen = append(seen, ecs.StoreOf[testgame.Body](client).Get(replica.Local(e)).Health)
	}
	fmt.Println(seen)
	// Output: [0 1 1 1 4 4 4 7 7]
}
