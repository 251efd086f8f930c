package tickwire_test

import (
	"fmt"
	"log"

	"github.com/tickwire/tickwire"
	"github.com/tickwire/tickwire/internal/buildpairs/one"
	"github.com/tickwire/tickwire/internal/buildpairs/two"
	"github.com/tickwire/tickwire/kit/simtest"
	"github.com/tickwire/tickwire/replication"
)

// A client of a game's first release joins a server of its second.
func ExampleShares() {
	sim, err := simtest.New(simtest.Config{Server: tickwire.ServerConfig{AllowOtherBuilds: true}}, two.Register)
	if err != nil {
		log.Fatal(err)
	}
	sim.Server().OnJoin(func(s *tickwire.Session) {
		fmt.Println("build", s.Build().Number)
		fmt.Println("has Say:", tickwire.Shares[two.Say](s))
		fmt.Println("can sprint:", tickwire.Shares[two.Walk](s, "Sprint"))
	})

	old, err := replication.NewSchema(one.Register)
	if err != nil {
		log.Fatal(err)
	}
	if _, err := sim.Join(tickwire.ClientConfig{Schema: old, BuildNumber: 1}); err != nil {
		log.Fatal(err)
	}
	if err := sim.Converge(); err != nil {
		log.Fatal(err)
	}
	// Output:
	// build 1
	// has Say: true
	// can sprint: false
}
