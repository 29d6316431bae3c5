package slurm

import (
	"iter"
	"slices"
	"strings"
)

// The two forms in which Slurm's clients print: scontrol's records of KEY=VALUE, and tables with bars.

// records yields each one whose first line starts with a key, without what comes before the first.
func records(text, lead string) iter.Seq[string] {
	mark := "\n" + lead + "="
	return func(yield func(string) bool) {
		if !strings.HasPrefix(text, mark[1:]) {
			start := strings.Index(text, mark)
			if start < 0 {
				return
			}
			text = text[start+1:]
		}
		for {
			end := strings.Index(text, mark)
			if end < 0 {
				yield(text)
				return
			}
			if !yield(text[:end]) {
				return
			}
			text = text[end+1:]
		}
	}
}

// isFreeText tells a key whose value people write. That runs to the end of its line, whatever it holds.
func isFreeText(key string, startsLine bool) bool {
	switch key {
	case "JobName", "Comment", "AdminComment", "SystemComment", "Extra", "Command", "WorkDir", "StdErr", "StdIn", "StdOut", "SubmitLine", "OS", "MailUser":
		return true
	default:
		return key == "Reason" && startsLine // a node's
	}
}

// fields yields the keys and values of a record. Slurm's words for nothing give an empty value.
func fields(record string) iter.Seq2[string, string] {
	first, _, _ := strings.Cut(record, "\n")
	isOneLine := strings.Count(first, "=") > 12 // as with scontrol's option -o
	return func(yield func(string, string) bool) {
		for line := range strings.Lines(record) {
			rest := strings.TrimSpace(line)
			for startsLine := true; rest != ""; startsLine = false {
				word, after, _ := strings.Cut(rest, " ")
				key, value, isField := strings.Cut(word, "=")
				if isField && !isOneLine && isFreeText(key, startsLine) {
					value, after = rest[len(key)+1:], ""
				}
				if value == "(null)" || value == "N/A" {
					value = ""
				}
				if isField && !yield(key, value) {
					return
				}
				rest = after
			}
		}
	}
}

// row is one line of a table, whose cells are found by their headings.
type row struct{ headings, cells []string }

func (r row) get(heading string) string {
	if i := slices.Index(r.headings, heading); i >= 0 {
		return r.cells[i]
	}
	return ""
}

// rows leaves out a line that has more or fewer cells than the heading, as one does whose job has a bar in its name.
func rows(table string) iter.Seq[row] {
	return func(yield func(row) bool) {
		var headings []string
		for line := range strings.Lines(table) {
			cells := strings.Split(strings.TrimRight(line, "\r\n"), "|")
			switch {
			case len(cells) == 1:
			case headings == nil:
				headings = cells
			case len(cells) == len(headings) && !yield(row{headings, cells}):
				return
			}
		}
	}
}

// hasWord reports whether a list with commas or plus signs has a word, in any letter case.
func hasWord(list string, words ...string) bool {
	for item := range strings.FieldsFuncSeq(list, func(c rune) bool { return c == ',' || c == '+' }) {
		if slices.ContainsFunc(words, func(word string) bool { return strings.EqualFold(word, item) }) {
			return true
		}
	}
	return false
}

// nameAndNumber splits ana(2001). Release 22.05 sometimes has only the number.
func nameAndNumber(text string) (name, number string) {
	name, number, hasBoth := strings.Cut(strings.TrimSuffix(text, ")"), "(")
	if !hasBoth {
		return name, name
	}
	return name, number
}
