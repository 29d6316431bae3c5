package prose

import (
	"cmp"
	"regexp"
	"slices"
	"strings"
)

// An answer is written once, in full, with marks around what its short form says in fewer words or leaves out. Whatever
// shows a message gives the full form, unless Short or Brief has been called on it.

const (
	shorterMark = "\x0e" // the short form follows
	spareMark   = "\x0f" // the same, for a short form that is kept only while there is room
	fullMark    = "\x10" // the full form follows
	formsEnd    = "\x11"
	gapMark     = "\x12"
)

var (
	shorterForms = regexp.MustCompile(shorterMark + "([^" + fullMark + "]*)" + fullMark + "[^" + formsEnd + "]*" + formsEnd)
	spareForms   = regexp.MustCompile(spareMark + "([^" + fullMark + "]*)" + fullMark + "[^" + formsEnd + "]*" + formsEnd)
	onlyInShort  = regexp.MustCompile(shorterMark + "[^" + fullMark + "]*" + fullMark + formsEnd)
	fullForms    = regexp.MustCompile("[" + shorterMark + spareMark + "][^" + fullMark + "]*" + fullMark + "|" + formsEnd)
	// A gap is where something has been left out, with the spaces around it.
	gaps = regexp.MustCompile("[ \n]*" + gapMark + "[ \n" + gapMark + "]*")
)

// MostWords is how long a short answer should be.
const MostWords = 120

// Shorter is a text that a short answer says in other words. It is empty if the full text is.
func Shorter(short, full Text) Text {
	return When(full != "", shorterMark+short.short().full()+fullMark+full.full()+formsEnd)
}

// ShorterOrNone is Shorter, for a text whose short form is spare too.
func ShorterOrNone(short, full Text) Text {
	return When(full != "", spareMark+short.short().full()+fullMark+full.full()+formsEnd)
}

// OnlyInShort is a text that only a short answer has, such as a count of what it leaves out.
func OnlyInShort(t Text) Text { return When(t != "", shorterMark+t.short().full()+fullMark+formsEnd) }

// Detail is a text that a short answer leaves out.
func Detail(t Text) Text { return Shorter("", t) }

// Details is Detail for each of some sentences, or for each cell of a row.
func Details(texts ...Text) []Text { return Each(texts, Detail) }

// Spare is a text that a short answer leaves out only if it would be too long with it.
func Spare(t Text) Text { return ShorterOrNone(t, t) }

// FirstFew is a list with "and", of which a short answer names only the first so many, and counts the rest.
func FirstFew(parts []Text, most int) Text {
	if len(parts) <= most {
		return Listed(parts, "and")
	}
	short := append(slices.Clone(parts[:most]), Number(len(parts)-most)+" more")
	return Shorter(Listed(short, "and"), Listed(parts, "and"))
}

// FirstRows returns the rows of a table, of which a short answer has only the first so many.
func FirstRows(rows [][]Text, most int) [][]Text {
	rows = slices.Clone(rows)
	for i := most; i < len(rows); i++ {
		rows[i] = Details(rows[i]...)
	}
	return rows
}

// AsDetails returns the message as blocks that a short answer leaves out.
func (m Message) AsDetails() Message {
	m.Blocks = slices.Clone(m.Blocks)
	for i := range m.Blocks {
		m.Blocks[i].Detail = true
	}
	return m
}

func (t Text) full() Text {
	if !strings.Contains(string(t), formsEnd) {
		return t
	}
	return Text(fullForms.ReplaceAllString(string(t), ""))
}

// short gives what is spare its short words too, and leaves it marked.
func (t Text) short() Text {
	t = Text(spareForms.ReplaceAllString(string(t), spareMark+"${1}"+fullMark+"${1}"+formsEnd))
	return t.replaced(shorterForms, func(match string) string { return shorterForms.FindStringSubmatch(match)[1] })
}

// replaced puts other words in place of each match, and closes the gap where those are none.
func (t Text) replaced(forms *regexp.Regexp, with func(match string) string) Text {
	if !strings.Contains(string(t), formsEnd) || !forms.MatchString(string(t)) {
		return t
	}
	text := forms.ReplaceAllStringFunc(string(t), func(match string) string {
		return cmp.Or(with(match), gapMark)
	})
	text = gaps.ReplaceAllStringFunc(text, func(around string) string {
		if strings.Contains(around, "\n") {
			return "\n"
		}
		return string(When(strings.Contains(around, " "), " "))
	})
	return Text(strings.Trim(text, " \n"))
}

// rewritten changes each text, and drops the items, rows, columns and blocks that this leaves empty.
func (m Message) rewritten(change func(Text) Text) Message {
	var blocks []Block
	for _, b := range m.Blocks {
		switch b.Kind {
		case Verbatim:
		case Table:
			b.Rows = rewrittenRows(b.Rows, change)
		default:
			b.Items = slices.DeleteFunc(Each(b.Items, change), func(t Text) bool { return t == "" })
		}
		if len(b.Items) > 0 || len(b.Rows) > 1 {
			blocks = append(blocks, b)
		}
	}
	m.Blocks = blocks
	return m
}

func rewrittenRows(rows [][]Text, change func(Text) Text) (kept [][]Text) {
	for _, row := range rows {
		var cells []Text
		for i, cell := range row {
			columnIsGone := i < len(rows[0]) && rows[0][i] != "" && change(rows[0][i]) == ""
			if !columnIsGone {
				cells = append(cells, change(cell))
			}
		}
		if Joined(cells, "") != "" {
			kept = append(kept, cells)
		}
	}
	return kept
}

// Full returns the message without the marks of its short form.
func (m Message) Full() Message {
	return m.rewritten(func(t Text) Text { return t.replaced(onlyInShort, func(string) string { return "" }).full() })
}

// Short returns the short form of a message, however long that is.
func (m Message) Short() Message { return m.withoutDetails().Full() }

// Shortest is Short without what is spare, and without the counts of what it leaves out.
func (m Message) Shortest() Message {
	none := func(string) string { return "" }
	uncounted := m.rewritten(func(t Text) Text { return t.replaced(onlyInShort, none) })
	return uncounted.withoutDetails().rewritten(func(t Text) Text { return t.replaced(spareForms, none) }).Full()
}

func (m Message) withoutDetails() Message {
	m.Blocks = slices.DeleteFunc(slices.Clone(m.Blocks), func(b Block) bool { return b.Detail })
	return m.rewritten(Text.short)
}

// Words counts what a reader of plain text sees.
func (m Message) Words() int { return len(strings.Fields(Plain{}.Render(m))) }

// Brief returns a message that fits in MostWords as it is. Of a longer one it returns the short form, which ends with
// the command for the rest. What has no shorter form stays, so the result can still be longer.
func (m Message) Brief(command []string) Message {
	if m.Words() <= MostWords {
		return m.Full()
	}
	more := Sayf("More: `/%s details`", Joined(Each(command, func(word string) Text { return Plainly(Quote(word)) }), " "))
	short := m.withoutDetails()
	for short.Then(New(more)).Words() > MostWords {
		shorter, found := short.withoutLastSpare()
		if !found {
			break
		}
		short = shorter
	}
	if short.Words() == m.Words() {
		return m.Full()
	}
	return short.Full().endingWith(more)
}

func (m Message) withoutLastSpare() (Message, bool) {
	for i, b := range slices.Backward(m.Blocks) {
		for k, item := range slices.Backward(b.Items) {
			left := len(spareForms.FindAllString(string(item), -1))
			if left == 0 {
				continue
			}
			m.Blocks = slices.Clone(m.Blocks)
			m.Blocks[i].Items = slices.Clone(b.Items)
			m.Blocks[i].Items[k] = item.replaced(spareForms, func(match string) string {
				left--
				return string(When(left > 0, Text(match)))
			})
			return m.rewritten(func(t Text) Text { return t }), true
		}
	}
	return m, false
}

// endingWith adds a sentence to the last paragraph, unless that is the headline, a remedy or a warning.
func (m Message) endingWith(sentence Text) Message {
	last := len(m.Blocks) - 1
	if last < 1 || m.Blocks[last].Kind != Paragraph || m.Blocks[last].Vital {
		return m.Then(New(sentence))
	}
	m.Blocks[last].Items = []Text{m.Blocks[last].Items[0] + " " + sentence}
	return m
}
