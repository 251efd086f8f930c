package tiled_test

import (
	"bytes"
	"compress/gzip"
	"compress/zlib"
	"encoding/base64"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"runtime"
	"strings"
	"testing"

	"github.com/klauspost/compress/zstd"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tickwire/tickwire/ecs/prototype"
	"github.com/tickwire/tickwire/kit/tiles"
)

// encoding writes layers in one of Tiled's ways.
type encoding struct{ name, compression string }

var encodings = []encoding{{"", ""}, {"csv", ""}, {"base64", ""}, {"base64", "zlib"}, {"base64", "gzip"}, {"base64", "zstd"}}

type testChunk struct {
	x, y, width int
	gids        []uint32
}

func (e encoding) pack(data []byte) string {
	var packed bytes.Buffer
	var w io.WriteCloser
	var err error
	switch e.compression {
	case "zlib":
		w = zlib.NewWriter(&packed)
	case "gzip":
		w = gzip.NewWriter(&packed)
	case "zstd":
		w, err = zstd.NewWriter(&packed, zstd.WithEncoderConcurrency(1), zstd.WithEncoderLevel(zstd.SpeedFastest), zstd.WithWindowSize(1<<17))
	default:
		return base64.StdEncoding.EncodeToString(data)
	}
	_, writeErr := w.Write(data)
	if err := errors.Join(err, writeErr, w.Close()); err != nil {
		panic(err)
	}
	return base64.StdEncoding.EncodeToString(packed.Bytes())
}

func (e encoding) cells(gids []uint32) string {
	var data []byte
	var numbers, elements []string
	for _, g := range gids {
		data = binary.LittleEndian.AppendUint32(data, g)
		numbers = append(numbers, fmt.Sprint(g))
		elements = append(elements, strings.Replace(fmt.Sprintf(`<tile gid="%d"/>`, g), ` gid="0"`, "", 1))
	}
	switch e.name {
	case "":
		return strings.Join(elements, "\n")
	case "csv":
		return strings.Join(numbers, ",\n")
	}
	return e.pack(data)
}

func (c testChunk) size(format string) string {
	return fmt.Sprintf(format, c.width, len(c.gids)/c.width)
}

func (e encoding) xml(chunks []testChunk, infinite bool) string {
	data := e.cells(chunks[0].gids)
	if infinite {
		data = ""
		for _, c := range chunks {
			data += fmt.Sprintf("<chunk x='%d' y='%d' %s>\n  %s\n </chunk>", c.x, c.y, c.size("width='%d' height='%d'"), e.cells(c.gids))
		}
	}
	return xmlMap(fmt.Sprintf("infinite='%v'", infinite), fmt.Sprintf("<layer %s><data encoding='%s' compression='%s'>\n  %s\n </data></layer>",
		chunks[0].size("width='%d' height='%d'"), e.name, e.compression, data))
}

func (e encoding) json(chunks []testChunk, infinite bool) string {
	var items []string
	for _, c := range chunks {
		data := `"` + e.cells(c.gids) + `"`
		if e.name != "base64" {
			data = "[" + encoding{name: "csv"}.cells(c.gids) + "]"
		}
		items = append(items, fmt.Sprintf(`"x": %d, "y": %d, %s, "data": %s`, c.x, c.y, c.size(`"width": %d, "height": %d`), data))
	}
	content := items[0]
	if infinite {
		content = `"startx": -64, "starty": -64, "chunks": [{` + strings.Join(items, "}, {") + "}]"
	}
	return fmt.Sprintf(`{"infinite": %v, "layers": [{%s, "type": "tilelayer", "encoding": %q, "compression": %q}],
"orientation": "orthogonal", "tilewidth": 8, "tileheight": 8, "tilesets": [{"firstgid": 1}]}`, infinite, content, e.name, e.compression)
}

// randomChunks returns chunks, and a plain map of the gids that they hold.
func randomChunks(r *rand.Rand, infinite bool) ([]testChunk, map[tiles.Cell]uint32) {
	var chunks []testChunk
	want := map[tiles.Cell]uint32{}
	width, height, places := 1+r.IntN(9), 1+r.IntN(9), []int{4}
	if infinite {
		places = r.Perm(9)[:1+r.IntN(4)]
	}
	for _, place := range places {
		c := testChunk{x: (place%3 - 1) * width, y: (place/3 - 1) * height, width: width}
		for y := range height {
			for x := range width {
				var g uint32
				if r.IntN(3) > 0 {
					g = r.Uint32N(8)<<29 | (1 + r.Uint32N(1<<20))
					want[tiles.Cell{X: c.x + x, Y: c.y + y}] = g
				}
				c.gids = append(c.gids, g)
			}
		}
		chunks = append(chunks, c)
	}
	return chunks, want
}

func TestEveryEncoding(t *testing.T) {
	bit := map[bool]uint32{true: 1}
	for seed := range uint64(20) {
		infinite := seed%2 == 0
		chunks, want := randomChunks(rand.New(rand.NewPCG(seed, 0)), infinite)
		for _, e := range encodings {
			for _, text := range []string{e.xml(chunks, infinite), e.json(chunks, infinite)} {
				m, err := readText(text)
				require.NoError(t, err, "seed %d, %v", seed, e)
				got := map[tiles.Cell]uint32{}
				for tile := range m.Layers[0].Tiles() {
					got[tile.Cell] = uint32(tile.ID+1) | bit[tile.FlipHorizontal]<<31 | bit[tile.FlipVertical]<<30 | bit[tile.FlipDiagonal]<<29
				}
				require.Equal(t, want, got, "seed %d, %v", seed, e)
			}
		}
	}
}

func TestOverlappingChunksAreRefused(t *testing.T) {
	_, err := readText(encodings[1].xml([]testChunk{{x: -1, width: 2, gids: []uint32{1, 1}}, {width: 1, gids: []uint32{2}}}, true))
	requireFault(t, err, "cell 0,0", prototype.ErrDuplicate)
}

func TestACompressionBombIsNotUnpacked(t *testing.T) {
	const bombBytes = 32 << 20
	zeros := make([]byte, bombBytes)
	for _, e := range encodings[3:] {
		bomb := e.pack(zeros)
		for side, message := range map[int]string{16: "more tiles than that", 100_000: "limit exceeded", 4096: "holds only"} {
			text := xmlMap("", fmt.Sprintf("<layer width='%d' height='%[1]d'><data encoding='base64' compression='%s'>%s</data></layer>", side, e.compression, bomb))
			var before, after runtime.MemStats
			runtime.ReadMemStats(&before)
			_, err := readText(text)
			runtime.ReadMemStats(&after)
			requireFault(t, err, message, nil)
			if side != 4096 { // which is within the limit, and has to be unpacked
				assert.Less(t, after.TotalAlloc-before.TotalAlloc, uint64(bombBytes/8), e.compression)
			}
		}
	}
}

func TestDamagedDataIsRefused(t *testing.T) {
	for _, e := range encodings[3:] {
		whole := e.pack(bytes.Repeat([]byte{1, 0, 0, 0}, 4))
		data, err := base64.StdEncoding.DecodeString(whole)
		require.NoError(t, err)
		for length := range data {
			cut := base64.StdEncoding.EncodeToString(data[:length])
			_, err := readText(xmlMap("", fmt.Sprintf("<layer width='2' height='2'><data encoding='base64' compression='%s'>%s</data></layer>", e.compression, cut)))
			requireFault(t, err, "can't read 4 tiles", nil)
		}
	}
}
