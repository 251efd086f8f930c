package console_test

import (
	"fmt"
	"log"

	"github.com/tickwire/tickwire/netchan/console"
)

func Example() {
	var con console.Console
	gravity := 800
	console.AddVariable(&con, console.Variable[int]{
		Name: "gravity", Public: true,
		Get: func() int { return gravity },
		Set: func(value int) error { gravity = value; return nil },
	})
	con.Add(console.Command{Name: "restart", Run: func(call *console.Call) error {
		fmt.Fprintln(call, "Restarting.")
		return nil
	}})

	show := func(output string) { fmt.Print(output) }
	for _, line := range []console.Line{
		{Text: "gravity 100", Operator: true, Reply: show},
		{Text: "gravity 0", Sender: 7, Reply: show},
		{Text: "restart", Sender: 7, Reply: show},
	} {
		if err := con.Post(line); err != nil {
			log.Fatal(err)
		}
	}
	con.RunQueued() // on the tick
	// Output:
	// "gravity" is "100"
	// gravity: read-only
	// Unknown command "restart"
}
