package prototype

import (
	"bytes"
	"encoding/base64"
	"fmt"
	"reflect"
	"strings"

	"github.com/vmihailenco/msgpack/v5"
	"go.yaml.in/yaml/v3"

	"github.com/tickwire/tickwire/internal/rawpack"
)

// unmarshal hands the text of a scalar, or the bytes of a !!binary one, to a
// type's own method.
func (f *filler) unmarshal(n *node, into func([]byte) error) error {
	if err := f.allocate(n, int64(len(n.value))); err != nil {
		return err
	}
	data, err := scalarBytes(n)
	if err == nil {
		err = into(data)
	}
	if err != nil {
		return f.errorf(n.line(), "cannot read %s: %w", quote(n.value), err)
	}
	return nil
}

func scalarBytes(n *node) ([]byte, error) {
	if n.tag != binaryTag {
		return []byte(n.value), nil
	}
	data, err := base64.StdEncoding.DecodeString(strings.Join(strings.Fields(n.value), ""))
	if err != nil {
		return nil, fmt.Errorf("reading !!binary: %w", err)
	}
	return data, nil
}

// throughMsgpack fills a struct that only its own MessagePack decoder can reach
// into.
func (f *filler) throughMsgpack(n *node, v reflect.Value) error {
	var data bytes.Buffer
	if err := f.transcode(n, msgpack.NewEncoder(&data)); err != nil {
		return err
	}
	// The encoder made these bytes, but the file chose those of each timestamp.
	codec := rawpack.Codec{Type: v.Type(), Decode: func(data []byte, target reflect.Value) error {
		return msgpack.Unmarshal(data, target.Interface())
	}}
	safe, err := codec.Safe(data.Bytes())
	if err != nil {
		return f.errorf(n.line(), "cannot read a %s: %w", v.Type(), err)
	}
	if err := f.allocate(n, new(rawpack.Estimator).DecodedBytes(safe, v.Type())); err != nil {
		return err
	}
	target, err := rawpack.Decode(safe, codec.Type, codec.Decode)
	if err != nil {
		return f.errorf(n.line(), "cannot read a %s: %w", v.Type(), err)
	}
	v.Set(target.Elem())
	return nil
}

func (f *filler) transcode(n *node, out *msgpack.Encoder) error {
	if err := f.spend(n); err != nil {
		return err
	}
	var err error
	switch n.kind {
	case listNode:
		err = out.EncodeArrayLen(len(n.content))
	case mappingNode:
		err = out.EncodeMapLen(len(n.content) / 2)
	default:
		var guessed any // with no field to go by, YAML's own rules give the type
		scalar := yaml.Node{Kind: yaml.ScalarNode, Tag: n.tag.String(), Value: n.value}
		err = scalar.Decode(&guessed)
		if err == nil {
			err = out.Encode(guessed)
		}
	}
	if err != nil {
		return f.errorf(n.line(), "cannot read %s: %w", quote(n.value), err)
	}
	for _, child := range n.content {
		if err := f.transcode(child, out); err != nil {
			return err
		}
	}
	return nil
}
