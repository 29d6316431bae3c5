// Package wording reads a system's errors by a table, in which each row has the system's own words, their meaning, and an
// example.
package wording

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"

	"github.com/quotabot/quotabot/quota"
	"github.com/quotabot/quotabot/quota/internal/pattern"
)

// Row is one kind of error.
type Row struct {
	// Words is a pattern whose own groups capture nothing. {limit}, {used}, {asked}, {resource}, {region}, {name} and
	// {detail} in it each stand for that field of the finding.
	Words   string
	Means   quota.Finding
	Example string
}

// Table is one system's. Of the rows that match a text, the first counts.
type Table struct {
	// Figure reads an amount. The default takes a plain number, and rounds it down.
	Figure func(r quota.Resource, text string) *quota.Amount

	platform quota.Platform
	rows     []compiled
}

type compiled struct {
	Row
	pattern *pattern.Pattern
	fields  []string // one for each of its groups
}

var placeholder = regexp.MustCompile(`\{(limit|used|asked|resource|region|name|detail)\}`)

func groupFor(field string) string {
	switch field {
	case "{limit}", "{used}", "{asked}":
		return `(\d+(?:,\d{3})*(?:\.\d+)?(?:[KMGTPE]i|[kmMGTPE])?)`
	case "{resource}", "{name}":
		return `(\w(?:[\w./-]*\w)?)`
	case "{region}":
		return `([a-zA-Z][\w-]*\w)`
	default:
		return `([^'"]{1,120}?)`
	}
}

// New adds the rows' patterns to a set, with which a caller can pass over most texts at once.
func New(set *pattern.Set, platform quota.Platform, rows []Row) *Table {
	t := &Table{Figure: plainFigure, platform: platform}
	for _, row := range rows {
		t.rows = append(t.rows, compiled{row, set.New(placeholder.ReplaceAllStringFunc(row.Words, groupFor)), placeholder.FindAllString(row.Words, -1)})
	}
	return t
}

func plainFigure(_ quota.Resource, text string) *quota.Amount {
	value, err := strconv.ParseFloat(strings.ReplaceAll(text, ",", ""), 64)
	if err != nil || value >= float64(quota.MaxAmount) {
		return nil
	}
	return new(quota.Amount(value))
}

// Read gives a finding for each match of the first row that has any.
func (t *Table) Read(line string) []quota.Finding {
	for _, row := range t.rows {
		var findings []quota.Finding
		for _, groups := range row.pattern.All(line) {
			findings = append(findings, t.finding(row, groups))
		}
		if findings != nil {
			return findings
		}
	}
	return nil
}

func (t *Table) finding(row compiled, groups []string) quota.Finding {
	f := row.Means
	f.Platform, f.Quote = t.platform, groups[0]
	figures := map[**quota.Amount]string{}
	for i, field := range row.fields {
		switch text := groups[i+1]; {
		case text == "":
		case field == "{limit}":
			figures[&f.Limit] = text
		case field == "{used}":
			figures[&f.Used] = text
		case field == "{asked}":
			figures[&f.Asked] = text
		case field == "{resource}":
			f.Resource = quota.Resource(text)
		case field == "{region}":
			f.Region = quota.Region(text)
		case field == "{name}":
			f.Name = text
		default:
			f.Detail = text
		}
	}
	for figure, text := range figures {
		*figure = t.Figure(f.Resource, text)
	}
	f.Lasting = f.Lasting || f.Limit != nil && (*f.Limit == 0 || f.Asked != nil && *f.Asked > *f.Limit)
	return f
}

// Check is for tests. It wants each row to be the one that reads its own example, with a value for each field.
func (t *Table) Check() error {
	for _, row := range t.rows {
		own, found := row.pattern.Groups(row.Example), t.Read(row.Example)
		switch {
		case len(own) != len(row.fields)+1:
			return fmt.Errorf("%s does not match its example, or has a group that captures", row.Words)
		case found[0].Quote != own[0] || found[0].Cause != row.Means.Cause:
			return fmt.Errorf("an earlier row than %s reads its example, as %+v", row.Words, found[0])
		}
	}
	return nil
}
