package main

import (
	"bytes"
	"context"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tickwire/tickwire/examples/station/internal/loadtest"
	"github.com/tickwire/tickwire/examples/station/internal/stationtest"
)

// playScript runs station play on some lines, and returns the states that it printed.
func playScript(t *testing.T, addr, script string) (states, stdout, stderr string, code int) {
	ctx, cancel := context.WithTimeout(t.Context(), stationtest.Timeout)
	defer cancel()
	var out, errs bytes.Buffer
	env := environment{stdin: strings.NewReader(script), stdout: &out, stderr: &errs, getenv: func(string) string { return "" }}
	code = run(ctx, []string{"play", "-connect", addr}, env)
	require.NoError(t, ctx.Err(), "%s%s", &out, &errs)
	var seen []string
	for _, match := range regexp.MustCompile(`(?m)^\[(\w+)\]`).FindAllStringSubmatch(out.String(), -1) {
		seen = append(seen, match[1])
	}
	return strings.Join(seen, " "), out.String(), errs.String(), code
}

func bedroom(t *testing.T) string {
	return stationtest.WriteFile(t, "bedroom.csv", "uid,proto,parent,x,y\n1,,,0,0\n2,,1,0,0\n3,SpawnPoint,2,0.5,0.5\n4,Bed,2,1.5,0.5\n")
}

func TestAnAccountOutlivesItsServer(t *testing.T) {
	t.Parallel()
	args := []string{"-map", bedroom(t), "-db", filepath.Join(t.TempDir(), "accounts.db")}
	t.Run("create", func(t *testing.T) {
		states, stdout, stderr, code := playScript(t, startServer(t, args...), "\uFEFFAda\r\nsesame\r\nsesame\r\ny\n12\nn\n\nd\nsesame\nsay hello")
		assert.Zero(t, code, stderr)
		assert.Equal(t, "get_name get_password confirm_password roll_stat roll_stat roll_stat change_class change_class playing", states)
		assert.Contains(t, stdout, "[get_name] What is your name?\n")
		assert.Contains(t, stdout, "\n[playing]\n<Ada> hello\n")
		assert.Contains(t, stderr, "unknown command")
		assert.NotContains(t, stdout+stderr, "sesame")
	})
	t.Run("return", func(t *testing.T) {
		script := "ada wrong ada sesame password sesame open open sleep a ada open quit n quit y q unread"
		states, stdout, stderr, code := playScript(t, startServer(t, args...), strings.ReplaceAll(script, " ", "\n"))
		assert.Zero(t, code, stderr)
		assert.Equal(t, "get_name get_password get_name get_password playing old_password new_password confirm_new_password playing "+
			"play_again get_name get_password playing confirm_quit playing confirm_quit play_again", states)
		assert.Contains(t, stdout, "[play_again] You fall asleep. Your character has been saved.")
	})
}

func TestPlayingAsAGuest(t *testing.T) {
	t.Parallel()
	_, stdout, stderr, code := playScript(t, startServer(t, "-map", bedroom(t)), "sleep\n")
	assert.Zero(t, code)
	assert.Equal(t, "[playing]\n", stdout)
	assert.Contains(t, stderr, "no accounts")
}

func TestBotsLogInAndBansHold(t *testing.T) {
	t.Parallel()
	addr := startServer(t, "-map", stationtest.SmallMap(t), "-db", filepath.Join(t.TempDir(), "accounts.db"), "-bans", stationtest.WriteFile(t, "bans", "spam*@*\n"))
	states, _, _, _ := playScript(t, addr, "other0\nsesame\nsesame\nn\nd\n")
	require.Contains(t, states, "playing")

	got := figures(t, "bots", "-connect", addr, "-bots", "2", "-light", "1", "-duration", "5s", "-threshold", "join_ms.count == 2")
	assert.EqualValues(t, 2, got["bots_connected"])
	_, stdout, _, _ := playScript(t, addr, "bot1\n"+loadtest.DefaultPassword+"\n")
	assert.Contains(t, stdout, "[playing]")

	out := runStation(t, "bots", "-connect", addr, "-bots", "1", "-bot-name", "other", "-duration", "3s")
	assert.Equal(t, 1, out.code)
	assert.Contains(t, out.stderr, "Wrong password")
	assert.Regexp(t, `Disconnects\n.*Wrong password`, out.stdout)

	_, _, stderr, code := playScript(t, addr, "Spammer\nsesame\n")
	assert.Equal(t, 1, code)
	assert.Contains(t, stderr, "banned")
}

func TestMistakesInAccountFlags(t *testing.T) {
	t.Parallel()
	db := filepath.Join(t.TempDir(), "accounts.db")
	for _, tc := range []struct {
		args []string
		code int
		want string
	}{
		{[]string{"-bans", "bans"}, 2, "-bans needs -db"},
		{[]string{"-db", "mysql://127.0.0.1/game"}, 2, "postgres://"},
		{[]string{"-db", stationtest.WriteFile(t, "notes.txt", "these are somebody's notes")}, 1, "not a database"},
		{[]string{"-db", db, "-bans", stationtest.WriteFile(t, "bans", "\nada\n")}, 1, "bans:2:"},
	} {
		out := runStation(t, append([]string{"serve", "-listen", "127.0.0.1:0"}, tc.args...)...)
		assert.Equal(t, tc.code, out.code)
		assert.Contains(t, out.stderr, tc.want)
	}
}
