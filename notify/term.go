package notify

import (
	"github.com/quotabot/quotabot/notify/prose"
	"github.com/quotabot/quotabot/storage"
)

// withSequel makes a title say what a revision does to an earlier request.
func withSequel(title prose.Text, rev storage.Revision) prose.Text {
	switch rev.Sequel.Kind {
	case storage.Undo:
		return prose.Sayf("%s, to undo %s", title, rev.Sequel.Of)
	case storage.Return:
		return prose.Sayf("%s, as %s has ended", title, rev.Sequel.Of)
	default:
		return title
	}
}
