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

// SourceStatus is what "status" has of one source.
type SourceStatus struct {
	Source  storage.SourceName
	Message prose.Message // it says why, if the source is Unread
	Unread  bool
	Stale   bool
}

// BriefStatus gives each source one line, and puts those in trouble first.
func BriefStatus(sources []SourceStatus) prose.Message {
	var troubled, well []prose.Text
	for _, s := range sources {
		line := prose.Sayf("%s%s: %s", s.Source, prose.When(s.Stale, " (out of date)"), s.Message.Headline())
		if s.Unread || s.Stale {
			troubled = append(troubled, line)
		} else {
			well = append(well, line)
		}
	}
	m := prose.New(prose.Sayf("I follow %s%s. For all of one: `/status %s`", prose.Counted(len(sources), "source"),
		prose.When(len(troubled) > 0, prose.Sayf(", and cannot read %s of them just now", prose.Number(len(troubled)))), prose.QuoteName(sources[0].Source)))
	m.List(prose.Bullets, slices.Concat(troubled, well)...)
	m.MarkVital()
	return m
}
