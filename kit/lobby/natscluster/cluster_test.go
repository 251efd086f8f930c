package natscluster_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/tickwire/tickwire/kit/lobby/natscluster"
)

// The tests that need a NATS server are in internal/integration/nats.

func TestABadURLDoesNotShowItsPassword(t *testing.T) {
	for _, url := range []string{"nats://lobby:hunter2 x@127.0.0.1:1", "nats://lobby:hunter2/x@127.0.0.1:1"} {
		_, err := natscluster.Connect(t.Context(), natscluster.Config{URL: url})
		require.Error(t, err)
		require.NotContains(t, err.Error(), "hunter2")
	}
}
