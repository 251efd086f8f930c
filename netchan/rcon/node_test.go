package rcon_test

import (
	"fmt"
	"os/exec"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/tickwire/tickwire/netchan"
	"github.com/tickwire/tickwire/netchan/socket"
)

// script connects once, and sends three commands, each after the answer to the last.
const script = `
const Rcon = require('rcon');
const commands = ['one', 'two', 'three'];
const connection = new Rcon('127.0.0.1', Number(process.argv[1]), 'secret', {tcp: false, challenge: true});
const next = () => commands.length > 0 ? connection.send(commands.shift()) : connection.disconnect();
connection.on('auth', next);
connection.on('response', text => { console.log(text.replaceAll('\0', '')); next(); });
connection.connect();
`

// TestNodeRconKeepsItsChallengeForHours runs npm's rcon against a server whose clock the test moves.
func TestNodeRconKeepsItsChallengeForHours(t *testing.T) {
	if exec.CommandContext(t.Context(), "node", "-e", "require('rcon')").Run() != nil {
		t.Skip("needs node, and npm's rcon in a folder of NODE_PATH")
	}
	sock, err := socket.Listen("127.0.0.1:0")
	require.NoError(t, err)
	server, err := netchan.NewServer(sock, netchan.ServerConfig{RconPassword: "secret"})
	require.NoError(t, err)
	defer func() { require.NoError(t, server.Close("")) }()

	var output strings.Builder
	node := exec.CommandContext(t.Context(), "node", "-e", script, fmt.Sprint(server.LocalAddr().Port()))
	node.Stdout, node.Stderr = &output, &output
	exited := make(chan error, 1)
	go func() { exited <- node.Run() }()

	// An hour passes between one pump and the next.
	now, deadline := time.Now(), time.Now().Add(time.Minute)
	for len(exited) == 0 {
		require.True(t, time.Now().Before(deadline), "the script has not ended")
		now = now.Add(time.Hour)
		require.NoError(t, server.Pump(now, func(event netchan.Event) {
			if event.Kind == netchan.EventRcon {
				server.ReplyRcon(event.Addr, "ran "+string(event.Data))
			}
		}))
		time.Sleep(time.Millisecond)
	}
	require.NoError(t, <-exited, output.String())
	require.Equal(t, "ran one\nran two\nran three\n", output.String())
}
