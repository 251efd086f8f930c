package usage

import (
	"errors"
	"fmt"
	"net"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/tickwire/tickwire/kit/bots"
)

func TestReport(t *testing.T) {
	for _, test := range []struct {
		err  error
		code int
		line string
	}{
		{nil, 0, ""},
		{errors.Join(errors.New("one"), errors.New("two")), 1, "station: one; two\n"},
		{fmt.Errorf("wrapped: %w", Errorf("-bots is %d", 0)), 2, "station: wrapped: -bots is 0\n"},
		{net.InvalidAddrError("no port"), 2, "station: no port\n"},
		{bots.ErrConfig, 2, "station: " + bots.ErrConfig.Error() + "\n"},
	} {
		var stderr strings.Builder
		assert.Equal(t, test.code, Report(&stderr, test.err), test.line)
		assert.Equal(t, test.line, stderr.String())
	}
}
