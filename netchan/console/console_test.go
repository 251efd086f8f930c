package console_test

import (
	"errors"
	"fmt"
	"maps"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tickwire/tickwire/netchan/console"
)

type fixture struct {
	console.Console
	privileged int // times that something for operators ran
}

func addVariable[T console.Value](f *fixture, name string, public bool, value T) {
	console.AddVariable(&f.Console, console.Variable[T]{
		Name: name, Public: public,
		Get: func() T { return value },
		Set: func(v T) error { value = v; f.privileged++; return nil },
	})
}

func newFixture() *fixture {
	f := &fixture{}
	f.Add(console.Command{Name: "show", Public: true, Run: func(call *console.Call) error {
		fmt.Fprintf(call, "%d %q %s", call.Sender, call.Args, call.Text)
		return nil
	}})
	f.Add(console.Command{Name: "kick", Usage: "PLAYER", Run: func(call *console.Call) error {
		f.privileged++
		if len(call.Args) != 1 {
			return console.ErrUsage
		}
		return errors.New("no such player")
	}})
	addVariable(f, "lag", true, time.Second)
	addVariable(f, "loss", true, 0.5)
	addVariable(f, "slots", false, 8)
	addVariable(f, "open", false, false)
	addVariable(f, "motd", false, "")
	return f
}

func (f *fixture) run(t *testing.T, operator bool, text string) string {
	var replies []string
	require.NoError(t, f.Post(console.Line{Text: text, Operator: operator, Sender: 7, Reply: func(output string) {
		replies = append(replies, output)
	}}))
	require.Empty(t, replies, "it ran before the tick")
	f.RunQueued()
	require.Len(t, replies, 1)
	return strings.TrimSuffix(replies[0], "\n")
}

func TestOperatorLines(t *testing.T) {
	f := newFixture()
	for _, c := range [][2]string{
		{" \r\n", ""},
		{"\ufeffSHOW a  \"b c\";d\r\n", `7 ["a" "b c" ";d"] a  "b c";d`},
		{"kick", "Usage: kick PLAYER"},
		{"kick x", "kick: no such player"},
		{"\x1bnope", `Unknown command "nope"`},
		{"lag 50ms", `"lag" is "50ms"`},
		{"lag 50", `lag: "50" is not a duration such as 100ms`},
		{"loss NaN", `loss: "NaN" is not a number`},
		{"slots 1.5", `slots: "1.5" is not a whole number`},
		{"slots", `"slots" is "8"`},
		{"open 1", `"open" is "true"`},
		{"motd hello there", `"motd" is "hello there"`},
	} {
		require.Equal(t, c[1], f.run(t, true, c[0]))
	}
	require.Equal(t, map[string]string{"lag": "50ms", "loss": "0.5"}, maps.Collect(f.Public()))
	require.Contains(t, f.run(t, true, "help"), "kick PLAYER")
}

func TestClientsReachOnlyWhatIsPublic(t *testing.T) {
	f := newFixture()
	require.Equal(t, `Unknown command "kick"`, f.run(t, false, "kick x"))
	require.Equal(t, `Unknown command "slots"`, f.run(t, false, "slots"))
	require.Equal(t, `"lag" is "1s"`, f.run(t, false, "lag"))
	require.Equal(t, "lag: read-only", f.run(t, false, "lag 1h"))
	require.NotContains(t, f.run(t, false, "help"), "kick")
	require.Less(t, len(f.run(t, false, strings.Repeat("x", 5000))), 60)
	require.Zero(t, f.privileged)
}

func TestQueueIsBounded(t *testing.T) {
	f := newFixture()
	require.ErrorIs(t, f.Post(console.Line{Text: strings.Repeat("x", console.MaxLine+1)}), console.ErrTooLarge)
	var group sync.WaitGroup
	for sender := range console.MaxQueued / console.MaxQueuedPerSender {
		group.Go(func() {
			for range console.MaxQueuedPerSender {
				assert.NoError(t, f.Post(console.Line{Sender: sender}))
			}
			assert.ErrorIs(t, f.Post(console.Line{Sender: sender}), console.ErrQueueFull)
		})
	}
	group.Wait()
	require.ErrorIs(t, f.Post(console.Line{Sender: -1}), console.ErrQueueFull)
	require.Equal(t, `"slots" is "8"`, f.run(t, true, "slots"))
	require.NoError(t, f.Post(console.Line{}))
}

func TestBadRegistrationsPanic(t *testing.T) {
	for _, name := range []string{"", "two words", "KICK", "help"} {
		require.Panics(t, func() {
			newFixture().Add(console.Command{Name: name, Run: func(*console.Call) error { return nil }})
		}, name)
	}
}

func FuzzLine(f *testing.F) {
	for _, seed := range []string{`show a "b`, "show; kick x", "show\nkick x", "lag 1s", "loss 1e9", "slots -1", "open t", "help"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		text = text[:min(len(text), console.MaxLine)]
		con := newFixture()
		con.run(t, false, text)
		require.Zero(t, con.privileged)
		con.run(t, true, text)
		require.LessOrEqual(t, con.privileged, 1)
	})
}
