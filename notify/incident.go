package notify

import (
	"cmp"
	"slices"
	"time"

	"github.com/quotabot/quotabot/quota"
	"github.com/quotabot/quotabot/quota/kube"
	"github.com/quotabot/quotabot/quota/pasted"
	"github.com/quotabot/quotabot/quota/taskcluster"
	"github.com/quotabot/quotabot/storage"
)

// IncidentView is an incident, with what its source adds.
type IncidentView struct {
	storage.Incident
	Findings []quota.Finding // of its first event
	// Analysis is from QuotaAnalysis or Job. Without one, the message falls back on what the error itself says.
	Analysis   Message
	OfJob      bool             // the analysis is from Job
	Owners     []storage.Person // of the jobs that wait
	Sums       Message          // behind the analysis, for the thread
	Trouble    error            // why the source could not be read
	Request    *storage.Request
	Unproposed error // why a request that would help could not be made
}

// errorsOpening starts the message of an incident that events make. The count is in its first line.
func (v IncidentView) errorsOpening() Message {
	what := Text("errors that I do not recognise")
	if i := slices.IndexFunc(v.Findings, func(f quota.Finding) bool { return !f.Aside }); i >= 0 {
		f := v.Findings[i]
		if f.Region = ""; f.Cause == quota.StockOut { // places are lines within the incident
			f.Detail = ""
		}
		// Nor do the first event's amounts hold for the rest.
		switch what = reported(f); {
		case f.Platform == quota.AWS:
		case v.Resource == "":
		case f.Cause == quota.OverQuota:
			what = sayf("the quota %s is %s", v.Resource, either(f.Lasting, "too small", "used up"))
		case f.Cause == quota.OverJobCap:
			what = sayf("jobs ask for more %s than one may have", v.Resource)
		case f.Cause == quota.NoRoomNow:
			what = sayf("no worker has enough free %s", v.Resource)
		}
	} else if v.Cause == quota.OverQuota { // as an alarm's labels say
		what = sayf("an alarm has fired for the quota %s", v.Resource)
		if pasted.AlarmLevel(v.Example) == pasted.Full {
			what = sayf("the quota %s is used up", v.Resource)
		}
	}
	count := sayf("%s since %s", counted(v.Errors(), "error"), moment(v.FirstAt))
	m := message(sayf("%s in %s: %s (%s).", v.ID, v.place(), what, count))
	if !v.ResolvedAt.IsZero() {
		m = message(sayf("%s is resolved: the errors stopped at %s (%s in all). It was: %s.", v.ID, moment(v.LastAt), number(v.Errors()), what))
	}
	m.list(Bullets, regionLines(v.Lines, "error")...)
	switch {
	case !v.ResolvedAt.IsZero():
	case len(v.Analysis.Blocks) > 0:
		m = m.Then(v.Analysis)
	case len(v.Findings) > 0:
		m.say(meaningOf(v.Findings[0]))
	default:
		m.say(sayf("The first one said: %s", quoted(v.Example)))
	}
	return m
}

// warningOpening starts the message of an incident whose alarms say only that a quota is filling up.
func (v IncidentView) warningOpening() Message {
	if !v.ResolvedAt.IsZero() {
		return message(v.warningEnded())
	}
	m := message(sayf("%s in %s: the quota %s is filling up (%s since %s).", v.ID, v.place(), v.Resource, counted(v.Errors(), "warning"), moment(v.FirstAt)))
	m.list(Bullets, regionLines(v.Lines, "warning")...)
	m.say(sayf("The first one said: %s", quoted(v.Example)))
	m.say(sayf("For its use now: `/status %s`", word(v.place())))
	return m
}

func (v IncidentView) warningEnded() Text {
	return sayf("%s is resolved: the warning about the quota %s in %s has ended.", v.ID, v.Resource, v.place())
}

func (v IncidentView) place() string { return cmp.Or(string(v.Scope), string(v.Source)) }

// Incident is the one message that an incident has.
func Incident(v IncidentView) Message {
	opening := v.errorsOpening
	if !v.WaitingSince.IsZero() {
		opening = v.waitOpening
	} else if v.Cause == pasted.NearQuota {
		opening = v.warningOpening
	}
	m := opening()
	if v.Trouble != nil && v.ResolvedAt.IsZero() {
		m.say(sayf("I could not read the source, so I can say no more: %s", v.Trouble.Error()))
	}
	if v.Unproposed != nil && v.ResolvedAt.IsZero() {
		m.say(sayf("I could propose no request: %s", v.Unproposed.Error()))
	}
	if r := v.Request; r != nil {
		m.say(sayf("%s %s.", r.ID, standing(*r)))
	}
	if v.ResolvedAt.IsZero() {
		m.say(when(len(v.Owners) > 0, sayf("This is for %s.", listed(each(v.Owners, person), "and"))))
		m.say(v.muting())
		m.Urgent, m.Calls, m.Actions = true, v.Owners, []Action{{Run, "Mute for 2 hours", []string{"mute", v.ID.String(), "2h", markKey + string(v.Mark())}}}
		if !v.MutedUntil.IsZero() {
			m.Actions = []Action{{Run, "Unmute", []string{"unmute", v.ID.String()}}}
		}
		m.Actions = append(m.Actions, detailsAction("show", v.ID.String()))
	}
	return m
}

// Resolved ends an incident's thread.
func Resolved(v IncidentView) Message {
	if !v.WaitingSince.IsZero() {
		return message(v.waitResolved())
	}
	if v.Cause == pasted.NearQuota {
		return message(v.warningEnded())
	}
	m := message(sayf("%s is resolved: there has been no error since %s.", v.ID, moment(v.LastAt)))
	if r := v.Request; r != nil && r.State.Open() {
		m.say(sayf("The errors may well return: %s %s.", r.ID, standing(*r)))
	}
	return m
}

// QuotaSums shows how much of a cloud quota each pool takes, and could take.
func QuotaSums(cloud quota.Cloud, q quota.SharedQuota) Message {
	var rows [][]Text
	for _, p := range q.Pools {
		ceiling, held := cloud.Ceiling(p), either(q.LoadKnown, "0", "unknown")
		if i := slices.IndexFunc(q.Standings, func(s quota.Standing) bool { return s.Holder == p.ID }); i >= 0 {
			held = number(q.Standings[i].Used)
		}
		rows = append(rows, []Text{name(p.ID), number(p.PerMachine(q.Metric)), held, number(p.Max), either(ceiling.Known, number(ceiling.Slots), "unknown")})
	}
	if len(rows) == 0 {
		return Message{}
	}
	m := message(sayf("The sums for %s%s.", q.Metric, when(len(q.Limits) > 0, sayf(", of which %s allows %s", q.Project, limitsOf(q)))))
	m.table([]Text{"Pool", "A machine takes", "Holds", "maxCapacity", "Ceiling"}, rows)
	m.say("The ceiling is the most that a pool could run with its quotas to itself. With a maxCapacity above that, it keeps asking for machines that are refused.")
	return m
}

// JobSums shows the checks and the free room behind a diagnosis, and names no other tenant.
func JobSums(d kube.Diagnosis) Message {
	m := message(sayf("The sums for %s.", d.Job.Name))
	jobWords{d}.details(&m, false)
	return m
}

func (v IncidentView) muting() Text {
	if v.MutedUntil.IsZero() {
		return sayf("To silence it for a while: `/mute %s 2h`", v.ID)
	}
	reason := when(v.MuteReason != "", sayf(" (%s)", quoted(v.MuteReason)))
	return sayf("%s muted this until %s%s; errors are still counted. To undo that: `/unmute %s`", person(v.MutedBy), moment(v.MutedUntil), reason, v.ID)
}

// SaysMuted reports whether an earlier message of the incident tells of its present mute already.
func (v IncidentView) SaysMuted(earlier Message) bool {
	return slices.ContainsFunc(earlier.Blocks, func(b Block) bool { return slices.Contains(b.Items, v.muting()) })
}

func regionLines(lines []storage.Line, noun Text) []Text {
	var texts []Text
	for len(lines) > 0 {
		n := slices.IndexFunc(lines, func(l storage.Line) bool { return l.Region != lines[0].Region })
		if n < 0 {
			n = len(lines)
		}
		var subjects []Text
		for _, l := range lines[:n] {
			if l.Subject != "" {
				subjects = append(subjects, name(l.Subject))
			}
		}
		total := storage.Incident{Lines: lines[:n]}.Errors()
		if lines[0].Region != "" || len(subjects) > 0 {
			texts = append(texts, sayf("%s%s%s", when(lines[0].Region != "", sayf("%s: ", lines[0].Region)), counted(total, noun), when(len(subjects) > 0, " from "+listed(subjects, "and"))))
		}
		lines = lines[n:]
	}
	const most = 12
	return texts[:min(len(texts), most)]
}

// QuotaView is a cloud quota that errors are about.
type QuotaView struct {
	quota.SharedQuota
	Facts     Facts
	Trend     *taskcluster.Trend
	Caps      []quota.Change
	Raised    bool         // since the last error
	Elsewhere []quota.Room // for its neediest pool
}

// QuotaAnalysis says who holds a cloud quota, who starves, and what can be done at once.
func QuotaAnalysis(v QuotaView) Message {
	q, t, caps := v.SharedQuota, v.Trend, v.Caps
	if len(q.Pools) == 0 {
		return message("By its configuration no pool draws on this quota, so I can propose no cap. Spot pools do draw on the standard quota in a project that was never granted a preemptible one: if so, set that one's limit to 0 in the configuration.")
	}
	m := message(v.Facts.stale(), when(v.Raised, "The limit has been raised since these errors."))
	m.say(slices.Concat([]Text{when(len(q.Limits) > 0, sayf("The limit is %s.", limitsOf(q))), v.Facts.origins()}, holdings(q, true), []Text{trend(t)})...)
	switch {
	case slices.ContainsFunc(q.Limits, func(l quota.CloudLimit) bool { return l.Value == 0 }):
		m.say("A limit of 0 has never been granted, so neither waiting nor a lower cap can help there.")
	case !q.Complete():
		m.say(sayf("I lack the limit in %s, so I can work out no safe cap yet. Add it under `limits` in the configuration.", listed(each(q.UnknownRegions, name), "and")))
	case len(caps) > 0:
		m.say("As a stopgap, an admin can set the proposed caps on the live pools. That stops no busy machine, and the next deploy overwrites it.")
	}
	if len(q.Standings) > 0 && q.Total > 0 && !v.Raised {
		neediest := slices.MaxFunc(q.Standings, func(a, b quota.Standing) int { return cmp.Compare(a.Waiting, b.Waiting) })
		p := q.Pools[slices.IndexFunc(q.Pools, func(p quota.Pool) bool { return p.ID == neediest.Holder })]
		m.say(either(q.Fixed(), "The provider has refused more of this quota, so I do not ask for it.",
			sayf("If the demand is intended, see what more quota it takes: `/suggest %s machines=%d`", word(p.ID), max(neediest.Used+neediest.Waiting, q.Total+p.PerMachine(q.Metric))/p.PerMachine(q.Metric))), elsewhere(p, v.Elsewhere))
	}
	return m
}

// Muted confirms a mute.
func Muted(id storage.IncidentID, length time.Duration, until time.Time) Message {
	// A length such as 2h30m would be rounded.
	exact := length < 2*time.Hour || length%time.Hour == 0 && (length < 47*time.Hour || length%day == 0)
	return message(sayf("%s is muted%s until %s. Its errors are still counted.", id, when(exact, sayf(" for %s,", duration(length))), moment(until)))
}

// Unmuted confirms the end of a mute.
func Unmuted(id storage.IncidentID) Message { return message(sayf("%s is no longer muted.", id)) }

// Incidents lists the open incidents. It is empty if there are none.
func Incidents(incidents []storage.Incident) Message {
	var rows [][]Text
	for _, i := range incidents {
		about, count := joined([]Text{name(i.Scope), either(i.Resource != "", name(i.Resource), name(i.Cause))}, " "), number(i.Errors())
		if waiting := i.Waiting(); !i.WaitingSince.IsZero() && len(waiting) > 0 {
			about = either(i.Owner == storage.SeveralOwners, sayf("%s in %s", counted(len(waiting), "job"), i.Scope), name(i.Scope)+"/"+waitingJob(waiting[0]))
			about, count = about+", waiting "+waitingFor(i.Topic), "-"
		}
		if i.Cause == pasted.NearQuota {
			about += ", filling up"
			count = "-"
		}
		rows = append(rows, []Text{
			name(i.ID.String()), name(i.Source), about, count, when(!i.MutedUntil.IsZero(), moment(i.MutedUntil)),
		})
	}
	var m Message
	m.table([]Text{"Open incident", "Source", "About", "Errors", "Muted until"}, rows)
	return m
}
