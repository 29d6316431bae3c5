package condor

import (
	"regexp"
	"strings"

	"github.com/quotabot/quotabot/quota/patch"
)

// statement is one of a configuration file, with any lines that continue it.
type statement struct {
	knob       Knob   // empty for anything but an assignment
	value      string // of a directive, its whole line
	start, end int    // of the value
	line       int
	open       bool // what follows may be overridden, or may not apply: it is within an if, or brings in other settings
	foreign    bool // HTCondor could not read it
}

var (
	assignment = regexp.MustCompile(`^(?:\x{feff})?[ \t]*([\w.]+)[ \t]*(@?=)[ \t]*`)
	directive  = regexp.MustCompile(`(?i)^(?:\x{feff})?[ \t]*(?:(if|elif|else|endif)\b|(use|include|error|warning)\b[^=]*:)`)
	// ignored matches a blank line, a comment, and a [heading], which HTCondor passes over.
	ignored = regexp.MustCompile(`^(?:\x{feff})?\s*(#.*|\[[\w .-]+\])?$`)
)

// statements is false for a file that ends within an if, or within a value of several lines.
func statements(text string) (all []statement, whole bool) {
	depth := 0
	at := 0
	number := 0
	closing := ""
	continued := false
	for line := range strings.Lines(text) {
		number++
		bare := strings.TrimRight(line, " \t\r\n")
		end := at + len(bare)
		assigned := assignment.FindStringSubmatch(bare)
		directed := directive.FindStringSubmatch(bare)
		isComment := strings.HasPrefix(strings.TrimSpace(bare), "#")
		switch {
		case closing != "" && strings.TrimSpace(bare) == closing:
			closing = ""
		case continued && isComment: // the value goes on below it
			at += len(line)
			continue
		case closing != "" || continued:
			last := &all[len(all)-1]
			last.end = end
			last.value = text[last.start:last.end]
		case assigned != nil:
			value := bare[len(assigned[0]):]
			severalLines := assigned[2] == "@="
			all = append(all, statement{
				knob:  Knob(assigned[1]).key(),
				value: value,
				start: end - len(value),
				end:   end,
				line:  number,
				open:  depth > 0 || severalLines,
			})
			if severalLines {
				closing = "@" + value
			}
		case directed != nil:
			word := strings.ToLower(directed[1] + directed[2])
			switch word {
			case "if":
				depth++
			case "endif":
				depth--
			}
			all = append(all, statement{value: bare, start: at, end: end, open: word == "use" || word == "include"})
		case !ignored.MatchString(bare):
			all = append(all, statement{start: at, end: end, foreign: true})
		}
		continued = closing == "" && strings.HasSuffix(bare, `\`) && len(all) > 0 && all[len(all)-1].end == end
		at += len(line)
	}
	return all, depth == 0 && closing == ""
}

// checkSyntax refuses a text to which a line of HTCondor's cannot safely be added.
func checkSyntax(text string) error {
	all, whole := statements(text)
	for _, s := range all {
		if s.foreign || strings.Contains(s.value, "<%") || strings.Contains(s.value, "{%") {
			return &patch.UnpatchableError{Obstacle: patch.Foreign, Language: patch.LanguageOfText([]byte(text))}
		}
	}
	if !whole || strings.Contains(text, "{{") || strings.Contains(text, "<%") {
		return &patch.UnpatchableError{Obstacle: patch.Generated}
	}
	return nil
}

// lastWord is a file's last assignment of a knob. It is open if there is none, or if it may not be what counts.
func lastWord(all []statement, knob Knob) statement {
	last := statement{open: true}
	for _, s := range all {
		if s.knob == knob {
			last = s
		} else if s.knob == "" && s.open {
			last.open = true
		}
	}
	return last
}

// isDaemonsOwn reports whether a statement sets a knob for one daemon, which then ignores the general value.
func (s statement) isDaemonsOwn(knob Knob) bool {
	return strings.HasSuffix(string(s.knob), "."+string(knob))
}

// reference matches the start of $(NAME), $(NAME:default), $INT(NAME) and the like. The second group is there if the
// name goes on with another macro.
var reference = regexp.MustCompile(`\$\w*\(\s*([\w.]+)(\$)?`)

func refersTo(value string, knob Knob) bool {
	for _, m := range reference.FindAllStringSubmatch(value, -1) {
		name := Knob(m[1]).key()
		if name == knob || m[2] != "" && strings.HasPrefix(string(knob), string(name)) {
			return true
		}
	}
	return false
}
