package input

import (
	"bytes"
	"fmt"
	"regexp"
)

// dataForms tell data from prose. Beside a dump, such a line may hold the very quota that the question is about.
var dataForms = []struct {
	name string
	mark *regexp.Regexp
}{
	{
		`data with ">" before each line, as in a quoted mail`,
		regexp.MustCompile(`^>[>\s]*(?:[{\[]$|"[\w./-]+":|(?:- )?(?:apiVersion|kind|items|metadata|quotas|metric):|\w+ = \S)`),
	},
	{
		"data within a sentence",
		regexp.MustCompile(`\{\s*\\?["'][\w./-]+\\?["']\s*:|[{,]\s*(?:apiVersion|kind|metric): `),
	},
	{
		`what "kubectl describe" prints`,
		regexp.MustCompile(`^[>\s]*(?:Name|Namespace):(?:\t|\s\s)\s*\S+$`),
	},
	{
		"a table",
		// Headings in capitals, three aligned cells, or cells between bars. Two spaces after a sentence part no cells.
		regexp.MustCompile(`^[>\s]*[A-Z_]{2,}(?:\t|\s\s)\s*[A-Z_ ]{2,}$|[^\s.?!,>](?:\t|\s\s)\s*\S*[^\s.?!,](?:\t|\s\s)\s*\S|^[|│].*[|│].*[|│]$`),
	},
	{
		"a quota's figures",
		regexp.MustCompile(`\b(?:requests|limits)\.[\w./-]+:?\s+\d\w*(?:/|\s+)\d`),
	},
}

// checkOnlyProse fails if text[start:end], which is outside every dump, has a line of data.
func checkOnlyProse(text []byte, start, end int) error {
	for line := range bytes.Lines(text[start:end]) {
		content := bytes.TrimSpace(line)
		form := dataFormOf(content)
		if form != "" {
			const longest = 60
			number := 1 + bytes.Count(text[:start], []byte("\n"))
			return fmt.Errorf("line %d looks like %s, which I cannot read beside the dump: %.*q; "+
				"save that part as plain JSON or YAML too, or delete it to go by the rest", number, form, longest, content)
		}
		start += len(line)
	}
	return nil
}

// dataFormOf is empty for prose and for a comment.
func dataFormOf(line []byte) string {
	if len(line) == 0 || line[0] == '#' {
		return ""
	}
	for _, form := range dataForms {
		if form.mark.Match(line) {
			return form.name
		}
	}
	return ""
}
