package prototype

import (
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strconv"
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
	angleColumn // the only optional one
	columnCount
)

func (c column) String() string {
	return [columnCount]string{"uid", "proto", "parent", "x", "y", "angle"}[c]
}

// header is a line of the file, read as if it were the header.
type header struct {
	line      int
	separator rune
	place     map[column]int
	width     int    // up to the last cell that has a name
	repeated  string // a column that is named twice
}

func (h header) missing() []string {
	var names []string
	for c := range angleColumn {
		if _, ok := h.place[c]; !ok {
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
	cells, err := newCSVReader(strings.TrimPrefix(text, "#"), separator).Read()
	if err != nil {
		return h // a title, or another separator
	}
	for i, cell := range cells {
		cell = strings.TrimSpace(cell)
		if cell != "" {
			h.width = i + 1
		}
		for c := range columnCount {
			if !strings.EqualFold(cell, c.String()) {
				continue
			}
			if _, again := h.place[c]; again {
				h.repeated = c.String()
			}
			h.place[c] = i
		}
	}
	return h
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

func (s source) readCSVRows(text string) ([]Row, error) {
	h, body, err := s.findHeader(text)
	if err != nil {
		return nil, err
	}
	t := table{header: h, grouped: regexp.MustCompile(`^[^\d.,]?[1-9]\d{0,2}[.,]\d{3}$`)}
	if h.startsWithNumber() {
		body = blankComments(body)
	}
	r := newCSVReader(body, h.separator)
	var rows []Row
	for {
		cells, err := r.Read()
		if errors.Is(err, io.EOF) {
			break
		}
		if bad, ok := errors.AsType[*csv.ParseError](err); ok {
			return nil, s.errorf(h.line+bad.StartLine, "%w", bad.Err)
		} else if err != nil {
			return nil, s.errorf(0, "%w", err)
		}
		if cells = trimCells(cells); len(cells) == 0 || len(cells) == 1 && strings.HasPrefix(cells[0], "#") {
			continue
		}
		line, _ := r.FieldPos(0)
		row, err := t.row(cells, h.line+line)
		if err != nil {
			return nil, s.errorf(row.Line, "%w", err)
		}
		rows = append(rows, row)
	}
	if t.first.text != "" && !t.settled {
		return nil, s.errorf(t.first.line, "%s could be a fraction or thousands; write it as %s0 or as %s",
			quote(t.first.text), t.first.text, strings.Replace(t.first.text, string(t.mark), "", 1))
	}
	return rows, nil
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

// blankComments empties the lines that start with "# ", whatever they hold, except
// inside a quoted cell. The space tells them from a spreadsheet's #REF! in a row.
func blankComments(text string) string {
	var kept strings.Builder
	quoted := false
	for line := range strings.Lines(text) {
		if !quoted && strings.HasPrefix(line, "# ") {
			line = "\n"
		}
		quoted = quoted != (strings.Count(line, `"`)%2 == 1)
		kept.WriteString(line)
	}
	return kept.String()
}

// trimCells drops the space round each cell, and the empty cells at the end.
func trimCells(cells []string) []string {
	width := 0
	for i := range cells {
		if cells[i] = strings.TrimSpace(cells[i]); cells[i] != "" {
			width = i + 1
		}
	}
	return cells[:width]
}

// table turns cells into rows. A file keeps to one decimal mark, since
// otherwise one of the two is separating thousands.
type table struct {
	header
	grouped *regexp.Regexp // 1,234 and 1.234, which do not show what their mark means

	mark    byte // '.' or ',' once a number has had one
	settled bool // the mark is known to be a decimal mark
	first   struct {
		text string
		line int
	}
}

func (t *table) row(cells []string, line int) (Row, error) {
	row := Row{Line: line}
	if len(cells) > t.width {
		return row, fmt.Errorf("the row has %d cells but the header has %d; quote any value that holds %q",
			len(cells), t.width, t.separator)
	}
	cell := func(c column) string {
		if i, ok := t.place[c]; ok && i < len(cells) {
			return cells[i]
		}
		return ""
	}

	var errs [columnCount]error
	row.Proto = strings.Clone(cell(protoColumn)) // or the name would keep its whole line alive
	row.UID, errs[uidColumn] = parseUID(uidColumn, cell(uidColumn))
	if text := cell(parentColumn); text != "" {
		row.Parent, errs[parentColumn] = parseUID(parentColumn, text)
	}
	row.Pos.X, errs[xColumn] = t.number(xColumn, cell(xColumn), line)
	row.Pos.Y, errs[yColumn] = t.number(yColumn, cell(yColumn), line)
	if text := cell(angleColumn); text != "" {
		row.Angle, errs[angleColumn] = t.number(angleColumn, text, line)
	}
	if i := slices.IndexFunc(errs[:], func(err error) bool { return err != nil }); i >= 0 {
		return row, errs[i]
	}
	return row, nil
}

func parseUID(c column, text string) (UID, error) {
	if text == "" {
		return 0, fmt.Errorf("%s is empty", c)
	}
	uid, err := strconv.ParseUint(wholeDigits(strings.Replace(text, ",", ".", 1)), 10, 64)
	if err != nil {
		return 0, fmt.Errorf("%s is %s; expected a whole number in plain digits, such as 1234", c, quote(text))
	}
	return UID(uid), nil
}

func (t *table) number(c column, text string, line int) (float64, error) {
	if text == "" {
		return 0, fmt.Errorf("%s is empty", c)
	}
	value, ok := parseDecimal(strings.Replace(text, ",", ".", 1), 64)
	if !ok {
		return 0, fmt.Errorf("%s is %s; expected a finite number with no thousands separator, such as -1234.5", c, quote(text))
	}
	i := strings.IndexAny(text, ".,")
	if i < 0 {
		return value, nil
	}
	if t.mark == 0 {
		t.mark, t.first.text, t.first.line = text[i], text, line
		// Spreadsheets turn to semicolons exactly where the comma is the decimal mark.
		t.settled = (t.mark == ',') == (t.separator == ';')
	}
	if text[i] != t.mark {
		return 0, fmt.Errorf("%s is %s but line %d has %s; keep to one decimal mark, with no thousands separator",
			c, quote(text), t.first.line, quote(t.first.text))
	}
	t.settled = t.settled || !t.grouped.MatchString(text)
	return value, nil
}
