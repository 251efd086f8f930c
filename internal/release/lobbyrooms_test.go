package release

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestOnlyRoomhostLinksBothTheLobbyAndRooms(t *testing.T) {
	const lobby, rooms = modulePath + "/kit/lobby", modulePath + "/kit/rooms"
	packages := list(t, "linux", "./kit/lobby/roomhost")
	require.Subset(t, packages[lobby+"/roomhost"].deps, []string{lobby, rooms})
	assert.NotContains(t, packages[lobby].deps, rooms)
	assert.NotContains(t, packages[rooms].deps, lobby)
}
