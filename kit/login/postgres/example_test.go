package postgres_test

import (
	"context"
	"fmt"
	"strings"

	"github.com/tickwire/tickwire/kit/login/postgres"
)

// Hand the store to login.New, and close it after the service. Here the URL has a
// mistake, and the error is safe to log.
func ExampleOpen() {
	accounts, err := postgres.Open(context.Background(), "postgres://game:secret@localhost:port/game")
	if err != nil {
		fmt.Println("the error shows the password:", strings.Contains(err.Error(), "secret"))
		return
	}
	fmt.Println(accounts.Close())
	// Output: the error shows the password: false
}
