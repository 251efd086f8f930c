package codecbench

import (
	"context"
	"fmt"
	"log"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func ExampleRun() {
	result, err := Run(context.Background(), Config{Samples: 1})
	if err != nil {
		log.Fatal(err)
	}
	for _, row := range result.Rows {
		fmt.Printf("%s: %.0f bytes\n", row.Name, row.Bytes)
	}
	// Output:
	// generated: 50 bytes
	// msgpack: 127 bytes
	// msgpack, tuned: 55 bytes
}

func TestGeneratedCodeEncodesWithoutAllocating(t *testing.T) {
	c := codecs()[0]
	assert.Zero(t, testing.AllocsPerRun(10, func() {
		for i := range population {
			_, _ = c.encode(i)
		}
	}))
}

func TestACodecThatLosesDataIsNotMeasured(t *testing.T) {
	c := codecs()[0]
	c.decode = func([]byte) error { return nil }
	_, err := newTrial(c)
	assert.ErrorContains(t, err, "value 0 changed")
}

func TestRunStopsWithItsContext(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	_, err := Run(ctx, Config{})
	assert.ErrorIs(t, err, context.Canceled)
}

func BenchmarkCodecs(b *testing.B) {
	for _, c := range codecs() {
		t, err := newTrial(c)
		require.NoError(b, err)
		b.Run(c.name+"/encode", func(b *testing.B) {
			for i := 0; b.Loop(); i++ {
				_, _ = c.encode(i % population)
			}
		})
		b.Run(c.name+"/decode", func(b *testing.B) {
			for i := 0; b.Loop(); i++ {
				_ = c.decode(t.encoded[i%population])
			}
		})
	}
}
