package schema

import (
	"slices"
	"strconv"
	"strings"
)

// A Shape is a wire type, parsed from the text that the generator writes for it:
//
//	float64(quant=0.01)   string(max=64)   binary(netip.Addr)   bytes[4]
//	*T   []T   [3]T   map[K]V   {Name T; Name T}   #0=T, which names a recursive type that #0 then stands for
type Shape struct {
	// Step is what a float is rounded to, or zero.
	Step float64
	// Parts are the shapes within this one: an element, a map's key and value, or a struct's members.
	Parts []Shape
}

// ParseShape parses a field's shape. What it does not understand is a shape with no parts, as for a type that marshals itself.
func ParseShape(text string) Shape {
	p := shapeParser{text}
	return p.shape()
}

// Quantised reports whether the wire rounds any float of the shape.
func (s Shape) Quantised() bool { return s.Step != 0 || slices.ContainsFunc(s.Parts, Shape.Quantised) }

type shapeParser struct{ rest string }

// accept consumes a prefix, if it comes next.
func (p *shapeParser) accept(prefix string) (found bool) {
	p.rest, found = strings.CutPrefix(p.rest, prefix)
	return found
}

// until consumes and returns the text up to any of the delimiters.
func (p *shapeParser) until(delimiters string) string {
	end := strings.IndexAny(p.rest, delimiters)
	if end < 0 {
		end = len(p.rest)
	}
	text := p.rest[:end]
	p.rest = p.rest[end:]
	return text
}

func (p *shapeParser) shape() Shape {
	var s Shape
	switch {
	case p.accept("#"):
		p.until("=(;]}")
		if p.accept("=") {
			return p.shape()
		}
	case p.accept("*"):
		s.Parts = []Shape{p.shape()}
	case p.accept("map["):
		key := p.shape()
		p.accept("]")
		s.Parts = []Shape{key, p.shape()}
	case p.accept("["):
		p.until("]")
		p.accept("]")
		s.Parts = []Shape{p.shape()}
	case p.accept("{"):
		s.Parts = p.members()
	case p.accept("bytes["):
		p.until("]")
		p.accept("]")
	default:
		p.until("(;]}")
	}
	for p.accept("(") {
		if step, ok := strings.CutPrefix(p.parenthesised(), "quant="); ok {
			s.Step, _ = strconv.ParseFloat(step, 64) // what is not a number is no step
		}
	}
	return s
}

func (p *shapeParser) members() (members []Shape) {
	for more := !p.accept("}"); more; {
		p.until(" ") // the member's name
		p.accept(" ")
		members = append(members, p.shape())
		more = p.accept("; ")
		if !more {
			p.accept("}")
		}
	}
	return members
}

// parenthesised consumes and returns the text up to the parenthesis that closes one that was just consumed.
func (p *shapeParser) parenthesised() string {
	text := p.rest
	for depth := 1; p.rest != ""; {
		p.until("()")
		if p.accept("(") {
			depth++
		} else if p.accept(")") {
			depth--
		}
		if depth == 0 {
			return text[:len(text)-len(p.rest)-1]
		}
	}
	return text
}
