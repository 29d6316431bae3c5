package kubernetes

import (
	"slices"
	"strings"

	"github.com/quotabot/quotabot/notify/answer"
	"github.com/quotabot/quotabot/notify/prose"
	"github.com/quotabot/quotabot/quota"
	"github.com/quotabot/quotabot/quota/kube"
)

// ReadMessage implements platform.Explainer.
func (Platform) ReadMessage(line string) []quota.Finding { return kube.ReadPasted(line) }

// Explain implements platform.Explainer.
func (Platform) Explain(f quota.Finding) (answer.Explained, bool) {
	if f.Platform != quota.Kubernetes && f.Platform != quota.Toolforge {
		return answer.Explained{}, false
	}
	if clause, advice := explainOther(f); clause != "" {
		return answer.Explained{Finding: f, Clause: clause, Advice: advice, Next: nextCommand(f)}, true
	}
	if clause, advice, isScaling := explainScaling(f); isScaling {
		return answer.Explained{Finding: f, Clause: clause, Advice: advice, Next: nextCommand(f)}, true
	}
	explained := answer.Explained{Finding: f, Clause: reported(f), Advice: adviceOn(f), Next: nextCommand(f)}
	if f.Aside {
		explained.Clause = workersThat(f)
	}
	return explained, true
}

func nextCommand(f quota.Finding) prose.Text {
	if f.Cause == "" {
		return ""
	}
	command := prose.Text("why JOB")
	if f.Platform == quota.Toolforge && f.Asked != nil {
		command = prose.Sayf("suggest TOOL %s", prose.KeyValue(f.Resource, *f.Asked))
	}
	return prose.Sayf("A message names only the first thing in the way. To check everything, with the sizes that would start: `/%s`", command)
}

// adviceOn says what follows from a finding, and what to do.
func adviceOn(f quota.Finding) prose.Text {
	countsObjects := f.Rule == kube.ObjectCount || strings.HasPrefix(string(f.Resource), "count/")
	switch {
	case f.Ending != "":
		_, advice := ending(f.Ending, false)
		return advice
	case f.Cause == quota.NoRoomNow:
		return whatAWorkerIs + " The numbers count workers, not amounts. It may start when other jobs end, or be too large for any worker: this text does not tell. More quota would not help."
	case f.Cause == quota.NoEligibleMachine:
		return "Change where the job asks to run, or ask an admin which workers it may use. Neither its size nor its quota is the cause."
	case f.Cause == quota.Storage:
		return prose.Sayf("The workers are not the problem. See `kubectl describe pvc`, or show that to an admin.")
	case f.Cause == quota.OverJobCap:
		return "Ask for less, or have that cap raised. A larger total quota alone would change nothing."
	case f.Rule == kube.QuotaNotReady:
		return "That passes by itself, mostly in seconds."
	case f.Rule == kube.RequestAboveLimit:
		return "If the job sets no limit, it gets the namespace's default. Set the limit too, at least as high as the request. Nothing is used up."
	case f.Cause == quota.InvalidRequest:
		return "Correct the job's requests and limits. Nothing is used up, so neither waiting nor more quota would help."
	case f.Lasting:
		return "It would not fit even with every other job gone. Ask for less, or for more quota."
	case strings.HasSuffix(string(f.Resource), "requests.storage") || strings.HasSuffix(string(f.Resource), "persistentvolumeclaims"):
		return "A volume counts until its claim is deleted, so waiting frees none. Delete one that is not needed, ask for a smaller one, or ask for more quota."
	case countsObjects || slices.Contains([]quota.Resource{"services", "services.loadbalancers", "services.nodeports", "secrets", "configmaps"}, f.Resource):
		return "That counts all that are defined, whether they are running or not. Delete one, or ask for more quota."
	default:
		return "Wait for another job to end, ask for less, or ask for more quota."
	}
}

func workersThat(f quota.Finding) prose.Text {
	return prose.Either(f.Machines == 0,
		"some workers",
		prose.Counted(f.Machines, "worker")) + " " + barred(f.Rule, f.Detail, f.Machines != 1)
}

// reported is a clause that says what a message reports.
func reported(f quota.Finding) prose.Text {
	if f.Ending != "" {
		how, _ := ending(f.Ending, false)
		return "the job has ended: " + how
	}
	r := f.Resource
	asked := prose.Either(f.Asked != nil, prose.SizeOf(r, answer.OrZero(f.Asked)), prose.Noun(r))
	limit := prose.When(f.Limit != nil, prose.Size(r, answer.OrZero(f.Limit)))
	clause := brokenRule(f.Rule, ruleSubject{words: "the job", possessive: "the job's", wholeJob: true}, f.Name, asked, limit)
	if clause != "" {
		return clause
	}
	switch f.Rule {
	case kube.MustSpecify:
		missing := strings.NewReplacer(" for: ", " of its container ", "; ", ", ").Replace(f.Detail)
		return prose.Sayf("the job leaves out settings that are required here: %s", missing)
	case kube.LimitRatio:
		return prose.Sayf("the job's limit of %s may be at most %s times its request", r, f.Detail)
	case kube.QuotaNotReady:
		return prose.Sayf("the cluster has not yet added up the quota %s", f.Name)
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
		workers := prose.Either(f.Machines == 0, "the workers", prose.Counted(f.Machines, "worker"))
		have := prose.Either(f.Machines == 1, "has", "have")
		lack := prose.Either(r == kube.Pods, "no place for another pod", prose.Sayf("too little free %s for the job", r))
		return prose.Sayf("%s %s %s", workers, have, lack)
	case f.Limit == nil || f.Asked == nil || f.Used == nil:
		return prose.Sayf("the job does not fit in what is left of its quota%s", prose.When(r != "", " of "+prose.Noun(r)))
	default:
		return prose.Sayf("the job is %s over the quota %s (`%s`): it %s %s, with %s of %s in use",
			prose.Size(r, *f.Asked+*f.Used-*f.Limit), f.Name, r, answer.VerbFor(r), asked, prose.Size(r, *f.Used), limit)
	}
}
