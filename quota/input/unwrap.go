package input

import (
	"bytes"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"unsafe"
)

// Unwrap blanks out what surrounds a JSON, YAML or ClassAd dump that was copied from a terminal or a chat: prompts,
// code fences, warnings, and prose before or after it. It works in place, so line numbers stay as they were. Within a
// dump, and in a text that has none, it blanks only prompts, fences and warnings, and leaves the rest to the reader.
//
// It fails if the command that wrote the dump reported an error, or if data of another form stands beside the dump,
// since something is then missing.
func Unwrap(text []byte) error {
	if isOnlyAds(unsafe.String(unsafe.SliceData(text), len(text))) { //nolint:gosec // it only reads
		return nil
	}
	u := unwrapper{text: text}
	start := 0
	number := 0
	for line := range bytes.Lines(text) {
		number++
		if isToolError(line) {
			const longest = 200
			return fmt.Errorf("line %d is an error from the command that wrote it, so something is missing: %.*q; "+
				"mend that and save it again, or delete the line to go by the rest", number, longest, bytes.TrimSpace(line))
		}
		u.read(line, start)
		start += len(line)
	}
	u.endDump()
	return u.blankAroundDumps()
}

// isOnlyAds is the quick way for the millions of lines of a large HTCondor pool, as its clients print them.
func isOnlyAds(text string) bool {
	clean := InParts(text, "\n", func(start, end int) bool {
		for line := range strings.Lines(text[start:end]) {
			if !isAssignment(line) && line != "\n" && line != "\r\n" {
				return false
			}
		}
		return true
	})
	return !slices.Contains(clean, false)
}

// isAssignment reports whether a line is one word and an equals sign, and then a value with no fence after it.
func isAssignment(line string) bool {
	space := strings.IndexByte(line, ' ')
	if space <= 0 || len(line) < space+4 || line[space+1] != '=' {
		return false
	}
	last := len(line) - 1
	for line[last] <= ' ' {
		last--
	}
	return inName(line[0]) && line[last] != '`'
}

var toolErrors = []string{
	"Error from server", "error: the server ", "error: You must ", "Unable to connect to the server", "The connection to the server", "ERROR: (gcloud",
}

func isToolError(line []byte) bool {
	for _, opening := range toolErrors {
		if line[0] == opening[0] && bytes.HasPrefix(line, []byte(opening)) {
			return true
		}
	}
	return false
}

var (
	warning = regexp.MustCompile(`^(?:Warning: |WARNING: |[IWE]\d{4} \d\d:\d\d:\d\d|No resources found)`)
	// A prompt has a command after it, or ends the line.
	prompt     = regexp.MustCompile(`^(?:(?:[^#\s].{0,120}?)?[$#%>❯➜] .{0,60}?\b(?:kubectl|oc|k|gcloud|curl|cat|taskcluster|condor_\w+)\s|(?:[^#\s]\S*(?: \S+){0,2} ?)?[$%>❯]\s*$|\S+@\S+(?: \S+)?#\s*$)`)
	fence      = regexp.MustCompile("^(?:```+|~~~+)(?:[A-Za-z-]+\\s*$)?")
	promptTail = regexp.MustCompile(`^[^"{}]*[$#%>❯]\s*$`)
	oneWord    = regexp.MustCompile(`^\w+ ?$`)
)

// format is the language that a line is in.
type format int

const (
	prose format = iota
	jsonText
	yamlText
	classAd
)

// dump is a run of lines, from the first to the last that is not prose.
type dump struct {
	format     format
	start, end int
	lines      int
}

type unwrapper struct {
	text  []byte
	dumps []dump
	open  dump
	// interrupted is set while prose has followed the open dump's last line.
	interrupted bool
}

func (u *unwrapper) read(line []byte, start int) {
	indented := line[0] == ' ' || line[0] == '\t'
	if indented && u.open.lines > 0 && !u.interrupted {
		u.extend(u.open.format, line, start)
		return
	}
	if line[0] == '`' || line[0] == '~' {
		u.readFence(line, start)
		return
	}
	content := bytes.TrimSpace(line)
	if len(content) == 0 {
		return
	}
	f := formatOf(content)
	switch {
	case f != prose:
		u.extend(f, line, start)
	case warning.Match(line):
		blank(line)
	case line[0] == '#' && u.open.format == yamlText: // a comment, even if it reads as root's prompt
	case prompt.Match(line):
		u.endDump()
		blank(line)
	case u.open.lines > 0 && start == u.open.end && oneWord.Match(line):
		u.extend(u.open.format, line, start) // the file breaks off here, which its reader must see
	case u.open.format == yamlText && start == u.open.end && bytes.HasPrefix(line, []byte("- ")):
		u.extend(yamlText, line, start)
	case line[0] != '#' && line[0] != '-':
		u.interrupted = true
	}
}

// readFence also reads what follows the fence on its line, as Slack allows.
func (u *unwrapper) readFence(line []byte, start int) {
	mark := fence.Find(line)
	if mark == nil {
		u.interrupted = true
		return
	}
	u.endDump()
	blank(mark)
	rest := line[len(mark):]
	if len(rest) > 0 {
		// The first line of a YAML dump must start in the first column.
		copy(line, bytes.TrimRight(rest, "\r\n"))
		blank(line[len(bytes.TrimRight(rest, "\r\n")):])
		if line[0] != '`' && line[0] != '~' {
			u.read(line, start)
		}
	}
}

func (u *unwrapper) extend(f format, line []byte, start int) {
	if f != u.open.format && u.open.format == yamlText && u.open.lines == 1 {
		u.endDump()
	}
	if u.open.lines == 0 {
		u.open = dump{format: f, start: start}
	}
	u.open.end = start + len(line)
	u.open.lines++
	u.interrupted = false

	content := bytes.TrimRight(line, "\r\n ")
	closes := u.open.format == jsonText && len(content) == 1 && (content[0] == '}' || content[0] == ']')
	if bytes.HasSuffix(content, []byte("```")) && (line[0] != ' ' || u.open.format == jsonText) {
		blank(content[len(bytes.TrimRight(content, "`")):])
		closes = true
	}
	// A reply from curl ends without a new line, so the next prompt follows its last brace.
	brace := u.lastBrace(line)
	if brace >= 0 && promptTail.Match(line[brace+1:]) {
		blank(line[brace+1:])
		closes = true
	}
	if closes {
		u.endDump()
	}
}

// lastBrace is negative unless the line may end a JSON dump.
func (u *unwrapper) lastBrace(line []byte) int {
	if u.open.format != jsonText || !bytes.ContainsAny(line[:1], "{}[]") {
		return -1
	}
	return bytes.LastIndexByte(line, '}')
}

func (u *unwrapper) endDump() {
	// A single line such as "output:" only looks like YAML.
	if u.open.lines > 1 || u.open.lines == 1 && u.open.format != yamlText {
		u.dumps = append(u.dumps, u.open)
	}
	u.open = dump{}
	u.interrupted = false
}

func (u *unwrapper) blankAroundDumps() error {
	if len(u.dumps) == 0 {
		return nil
	}
	var previous dump
	for _, d := range u.dumps {
		if err := checkOnlyProse(u.text, previous.end, d.start); err != nil {
			return err
		}
		gap := u.text[previous.end:d.start]
		blank(gap)
		if previous.format == yamlText && d.format == yamlText {
			separate(gap)
		}
		previous = d
	}
	if err := checkOnlyProse(u.text, previous.end, len(u.text)); err != nil {
		return err
	}
	blank(u.text[previous.end:])
	return nil
}

// separate writes "---" on a blank line, or the second YAML document would replace the first.
func separate(gap []byte) {
	for line := range bytes.Lines(gap) {
		if bytes.HasPrefix(line, []byte("   ")) {
			copy(line, "---")
			return
		}
	}
}

func blank(text []byte) {
	for i, c := range text {
		if c != '\n' && c != '\r' {
			text[i] = ' '
		}
	}
}

// formatOf goes by the start of a line, which is not empty. It uses no pattern, since a dump may have millions of lines.
func formatOf(line []byte) format {
	switch line[0] {
	case '{', '}', ']', ',':
		return jsonText
	case '[':
		inner := bytes.TrimSpace(line[1:])
		if len(inner) == 0 || inner[0] == '{' || inner[0] == ']' {
			return jsonText
		}
		return prose
	case '"', '\'':
		_, rest, closed := bytes.Cut(line[1:], line[:1])
		if closed && bytes.HasPrefix(rest, []byte(":")) {
			return yamlText
		}
		return prose
	}
	if bytes.HasPrefix(line, []byte("- {")) {
		return yamlText
	}
	line = bytes.TrimPrefix(line, []byte("- "))
	length := 0
	for length < len(line) && inName(line[length]) {
		length++
	}
	name := line[:length]
	rest := line[length:]
	if length == 0 {
		return prose
	}
	if bytes.HasPrefix(rest, []byte(" =")) {
		return classAd
	}
	startsSentence := name[0] >= 'A' && name[0] <= 'Z' && bytes.Count(rest, []byte(" ")) > 1 // as in "Note: this is the dump"
	switch {
	case string(rest) == ":" || bytes.HasPrefix(rest, []byte(": &")):
		return yamlText
	case bytes.HasPrefix(rest, []byte(": ")) && !startsSentence:
		return yamlText
	default:
		return prose
	}
}

func inName(c byte) bool {
	return c >= 'a' && c <= 'z' || c >= 'A' && c <= 'Z' || c >= '0' && c <= '9' || c == '_' || c == '-' || c == '.' || c == '/'
}
