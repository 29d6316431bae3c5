package terraform

import (
	"bytes"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/hashicorp/hcl/v2/hclwrite"
)

// editor splices a file's text, so that comments and all else stay as they are.
type editor struct {
	text []byte
	eol  string
}

// Set gives the text with a value at a path of its Tree, and adds the keys that are missing. Where a mapping comes from
// elsewhere, it merges the key into that. An empty value takes the key out. It is false if there is no place for it.
func Set(text []byte, path []string, value string) ([]byte, bool) {
	p := placesIn(text)
	if p == nil {
		return nil, false
	}
	for len(path) > 0 && p.within(path[0]) != nil {
		p, path = p.within(path[0]), path[1:]
	}
	e := editor{text, "\n"}
	if bytes.Contains(text, []byte("\r\n")) {
		e.eol = "\r\n"
	}
	var edited []byte
	switch {
	case value == "" && len(path) == 0:
		edited = e.remove(p)
	case value == "":
	case len(path) == 0:
		edited = e.replace(p, value)
	default:
		edited = e.insert(p, path, value)
	}
	if edited == nil || parse(edited) == nil {
		return nil, false
	}
	// A file that is as "terraform fmt" leaves it stays so.
	if bytes.Equal(hclwrite.Format(text), text) {
		edited = hclwrite.Format(edited)
	}
	return edited, true
}

// Heredoc gives the lines between the marks of the one at a path, and none if there is no such thing.
func Heredoc(text []byte, path []string) (start, end int) {
	p := placesIn(text)
	for ; p != nil && len(path) > 0; path = path[1:] {
		p = p.get(path[0])
	}
	if p == nil || !bytes.HasPrefix(p.at.SliceBytes(text), []byte("<<")) {
		return 0, 0
	}
	written := bytes.TrimRight(p.at.SliceBytes(text), "\r\n")
	return p.at.Start.Byte + bytes.IndexByte(written, '\n') + 1, p.at.Start.Byte + bytes.LastIndexByte(written, '\n') + 1
}

// ownKeys is the mapping that has the last word in a call of merge, or else the place itself.
func (p *place) ownKeys() *place {
	if p.shape == call && p.text == "merge" && len(p.inner) > 0 && p.inner[len(p.inner)-1].shape == object {
		return p.inner[len(p.inner)-1]
	}
	return p
}

func (p *place) within(key string) *place {
	if inner := p.get(key); inner != nil {
		return inner
	}
	return p.ownKeys().get(key)
}

func (e editor) splice(start, end int, text string) []byte {
	return slices.Concat(e.text[:start], []byte(text), e.text[end:])
}

var number = regexp.MustCompile(`^\d+(\.\d+)?$`)

func (e editor) replace(p *place, value string) []byte {
	isReference := p.shape == reference && strings.Count(value, ".") == strings.Count(p.text, ".") && strings.HasPrefix(value, p.text[:strings.Index(p.text, ".")+1])
	isBare := p.shape == literal && !p.isQuoted && number.MatchString(value)
	switch {
	case p.shape == body || p.shape == labelled:
		return nil
	case !isBare && !isReference:
		value = strconv.Quote(value)
	}
	return e.splice(p.at.Start.Byte, p.at.End.Byte, value)
}

// remove takes out only a key that has its lines to itself.
func (e editor) remove(p *place) []byte {
	start := e.lineStart(p.keyAt.Start.Byte)
	rest, _, _ := bytes.Cut(e.text[p.at.End.Byte:], []byte("\n"))
	if p.shape != literal || len(bytes.TrimSpace(e.text[start:p.keyAt.Start.Byte])) > 0 || bytes.ContainsAny(rest, "=}") {
		return nil
	}
	return e.splice(start, min(p.at.End.Byte+len(rest)+1, len(e.text)), "")
}

func (e editor) lineStart(at int) int { return bytes.LastIndexByte(e.text[:at], '\n') + 1 }

func (e editor) indentAt(at int) string {
	line := string(e.text[e.lineStart(at):at])
	return line[:len(line)-len(strings.TrimLeft(line, " \t"))]
}

func (e editor) insert(p *place, path []string, value string) []byte {
	p = p.ownKeys()
	start, end := p.at.Start.Byte, p.at.End.Byte
	quotesKeys := len(p.inner) > 0 && p.shape == object && e.text[p.inner[0].keyAt.Start.Byte] == '"'
	closingLine := e.lineStart(max(end-1, 0))
	switch {
	case p.shape == labelled || p.shape == tuple || p.shape == literal:
		return nil
	case p.shape != body && p.shape != object:
		return e.splice(start, end, "merge("+string(e.text[start:end])+", { "+entry(path, value, true, "")+" })")
	case p.key == "": // the file itself
		above := strings.TrimLeft(strings.TrimRight(string(e.text), "\r\n")+e.eol, "\r\n")
		return []byte(above + entry(path, value, false, e.eol) + e.eol)
	case closingLine > start && len(bytes.TrimSpace(e.text[closingLine:end-1])) == 0:
		indent := e.indentAt(end-1) + "  "
		return e.splice(closingLine, closingLine, indent+entry(path, value, quotesKeys, e.newLineLike(p, indent))+e.eol)
	case len(p.inner) == 0:
		indent := e.indentAt(start)
		return e.splice(start, end, "{"+e.eol+indent+"  "+entry(path, value, false, e.eol+indent+"  ")+e.eol+indent+"}")
	default:
		last := p.inner[len(p.inner)-1].at.End.Byte
		return e.splice(last, last, ", "+entry(path, value, quotesKeys, ""))
	}
}

// newLineLike is empty where a mapping's other entries each stand on one line.
func (e editor) newLineLike(p *place, indent string) string {
	if slices.ContainsFunc(p.inner, func(inner *place) bool { return inner.shape == object && inner.at.Start.Line == inner.at.End.Line }) {
		return ""
	}
	return e.eol + indent
}

// entry writes KEY = VALUE, with a mapping for each further key of the path. Without a newLine, it stays on one line.
func entry(path []string, value string, quotesKey bool, newLine string) string {
	key := path[0]
	if quotesKey || !hclsyntax.ValidIdentifier(key) {
		key = strconv.Quote(key)
	}
	switch {
	case len(path) == 1:
		return key + " = " + strconv.Quote(value)
	case newLine == "":
		return key + " = { " + entry(path[1:], value, false, "") + " }"
	default:
		return key + " = {" + newLine + "  " + entry(path[1:], value, false, newLine+"  ") + newLine + "}"
	}
}
