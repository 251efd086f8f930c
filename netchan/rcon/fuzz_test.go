package rcon

import (
	"fmt"
	"strings"
	"testing"
	"unicode"

	"github.com/stretchr/testify/require"
)

func FuzzReplies(f *testing.F) {
	for _, seed := range []string{"challenge rcon 305419896\n\x00", "lhostname: x\n\x00\x00", "9Bad \x1b[2Jchallenge.\n\x00", "l", ""} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, payload []byte) {
		if challenge, ok := parseChallenge(payload); ok {
			again, _ := parseChallenge(fmt.Appendf(nil, "%s%d\n", challengeReply, challenge))
			require.Equal(t, challenge, again)
		}
		text, err := parseOutput(payload)
		require.NotContains(t, text, byte(0))
		if err != nil {
			require.False(t, strings.ContainsFunc(err.Error(), unicode.IsControl))
		}
	})
}
