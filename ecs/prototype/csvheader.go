package prototype

import (
	"encoding/csv"
	"fmt"
	"maps"
	"slices"
	"strings"
)

// A column is one of the CSV map's, wherever the file puts it.
type column int

const (
	uidColumn column = iota
	protoColumn
	parentColumn
	xColumn
	yColumn
	angleColumn // this and the rest are optional
	zColumn
	qxColumn
	qyColumn
	qzColumn
	qwColumn
	axisXColumn
	axisYColumn
	axisZColumn
	columnCount
)

func (c column) String() string {
	return [columnCount]string{"uid", "proto", "parent", "x", "y", "angle", "z", "qx", "qy", "qz", "qw", "axis_x", "axis_y", "axis_z"}[c]
}

// header is a line of the file, read as if it were the header.
type header struct {
	line      int
	separator rune
	place     map[column]int
	names     []string  // up to the last cell that has one
	repeated  string    // a column that is named twice
	unit      angleUnit // of the angle column
	loneZ     *int      // the place of a column z that has no columns of a rotation beside it
}

func (h header) has(c column) bool {
	_, ok := h.place[c]
	return ok
}

// cell returns a row's text in a column, which is empty if either lacks it.
func (h header) cell(cells []string, c column) string {
	if i, ok := h.place[c]; ok && i < len(cells) {
		return cells[i]
	}
	return ""
}

func (h header) missing() []string {
	var names []string
	for c := range angleColumn {
		if !h.has(c) {
			names = append(names, c.String())
		}
	}
	return names
}

func newCSVReader(text string, separator rune) *csv.Reader {
	r := csv.NewReader(strings.NewReader(text))
	r.Comma = separator
	r.FieldsPerRecord = -1
	r.ReuseRecord = true
	r.TrimLeadingSpace = separator != '\t' // it would swallow empty cells between tabs
	return r
}

func parseHeader(text string, line int, separator rune) header {
	h := header{line: line, separator: separator, place: map[column]int{}}
	text = trimRow(strings.TrimPrefix(text, "#"), separator)
	if strings.Count(text, string(separator)) >= maxColumns {
		return h
	}
	cells, err := newCSVReader(text, separator).Read()
	if err != nil {
		return h // a title, or another separator
	}
	h.names = trimCells(cells)
	for i, cell := range h.names {
		for c := range angleColumn + 1 {
			if !strings.EqualFold(cell, c.String()) {
				continue
			}
			if _, again := h.place[c]; again {
				h.repeated = c.String()
			}
			h.place[c] = i
		}
	}
	if !h.hasPlainAngle() {
		h.findAngle()
	}
	return h
}

// hasPlainAngle reports whether a column is called just "angle".
func (h header) hasPlainAngle() bool {
	i, ok := h.place[angleColumn]
	return ok && strings.EqualFold(h.names[i], angleColumn.String())
}

// findAngle takes the first column that has one of the angle's other names.
func (h *header) findAngle() {
	for i, name := range h.names {
		if unit, ok := parseAngleName(name); ok {
			h.place[angleColumn], h.unit = i, unit
			return
		}
	}
}

// unused describes the columns that are not read, or returns "" if there are none.
func (h header) unused() string {
	const most = 20
	used := slices.Collect(maps.Values(h.place))
	var names []string
	for i, name := range h.names {
		switch {
		case slices.Contains(used, i):
		case len(names) == most:
			return fmt.Sprintf("%s and %d more", strings.Join(names, ", "), len(h.names)-len(used)-most)
		case name == "":
			names = append(names, fmt.Sprintf("number %d, which has no name", i+1))
		default:
			names = append(names, quote(name))
		}
	}
	return strings.Join(names, ", ")
}

// findHeader returns the first line that names the columns, and the text after it.
func (s source) findHeader(text string) (header, string, error) {
	var best header
	for line := 1; line <= MaxTitleLines+1 && text != ""; line++ {
		var candidate string
		candidate, text, _ = strings.Cut(text, "\n")
		for _, separator := range ",;\t|" {
			h := parseHeader(candidate, line, separator)
			if len(h.missing()) == 0 {
				h.findSpace()
				if h.repeated != "" {
					return h, "", s.errorf(line, "%w column %s", ErrDuplicate, h.repeated)
				}
				return h, text, nil
			}
			if len(h.place) > len(best.place) {
				best = h
			}
		}
	}
	const wanted = "a CSV map has the columns uid, proto, parent, x and y"
	if len(best.place) < 2 {
		return best, "", s.errorf(0, "found no header: %s", wanted)
	}
	return best, "", s.errorf(best.line, "the header lacks %s: %s", strings.Join(best.missing(), " and "), wanted)
}

// startsWithNumber reports whether a row's first cell is a number, so that no row can look like a comment.
func (h header) startsWithNumber() bool {
	for c, i := range h.place {
		if i == 0 {
			return c != protoColumn
		}
	}
	return false
}
