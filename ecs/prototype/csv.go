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
	"unicode"

	"github.com/tickwire/tickwire/ecs"
)

func (s source) readCSVRows(text string) ([]Row, []*Error, error) {
	h, body, err := s.findHeader(text)
	if err != nil {
		return nil, nil, err
	}
	body, err = s.tidy(body, h)
	if err != nil {
		return nil, nil, err
	}
	var warnings []*Error
	warn := func(line int, format string, args ...any) {
		warnings = append(warnings, &Error{File: string(s), Line: line, Err: fmt.Errorf(format, args...)})
	}

	t := newTable(h)
	rows, err := s.readTable(t, body)
	at, hasAngle := h.place[angleColumn]
	if fault, ok := errors.AsType[*Error](err); ok && hasAngle && !h.hasPlainAngle() && !h.has(zColumn) {
		// A column that is called "rotation" may hold something else, such as "north".
		delete(h.place, angleColumn)
		t = newTable(h)
		rows, err = s.readTable(t, body)
		warn(fault.Line, "the column %s is not read as the angle: %w", quote(h.names[at]), fault.Err)
	}
	if err != nil {
		return nil, nil, err
	}
	if doubt := t.settleAngles(rows); doubt != "" {
		warn(h.line, "the column %s %s", quote(h.names[at]), doubt)
	}
	t.turnInSpace(rows)
	if names := h.unused(); names != "" {
		warn(h.line, "columns that are not used: %s%s", names, h.loneZAdvice())
	}
	return rows, warnings, nil
}

func (s source) readTable(t *table, body string) ([]Row, error) {
	h := t.header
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
		cells = trimCells(cells)
		if len(cells) == 0 || len(cells) == 1 && strings.HasPrefix(cells[0], "#") {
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

// tidy prepares the rows for the CSV reader, which takes some 90 bytes for each cell of a row. It
// drops the empty cells at the end of each, and refuses a row that is still too wide.
//
// It also empties the lines that start with "# ", whatever they hold, except inside a quoted
// cell. The space tells them from a spreadsheet's #REF! in a row.
func (s source) tidy(body string, h header) (string, error) {
	var kept strings.Builder
	kept.Grow(len(body) + 1)
	hasComments, separator := h.startsWithNumber(), byte(h.separator)
	number, cells, quoted := h.line, 0, false
	for line := range strings.Lines(body) {
		number++
		if !quoted {
			cells = 1
			if hasComments && strings.HasPrefix(line, "# ") {
				line = ""
			}
		}
		endsRow := quoted == (strings.Count(line, `"`)%2 == 1)
		if endsRow {
			line = trimRow(line, h.separator)
		}
		for i := range len(line) {
			if line[i] == '"' {
				quoted = !quoted
			} else if line[i] == separator && !quoted {
				cells++
			}
		}
		if cells > maxColumns {
			return "", s.errorf(number, "%w: the row has more than %d cells", ErrLimit, maxColumns)
		}
		kept.WriteString(line)
		if endsRow {
			kept.WriteByte('\n')
		}
	}
	return kept.String(), nil
}

// trimRow drops the empty cells at the end of a row's last line, and the line's end.
func trimRow(line string, separator rune) string {
	return strings.TrimRightFunc(line, func(r rune) bool { return r == separator || unicode.IsSpace(r) })
}

// trimCells drops the space round each cell, and the empty cells at the end.
func trimCells(cells []string) []string {
	width := 0
	for i := range cells {
		cells[i] = strings.TrimSpace(cells[i])
		if cells[i] != "" {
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

	angles angleSurvey
	axes   []ecs.Vec3 // of the rows that have a Transform3
}

func newTable(h header) *table {
	return &table{header: h, grouped: regexp.MustCompile(`^[^\d.,]?[1-9]\d{0,2}[.,]\d{3}$`)}
}

func (t *table) row(cells []string, line int) (Row, error) {
	row := Row{Line: line}
	if len(cells) > len(t.names) {
		return row, fmt.Errorf("the row has %d cells but the header has %d; quote any value that holds %q",
			len(cells), len(t.names), t.separator)
	}
	cell := func(c column) string { return t.cell(cells, c) }

	var errs [angleColumn + 1]error
	row.Proto = strings.Clone(cell(protoColumn)) // or the name would keep its whole line alive
	row.UID, errs[uidColumn] = parseUID(uidColumn, cell(uidColumn))
	if text := cell(parentColumn); text != "" {
		row.Parent, errs[parentColumn] = parseUID(parentColumn, text)
	}
	row.Pos.X, errs[xColumn] = t.number(xColumn, cell(xColumn), line)
	row.Pos.Y, errs[yColumn] = t.number(yColumn, cell(yColumn), line)
	if text := cell(angleColumn); text != "" {
		row.Angle, errs[angleColumn] = t.angle(text, line)
	}
	if i := slices.IndexFunc(errs[:], func(err error) bool { return err != nil }); i >= 0 {
		return row, errs[i]
	}
	if t.has(zColumn) {
		err := t.placeInSpace(&row, cells)
		return row, err
	}
	if t.loneZ != nil {
		row.loneZ = t.readLoneZ(cells, line)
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
