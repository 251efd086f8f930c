package rcon_test

import (
	"context"
	"fmt"
	"log"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/tickwire/tickwire/netchan"
	"github.com/tickwire/tickwire/netchan/internal/testserver"
	"github.com/tickwire/tickwire/netchan/rcon"
)

func ExampleRun() {
	addr, stop := testserver.Start(netchan.ServerConfig{RconPassword: "secret"}, strings.ToUpper)
	defer stop()

	output, err := rcon.Run(context.Background(), addr, "secret", "status")
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(output)
	// Output: STATUS
}

func TestOutput(t *testing.T) {
	addr, stop := testserver.Start(netchan.ServerConfig{RconPassword: "two words"}, func(command string) string {
		return strings.Repeat(command, 1000)
	})
	defer stop()
	for _, command := range []string{"", `say "é; //"`} {
		output, err := rcon.Run(t.Context(), addr, "two words", command)
		require.NoError(t, err)
		require.Equal(t, strings.Repeat(command, 1000), output)
	}
	_, err := rcon.Run(t.Context(), addr, "two", "words")
	require.ErrorIs(t, err, rcon.ErrBadPassword)
}

func TestFailures(t *testing.T) {
	addr, stop := testserver.Start(netchan.ServerConfig{}, nil)
	defer stop()
	_, err := rcon.Run(t.Context(), addr, "pw", "status")
	require.ErrorIs(t, err, rcon.ErrRefused)
	require.ErrorContains(t, err, "No password set")

	for _, bad := range [][2]string{{"", "status"}, {`a"b`, "status"}, {"pw", "a\nb"}, {"pw", strings.Repeat("x", 500)}} {
		_, err := rcon.Run(t.Context(), addr, bad[0], bad[1])
		require.ErrorIs(t, err, rcon.ErrInvalid)
	}
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	_, err = rcon.Run(ctx, addr, "pw", "status")
	require.ErrorIs(t, err, context.Canceled)
}
