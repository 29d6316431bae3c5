package notify

import (
	"slices"

	"github.com/quotabot/quotabot/notify/prose"
	"github.com/quotabot/quotabot/storage"
)

// Titled puts a source's name before a message, if it is one of several.
func Titled(source storage.SourceName, several bool, m prose.Message) prose.Message {
	if !several {
		return m
	}
	title := prose.New(prose.Sayf("%s: %s", source, m.Headline()))
	title.Blocks[0].Title = true
	return title.Then(prose.Message{Blocks: m.Blocks[1:]})
}

// SourceStatus is what "status" or "capacity" has of one source.
type SourceStatus struct {
	Source  storage.SourceName
	Message prose.Message // it says why, if the source is Unread
	Unread  bool
	Stale   bool
}

func (s SourceStatus) troubled() bool { return s.Unread || s.Stale }

// hasNews reports whether a source is in trouble or has something vital to tell, such as a job that is stuck.
func (s SourceStatus) hasNews() bool {
	return s.troubled() || slices.ContainsFunc(s.Message.Blocks, func(b prose.Block) bool { return b.Vital })
}

func (s SourceStatus) line() prose.Text {
	return prose.Sayf("%s%s: %s", s.Source, prose.When(s.Stale, " (out of date)"), s.Message.Headline())
}

// troubledFirst also gives the first line of a list of them.
func troubledFirst(sources []SourceStatus) (sorted []SourceStatus, headline prose.Text) {
	troubled := slices.DeleteFunc(slices.Clone(sources), func(s SourceStatus) bool { return !s.troubled() })
	well := slices.DeleteFunc(slices.Clone(sources), SourceStatus.troubled)
	headline = prose.Sayf("I follow %s%s.", prose.Counted(len(sources), "source"),
		prose.When(len(troubled) > 0, prose.Sayf(", and cannot read %s of them just now", prose.Number(len(troubled)))))
	return slices.Concat(troubled, well), headline
}

// BriefStatus gives each source one line, and puts those in trouble first.
func BriefStatus(sources []SourceStatus, command string) prose.Message {
	sorted, headline := troubledFirst(sources)
	m := prose.New(headline, prose.Sayf("For all of one: `/%s %s`", command, prose.QuoteName(sources[0].Source)))
	m.List(prose.Bullets, prose.Each(sorted, SourceStatus.line)...)
	m.MarkVital()
	return m
}

// ShortStatus gives a line to each of the first few sources, in place of a status that is too long. A line ends with
// what its source marks as vital, where there is room.
func ShortStatus(sources []SourceStatus, whole prose.Message) prose.Message {
	const most = 4
	if whole.Words() <= prose.MostWords {
		return whole
	}
	sorted, headline := troubledFirst(sources)
	if len(sorted) > most {
		withNews := slices.DeleteFunc(slices.Clone(sorted), func(s SourceStatus) bool { return !s.hasNews() })
		sorted = slices.Concat(withNews, slices.DeleteFunc(sorted, SourceStatus.hasNews))
	}
	m := prose.New(headline)
	m.List(prose.Bullets, prose.Each(sorted[:min(len(sorted), most)], func(s SourceStatus) prose.Text {
		sentences := []prose.Text{s.line()}
		for _, b := range s.Message.Short().Blocks[1:] {
			if b.Vital && b.Kind == prose.Paragraph {
				sentences = append(sentences, prose.Spare(b.Items[0]))
			}
		}
		return prose.Joined(sentences, " ")
	})...)
	m.MarkVital()
	m.Say(prose.LeftOut(len(sorted), most, "source"))
	return m.Then(whole.AsDetails())
}
