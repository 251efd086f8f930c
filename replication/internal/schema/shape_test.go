package schema_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/tickwire/tickwire/replication/internal/schema"
)

func TestShapeSaysWhetherAFloatIsRounded(t *testing.T) {
	for text, want := range map[string]bool{
		"float64":                                               false,
		"float32(quant=0.01)":                                   true,
		"map[uint8]float32(quant=3)(max=4)":                     true,
		"map[{R uint8; G float32(quant=1e-05)}]bool":            true,
		"[]{X float64; Y float64}(max=4)":                       false,
		"{A bytes[4]; B {}; C [2]*float64(quant=0.5)}":          true,
		"#0={Replies []#0; Weight float32(quant=0.25)}":         true,
		"{Key binary(p.Pair[func(), int]); V float32(quant=2)}": true,
		"{quant=1 int64; Text text(p.quant=)}":                  false,
		"":                                                      false,
		"{A (":                                                  false,
	} {
		assert.Equal(t, want, schema.IsQuantised(schema.FieldInfo{Shape: text}), text)
	}
}
