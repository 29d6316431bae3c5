package notify

import (
	"slices"
	"strings"

	"github.com/quotabot/quotabot/quota"
	"github.com/quotabot/quotabot/quota/gce"
	"github.com/quotabot/quotabot/quota/input"
	"github.com/quotabot/quotabot/quota/kube"
	"github.com/quotabot/quotabot/quota/pasted"
)

// Explanation says what a pasted message means, and no more than it says.
func Explanation(findings []quota.Finding, text string) Message {
	main := slices.DeleteFunc(slices.Clone(findings), func(f quota.Finding) bool { return f.Aside })
	if len(main) == 0 {
		m := message("I do not recognise this text, so the cause is unknown.")
		near := input.Nearest(strings.TrimSpace(text), termNames())
		m.say(when(len(near) > 0, sayf("Did you mean %s?", listed(each(near, name), "or"))), "I read quota and scheduling errors from Kubernetes, Toolforge, Google Cloud, AWS, Azure and HTCondor.",
			sayf("Paste the whole message, or ask about the job itself: `/why NAME`. For the words that I can explain: `/explain terms`"))
		return m
	}
	const most = 8
	m := message(sentence(reported(main[0])))
	m.list(Bullets, each(main[1:min(len(main), most)], func(f quota.Finding) Text { return sentence(reported(f)) })...)
	var asides []Text
	for _, f := range findings {
		if f.Aside {
			asides = append(asides, workersThat(f))
		}
	}
	var meanings []Text
	for _, f := range main {
		if meaning := meaningOf(f); !slices.Contains(meanings, meaning) && len(meanings) < most {
			meanings = append(meanings, meaning)
		}
	}
	forbidden := main[0].Cause == quota.OverQuota && strings.Contains(text, "403")
	m.say(append(meanings, when(forbidden, "Despite the 403, it is no fault of permissions."), when(len(asides) > 0, sayf("Besides, %s.", listed(asides, "and"))))...)
	if p := main[0].Platform; (p == quota.Kubernetes || p == quota.Toolforge) && main[0].Cause != "" {
		m.say(sayf("A message names only the first thing in the way. To check everything, with the sizes that would start: `/%s`",
			either(p == quota.Toolforge && main[0].Asked != nil, sayf("suggest TOOL %s", setting(main[0].Resource, value(main[0].Asked))), "why JOB")))
	}
	return m
}

func value(a *quota.Amount) quota.Amount {
	if a == nil {
		return 0
	}
	return *a
}

func workersThat(f quota.Finding) Text {
	return either(f.Machines == 0, "some workers", counted(f.Machines, "worker")) + " " + barred(f.Rule, f.Detail, f.Machines != 1)
}

// reported is a clause that says what a message reports.
func reported(f quota.Finding) Text {
	switch {
	case f.Ending != "":
		how, _ := ending(f.Ending, false)
		return "the job has ended: " + how
	case f.Platform == quota.HTCondor:
		return reportedByCondor(f)
	case f.Cause == quota.StockOut:
		return sayf("%s has run out of this kind of machine%s; no quota is involved", f.Platform, when(f.Detail != "", sayf(" in %s", f.Detail)))
	case f.Cause == quota.RateLimit:
		return sayf("%s is getting too many %s; no machine quota is used up", f.Platform, either(f.Rule == gce.PerResource, "operations on one disk, image or the like", "API calls"))
	case f.Platform == quota.Kubernetes || f.Platform == quota.Toolforge:
		return reportedByCluster(f)
	case f.Rule == pasted.SpotMachines:
		return "the AWS account has reached its limit on spot machines"
	}
	what := either(f.Resource == "", either(f.Platform == quota.AWS, "the AWS quota of vCPUs for this kind of machine", sayf("a %s quota", f.Platform)), sayf("the %s quota %s", f.Platform, f.Resource))
	what = joined([]Text{what, when(f.Family != "", sayf("for the %s family", f.Family)), where(f.Region)}, " ")
	switch {
	case f.Limit == nil:
		return what + " is used up"
	case *f.Limit == 0:
		return what + " is 0: none has ever been granted"
	case f.Lasting:
		return sayf("%s is %s, less than the %s that this request alone needs", what, number(*f.Limit), number(value(f.Asked)))
	default:
		return sayf("%s is used up: its limit is %s%s", what, number(*f.Limit),
			when(f.Used != nil && f.Asked != nil, sayf(", with %s in use and %s more asked for", number(value(f.Used)), number(value(f.Asked)))))
	}
}

func reportedByCluster(f quota.Finding) Text {
	r := f.Resource
	asked := either(f.Asked != nil, sizeOf(r, value(f.Asked)), noun(r))
	limit := when(f.Limit != nil, size(r, value(f.Limit)))
	if clause := brokenRule(f.Rule, theJob, f.Name, asked, limit); clause != "" {
		return clause
	}
	switch f.Rule {
	case kube.MustSpecify:
		return sayf("the job leaves out settings that are required here: %s", strings.NewReplacer(" for: ", " of its container ", "; ", ", ").Replace(f.Detail))
	case kube.LimitRatio:
		return sayf("the job's limit of %s may be at most %s times its request", r, f.Detail)
	case kube.QuotaNotReady:
		return sayf("the cluster has not yet added up the quota %s", f.Name)
	case kube.NoQuotaForScope:
		return "the namespace has no quota for the job's priority class, and needs one"
	case kube.ObjectCount:
		return "the tool has as many jobs of this kind as its quota allows"
	case kube.Refused:
		return "the cluster refuses to make its pod, for a reason that I do not check"
	case kube.NoNodesAtAll:
		return "the cluster has no workers"
	}
	switch {
	case f.Cause == quota.NoEligibleMachine:
		return "the job has nowhere to run: " + workersThat(f)
	case f.Cause == quota.NoRoomNow:
		return sayf("%s %s %s", either(f.Machines == 0, "the workers", counted(f.Machines, "worker")), either(f.Machines == 1, "has", "have"),
			either(r == kube.Pods, "no place for another pod", sayf("too little free %s for the job", r)))
	case f.Limit == nil || f.Asked == nil || f.Used == nil:
		return sayf("the job does not fit in what is left of its quota%s", when(r != "", " of "+noun(r)))
	default:
		return sayf("the job is %s over the quota %s (`%s`): it %s %s, with %s of %s in use",
			size(r, *f.Asked+*f.Used-*f.Limit), f.Name, r, takes(r), asked, size(r, *f.Used), limit)
	}
}

func reportedByCondor(f quota.Finding) Text {
	holds := map[string]Text{
		"1": "someone held it", "3": "one of its own rules did", "6": "its program could not be run", "12": "its output could not be transferred",
		"13": "its input could not be transferred", "14": "its working directory cannot be reached", "15": "it was submitted that way",
		"16": "its files are still being copied", "21": "the machine's policy stopped it", "26": "a site rule did", "34": "it ran out of a resource",
		"46": "it ran too long", "47": "it ran too long",
	}
	switch f.Rule {
	case pasted.HoldCode:
		return "the job is on hold" + when(holds[f.Detail] != "", ": "+holds[f.Detail])
	case pasted.ConcurrencyLimit:
		return sayf("as many jobs are running as the concurrency limit %s allows", f.Resource)
	case pasted.NoPreemption:
		return "the machines are busy, and the pool's rules do not let this job displace another"
	case pasted.NoMatch:
		return "the cause is unknown: HTCondor says this of a job that is too large, has a typo, is over quota or just has to wait"
	default:
		return "the job is on hold: it used more memory than " + either(f.Limit != nil, "its limit of "+size(quota.Memory, value(f.Limit)), "it asked for")
	}
}

// meaningOf says what follows from a finding, and what to do.
func meaningOf(f quota.Finding) Text {
	onCluster := f.Platform == quota.Kubernetes || f.Platform == quota.Toolforge
	switch {
	case f.Ending != "":
		_, advice := ending(f.Ending, false)
		return advice
	case f.Cause == quota.Held && f.Resource == quota.Memory:
		return when(f.Detail != "", sayf("The %s MB that it reports is only the last sample; the job needs more than its limit. ", f.Detail)) +
			sayf("Raise it with `condor_qedit JOB RequestMemory MEGABYTES`, and then `condor_release JOB`.")
	case f.Cause == quota.Held:
		return when(f.Lasting, sayf("Mend the cause, and then `condor_release JOB`."))
	case f.Platform == quota.HTCondor:
		return when(f.Cause != "", "It starts when other jobs end.")
	case f.Cause == quota.StockOut:
		return "Wait, or use another zone or machine type. Neither more quota nor a lower cap would help."
	case f.Cause == quota.RateLimit:
		return "Slow the calls down and try again. The sizes of pools and machines play no part."
	case f.Cause == quota.NoRoomNow:
		return whatAWorkerIs + " The numbers count workers, not amounts. It may start when other jobs end, or be too large for any worker: this text does not tell. More quota would not help."
	case f.Cause == quota.NoEligibleMachine:
		return "Change where the job asks to run, or ask an admin which workers it may use. Neither its size nor its quota is the cause."
	case f.Cause == quota.Storage:
		return sayf("The workers are not the problem. See `kubectl describe pvc`, or show that to an admin.")
	case f.Cause == quota.OverJobCap:
		return "Ask for less, or have that cap raised. A larger total quota alone would change nothing."
	case f.Rule == kube.QuotaNotReady:
		return "That passes by itself, mostly in seconds."
	case f.Rule == kube.RequestAboveLimit:
		return "If the job sets no limit, it gets the namespace's default. Set the limit too, at least as high as the request. Nothing is used up."
	case f.Cause == quota.InvalidRequest:
		return "Correct the job's requests and limits. Nothing is used up, so neither waiting nor more quota would help."
	case onCluster && f.Lasting:
		return "It would not fit even with every other job gone. Ask for less, or for more quota."
	case onCluster && (f.Rule == kube.ObjectCount || f.Resource.Unit() == quota.Count && noun(f.Resource) != name(f.Resource.Base())):
		return "That counts all that are defined, whether they are running or not. Delete one, or ask for more quota."
	case onCluster:
		return "Wait for another job to end, ask for less, or ask for more quota."
	case f.Lasting:
		return "Neither waiting nor a lower cap on machines can help. Ask the provider for more quota."
	default:
		return joined([]Text{
			when(f.Resource == "" && f.Limit == nil, "The message names neither the quota nor its limit; the provider's quota page does."),
			when(f.Resource != "" && f.Limit == nil, "The message does not give the limit."),
			when(gce.NeedsFamily(f.Resource) && f.Family == "", "It applies to one machine family, which the lines after this sentence name."),
			sayf("All the machines of the %s share the quota, so whoever was refused may not be who holds it.", either(f.Platform == quota.Google, "project", "account")),
			"Wait for machines to stop, use another region, or ask the provider for more.",
		}, " ")
	}
}
