package login_test

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"log/slog"
	"math/rand/v2"
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/tickwire/tickwire"
	"github.com/tickwire/tickwire/ecs"
	"github.com/tickwire/tickwire/kit/login"
	"github.com/tickwire/tickwire/kit/login/internal/testdb"
)

const victimVariable = "TICKWIRE_LOGIN_VICTIM_DB"

func TestMain(m *testing.M) {
	if db := os.Getenv(victimVariable); db != "" {
		fmt.Fprintln(os.Stderr, victim(testdb.DB(db)))
		os.Exit(1)
	}
	if db := os.Getenv(zoneVariable); db != "" {
		fmt.Fprintln(os.Stderr, serveZone(testdb.DB(db), os.Args[1], os.Args[2], os.Args[3]))
		os.Exit(1)
	}
	os.Exit(m.Run())
}

// untilParentGoes returns a context that ends when the parent closes this process's input.
func untilParentGoes() context.Context {
	ctx, stop := context.WithCancel(context.Background())
	go func() {
		_, _ = io.Copy(io.Discard, os.Stdin)
		stop()
	}()
	return ctx
}

// victim serves until it is killed, or its parent goes. Each character that enters gains an item and goes to bed.
func victim(db testdb.DB) error {
	ctx := untilParentGoes()
	accounts, err := db.Open(ctx)
	if err != nil {
		return err
	}
	srv, err := tickwire.NewServer(tickwire.ServerConfig{Addr: "127.0.0.1:0", TickRate: 500}, login.Register)
	if err != nil {
		return err
	}
	w := srv.World()
	if err := registerGame(w); err != nil {
		return err
	}
	var service *login.Service
	cfg := gameConfig(w)
	cfg.Steps, cfg.HandoverTimeout, cfg.Logger = nil, time.Millisecond, slog.New(slog.DiscardHandler)
	cfg.OnEnter = func(s *tickwire.Session, e ecs.Entity) {
		count := len(slices.Collect(w.Children(e)))
		give(w, e, count)
		_ = service.Leave(s, fmt.Sprint(count+1))
	}
	service, err = login.New(srv, accounts, cfg)
	if err != nil {
		return err
	}
	fmt.Println(srv.Addr())
	return srv.Run(ctx)
}

func TestAKilledServerLosesNothingThatItConfirmed(t *testing.T) {
	testdb.Each(t, func(t *testing.T, db testdb.DB) {
		t.Parallel()
		seed := rand.Uint64()
		t.Log("seed", seed)
		random := rand.New(rand.NewPCG(seed, 0))
		confirmed := map[string]int{} // items, by account
		for round := range 20 {
			// Two accounts go on from the round before, and two are new.
			var names []string
			for i := range 4 {
				names = append(names, fmt.Sprint("p", 2*round+i))
			}
			playUntilKilled(t, db, names, confirmed, time.Duration(random.IntN(120_000))*time.Microsecond)
			for _, name := range names {
				checkSave(t, db, name, confirmed)
			}
		}
		for name := range confirmed {
			checkSave(t, db, name, confirmed)
		}
		t.Log(confirmed)
	})
}

func checkSave(t *testing.T, db testdb.DB, name string, confirmed map[string]int) {
	if count, ok := confirmed[name]; ok {
		items := itemsIn(saved(t, db, name))
		require.GreaterOrEqual(t, len(items), count, name)
		for i, id := range items {
			require.Equal(t, i, id, "%s has lost or doubled an item", name)
		}
	}
}

// playUntilKilled kills the server some time after its first confirmed save.
func playUntilKilled(t *testing.T, db testdb.DB, names []string, confirmed map[string]int, delay time.Duration) {
	cmd := exec.CommandContext(t.Context(), os.Args[0])
	cmd.Env, cmd.Stderr = append(os.Environ(), victimVariable+"="+string(db)), os.Stderr
	_, err := cmd.StdinPipe()
	require.NoError(t, err)
	stdout, err := cmd.StdoutPipe()
	require.NoError(t, err)
	require.NoError(t, cmd.Start())
	addr, err := bufio.NewReader(stdout).ReadString('\n')
	require.NoError(t, err)

	var killer *time.Timer
	var clients []*tickwire.Client
	for _, name := range names {
		cfg := tickwire.ClientConfig{Addr: strings.TrimSpace(addr)}
		c, err := tickwire.NewClient(cfg, login.Register)
		require.NoError(t, err)
		clients = append(clients, c)
		var l *login.Client
		l, err = login.NewClient(c, func(p login.Prompt) {
			require.Empty(t, p.Problem)
			reply := password
			switch p.State {
			case login.GetName:
				reply = name
			case login.ConfirmPassword:
				require.NotContains(t, confirmed, name, "the account has been forgotten")
			case login.Playing:
				confirmed[name] += 0
				return
			case login.PlayAgain:
				var count int
				_, err := fmt.Sscan(p.Notice, &count)
				require.NoError(t, err)
				require.Greater(t, count, confirmed[name], "a save has been forgotten")
				confirmed[name], reply = count, "a"
				if killer == nil {
					killer = time.AfterFunc(delay, func() { _ = cmd.Process.Kill() })
				}
			}
			require.NoError(t, l.Reply(reply))
		})
		require.NoError(t, err)
	}

	exited := make(chan error, 1)
	go func() { exited <- cmd.Wait() }()
	for deadline := time.Now().Add(time.Minute); len(exited) == 0; time.Sleep(2 * time.Millisecond) {
		require.True(t, time.Now().Before(deadline), "no save was confirmed")
		for _, c := range clients {
			require.NoError(t, c.Tick(time.Now()))
		}
	}
	require.NotNil(t, killer, "the server ended by itself: %v", <-exited)
	for _, c := range clients {
		// A confirmation that was on its way counts too. Sending to a dead server may fail.
		_ = c.Tick(time.Now())
		_ = c.Tick(time.Now().Add(tickwire.MaxEventWait))
		_ = c.Close()
	}
}
