package tiled

import (
	"bytes"
	"compress/gzip"
	"compress/zlib"
	"encoding/base64"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"strconv"
	"strings"

	"github.com/klauspost/compress/zstd"

	"github.com/tickwire/tickwire/ecs/prototype"
)

const gidBytes = 4

// errTooLong is data that holds more than its layer has room for. Unpacking stops there, which is what defeats a compression bomb.
var errTooLong = errors.New("the data holds more tiles than that")

// readCells returns exactly count gids from the text of data. The attributes of format say how they are written.
func readCells(format, data *node, count int) []gid {
	var gids []gid
	var err error
	switch encoding, compression := format.string("encoding"), format.string("compression"); {
	case data.kind == cellsNode, compression == "" && (encoding == "" || encoding == "csv"):
		gids, err = parseCSV(data.text, count)
	case encoding == "base64":
		gids, err = data.file.parseBase64(data.text, compression, count)
	default:
		err = fmt.Errorf("%w encoding %.64q with compression %.64q", prototype.ErrUnknown, encoding, compression)
	}
	if err == nil && len(gids) < count {
		err = fmt.Errorf("the data holds only %d", len(gids))
	}
	if err != nil {
		data.failf("can't read %d tiles: %w", count, err)
		return nil
	}
	return gids
}

func parseCSV(text string, count int) ([]gid, error) {
	text = strings.TrimSuffix(strings.TrimSpace(text), ",")
	if text == "" {
		return nil, nil
	}
	gids := make([]gid, 0, min(count, len(text)))
	for cell := range strings.SplitSeq(text, ",") {
		// A script that makes maps may write every number as a float.
		g, err := strconv.ParseUint(strings.TrimSuffix(strings.TrimSpace(cell), ".0"), 10, 32)
		if err != nil {
			return nil, fmt.Errorf("tile %d is %.64q, and not a whole number that fits 32 bits without a sign", len(gids)+1, strings.TrimSpace(cell))
		}
		if len(gids) == count {
			return nil, errTooLong
		}
		gids = append(gids, gid(g))
	}
	return gids, nil
}

func (r *reader) parseBase64(text, compression string, count int) ([]gid, error) {
	// The decoder passes over line ends itself.
	data, err := base64.StdEncoding.DecodeString(strings.ReplaceAll(strings.ReplaceAll(text, " ", ""), "\t", ""))
	if err != nil {
		return nil, err
	}
	data, err = r.unpack(data, compression, count*gidBytes)
	if err != nil {
		return nil, err
	}
	if len(data) > count*gidBytes {
		return nil, errTooLong
	}
	gids := make([]gid, len(data)/gidBytes)
	for i := range gids {
		gids[i] = gid(binary.LittleEndian.Uint32(data[i*gidBytes:]))
	}
	return gids, nil
}

// unpack stops soon after the output has passed most bytes.
func (r *reader) unpack(data []byte, compression string, most int) ([]byte, error) {
	var unpacker io.Reader
	var err error
	switch compression {
	case "":
		return data, nil
	case "zstd":
		return r.unpackZstd(data, most)
	case "zlib":
		unpacker, err = zlib.NewReader(bytes.NewReader(data))
	case "gzip":
		unpacker, err = gzip.NewReader(bytes.NewReader(data))
	default:
		err = fmt.Errorf("%w compression %.64q; the choices are zlib, gzip, zstd", prototype.ErrUnknown, compression)
	}
	if err != nil {
		return nil, err
	}
	return io.ReadAll(io.LimitReader(unpacker, int64(most)+1))
}

func (r *reader) unpackZstd(data []byte, most int) ([]byte, error) {
	if r.zstd == nil {
		// Used only through DecodeAll, the decoder starts no goroutine and needs no closing.
		decoder, err := zstd.NewReader(nil, zstd.WithDecoderConcurrency(1), zstd.WithDecodeAllCapLimit(true))
		if err != nil {
			return nil, err
		}
		r.zstd = decoder
	}
	data, err := r.zstd.DecodeAll(data, make([]byte, 0, most))
	if errors.Is(err, zstd.ErrDecoderSizeExceeded) {
		return nil, errTooLong
	}
	return data, err
}
