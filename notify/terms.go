package notify

import (
	"regexp"
	"strings"

	"github.com/quotabot/quotabot/quota"
	"github.com/quotabot/quotabot/quota/kube"
)

// term is something that a beginner asks about.
type term struct {
	names    []string       // the first is its own; each also answers "what is a …?"
	question *regexp.Regexp // other ways to ask, in lower case
	answer   []Text         // paragraphs; the first is the short answer
}

// terms are answered in this order where a text asks about several.
var terms = []term{
	{[]string{"--mem", "mem flag"}, regexp.MustCompile(`-mem ?:`), []Text{
		sayf("On the command line it is `--mem 12Gi`, with a space and no colon."),
		sayf("The colon belongs only in jobs.yaml, where the line is `mem: 12Gi`. Write the unit as Gi or Mi: a bare G is 7%% less, and GB is refused."),
	}},
	{[]string{"asking for more"}, regexp.MustCompile(`^how (do|can|to)\b.*\b(request|ask for|get|raise|increase)\b.*\b(more|quota|limit)|^how much\b.*\bcan i\b|^who\b.*\b(approve|review)`), []Text{
		sayf("First see whether the size is allowed, and would start: `/suggest NAME memory=12Gi`, with the name of your job, tool or namespace."),
		sayf("If a limit is in the way, ask for it with `/request NAME memory=12Gi` and your reason. The request says who may approve it, and I tell you of each step."),
	}},
	{[]string{"jobs.yaml", "mem"}, regexp.MustCompile(`^(what|how|where|which)\b.*(jobs\.ya?ml|\b(write|set|put|ask for|request|give)\b.*\b(mem|memory|ram|\d+ ?gi?b?)\b)`), []Text{
		sayf("In Toolforge's jobs.yaml, write the size under the job's name as `mem: 12Gi`; on the command line it is `--mem 12Gi`."),
		sayf("Load the file with `toolforge jobs load jobs.yaml`. That sets the most that the job may use, and above 512Mi Toolforge reserves half of it. To see whether a size is allowed and would start: `/suggest TOOL memory=12Gi`"),
	}},
	{[]string{"vanished", "oom", "out of memory", "drain", "drained", "eviction"}, regexp.MustCompile(`\b(jobs?|it|they|pods?)\b.*\b(vanish|disappear)|\b(nothing|empty)\b.*\b(error|err) (file|log)|\b(error|err) (file|log)\b.*\bempty`), []Text{
		"A job that vanishes with an empty error file was most likely killed for memory, or its worker was drained for maintenance.",
		"Neither gives it time to write anything. Toolforge deletes a finished job after 30 seconds, so afterwards nobody can tell which it was.",
		sayf("Add `--emails onfailure` to be told how it ended, and `--retry 2` to get past a drain (in jobs.yaml, `emails: onfailure` and `retry: 2`). If it was memory, raise `mem`."),
	}},
	{[]string{"request", "limit", "request and limit", "requests and limits", "reserved memory"}, regexp.MustCompile(`\buses? less\b|\b(must|does|do|need)\b.*\b(all|whole|entire|full)\b.*\b(free|available)\b|\b(request|limit)s? (vs\.?|versus|and( a| the)?) (request|limit)`), []Text{
		"What must be free at the start is the job's request, however little it then uses; the limit is only where it gets killed.",
		sayf("On Toolforge, `mem` is the limit, and above 512Mi the request is half of it: `mem: 12Gi` needs 6 GiB free on one worker, and counts as 12 GiB against your quota. Where request and limit are equal, the same job needs all 12 GiB free."),
		"Memory above the request is not set aside, so a job that uses it can be evicted when its worker runs short.",
	}},
	{[]string{"exit code 137", "137"}, regexp.MustCompile(`^(what|why)\b.*\b137\b`), []Text{
		"Exit code 137 means that the job was killed from outside, and does not say by what.",
		sayf("Running out of memory is the usual cause, but only the word OOMKilled proves it; a drain or a deadline ends a job the same way. `/why JOB` tells, while the job is still there."),
	}},
	{[]string{"worker", "node"}, regexp.MustCompile(`what happens (if|when) (no|none|there is no|there's no)\b.*\b(found|worker|node|free|available|room)`), []Text{
		whatAWorkerIs,
		sayf("If none has enough room free, the job waits, with no error and no time limit, and starts by itself when one has. Room on different workers cannot be added up, and more quota makes none. To see how a job stands: `/why JOB`"),
	}},
	{[]string{"quota", "resourcequota"}, nil, []Text{
		"A quota is the most that all of your jobs may hold together.",
		sayf("It is permission, not a reservation: a job within its quota still waits if no worker has room. A separate cap limits each single job. To see yours: `/status NAMESPACE`"),
	}},
	{[]string{"limitrange", "cap", "job cap"}, nil, []Text{"A LimitRange sets the least and the most that one job may ask for, and the size that it gets by default.", "It is apart from the total quota, so a large job often needs both raised."}},
	{[]string{"pod"}, nil, []Text{"A pod is one running copy of a job: its containers, together on one worker."}},
	{[]string{"namespace"}, nil, []Text{"A namespace holds one team's or tool's jobs, and has its own quota. On Toolforge it is the tool's name after \"tool-\"."}},
	{[]string{"pending"}, nil, []Text{sayf("Pending means that a job has not started yet, mostly because no worker has room for it. To find out: `/why JOB`")}},
	{[]string{"taint", "toleration", "cordon"}, nil, []Text{"A taint sets a worker aside: only jobs that tolerate it may run there. A cordon closes a worker to all new jobs."}},
	{[]string{"pool", "worker pool"}, nil, []Text{"A pool is a group of like cloud machines that grows and shrinks with its queue of tasks.", "The pools of one project share its cloud quotas, so one can starve another."}},
	{[]string{"maxcapacity"}, nil, []Text{"maxCapacity is the most tasks that a pool may run at once, over all its regions.", "The pool never looks at cloud quotas, so with a cap above its ceiling it keeps asking for machines that are refused. A lower cap stops no busy machine."}},
	{[]string{"ceiling"}, nil, []Text{"A pool's ceiling is the most that it could run with the whole cloud quota to itself.", "In each region, divide the limit by what one machine takes and round down; then add up the regions. The suggested cap also leaves a reserve for the other pools."}},
	{[]string{"spot", "preemptible"}, nil, []Text{"A spot or preemptible machine is a cheap one that the provider may take back at any time.", "On Google it draws on the PREEMPTIBLE_ quotas instead of the standard ones, where those have been granted."}},
	{[]string{"priority", "user priority"}, nil, []Text{"In HTCondor, priority decides whose waiting jobs are served first.", whatPriorityIs + " " + howGroupsQueue}},
	{[]string{"slot", "claim"}, nil, []Text{"In HTCondor, a slot is the part of a machine that one job runs in, and a claim is one user's hold on it.", "The holder may start job after job in it for a while, without queueing again."}},
	{[]string{"fragmentation"}, nil, []Text{"Fragmentation is free room in pieces that are each too small for a job.", "Small jobs take each piece as it comes free, so a large job waits until a machine is drained: kept from taking new jobs for a while."}},
	{[]string{"preemption"}, nil, []Text{"Preemption is stopping a running job to give its room to another. The stopped job goes back to the queue, and loses its work so far."}},
	{[]string{"stock-out", "stockout"}, nil, []Text{"A stock-out is the provider having no machine of a kind left in a zone. It has nothing to do with your quota: wait, or use another zone or type."}},
}

func termNames() []string {
	names := make([]string, len(terms))
	for i, t := range terms {
		names[i] = t.names[0]
	}
	return names
}

var ownSize = regexp.MustCompile(`\b(\d+(?:\.\d+)? ?[gm]i?b?)\b`)

// withOwnSize puts the asker's size in place of the example's, since people copy what they are shown.
func withOwnSize(paragraph Text, question string) Text {
	asked, err := quota.Bytes.Parse(ownSize.FindString(question))
	if err != nil {
		return paragraph
	}
	return Text(strings.NewReplacer(
		"12Gi", quota.Bytes.Literal(asked), "6 GiB", string(size(quota.Memory, kube.ToolforgeRequest(asked))), "12 GiB", string(size(quota.Memory, asked)),
	).Replace(string(paragraph)))
}

// Term answers a beginner's questions, or explains a word. An error message that merely contains such a word is
// neither, and gets false.
func Term(text string) (Message, bool) {
	const longest = 400
	text = strings.ToLower(strings.Join(strings.Fields(strings.ReplaceAll(text, "`", "")), " "))
	if text == "terms" {
		return message(sayf("I can explain %s.", joined(each(termNames(), name), ", "))), true
	}
	var m Message
	for _, t := range terms {
		names := make([]string, len(t.names))
		for i, n := range t.names {
			names[i] = regexp.QuoteMeta(n)
		}
		word := `(?:an? |the |my )?["']?(?:` + strings.Join(names, "|") + `)s?["']?`
		asked := regexp.MustCompile(`^` + word + `\??$|\bwhat(?:'s| is| are| does| do) ` + word + `(?: mean)?(?:$|[?,.]| and\b| in\b| on\b)`)
		if len(text) <= longest && (asked.MatchString(text) || t.question != nil && t.question.MatchString(text)) {
			for _, paragraph := range t.answer {
				m.say(withOwnSize(paragraph, text))
			}
		}
	}
	return m, len(m.Blocks) > 0
}
