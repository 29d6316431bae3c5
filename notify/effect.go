package notify

import (
	"github.com/quotabot/quotabot/notify/answer"
	"github.com/quotabot/quotabot/notify/prose"
	"github.com/quotabot/quotabot/quota"
	"github.com/quotabot/quotabot/storage"
)

// Effect is how what a request was meant to help stands, once it is live.
type Effect struct {
	Job       *answer.Fate       // if it was for one, and that is still there
	Errors    []storage.Incident // that are still open
	HadErrors bool
}

// Awaited reports whether the job has yet to start, or the errors to stop.
func (e Effect) Awaited() bool {
	return len(e.Errors) > 0 || e.Job != nil && (e.Job.Verdict == quota.Waiting || e.Job.Verdict == quota.Blocked)
}

// Words say whether the job has started or the errors have stopped. With more, another message will follow.
func (e Effect) Words(more bool) prose.Message {
	var m prose.Message
	if e.Job != nil {
		m.Say(e.Job.Words)
	}
	for _, i := range e.Errors {
		m.Say(prose.Either(more, prose.Sayf("It is too early to say whether the errors of %s have stopped: the last came at %s.",
			i.ID, prose.Moment(i.LastAt)),
			prose.Sayf("The errors of %s go on: the last came at %s. For the cause: `/show %s`", i.ID, prose.Moment(i.LastAt), i.ID)))
	}
	m.Say(prose.When(e.HadErrors && len(e.Errors) == 0, "The errors have stopped."))
	m.Say(prose.When(more && e.Awaited(), "I will say how that turns out."))
	return m
}
