package answer

import (
	"github.com/quotabot/quotabot/notify/prose"
	"github.com/quotabot/quotabot/storage"
)

// Unread is a source that a report has to do without.
type Unread struct {
	Source storage.SourceName
	Cause  error
}

// Words says so, and why.
func (u Unread) Words() prose.Text {
	return prose.Sayf("I could not read %s, so it is left out: %s.", u.Source, u.Cause.Error())
}

// NamesOfUnread is for the field unread_sources.
func NamesOfUnread(unread []Unread) (names []storage.SourceName) {
	for _, u := range unread {
		names = append(names, u.Source)
	}
	return names
}
