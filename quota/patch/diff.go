package patch

import (
	"bytes"
	"fmt"
	"slices"
	"strings"

	"github.com/aymanbagabas/go-udiff"
)

// git puts a hunk wherever its lines match. So a hunk must hold the line that says whose value it changes, and must
// match in one place only, or a pool or tenant that looks the same would get the change once the lines have moved.

// tie is the path of an edited value, and the path of a key that says whose it is.
type tie struct{ value, owner []string }

// Tie has the hunk that changes a value reach the key that says whose it is, above or below.
func (f *File) Tie(value, owner []string) {
	f.ties = append(f.ties, tie{slices.Clone(value), slices.Clone(owner)})
}

// Diff returns the edits as a unified diff, or "" if there are none. It has no "diff --git" line, with which
// "git apply" would silently skip the file when run in a subfolder of a checkout.
func (f *File) Diff(name string) string {
	if strings.Contains(name, " ") {
		name += "\t"
	}
	if bytes.Equal(f.original, f.text) {
		return ""
	}
	lines := f.wholeDiff()
	tied := f.tiedLines(lines)
	original := indexLines(string(f.original))
	diff := udiff.UnifiedDiff{From: "a/" + name, To: "b/" + name}
	switch {
	case f.original == nil:
		diff.From = "/dev/null"
	case f.text == nil:
		diff.To = "/dev/null"
	}
	for context := udiff.DefaultContextLines; ; context += 1 + context/8 {
		diff.Hunks = hunksOf(lines, withContext(lines, tied, context))
		if !slices.ContainsFunc(diff.Hunks, original.matchesTwice) {
			return diff.String()
		}
	}
}

// wholeDiff has every line of the file. It goes by their origins where it can, since a search for the differences
// gives up on a file that has hundreds, and replaces all that lies between them.
func (f *File) wholeDiff() []udiff.Line {
	old := slices.Collect(strings.Lines(string(f.original)))
	edited := slices.Collect(strings.Lines(string(f.text)))
	if len(f.origins) != len(edited) || f.original == nil { // it is a plain file, or the parser ends a line where git does not
		return searchedDiff(string(f.original), string(f.text))
	}
	var lines, inserted []udiff.Line
	next := 0
	replaceUpTo := func(end int) {
		for ; next < end; next++ {
			lines = append(lines, udiff.Line{Kind: udiff.Delete, Content: old[next]})
		}
		lines = append(lines, inserted...)
		inserted = nil
	}
	for i, line := range edited {
		origin := f.origins[i]
		isKept := origin >= next && origin < len(old) && old[origin] == line
		if !isKept {
			inserted = append(inserted, udiff.Line{Kind: udiff.Insert, Content: line})
			continue
		}
		replaceUpTo(origin)
		lines = append(lines, udiff.Line{Kind: udiff.Equal, Content: line})
		next++
	}
	replaceUpTo(len(old))
	return lines
}

// searchedDiff has every line of two texts that differ.
func searchedDiff(before, after string) []udiff.Line {
	everyLine := strings.Count(before, "\n") + 1
	diff, err := udiff.ToUnifiedDiff("a", "b", before, udiff.Lines(before, after), everyLine)
	if err != nil {
		panic(err) // the edits were made from this very text
	}
	return diff.Hunks[0].Lines
}

// tiedLines marks the lines of the whole file's diff that lie between a value and its owner, and those two.
func (f *File) tiedLines(lines []udiff.Line) []bool {
	// The parser also ends a line at characters that git does not.
	var positions []int // in lines, of each of the parser's lines of the edited text
	for i, line := range lines {
		if line.Kind == udiff.Delete {
			continue
		}
		for range yamlLines(line.Content) {
			positions = append(positions, i)
		}
	}
	reach := make([]int, len(lines)) // where the longest tie that starts at a line ends
	for _, t := range f.ties {
		value := f.root.writtenAt(t.value)
		owner := f.root.writtenAt(t.owner)
		start := positions[min(value, owner)-1]
		reach[start] = max(reach[start], positions[max(value, owner)-1]+1)
	}
	tied := make([]bool, len(lines))
	end := 0
	for i := range lines {
		end = max(end, reach[i])
		tied[i] = i < end
	}
	return tied
}

// writtenAt is the line of a path's last step. It follows no alias, which may lead to any other part of the file.
func (n *Node) writtenAt(path []string) int {
	line := 1
	for _, step := range path {
		e, isKey := n.entry(step)
		n = n.Get(step)
		switch {
		case n == nil, e.merged:
			return line
		case !isKey:
			line = max(line, n.Line())
		case e.valueAt.Alias != nil:
			return e.keyAt.Line
		default:
			line = e.keyAt.Line
		}
	}
	return line
}

// withContext marks the tied lines, the changed ones, and some on each side of a change.
func withContext(lines []udiff.Line, tied []bool, context int) []bool {
	shown := slices.Clone(tied)
	for i, line := range lines {
		if line.Kind == udiff.Equal {
			continue
		}
		for near := max(i-context, 0); near <= min(i+context, len(lines)-1); near++ {
			shown[near] = true
		}
	}
	return shown
}

// hunksOf makes a hunk of each run of shown lines that holds a change.
func hunksOf(lines []udiff.Line, shown []bool) []*udiff.Hunk {
	var hunks []*udiff.Hunk
	from := 1
	to := 1
	for i, line := range lines {
		if shown[i] && (i == 0 || !shown[i-1]) {
			hunks = append(hunks, &udiff.Hunk{FromLine: from, ToLine: to})
		}
		if shown[i] {
			hunk := hunks[len(hunks)-1]
			hunk.Lines = append(hunk.Lines, line)
		}
		if line.Kind != udiff.Insert {
			from++
		}
		if line.Kind != udiff.Delete {
			to++
		}
	}
	return slices.DeleteFunc(hunks, func(h *udiff.Hunk) bool {
		return !slices.ContainsFunc(h.Lines, func(line udiff.Line) bool { return line.Kind != udiff.Equal })
	})
}

// lineIndex finds a run of lines in a text without reading all of it.
type lineIndex struct {
	lines  []string
	places map[string][]int
}

func indexLines(text string) lineIndex {
	index := lineIndex{lines: slices.Collect(strings.Lines(text)), places: map[string][]int{}}
	for i, line := range index.lines {
		index.places[line] = append(index.places[line], i)
	}
	return index
}

func (x lineIndex) matchesTwice(h *udiff.Hunk) bool {
	var old []string
	for _, line := range h.Lines {
		if line.Kind != udiff.Insert {
			old = append(old, line.Content)
		}
	}
	if len(old) == 0 {
		return false
	}
	rarest := slices.MinFunc(old, func(a, b string) int { return len(x.places[a]) - len(x.places[b]) })
	offset := slices.Index(old, rarest)
	matches := 0
	for _, place := range x.places[rarest] {
		start := place - offset
		end := start + len(old)
		if start >= 0 && end <= len(x.lines) && slices.Equal(x.lines[start:end], old) {
			matches++
		}
		if matches > 1 {
			return true
		}
	}
	return false
}

// linkDiff replaces a link by a file. Only git's own headers can say that.
func linkDiff(c Change) string {
	header := fmt.Sprintf("diff --git a/%s b/%[1]s\n", c.Path)
	link := File{original: c.Before}
	file := File{text: c.After}
	return header + "deleted file mode 120000\n" + link.Diff(c.Path) + header + "new file mode 100644\n" + file.Diff(c.Path)
}
