package wire

import (
	"fmt"
	"strconv"
	"time"

	"github.com/tickwire/tickwire/internal/rawpack"
)

const (
	formatBudget = 200 // bytes of text after which Format leaves out further elements
	formatString = 64  // bytes shown of a string
	formatBinary = 16  // bytes shown of a byte string
)

// Format returns the first value in data as short text on one line, such as
// ["Captain", 3, {1: true}], for error messages and inspectors. Long values are cut short with
// an ellipsis, control characters are escaped, and bad input is described in angle brackets.
func Format(data []byte) string {
	n, err := Size(data)
	if err != nil {
		return "<" + err.Error() + ">"
	}
	return string(appendValue(nil, data[:n]))
}

// appendValue formats data, which is exactly one well-formed value.
func appendValue(out, data []byte) []byte {
	h, _ := rawpack.ParseHeader(data)
	body := data[h.Size:]
	switch h.Family {
	case rawpack.Scalar:
		return appendScalar(out, data)
	case rawpack.Array:
		return append(appendElements(append(out, '['), body, false), ']')
	case rawpack.Map:
		return append(appendElements(append(out, '{'), body, true), '}')
	case rawpack.String:
		shown, more := clip(body, formatString)
		return fmt.Appendf(out, "%q%s", shown, more)
	case rawpack.Extension:
		var r Reader
		r.Reset(data)
		t := r.Time()
		if r.Err() == nil {
			return t.AppendFormat(out, time.RFC3339Nano)
		}
		out = fmt.Appendf(out, "ext%d:", int8(data[h.Size-1]))
	}
	shown, more := clip(body, formatBinary)
	return fmt.Appendf(out, "0x%x%s", shown, more)
}

func clip(b []byte, limit int) (shown []byte, more string) {
	if len(b) > limit {
		return b[:limit], "…"
	}
	return b, ""
}

func appendElements(out, body []byte, pairs bool) []byte {
	for i := 0; len(body) > 0; i++ {
		switch {
		case pairs && i%2 == 1:
			out = append(out, ": "...)
		case i > 0:
			out = append(out, ", "...)
		}
		if len(out) > formatBudget {
			return append(out, "…"...)
		}
		n, _ := Size(body)
		out = appendValue(out, body[:n])
		body = body[n:]
	}
	return out
}

func appendScalar(out, data []byte) []byte {
	var r Reader
	r.Reset(data)
	switch data[0] {
	case tagNil:
		return append(out, "nil"...)
	case tagFalse, tagTrue:
		return strconv.AppendBool(out, r.Bool())
	case tagFloat32:
		return strconv.AppendFloat(out, r.Float(), 'g', -1, 32)
	case tagFloat64:
		return strconv.AppendFloat(out, r.Float(), 'g', -1, 64)
	case tagUint64:
		return strconv.AppendUint(out, r.Uint(), 10)
	}
	return strconv.AppendInt(out, r.Int(), 10)
}
