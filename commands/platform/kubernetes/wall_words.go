package kubernetes

import (
	"strings"

	"github.com/quotabot/quotabot/notify/answer"
	"github.com/quotabot/quotabot/notify/prose"
	"github.com/quotabot/quotabot/quota"
	"github.com/quotabot/quotabot/quota/kube"
)

const whatAWorkerIs prose.Text = "A worker is one of the machines that run jobs, and a job must fit on a single one."

// jobWords words the walls of one job.
type jobWords struct{ kube.Diagnosis }

// part is "it", or the container where the job has several.
func (j jobWords) part(container string) prose.Text { return j.subjectFor(container).words }

// ruleSubject is who breaks a rule: the job, or one of its containers.
type ruleSubject struct {
	words      prose.Text
	possessive prose.Text
	wholeJob   bool
}

func (j jobWords) subjectFor(container string) ruleSubject {
	if container == "" || j.Settings[j.Focus].Only {
		return ruleSubject{words: "it", possessive: "its", wholeJob: true}
	}
	return ruleSubject{words: prose.Sayf("its container %s", container), possessive: "its"}
}

// wall is a clause that says what stands in the way.
func (j jobWords) wall(b quota.Blocker) prose.Text {
	asked := prose.SizeOf(b.Resource, b.Asked)
	limit := prose.Size(b.Resource, b.Limit)
	switch {
	case j.Queue != nil && j.queueWall(b) != "":
		return j.queueWall(b)
	case b.Placement():
		return j.placementWall(b)
	case b.Cause == quota.OverQuota && j.Trial.Count > 1:
		return prose.Sayf("its pods need %s together, and its namespace's quota leaves %s of %s", asked, prose.Size(b.Resource, max(b.Limit-b.Used, 0)), limit)
	case b.Cause == quota.OverQuota && b.Asked > b.Limit:
		return prose.Sayf("it %s %s, and its whole quota is %s", answer.VerbFor(b.Resource), asked, limit)
	case b.Cause == quota.OverQuota:
		left := prose.Either(b.Used >= b.Limit, "nothing is", prose.Sayf("only %s is", prose.Size(b.Resource, b.Limit-b.Used)))
		return prose.Sayf("it %s %s, and %s left of its quota of %s", answer.VerbFor(b.Resource), asked, left, limit)
	}
	clause := brokenRule(b.Rule, j.subjectFor(b.Part), b.Name, asked, limit)
	if clause != "" {
		return clause
	}
	switch b.Rule {
	case kube.AbovePodLevel:
		return prose.Sayf("its containers ask for %s, more than the %s set for the whole pod", asked, limit)
	case kube.LimitRatio:
		return prose.Sayf("%s has a limit of %s, and with so small a request the most allowed is %s", j.part(b.Part), asked, limit)
	case kube.MustSpecify:
		missing := prose.Each(strings.Split(b.Detail, ", "), prose.Plainly)
		return prose.Sayf("%s does not set %s, which is required here", j.part(b.Part), prose.Listed(missing, "and"))
	case kube.NoVolume:
		return prose.Sayf("no free volume of the class %s suits its volume claim %s", b.Detail, b.Name)
	case kube.DeviceUnknown:
		return prose.Sayf("it claims its devices through the %s %s, which does not exist", b.Detail, b.Name)
	case kube.NamespaceSelector:
		return prose.Sayf("its `nodeSelector` contradicts that of its namespace, which is `%s`", b.Detail)
	case kube.NamespaceEnding:
		return "its namespace is being deleted, and takes no new pods"
	case kube.Suspended:
		return "it has been suspended"
	case kube.ScaledToZero:
		return "it is set to run no pods"
	case kube.Queued:
		return prose.Sayf("Kueue holds it%s", inQueue(b.Name))
	case kube.OwnerSuspended:
		return "what made it has suspended it"
	case kube.Gated:
		return prose.Sayf("the scheduling gate %s holds it back", b.Name)
	default:
		return prose.Sayf("it fails the check %s", b.Rule)
	}
}

// brokenRule words the rules that read the same whether we computed the wall or a message reported it, and is empty
// for the rest. A message may leave out the claim or the limit.
func brokenRule(rule quota.Rule, who ruleSubject, claim string, asked, limit prose.Text) prose.Text {
	ownClaim := prose.Joined([]prose.Text{who.possessive, "volume claim", prose.Plainly(claim)}, " ")
	switch rule {
	case kube.ContainerMax, kube.PodMax:
		return prose.Sayf("%s asks for %s, and the most allowed for one %s is %s",
			who.words, asked, prose.Either(who.wholeJob, "job", "container"), limit)
	case kube.ContainerMin, kube.PodMin:
		return prose.Sayf("%s asks for %s, and the least allowed is %s", who.words, asked, limit)
	case kube.RequestAboveLimit:
		return prose.Sayf("%s requests %s, more than its own limit%s", who.words, asked, prose.When(limit != "", " of "+limit))
	case kube.ClaimUnbound:
		return ownClaim + " has been given no storage"
	case kube.ClaimMissing:
		return ownClaim + " does not exist"
	case kube.ClaimInUse:
		return ownClaim + " takes one pod at a time, and another has it"
	default:
		return ""
	}
}

// halved reports whether Toolforge reserves less of the resource than the user wrote.
func (j jobWords) halved(r quota.Resource) bool {
	s := j.Settings[r]
	return s.Toolforge && r == quota.Memory && s.Request < s.Limit
}

// background is what a reader needs to know about a wall, after the clause that names it.
func (j jobWords) background(b quota.Blocker) prose.Text {
	switch {
	case j.Queue != nil && j.queueWall(b) != "":
		return j.queueBackground(b)
	case b.Rule == kube.NoVolume:
		return "That class makes no volumes, so an admin must add one that is large enough. Or claim a smaller one, or another class."
	case b.Rule == kube.DeviceUnknown:
		return prose.Sayf("Make that, or correct its name; `kubectl get %s -n %s` lists those that exist.", strings.ToLower(b.Detail), prose.QuoteName(j.Job.Namespace))
	case b.Rule == kube.Tainted:
		return "A taint keeps a worker for the jobs that say that they tolerate it."
	case b.Rule == quota.Together:
		return prose.When(j.Queue != nil, "Kueue does not look at the workers, and would admit it all the same.")
	case b.Cause == quota.OverQuota:
		holders := prose.Each(j.Holders[b.Resource], func(s quota.Standing) prose.Text {
			return prose.Sayf("%s (%s)", s.Holder, prose.Size(b.Resource, s.Used))
		})
		return prose.Joined([]prose.Text{
			prose.Spare(prose.Sayf("That quota (%s, `%s`) is for %s together.",
				b.Name, b.Resource, prose.Either(j.Toolforge, "your tool's jobs", "the namespace's jobs"))),
			prose.When(len(holders) > 0, prose.Spare(prose.Sayf("It is in use by %s.", prose.Listed(holders, "and")))),
			prose.When(b.Lasting && b.Asked <= b.Limit, j.ownPodsHold("too much of it for waiting to help.")),
		}, " ")
	case b.Cause == quota.OverJobCap:
		return prose.Spare("That cap is apart from the total quota, so a larger total alone would change nothing.")
	case b.Rule == kube.RequestAboveLimit:
		return "It sets no limit itself, so it got the namespace's default. " +
			prose.Detail("A request is what is reserved for a job, and a limit the most that it may use.")
	case b.Rule == kube.MustSpecify:
		return prose.Sayf("The rule %s needs them on every container, init containers too. Nothing is used up.", b.Name)
	case b.Cause == quota.Storage:
		return prose.Joined([]prose.Text{
			"The workers are not the problem.",
			prose.When(b.Detail != "", prose.Sayf("The cluster says: %s.", prose.Quoted(b.Detail))),
			prose.Sayf("See `kubectl describe pvc %s -n %s`, or show that to an admin.", prose.QuoteName(b.Name), prose.QuoteName(j.Job.Namespace)),
		}, " ")
	case b.Rule == kube.Suspended:
		return j.resume()
	case b.Rule == kube.Queued:
		return leaveToKueue
	case b.Rule == kube.ScaledToZero:
		return prose.Either(j.Owner.Kind == kube.Job,
			prose.Sayf("Set its `parallelism` to 1 or more."),
			prose.Sayf("To start one: `kubectl scale %s -n %s --replicas=1`", object(j.Owner), prose.QuoteName(j.Job.Namespace)))
	case b.Rule == kube.Gated:
		return "Whatever set the gate, such as a queueing system, takes it off when it is the job's turn."
	case b.Cause == quota.NoRoomNow && b.Lasting:
		return prose.Joined([]prose.Text{j.room(b), j.ownPodsHold("the room that it needs, and do not end, so waiting will not help.")}, " ")
	case b.Cause == quota.NoRoomNow || b.Cause == quota.TooLarge:
		return j.room(b)
	default:
		return ""
	}
}

// resume is for a suspension that shows no sign of a queue. Not every queue leaves one.
func (j jobWords) resume() prose.Text {
	suspended := j.Owner
	if j.Run != "" {
		suspended = j.Waiting
	}
	command := prose.Sayf("`kubectl patch %s -n %s -p '{\"spec\":{\"suspend\":false}}'`",
		object(suspended), prose.QuoteName(j.Job.Namespace))
	if suspended.Kind == kube.CronJob {
		return "To resume it: " + command
	}
	return "If a queueing system suspended it, leave it to that. If a person did, resume it: " + command
}

func object(ref kube.Ref) string {
	return prose.Quote(strings.ToLower(string(ref.Kind)) + "/" + ref.Name)
}

// ownPodsHold says why a wall lasts although one pod alone would get past it.
func (j jobWords) ownPodsHold(what prose.Text) prose.Text {
	switch {
	case j.Rollout:
		return "An old pod stops only once a new one runs, so waiting will not help."
	case j.Crowd != nil && j.Crowd.Ever < j.Crowd.Wanted, j.Placed == 0:
		return "It wants all of its pods at once, so waiting will not help."
	default:
		return "Its own pods hold " + what
	}
}
