package sqlite_test

import (
	"context"
	"fmt"
	"log"
	"os"
	"path/filepath"

	"github.com/tickwire/tickwire/kit/login/sqlite"
)

func ExampleOpen() {
	dir, err := os.MkdirTemp("", "accounts")
	if err != nil {
		log.Fatal(err)
	}
	accounts, err := sqlite.Open(context.Background(), filepath.Join(dir, "accounts.db"))
	if err != nil {
		log.Fatal(err)
	}
	// Hand it to login.New, and close it after the service.
	fmt.Println(accounts.Close(), os.RemoveAll(dir))
	// Output: <nil> <nil>
}
