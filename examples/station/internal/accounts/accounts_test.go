package accounts

import (
	"context"
	"errors"
	"net/netip"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tickwire/tickwire"
	"github.com/tickwire/tickwire/examples/station/internal/stationtest"
)

// Logging in is tested through the commands serve, play and bots, in the station's main package.

func TestBansComeBeforeTheServersOwnAdmit(t *testing.T) {
	errFull := errors.New("the server is full")
	server := tickwire.ServerConfig{Admit: func(context.Context, *tickwire.Applicant) error { return errFull }}
	a, err := Open(t.Context(), Config{
		Database: filepath.Join(t.TempDir(), "accounts.db"),
		BanFile:  stationtest.WriteFile(t, "bans", "*@192.0.2.1\n"),
	}, &server)
	require.NoError(t, err)
	defer func() { assert.NoError(t, a.Close()) }()

	admit := func(addr string) error {
		return server.Admit(t.Context(), &tickwire.Applicant{Addr: netip.MustParseAddrPort(addr)})
	}
	assert.ErrorContains(t, admit("192.0.2.1:27005"), "banned")
	assert.ErrorIs(t, admit("192.0.2.2:27005"), errFull)
}
