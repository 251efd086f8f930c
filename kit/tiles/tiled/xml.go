package tiled

import (
	"cmp"
	"encoding/xml"
	"errors"
	"io"
	"strings"

	"github.com/tickwire/tickwire/ecs/prototype"
)

// xmlParser turns the text of a file into nodes.
type xmlParser struct {
	file    *file
	decoder *xml.Decoder
}

func (f *file) parseXML(text string) (*node, error) {
	p := xmlParser{f, xml.NewDecoder(strings.NewReader(text))}
	// The text is UTF-8 by now, whatever its first line says.
	p.decoder.CharsetReader = func(_ string, r io.Reader) (io.Reader, error) { return r, nil }
	document := &node{file: f}
	if err := p.content(document, 0); err != nil {
		return nil, err
	}
	if len(document.children) != 1 || strings.TrimSpace(document.text) != "" {
		return nil, prototype.Place{File: f.name}.Errorf("invalid XML: expected one element, with nothing before or after it")
	}
	return document.children[0], nil
}

// content reads what is inside an element, up to its end. The tile elements of a layer become a list of numbers in its text.
func (p xmlParser) content(n *node, depth int) error {
	var text, cells strings.Builder
	for {
		line, _ := p.decoder.InputPos()
		token, err := p.decoder.Token()
		if errors.Is(err, io.EOF) {
			token, err = xml.EndElement{}, nil // the decoder has checked that no element is open
		}
		if err != nil {
			return p.fault(err)
		}
		switch t := token.(type) {
		case xml.CharData:
			text.Write(t)
		case xml.EndElement:
			n.text = text.String()
			if cells.Len() > 0 {
				n.text = cells.String() + n.text
			}
			return nil
		case xml.StartElement:
			if t.Name.Local == "tile" && (n.name == "data" || n.name == "chunk") {
				err = p.cell(t, &cells)
			} else {
				err = p.element(t, n, line, depth+1)
			}
			if err != nil {
				return err
			}
		}
	}
}

func (p xmlParser) element(start xml.StartElement, parent *node, line, depth int) error {
	n := &node{file: p.file, name: start.Name.Local, line: int32(line), kind: recordNode}
	if err := p.file.admit(n.place(), 1+len(start.Attr), depth); err != nil {
		return err
	}
	for _, attribute := range start.Attr {
		if attribute.Name.Space == "" {
			n.children = append(n.children, &node{file: p.file, name: attribute.Name.Local, text: attribute.Value, line: n.line})
		}
	}
	parent.children = append(parent.children, n)
	return p.content(n, depth)
}

func (p xmlParser) cell(start xml.StartElement, cells *strings.Builder) error {
	gid := "0"
	for _, attribute := range start.Attr {
		if attribute.Name.Local == "gid" {
			gid = attribute.Value
		}
	}
	if cells.Len() > 0 {
		cells.WriteByte(',')
	}
	cells.WriteString(cmp.Or(gid, "0"))
	for {
		token, err := p.decoder.Token()
		if err != nil {
			return p.fault(err)
		}
		switch token.(type) {
		case xml.EndElement:
			return nil
		case xml.StartElement:
			return p.fault(errors.New("the tile of a layer holds another element"))
		}
	}
}

func (p xmlParser) fault(err error) error {
	line, _ := p.decoder.InputPos()
	message := err.Error()
	if syntax, ok := errors.AsType[*xml.SyntaxError](err); ok {
		message = syntax.Msg
	}
	return prototype.Place{File: p.file.name, Line: line}.Errorf("invalid XML: %.200s", message)
}
