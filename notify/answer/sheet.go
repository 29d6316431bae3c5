package answer

import (
	"encoding/csv"
	"encoding/json"
	"io"
	"strconv"
	"strings"
	"time"
	"unicode"

	"github.com/quotabot/quotabot/quota"
)

// List is a Report that is also a table: what --csv prints.
type List interface {
	Report
	Sheet() Sheet
}

// Sheet is a table for a spreadsheet. Each row has a cell for each column.
type Sheet struct {
	Columns []string
	Rows    [][]Cell
}

// Cell is empty where its value is unknown. Only this package's functions fill one, so that no text can be a formula.
type Cell struct{ text string }

// TextCell keeps text from being run. A spreadsheet takes a cell for a formula by its first sign, and for text if that
// is an apostrophe. What could move a terminal's cursor is left out.
func TextCell[T ~string](text T) Cell {
	clean := strings.Map(func(r rune) rune {
		if unicode.IsControl(r) && !unicode.IsSpace(r) {
			return -1
		}
		return r
	}, string(text))
	visible := strings.TrimLeftFunc(clean, func(r rune) bool { return unicode.IsSpace(r) || unicode.Is(unicode.Cf, r) })
	if startsWithAny(clean, "\t\r\n") || startsWithAny(visible, "=+-@＝＋－＠") {
		clean = "'" + clean
	}
	return Cell{clean}
}

func startsWithAny(text, signs string) bool { return strings.IndexAny(text, signs) == 0 }

// NumberCell has a Figure.
func NumberCell(n json.Number) Cell { return Cell{string(n)} }

// CountCell has a whole number.
func CountCell[N ~int | ~int64](n N) Cell { return Cell{strconv.FormatInt(int64(n), 10)} }

// FlagCell is "true" or "false".
func FlagCell(holds bool) Cell { return Cell{strconv.FormatBool(holds)} }

// TimeCell is in RFC 3339, and empty for the zero time.
func TimeCell(t time.Time) Cell {
	if t.IsZero() {
		return Cell{}
	}
	return Cell{Instant(t).Format(time.RFC3339)}
}

// Instant is a time as reports give it: in UTC, to the second.
func Instant(t time.Time) time.Time { return t.UTC().Truncate(time.Second) }

// Write writes the sheet as CSV. One without rows still has its heading.
func (s Sheet) Write(out io.Writer) error {
	records := [][]string{s.Columns}
	for _, row := range s.Rows {
		record := make([]string, len(row))
		for i, cell := range row {
			record[i] = cell.text
		}
		records = append(records, record)
	}
	return csv.NewWriter(out).WriteAll(records)
}

// Unit is what a Figure counts.
type Unit string

// UnitOf is "bytes", "cores" or "count". A cloud's metric is a count of its own unit.
func UnitOf(r quota.Resource) Unit {
	switch r.Unit() {
	case quota.Bytes:
		return "bytes"
	case quota.Millicores:
		return "cores"
	default:
		return "count"
	}
}

// FigureIf is the Figure of an amount that is known, and else empty.
func FigureIf(known bool, r quota.Resource, a quota.Amount) json.Number {
	if !known {
		return ""
	}
	return Figure(r, &a)
}

// PercentFigure is a share as a number of percent.
func PercentFigure(s quota.Share) json.Number {
	return json.Number(strconv.FormatFloat(float64(s)/float64(quota.Percent), 'f', -1, 64))
}
