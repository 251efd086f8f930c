package protocol_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/tickwire/tickwire/replication/internal/protocol"
)

func TestInterval(t *testing.T) {
	interval := protocol.Interval{Ticks: 10}
	checkRecord(t, "f2 0a", interval.Append(nil), interval, protocol.KindInterval, (*protocol.Reader).Interval)

	r := protocol.NewReader(protocol.Interval{}.Append(nil), stamp)
	assert.ErrorIs(t, r.Interval(&interval), protocol.ErrMalformed)
}
