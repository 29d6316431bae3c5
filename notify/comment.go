package notify

import (
	"github.com/quotabot/quotabot/notify/prose"
	"github.com/quotabot/quotabot/storage"
)

// Commented confirms a comment to its author.
func Commented(id storage.RequestID) prose.Message {
	return prose.New(prose.Sayf("Your comment is on %s. It decides nothing.", id))
}

// CommentNote tells a request's thread of a comment, and calls the other side.
func CommentNote(v RequestView, c storage.Comment) prose.Message {
	m := prose.New(prose.Sayf("%s comments on %s%s", c.Person, v.ID, saying(c.Text)))
	m.List(prose.Hint, prose.Sayf("To answer: `/comment %s TEXT`", v.ID))
	if !v.IsRequester(c.Person) {
		m.Calls = []storage.Person{v.Requester}
		return m
	}
	// The requester is most likely answering whoever spoke last.
	m.Calls = v.Approvers
	for _, earlier := range v.Comments {
		if earlier == c {
			break
		}
		if !v.IsRequester(earlier.Person) {
			m.Calls = []storage.Person{earlier.Person}
		}
	}
	return m
}
