package patch

import (
	"regexp"
	"strings"
)

// Part is what a diff does to one file.
type Part struct {
	File string
	// before has the lines that each hunk looks for, and after those that it leaves.
	before, after    []string
	creates, deletes bool
	isOfLink         bool // it is one half of replacing a link by a file
}

var (
	fileHeader = regexp.MustCompile(`(?m)^(diff --git .*\n.* file mode \d+\n)?--- (?:a/(.*?)\t?|/dev/null)\n\+\+\+ (?:b/(.*?)\t?|/dev/null)$`)
	hunkHeader = regexp.MustCompile(`\n@@ .*`)
)

// Parts reads a diff that a Draft has written.
func Parts(diff string) []Part {
	var parts []Part
	bodies := fileHeader.Split(diff, -1)[1:]
	for i, header := range fileHeader.FindAllStringSubmatch(diff, -1) {
		from, to := header[2], header[3]
		part := Part{File: max(from, to), creates: from == "", deletes: to == "", isOfLink: header[1] != ""}
		for _, hunk := range hunkHeader.Split(bodies[i], -1)[1:] {
			part.before = append(part.before, sideOf(hunk, '-'))
			part.after = append(part.after, sideOf(hunk, '+'))
		}
		if !part.isOfLink || part.creates {
			parts = append(parts, part)
		}
	}
	return parts
}

// sideOf gives a hunk's lines of context, and those that have a sign.
func sideOf(hunk string, sign byte) string {
	var lines []string
	for line := range strings.SplitSeq(hunk, "\n") {
		if line != "" && (line[0] == ' ' || line[0] == sign) {
			lines = append(lines, line[1:])
		}
	}
	return strings.Join(lines, "\n")
}

func (p Part) reversed() Part {
	p.before, p.after = p.after, p.before
	p.creates, p.deletes = p.deletes, p.creates
	return p
}

// IsMadeIn reports whether a text has every hunk as the diff leaves it.
func (p Part) IsMadeIn(text []byte) bool {
	for i, after := range p.after {
		before := p.before[i]
		// A hunk that only removes lines at an end of the file leaves nothing that was not there before.
		isStillThere := before != after && strings.Contains(before, after) && strings.Contains(string(text), before)
		if isStillThere || !strings.Contains(string(text), after) {
			return false
		}
	}
	return true
}

// Apply makes the edits in a text. It is false unless each hunk matches in exactly one place.
func (p Part) Apply(text string) (string, bool) {
	switch { // a hunk lacks its last line end
	case len(p.before) != 1:
	case text == "" && p.before[0] == "":
		return p.after[0] + "\n", true
	case text == p.before[0]+"\n" && p.after[0] == "":
		return "", true
	}
	for i, before := range p.before {
		if strings.Count(text, before) != 1 {
			return "", false
		}
		text = strings.Replace(text, before, p.after[i], 1)
	}
	return text, len(p.before) > 0
}
