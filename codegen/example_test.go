package codegen_test

import (
	"context"
	"fmt"
	"log"
	"path/filepath"

	"github.com/tickwire/tickwire/codegen"
)

// A test can do what tickwire-gen -check does. This one keeps the checked-in matrix current.
func ExampleGenerate() {
	result, err := codegen.Generate(context.Background(), codegen.Config{Patterns: []string{"./internal/matrix"}})
	if err != nil {
		log.Fatal(err)
	}
	for _, output := range result.Outputs {
		current, err := output.Current()
		if err != nil {
			log.Fatal(err)
		}
		fmt.Println(filepath.Base(output.Path), "is current:", current)
	}
	// Output: tickwire_gen.go is current: true
}
