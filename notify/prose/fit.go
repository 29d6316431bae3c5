package prose

import (
	"slices"
	"strings"
	"unicode/utf8"
)

// Fit cuts a message until a chat takes it, and says that it did. It shortens listings first, then tables and lists,
// then prose. The first line, the remedies and whatever else says what to type go last, and a command is never cut
// in two.
func Fit(m Message, fits func(Message) bool) Message {
	m = m.Full()
	if fits(m) {
		return m
	}
	notice := New("Some of this was cut to fit the chat. An admin can get all of it in a terminal.")
	whole := m.Blocks
	kept := make([]int, len(whole))
	for i, b := range whole {
		kept[i] = b.length()
	}
	for {
		m.Blocks = nil
		next, nextRank, nextSize := -1, 0, 0
		for i, b := range whole {
			if kept[i] == 0 {
				continue
			}
			cut := b.cut(kept[i])
			m.Blocks = append(m.Blocks, cut)
			rank := b.rank(kept[i], i == 0)
			size := cut.size()
			canShrink := i > 0 && !isNeededTitle(whole[i:], kept[i:]) || kept[i] > shortestText
			goesSooner := next < 0 || rank < nextRank || rank == nextRank && size >= nextSize
			if canShrink && goesSooner {
				next, nextRank, nextSize = i, rank, size
			}
		}
		m = m.Then(notice)
		if next < 0 || fits(m) {
			return m
		}
		kept[next] = whole[next].less(kept[next], next == 0)
	}
}

// isNeededTitle reports whether the first block is a title under which something is still kept.
func isNeededTitle(blocks []Block, kept []int) bool {
	if !blocks[0].Title {
		return false
	}
	for i := 1; i < len(blocks) && !blocks[i].Title; i++ {
		if kept[i] > 0 {
			return true
		}
	}
	return false
}

const (
	shortestText = 200
	fewestLines  = 8
)

// MostVitalRows is how many rows of a vital table are kept until all else has been cut.
const MostVitalRows = 25

// wordy blocks are cut within their items, and the rest by whole lines.
func (b Block) wordy() bool { return b.Kind == Paragraph || b.Kind == Hint || b.Kind == Steps }

// length is in the units that the block is cut by.
func (b Block) length() int {
	if !b.wordy() {
		return len(b.Items) + len(b.Rows)
	}
	longest := 0
	for _, item := range b.Items {
		longest = max(longest, len(item))
	}
	return longest
}

func (b Block) size() int {
	size := 0
	for _, text := range slices.Concat(b.Items, slices.Concat(b.Rows...)) {
		size += len(text)
	}
	return size
}

// rank is lowest for what goes first.
func (b Block) rank(kept int, isFirst bool) int {
	const bloated = 1500
	vital := isFirst || b.Vital || b.Title || slices.ContainsFunc(b.Items, func(t Text) bool { return strings.ContainsRune(string(t), commandMark) })
	switch {
	case b.Vital && !b.wordy() && kept <= MostVitalRows+1:
		return 3
	case b.Kind == Verbatim && kept > fewestLines:
		return 0
	case b.wordy() && kept > bloated, !b.wordy() && (kept > fewestLines || b.cut(kept).size() > bloated):
		return 1
	case !vital:
		return 2
	default:
		return 3
	}
}

func (b Block) less(kept int, isFirst bool) int {
	const mostLines = 400 // more fit no chat
	less := kept * 4 / 5
	switch {
	case b.Vital && !b.wordy() && kept > MostVitalRows+1:
		return max(min(less, mostLines), MostVitalRows+1)
	case b.Kind == Table && less == 1: // a heading alone says nothing
		return 0
	case !b.wordy():
		return min(less, mostLines)
	case kept > shortestText || isFirst:
		return max(less, shortestText)
	default:
		return 0
	}
}

func (b Block) cut(kept int) Block {
	left := b.length() - kept
	more := Sayf("… %s more", Number(left))
	switch {
	case left == 0:
	case b.wordy():
		b.Items = Each(b.Items, func(t Text) Text { return t.cut(kept) })
	case b.Kind == Table:
		last := make([]Text, len(b.Rows[0]))
		last[0] = more
		b.Rows = append(slices.Clone(b.Rows[:kept]), last)
	default:
		b.Items = append(slices.Clone(b.Items[:kept]), more)
	}
	return b
}

// cut ends between spans or between words, since "memory=12" is not a shorter "memory=128".
func (t Text) cut(length int) Text {
	if len(t) <= length {
		return t
	}
	head := string(t[:length])
	if open := strings.LastIndexAny(head, marks); open > strings.LastIndexByte(head, endMark) {
		head = head[:open]
	} else if space := strings.LastIndexAny(head, " "+string(endMark)); space > length/2 {
		head = head[:space+1]
	}
	return Text(strings.ToValidUTF8(head, "") + "…")
}

// Narrow turns each table that would wrap in a chat's window into a list.
func Narrow(m Message) Message {
	m.Blocks = slices.Clone(m.Blocks)
	for i, b := range m.Blocks {
		if b.Kind == Table && isTooWide(b) {
			m.Blocks[i] = tableAsList(b)
		}
	}
	return m
}

func isTooWide(table Block) bool {
	const widest = 90
	lines := strings.Split(Plain{}.Block(table), "\n")
	return slices.ContainsFunc(lines, func(line string) bool { return utf8.RuneCountInString(line) > widest })
}

func tableAsList(table Block) Block {
	heading := table.Rows[0]
	items := Each(table.Rows[1:], func(row []Text) Text {
		var cells []Text
		for column := 1; column < len(row); column++ {
			label := When(len(row) > 2 && heading[column] != "", Text(strings.ToLower(string(heading[column])))+": ")
			cells = append(cells, When(row[column] != "", label+row[column]))
		}
		return Joined([]Text{row[0], Joined(cells, "; ")}, " – ")
	})
	return Block{Kind: Bullets, Vital: table.Vital, Items: items}
}
