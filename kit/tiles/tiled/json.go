package tiled

import (
	"encoding/json"
	"errors"
	"io"
	"strconv"
	"strings"

	"github.com/tickwire/tickwire/ecs/prototype"
)

// jsonParser turns the text of a file into nodes.
type jsonParser struct {
	file    *file
	decoder *json.Decoder
	text    string
	counted int // how much of the text has been searched for line ends
	line    int
}

func (f *file) parseJSON(text string) (*node, error) {
	p := &jsonParser{file: f, decoder: json.NewDecoder(strings.NewReader(text)), text: text, line: 1}
	p.decoder.UseNumber()
	root, err := p.value("", 1, false)
	if err != nil {
		return nil, err
	}
	if _, err := p.decoder.Token(); !errors.Is(err, io.EOF) {
		return nil, p.place().Errorf("invalid JSON: there is more after the closing brace")
	}
	return root, nil
}

// place returns the line that the decoder has reached.
func (p *jsonParser) place() prototype.Place {
	offset := max(int(p.decoder.InputOffset()), p.counted)
	p.line += strings.Count(p.text[p.counted:offset], "\n")
	p.counted = offset
	return prototype.Place{File: p.file.name, Line: p.line}
}

func (p *jsonParser) fault(err error) error {
	if errors.Is(err, io.EOF) {
		err = io.ErrUnexpectedEOF
	}
	return p.place().Errorf("invalid JSON: %w", err)
}

// value reads the next value, and returns nil for null. Inside the value of a property, keys are the user's and have no meaning here.
func (p *jsonParser) value(name string, depth int, inProperty bool) (*node, error) {
	if name == "data" && !inProperty {
		return p.cells()
	}
	token, err := p.decoder.Token()
	if err != nil {
		return nil, p.fault(err)
	}
	n := &node{file: p.file, name: name, line: int32(p.place().Line)}
	if err := p.file.admit(n.place(), 1, depth); err != nil {
		return nil, err
	}
	switch t := token.(type) {
	case string:
		n.text = t
	case json.Number:
		n.text, n.kind = string(t), numberNode
	case bool:
		n.text, n.kind = strconv.FormatBool(t), boolNode
	case json.Delim:
		n.kind = listNode
		if t == '{' {
			n.kind = recordNode
		}
		return n, p.content(n, depth, inProperty || name == "value")
	default:
		return nil, nil
	}
	return n, nil
}

// content reads what is inside a list or an object, and its closing bracket.
func (p *jsonParser) content(n *node, depth int, inProperty bool) error {
	for p.decoder.More() {
		var key string
		if n.kind == recordNode {
			token, err := p.decoder.Token()
			if err != nil {
				return p.fault(err)
			}
			key, _ = token.(string) // the decoder allows no other key
		}
		child, err := p.value(key, depth+1, inProperty)
		if err != nil {
			return err
		}
		if child != nil {
			n.children = append(n.children, child)
		}
	}
	if _, err := p.decoder.Token(); err != nil {
		return p.fault(err)
	}
	return nil
}

// cells reads the tiles of a layer without making a node for each.
func (p *jsonParser) cells() (*node, error) {
	n := &node{file: p.file, name: "data", line: int32(p.place().Line)}
	var raw json.RawMessage
	if err := p.decoder.Decode(&raw); err != nil {
		return nil, p.fault(err)
	}
	if raw[0] == '[' {
		n.text, n.kind = string(raw[1:len(raw)-1]), cellsNode
	} else if json.Unmarshal(raw, &n.text) != nil {
		return nil, n.place().Errorf("data: expected a list of tiles, or base64")
	}
	return n, p.file.admit(n.place(), 1, 0)
}
