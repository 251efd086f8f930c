package protocol_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tickwire/tickwire/replication/internal/protocol"
)

const spansSample = "a4 0201 34 fe  a4 0301 34 fe  e1 0700 8001 03 0100 04 06c3 0801 05  e5 0201  e8 09 8b09 01 010203"

func TestSpans(t *testing.T) {
	data := fromHex(spansSample)
	r := protocol.NewReader(data, stamp)
	assert.Equal(t, []protocol.Span{
		{Kind: protocol.SpanTransform, From: 0, To: 10},
		{Kind: protocol.SpanTransform, From: 13, To: 18},
		{Kind: protocol.SpanEntry, ID: 3, From: 19, To: 21},
		{Kind: protocol.SpanEntry, ID: 4, From: 21, To: 23},
		{Kind: protocol.SpanFragment, ID: 9, From: 1160, To: 1163},
	}, r.AppendSpans(nil, len(data)))
}

const spansSample3 = "f4 0201 b43f09  e4 ff 0201 34f2bf0100 78563412  f3 01 0700 02 04 06 78563412 02 06c3 05  c2 0700 01 00 0301 02 04 06 78563412"

func TestSpansIn3D(t *testing.T) {
	data := fromHex(spansSample3)
	r := protocol.NewReader(data, stamp)
	assert.Equal(t, []protocol.Span{
		{Kind: protocol.SpanTransform, From: 0, To: 19},
		{Kind: protocol.SpanTransform, From: 23, To: 30},
		{Kind: protocol.SpanEntry, ID: 3, From: 31, To: 33},
		{Kind: protocol.SpanTransform, From: 41, To: 48},
	}, r.AppendSpans(nil, len(data)))
}

// AppendSpans calls every record's parser.
func FuzzRecords(f *testing.F) {
	f.Add(fromHex(spansSample))
	f.Add(fromHex("1f 0201 b4  ec 07 00 1a 0b404005 0611c80102024e 020003 00e80602020400400200c3  ee 07 01"))
	f.Add(fromHex("d6 0201 8001 09 0b 01 00 0080 02 06c3  e7 ac02 03 626f78 05 07 05 02 0400"))
	f.Add(fromHex(spansSample3))
	f.Add(fromHex("ec 07 00 0c 0301 000000 00 0010 12 21 03 00  f0 0201 0309 02 04 06 78563412 00 05"))
	f.Fuzz(func(t *testing.T, data []byte) {
		r := protocol.NewReader(data, stamp)
		end := 0
		for _, span := range r.AppendSpans(nil, len(data)) {
			if span.Kind != protocol.SpanFragment {
				require.True(t, end <= span.From && span.From < span.To && span.To <= len(data), "%+v after %d", span, end)
				end = span.To
			}
		}
	})
}
