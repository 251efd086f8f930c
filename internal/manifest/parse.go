package manifest

import (
	"fmt"
	"math"
	"strconv"
	"strings"
)

// Limits on a shape.
const (
	// maxShapeBytes bounds its text.
	maxShapeBytes = 256 << 10
	// maxShapeDepth bounds how deep its text nests. The generator stops at half of that.
	maxShapeDepth = 128
	// maxValues bounds the values that the smallest value of any of its parts holds, each byte of a ByteArray counted as one.
	maxValues = 1 << 21
	// maxLimitedPointers bounds the pointers that a max reaches through, each of which is copied for it.
	maxLimitedPointers = 8
)

// ParseShape parses the text that the generator writes for a wire type:
//
//	field  = type [ "(max=" N ")" ]
//	type   = "bool" | "int8" … "int64" | "uint8" … "uint64" | "complex64" | "complex128"
//	       | ( "float32" | "float64" ) [ "(quant=" STEP ")" ]
//	       | "string" | "bytes" | "bytes[" N "]" | "entity" | "time"
//	       | ( "msgpack-coder" | "msgpack" | "binary" | "text" ) "(" GO-TYPE ")"
//	       | "[" N "]" type | "[]" type | "map[" type "]" type | "*" type
//	       | "{" [ NAME " " field { "; " NAME " " field } ] "}"
//	       | "#" N "=" type | "#" N
//
// "#0=" names a recursive type, which "#0" then stands for. A max reaches through pointers.
func ParseShape(text string) (*Shape, error) {
	if len(text) > maxShapeBytes {
		return nil, fmt.Errorf("%w: a shape takes %d bytes, and the limit is %d", ErrInvalid, len(text), maxShapeBytes)
	}
	p := parser{rest: text}
	s := p.field()
	if p.rest != "" {
		p.fail("the end")
	}
	if p.problem == "" {
		p.applyLimits()
		p.checkSizes(s)
	}
	if p.problem != "" {
		return nil, fmt.Errorf("%w: the shape %.100q %s", ErrInvalid, text, p.problem)
	}
	return s, nil
}

type parser struct {
	rest    string
	problem string
	depth   int
	labels  []*Shape
	// limited lists the fields that have a max. Each is a copy of its type, which may be
	// a recursive one that is not yet complete, so they are filled in at the end.
	limited []limitedField
}

type limitedField struct {
	field, of *Shape
	max       int
}

// refuse keeps the first problem, and drops the input so that every loop ends.
func (p *parser) refuse(problem string) {
	if p.problem == "" {
		p.problem = problem
	}
	p.rest = ""
}

func (p *parser) fail(want string) {
	if p.problem == "" {
		p.refuse(fmt.Sprintf("has %.20q in place of %s", p.rest, want))
	}
}

// accept consumes a prefix, if it comes next.
func (p *parser) accept(prefix string) (found bool) {
	p.rest, found = strings.CutPrefix(p.rest, prefix)
	return found
}

func (p *parser) expect(prefix string) {
	if !p.accept(prefix) {
		p.fail(strconv.Quote(prefix))
	}
}

// until consumes and returns the text up to any of the delimiters.
func (p *parser) until(delimiters string) string {
	end := strings.IndexAny(p.rest, delimiters)
	if end < 0 {
		end = len(p.rest)
	}
	text := p.rest[:end]
	p.rest = p.rest[end:]
	return text
}

func (p *parser) number() int {
	n, err := strconv.ParseUint(p.until("=();]}"), 10, 63)
	if err != nil {
		p.fail("a number")
	}
	return int(min(n, math.MaxInt32))
}

func (p *parser) field() *Shape {
	s := p.shape()
	if !p.accept("(max=") {
		return s
	}
	limited := limitedField{&Shape{}, s, p.number()}
	p.expect(")")
	p.limited = append(p.limited, limited)
	return limited.field
}

func (p *parser) shape() *Shape {
	s := &Shape{}
	if p.accept("#") {
		label := p.number()
		defines := p.accept("=")
		switch {
		case !defines && label < len(p.labels):
			return p.labels[label]
		case !defines || label != len(p.labels):
			p.refuse("has a label out of turn")
		}
		p.labels = append(p.labels, s)
	}
	if p.depth == maxShapeDepth {
		p.refuse(fmt.Sprintf("is nested more than %d deep", maxShapeDepth))
		return s
	}
	p.depth++
	p.fill(s)
	p.depth--
	return s
}

func (p *parser) fill(s *Shape) {
	switch {
	case p.accept("*"):
		s.Kind, s.Elem = Pointer, p.shape()
	case p.accept("map["):
		s.Kind, s.Key = Map, p.shape()
		p.expect("]")
		s.Elem = p.shape()
	case p.accept("[]"):
		s.Kind, s.Elem = Slice, p.shape()
	case p.accept("["):
		s.Kind, s.Len = Array, p.number()
		p.expect("]")
		s.Elem = p.shape()
	case p.accept("bytes["):
		s.Kind, s.Elem, s.Len = ByteArray, byteShape(), p.number()
		p.expect("]")
	case p.accept("{"):
		s.Kind, s.Members = Struct, p.members()
	default:
		p.fillNamed(s)
	}
}

func byteShape() *Shape { return &Shape{Kind: Uint, Name: "uint8", Bits: 8} }

func (p *parser) members() (members []Member) {
	if p.accept("}") {
		return nil
	}
	for more := true; more; more = p.accept("; ") {
		name := p.until(" ")
		p.expect(" ")
		members = append(members, Member{name, p.field()})
	}
	p.expect("}")
	if len(placesByName(members)) != len(members) {
		p.refuse("has two fields of one name")
	}
	return members
}

func (p *parser) fillNamed(s *Shape) {
	start := p.rest
	s.Name = p.until("(;]}")
	switch s.Name {
	case "bool":
		s.Kind = Bool
	case "int8", "int16", "int32", "int64":
		s.Kind = Int
	case "uint8", "uint16", "uint32", "uint64":
		s.Kind = Uint
	case "float32", "float64":
		s.Kind, s.Step = Float, p.step()
	case "complex64", "complex128":
		s.Kind = Complex
	case "string":
		s.Kind = String
	case "bytes":
		s.Kind, s.Elem = Bytes, byteShape()
	case "entity":
		s.Kind = Entity
	case "time":
		s.Kind = Time
	case "msgpack-coder", "msgpack", "binary", "text":
		p.skipGoType()
		s.Kind, s.Name = Custom, start[:len(start)-len(p.rest)]
		return
	default:
		p.rest = start
		p.fail("a type")
	}
	if digits := strings.IndexAny(s.Name, "1368"); digits >= 0 {
		s.Bits, _ = strconv.Atoi(s.Name[digits:]) // the names above end in a number
	}
}

func (p *parser) step() float64 {
	if !p.accept("(quant=") {
		return 0
	}
	step, err := strconv.ParseFloat(p.until(")"), 64)
	if err != nil || !(step > 0) || math.IsInf(step, 0) {
		p.refuse("has a quant that is not a positive number")
	}
	p.expect(")")
	return step
}

// skipGoType consumes a name in parentheses, which may hold further pairs of them.
func (p *parser) skipGoType() {
	p.expect("(")
	for open := 1; open > 0 && p.problem == ""; {
		p.until("()")
		if p.accept("(") {
			open++
		} else {
			p.expect(")")
			open--
		}
	}
}

func (p *parser) applyLimits() {
	for _, l := range p.limited {
		s := l.field
		*s = *l.of
		for depth := 0; s.Kind == Pointer && depth < maxLimitedPointers; depth++ {
			s.Elem = new(*s.Elem)
			s = s.Elem
		}
		if s.Kind != String && s.Kind != Bytes && s.Kind != Slice && s.Kind != Map {
			p.refuse("has a max on what has no length")
			return
		}
		s.Max = l.max
	}
}

// checkSizes refuses a shape of which some part has no value of a bounded size, such as a struct that holds itself.
func (p *parser) checkSizes(root *Shape) {
	sizes := map[*Shape]int64{}
	if root.Contains(func(s *Shape) bool { return leastValues(s, sizes) > maxValues }) {
		p.refuse(fmt.Sprintf("holds more than %d values", maxValues))
	}
}

func leastValues(s *Shape, known map[*Shape]int64) int64 {
	if s.Kind != Array && s.Kind != Struct {
		return 1 + int64(s.Len)
	}
	if n, ok := known[s]; ok {
		return n
	}
	known[s] = maxValues + 1 // which stands if it is found within itself
	n := int64(1)
	if s.Kind == Array {
		n += int64(s.Len) * leastValues(s.Elem, known)
	}
	for _, m := range s.Members {
		n += leastValues(m.Shape, known)
	}
	known[s] = min(n, maxValues+1)
	return known[s]
}
