package notify

import (
	"github.com/quotabot/quotabot/quota"
	"github.com/quotabot/quotabot/quota/kube"
	"github.com/quotabot/quotabot/storage"
)

// Effect is how what a request was meant to help stands, once it is live.
type Effect struct {
	Job       *Fate              // if it was for one, and that is still there
	Errors    []storage.Incident // that are still open
	HadErrors bool
}

// Fate is how a job stands.
type Fate struct {
	verdict quota.Verdict
	words   Text
}

// FateOf is that of a Kubernetes job.
func FateOf(d kube.Diagnosis) *Fate {
	return &Fate{d.Verdict, either(d.Verdict == quota.Running && d.Stalled == "" && d.Killed == nil, sayf("%s has started.", d.Job.Name), jobWords{d}.headline())}
}

// CondorFate is that of an HTCondor job or, where none was found waiting, of a user's or a group's.
func CondorFate(v CondorView, found bool, who string) *Fate {
	if !found {
		return &Fate{quota.Running, sayf("No job of %s is waiting any more.", who)}
	}
	return &Fate{v.Verdict, either(v.Verdict == quota.Running, sayf("Job %s has started.", v.Name), v.headline())}
}

// Awaited reports whether the job has yet to start, or the errors to stop.
func (e Effect) Awaited() bool {
	return len(e.Errors) > 0 || e.Job != nil && (e.Job.verdict == quota.Waiting || e.Job.verdict == quota.Blocked)
}

// Words say whether the job has started or the errors have stopped. With more, another message will follow.
func (e Effect) Words(more bool) Message {
	var m Message
	if e.Job != nil {
		m.say(e.Job.words)
	}
	for _, i := range e.Errors {
		m.say(either(more, sayf("It is too early to say whether the errors of %s have stopped: the last came at %s.", i.ID, moment(i.LastAt)),
			sayf("The errors of %s go on: the last came at %s. For the cause: `/show %s`", i.ID, moment(i.LastAt), i.ID)))
	}
	m.say(when(e.HadErrors && len(e.Errors) == 0, "The errors have stopped."))
	m.say(when(more && e.Awaited(), "I will say how that turns out."))
	return m
}
