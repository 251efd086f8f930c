package netchan_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/netip"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/tickwire/tickwire/netchan"
)

var (
	errNoAccount = errors.New("no such account")
	errExpired   = fmt.Errorf("%w any more", errNoAccount)
	errUnrelated = errors.New("the moon is full")
)

// suspension hides its cause from its text.
type suspension struct{ days []int }

func (suspension) Error() string { return "come back later" }
func (suspension) Unwrap() error { return netchan.ErrBanned }

func everyCause() []error {
	return []error{
		netchan.ErrRejected, netchan.ErrServerFull, netchan.ErrBadPassword, netchan.ErrBanned, netchan.ErrVersion, netchan.ErrSealRequired,
		netchan.ErrDraining, netchan.ErrNoAnswer, netchan.ErrNotSealed, netchan.ErrKeyMismatch, netchan.ErrClosed, netchan.ErrGoodbye,
		netchan.ErrTimeout, netchan.ErrJoinTimeout, netchan.ErrReplaced, netchan.ErrProtocol, netchan.ErrExhausted, netchan.ErrReset,
		netchan.ErrKicked, netchan.ErrShutdown, netchan.ErrBacklogFull, errNoAccount, errExpired, errUnrelated, io.EOF,
		net.ErrClosed, context.Canceled, context.DeadlineExceeded,
	}
}

// requireCauses checks that err matches these causes and no others.
func requireCauses(t testing.TB, err error, want ...error) {
	t.Helper()
	for _, cause := range everyCause() {
		require.Equal(t, slices.Contains(want, cause), errors.Is(err, cause), "does %q match %q?", err, cause)
	}
}

func (w *world) request(config netchan.ClientConfig) (*player, *netchan.Request) {
	w.manual = true
	defer func() { w.manual = false }()
	p, before := w.dial(config), len(w.of(netchan.EventRequest))
	w.until(func() bool { return len(w.of(netchan.EventRequest)) > before })
	return p, w.of(netchan.EventRequest)[before].Request
}

// The model is errors.Is itself, asked on the server.
func TestAnErrorMatchesOnTheClientAsOnTheServer(t *testing.T) {
	local := []error{netchan.ErrClosed, net.ErrClosed, context.Canceled, context.DeadlineExceeded}
	errs := append(everyCause(), suspension{[]int{3}}, errors.Join(errUnrelated, fmt.Errorf("%w, %w", netchan.ErrVersion, io.EOF)))
	for _, err := range everyCause() {
		errs = append(errs, fmt.Errorf("account 7: %w", err))
	}
	w := newWorld(t, 1, netchan.ServerConfig{Exempt: []netip.Prefix{netip.MustParsePrefix("198.51.100.0/24")}})
	for _, err := range errs {
		want := slices.DeleteFunc(everyCause(), func(cause error) bool { return !errors.Is(err, cause) || slices.Contains(local, cause) })
		p, request := w.request(netchan.ClientConfig{})
		request.RejectWith(err)
		requireCauses(t, w.failure(p), append(want, netchan.ErrRejected)...)
		require.Equal(t, p.Err(), request.Err())
		require.Equal(t, err.Error(), reasonOf(p.Err()))

		p, peer := w.join(netchan.ClientConfig{})
		peer.DisconnectWith(err)
		requireCauses(t, peer.Err(), append(want, netchan.ErrClosed)...)
		if len(want) == 0 && slices.Contains(local, err) {
			want = append(want, netchan.ErrKicked)
		}
		requireCauses(t, w.failure(p), append(want, netchan.ErrGoodbye)...)
		require.Equal(t, err.Error(), reasonOf(p.Err()))
	}
}

func reasonOf(err error) string {
	disconnect, _ := errors.AsType[*netchan.DisconnectError](err)
	return disconnect.Reason
}

func TestAClassicClientMatchesTheRefusals(t *testing.T) {
	w := newWorld(t, 1, netchan.ServerConfig{})
	for _, cause := range []error{netchan.ErrServerFull, netchan.ErrBadPassword, netchan.ErrBanned, netchan.ErrVersion, netchan.ErrDraining, netchan.ErrRejected} {
		err := fmt.Errorf("account 7: %w", cause)
		p, request := w.request(netchan.ClientConfig{Classic: true})
		request.RejectWith(err)
		requireCauses(t, w.failure(p), cause, netchan.ErrRejected)
		require.Equal(t, err.Error(), reasonOf(p.Err()))
	}
}

func TestTheLongestExplanationFitsADatagram(t *testing.T) {
	err := errors.Join(errNoAccount, netchan.ErrServerFull)
	for range 20 {
		err = fmt.Errorf("%s: %w", strings.Repeat("x", 100), err)
	}
	w := newWorld(t, 1, netchan.ServerConfig{})
	p, request := w.request(netchan.ClientConfig{})
	request.RejectWith(err)
	requireCauses(t, w.failure(p), netchan.ErrRejected, netchan.ErrServerFull, errNoAccount)
	p, peer := w.join(netchan.ClientConfig{})
	peer.DisconnectWith(err)
	requireCauses(t, w.failure(p), netchan.ErrGoodbye, netchan.ErrServerFull, errNoAccount)
	require.LessOrEqual(t, w.tap.longest(), relayedIPv6)
	require.NotErrorIs(t, p.Err(), &net.OpError{}, "its Error method would panic")
}

func TestEachEndingHasItsOwnCause(t *testing.T) {
	endings := map[string]struct {
		end  func(*world, *player, *netchan.Peer)
		want []error
	}{
		"kick":        {func(_ *world, _ *player, peer *netchan.Peer) { peer.Disconnect("behave") }, []error{netchan.ErrKicked}},
		"silent kick": {func(_ *world, _ *player, peer *netchan.Peer) { peer.Disconnect(" ") }, []error{netchan.ErrKicked}},
		"shutdown":    {func(w *world, _ *player, _ *netchan.Peer) { w.server.Shutdown("") }, []error{netchan.ErrShutdown}},
		"close":       {func(w *world, _ *player, _ *netchan.Peer) { require.NoError(w.t, w.server.Close("")) }, []error{netchan.ErrShutdown}},
		"timeout":     {func(w *world, p *player, _ *netchan.Peer) { w.freeze(p, time.Minute) }, []error{netchan.ErrTimeout}},
	}
	for name, ending := range endings {
		t.Run(name, func(t *testing.T) {
			bothModes(t, func(t *testing.T, classic bool) {
				w := newWorld(t, 1, netchan.ServerConfig{})
				p, peer := w.join(netchan.ClientConfig{Classic: classic})
				ending.end(w, p, peer)
				requireCauses(t, w.failure(p), append(ending.want, netchan.ErrGoodbye)...)
			})
		})
	}
}

func TestAReasonCannotPassForACause(t *testing.T) {
	w := newWorld(t, 1, netchan.ServerConfig{})
	for _, reason := range []string{"timed out", "Server shutting down", "0000000000000006 typed by a moderator"} {
		p, peer := w.join(netchan.ClientConfig{})
		peer.Disconnect(reason)
		requireCauses(t, w.failure(p), netchan.ErrGoodbye, netchan.ErrKicked)
		require.Equal(t, reason, reasonOf(p.Err()))
	}
}

func TestADrainingServerKeepsItsPeersAndTakesNoMore(t *testing.T) {
	bothModes(t, func(t *testing.T, classic bool) {
		w := newWorld(t, 1, netchan.ServerConfig{ResumeWindow: time.Minute})
		config := netchan.ClientConfig{Classic: classic}
		old, peer := w.join(config)
		waiting, _ := w.request(config)
		require.False(t, w.server.Draining())
		w.server.StartDrain()
		require.True(t, w.server.Draining())
		requireCauses(t, w.failure(waiting), netchan.ErrDraining, netchan.ErrRejected)
		requireCauses(t, w.failure(w.dial(config)), netchan.ErrDraining, netchan.ErrRejected)
		w.freeze(old, 5*time.Second)
		w.run(time.Second)
		require.NoError(t, errors.Join(old.Err(), peer.Err()))
		require.False(t, peer.Away())
	})
}
