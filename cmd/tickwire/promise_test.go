package main

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/tickwire/tickwire/internal/promise"
	"github.com/tickwire/tickwire/netchan/a2s"
)

func TestPromisedFlags(t *testing.T) {
	for command, flags := range map[string]string{
		"query":       "json timeout",
		"rcon":        "password",
		"replay info": "json",
		"report":      "html json",
		"lobby list":  "json lan limit map name open pin schema search user",
		"lobby": `heartbeat key listen max-per-address nats nats-bucket nats-replicas no-relay seats-per-address turn
			relay-bandwidth relay-ip relay-listen relay-max relay-max-per-address relay-ports relay-private`,
	} {
		code, help, stderr := tickwire(t, nil, strings.Fields(command+" -h")...)
		require.Zero(t, code, stderr)
		promise.Flags(t, help, flags)
	}
}

func TestPromisedKeys(t *testing.T) {
	promise.Keys[queryReport](t, "address ping_ms info players rules")
	promise.Keys[queryPlayer](t, "name score seconds")
	promise.Keys[a2s.Info](t, `protocol name map folder game app_id players max_players bots type os password secure version
		port steam_id relay_port relay_name tags game_id`)
	promise.Keys[swarmResult](t, "bots_connected bots_light bytes_per_client_tick report path paths")
	promise.Keys[listedGame](t, "name user map players max_players password schema key address")
	promise.Keys[replayReport](t, `version protocol scope game map started seconds tick_rate first_tick last_tick
		checkpoints schema bytes raw_bytes complete types`)
}
