package notify

import (
	"github.com/quotabot/quotabot/quota"
	"github.com/quotabot/quotabot/quota/kube"
	"github.com/quotabot/quotabot/storage"
)

// Effect is how what a request was meant to help stands, once it is live.
type Effect struct {
	Job       *kube.Diagnosis    // if it was for one, and that is still there
	Errors    []storage.Incident // that are still open
	HadErrors bool
}

// Awaited reports whether the job has yet to start, or the errors to stop.
func (e Effect) Awaited() bool {
	return len(e.Errors) > 0 || e.Job != nil && (e.Job.Verdict == quota.Waiting || e.Job.Verdict == quota.Blocked)
}

// Words say whether the job has started or the errors have stopped. With more, another message will follow.
func (e Effect) Words(more bool) Message {
	var m Message
	switch job := e.Job; {
	case job != nil && job.Verdict == quota.Running && job.Stalled == "" && job.Killed == nil:
		m.say(sayf("%s has started.", job.Job.Name))
	case job != nil:
		m.say(jobWords{*job}.headline())
	}
	for _, i := range e.Errors {
		m.say(either(more, sayf("It is too early to say whether the errors of %s have stopped: the last came at %s.", i.ID, moment(i.LastAt)),
			sayf("The errors of %s go on: the last came at %s. For the cause: `/show %s`", i.ID, moment(i.LastAt), i.ID)))
	}
	m.say(when(e.HadErrors && len(e.Errors) == 0, "The errors have stopped."))
	m.say(when(more && e.Awaited(), "I will say how that turns out."))
	return m
}
