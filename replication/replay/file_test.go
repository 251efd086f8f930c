package replay_test

import (
	"bytes"
	"compress/flate"
	"io"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tickwire/tickwire/ecs"
	"github.com/tickwire/tickwire/internal/replayfile"
	"github.com/tickwire/tickwire/replication/internal/duel"
	"github.com/tickwire/tickwire/replication/replay"
)

func TestACutFilePlaysUpToTheCut(t *testing.T) {
	file := sample(t)
	whole, blocks := playAll(t, open(t, file)), blocksOf(t, file)
	last := ecs.Tick(0)
	for i, b := range blocks[:len(blocks)-1] {
		for _, cut := range []int{b.start, b.start + 10, b.start + 40, blocks[i+1].start - 8} {
			// Some file systems leave zeros in place of what was lost.
			for _, padding := range []int{0, 10_000} {
				p := open(t, slices.Concat(file[:cut], make([]byte, padding)))
				require.False(t, p.Info().Complete)
				require.Equal(t, last, p.Info().Last, "cut at %d", cut)
				for range last {
					require.NoError(t, p.Step())
				}
				require.ErrorIs(t, p.Step(), io.EOF)
				require.Equal(t, last, p.Tick())
				if last > 0 {
					require.Equal(t, whole[last], describe(p))
				}
			}
		}
		last = b.Last
	}
}

func TestDamageIsNamedAndCanBeSoughtPast(t *testing.T) {
	file := sample(t)
	want := playAll(t, open(t, file))[320]
	file[blocksOf(t, file)[2].start+50] ^= 1
	p := open(t, file)
	require.NoError(t, p.Seek(60))
	for range 2 {
		err := p.Step()
		require.ErrorIs(t, err, replay.ErrCorrupt)
		assert.ErrorContains(t, err, "ticks 61 to 90")
	}
	require.NoError(t, p.Seek(320))
	assert.Equal(t, want, describe(p))
}

func TestADamagedBlockHeadEndsTheFile(t *testing.T) {
	file := sample(t)
	file[blocksOf(t, file)[2].start+3] ^= 1
	p := open(t, file)
	assert.False(t, p.Info().Complete)
	assert.Len(t, playAll(t, p), 60)
}

func TestOtherFilesAreRefused(t *testing.T) {
	altered := func(at int) []byte {
		file := sample(t)
		file[at] += 10
		return file
	}
	for _, test := range []struct {
		file []byte
		want error
	}{
		{nil, replay.ErrFormat},
		{[]byte("uid,proto,parent,x,y\n"), replay.ErrFormat},
		{altered(8), replay.ErrVersion},
		{altered(20), replay.ErrCorrupt},
		{sample(t)[:300], replay.ErrCorrupt},
	} {
		_, err := replay.Open(bytes.NewReader(test.file))
		assert.ErrorIs(t, err, test.want)
	}
}

// exercise plays a bounded part of whatever opens.
func exercise(t *testing.T, file []byte) {
	p, err := replay.Open(bytes.NewReader(file), duel.Register)
	if err != nil {
		return
	}
	check := func(err error) {
		var panicked *ecs.PanicError
		require.NotErrorAs(t, err, &panicked)
	}
	for range 40 {
		check(p.Step())
	}
	check(p.Seek(p.Info().Last))
	check(p.Seek(p.Info().First))
}

func FuzzFile(f *testing.F) {
	file := sample(f)
	f.Add(file[:blocksOf(f, file)[1].start])
	f.Fuzz(exercise)
}

// FuzzItems gets past the checksums and the compression.
func FuzzItems(f *testing.F) {
	file := sample(f)
	blocks := blocksOf(f, file)
	f.Add(blocks[0].items)
	f.Add(blocks[slices.IndexFunc(blocks, func(b block) bool { return b.Kind == replayfile.Checkpoint })].items)
	var stored bytes.Buffer
	deflater, err := flate.NewWriter(nil, flate.NoCompression)
	require.NoError(f, err)
	f.Fuzz(func(t *testing.T, items []byte) {
		stored.Reset()
		deflater.Reset(&stored)
		_, _ = deflater.Write(items)
		require.NoError(t, deflater.Close())
		head := replayfile.BlockHead{Kind: replayfile.Ticks, First: 1, Size: uint32(len(items)), Stored: uint32(stored.Len()), Sum: replayfile.Checksum(stored.Bytes())}
		for it, rest, ok := replayfile.CutItem(items); ok; it, rest, ok = replayfile.CutItem(rest) {
			head.Last = it.Tick
		}
		exercise(t, slices.Concat(file[:blocks[0].start], head.Encode(), stored.Bytes()))
	})
}
