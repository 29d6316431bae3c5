package slurm

import (
	"regexp"
	"slices"
	"strings"

	"github.com/quotabot/quotabot/quota"
)

// Slurm gives a pending job one reason, for the first wall that it met.

// TheFullNodes is the rule of the reason Resources.
const TheFullNodes quota.Rule = "resources"

// plainReasons has those that name no limit of an association or a QOS, by their start.
var plainReasons = []struct {
	start string
	quota.Finding
}{
	{"Resources", quota.Finding{Cause: quota.NoRoomNow, Rule: TheFullNodes}},
	{"Priority", quota.Finding{Cause: quota.Policy, Rule: Priority}},
	{"DependencyNeverSatisfied", quota.Finding{Cause: quota.Held, Rule: Dependency, Lasting: true}},
	{"Dependency", quota.Finding{Cause: quota.Held, Rule: Dependency}},
	{"BeginTime", quota.Finding{Cause: quota.Held, Rule: BeginTime}},
	{"JobArrayTaskLimit", quota.Finding{Cause: quota.Held, Rule: Throttle}},
	{"JobHeldUser", quota.Finding{Cause: quota.Held, Rule: HeldByOwner, Lasting: true}},
	{"JobHeldAdmin", quota.Finding{Cause: quota.Held, Rule: HeldByAdmin, Lasting: true}},
	{"JobHoldMaxRequeue", quota.Finding{Cause: quota.Held, Rule: HeldBySlurm, Lasting: true}},
	{"launch failed requeued held", quota.Finding{Cause: quota.Held, Rule: HeldBySlurm, Lasting: true}},
	{"Licenses", quota.Finding{Cause: quota.OverQuota, Rule: Licence}},
	{"PartitionTimeLimit", quota.Finding{Cause: quota.OverJobCap, Rule: MaxTime, Resource: Minutes, Name: string(OfPartition), Lasting: true}},
	{"PartitionNodeLimit", quota.Finding{Cause: quota.OverJobCap, Rule: MaxNodes, Resource: Nodes, Name: string(OfPartition), Lasting: true}},
	{"MaxMemPerLimit", quota.Finding{Cause: quota.OverJobCap, Rule: MemoryCap, Resource: quota.Memory, Name: string(OfPartition), Lasting: true}},
	{"PartitionConfig", quota.Finding{Cause: quota.TooLarge, Lasting: true}},
	{"BadConstraints", quota.Finding{Cause: quota.TooLarge, Lasting: true}},
	{"PartitionDown", quota.Finding{Cause: quota.NoEligibleMachine, Rule: PartitionClosed, Lasting: true}},
	{"PartitionInactive", quota.Finding{Cause: quota.NoEligibleMachine, Rule: PartitionClosed, Lasting: true}},
	{"ReqNodeNotAvail, Reserved for maintenance", quota.Finding{Cause: quota.Policy, Rule: Maintenance}},
	{"ReqNodeNotAvail, May be reserved", quota.Finding{Cause: quota.Policy, Rule: Reserved}},
	{"ReqNodeNotAvail", quota.Finding{Cause: quota.NoEligibleMachine, Rule: NodesClosed}},
	{"Nodes required for job are DOWN", quota.Finding{Cause: quota.NoEligibleMachine, Rule: NodesClosed}},
	{"NodeDown", quota.Finding{Cause: quota.NoEligibleMachine, Rule: NodesClosed}},
	{"ReservationDeleted", quota.Finding{Cause: quota.Held, Rule: HeldBySlurm, Lasting: true}},
	{"Reservation", quota.Finding{Cause: quota.Held, Rule: OwnReservation}},
	{"AccountNotAllowed", quota.Finding{Cause: quota.Policy, Rule: NotAllowed, Lasting: true}},
	{"QOSNotAllowed", quota.Finding{Cause: quota.Policy, Rule: NotAllowed, Lasting: true}},
	{"Job's QOS not permitted", quota.Finding{Cause: quota.Policy, Rule: NotAllowed, Lasting: true}},
	{"Job's account not permitted", quota.Finding{Cause: quota.Policy, Rule: NotAllowed, Lasting: true}},
	{"uid ", quota.Finding{Cause: quota.Policy, Rule: NotAllowed, Lasting: true}}, // is not in a group that may use the partition
	{"Association", quota.Finding{Cause: quota.OverQuota, Rule: SomeLimit}},
	{"QOSJobLimit", quota.Finding{Cause: quota.OverQuota, Rule: SomeLimit}},
	{"QOSResourceLimit", quota.Finding{Cause: quota.OverQuota, Rule: SomeLimit}},
	{"QOSUsageThreshold", quota.Finding{Cause: quota.OverQuota, Rule: SomeLimit}},
	{"InvalidAccount", quota.Finding{Cause: quota.InvalidRequest, Rule: WrongAccount, Lasting: true}},
	{"InvalidQOS", quota.Finding{Cause: quota.InvalidRequest, Rule: WrongQOS, Lasting: true}},
}

// limitCode matches the reasons for limits, such as AssocGrpCpuLimit, QOSMaxGRESPerUser and MaxJobsPerAccount.
const limitCode = `(Assoc|QOS|)(Grp|Max|Min)(Cpu|CPU|Memory|Mem|Node|GRES|Billing|License|Energy|BB|Unknown|Jobs|SubmitJobs?|Wall)(\w*)`

var (
	wholeLimitCode = regexp.MustCompile("^" + limitCode + "$")
	codeResources  = map[string]quota.Resource{
		"Cpu": quota.CPU, "CPU": quota.CPU, "Mem": quota.Memory, "Memory": quota.Memory, "Node": Nodes, "GRES": GPUs, "Billing": Billing,
		"Jobs": Jobs, "SubmitJob": Jobs, "SubmitJobs": Jobs, "Wall": Minutes,
	}
)

// readReason has no Cause for a reason that it does not know. For a limit, Name is the kind of its holder.
func readReason(reason string) quota.Finding {
	if strings.HasPrefix(reason, "Reservation ") && strings.HasSuffix(reason, " was deleted") {
		reason = "ReservationDeleted"
	}
	for _, plain := range plainReasons {
		if strings.HasPrefix(reason, plain.start) {
			return plain.Finding
		}
	}
	m := wholeLimitCode.FindStringSubmatch(reason)
	if m == nil || m[1] == "" && !strings.Contains(m[4], "PerAccount") {
		return quota.Finding{}
	}
	f := quota.Finding{Cause: quota.OverQuota, Resource: codeResources[m[3]], Name: string(OfQOS)}
	if m[1] == "Assoc" {
		f.Name = string(OfAccount)
	}
	k := kindInCode(m[1] == "Assoc", m[2], m[3], m[4])
	f.Rule = k.Rule
	if k.IsCap() {
		f.Cause, f.Lasting = quota.OverJobCap, true
	}
	if k.Measure == Least {
		f.Cause = quota.InvalidRequest
	}
	return f
}

func kindInCode(isOfAssociation bool, bound, what, rest string) Kind {
	reach, measure, only := EachJob, Held, codeResources[what]
	switch {
	case bound == "Grp":
		reach = Everyone
	case strings.Contains(rest, "PerNode"):
		reach = EachNode
	case strings.Contains(rest, "PerAccount"):
		reach = EachAccount
	case strings.Contains(rest, "PerUser") || only == Jobs:
		reach = EachUser
	}
	switch {
	case bound == "Min":
		measure = Least
	case strings.Contains(rest, "RunMin"):
		measure = Remaining
	case strings.Contains(rest, "Min") || what == "Wall" && bound == "Grp":
		measure = Spent
	case strings.HasPrefix(what, "Submit"):
		measure = Queued
	}
	if only != Jobs && only != Minutes {
		only = ""
	}
	for _, k := range kinds {
		isOthers := waivers[k.Rule] != "" || only == Jobs && reach == EachUser && (k.cancels == "") != isOfAssociation
		if k.Reach == reach && k.Measure == measure && k.only == only && !isOthers {
			return k
		}
	}
	return Kind{}
}

// Explains reports whether a wall is one for which Slurm may give a reason. It has several for some.
func (w Wall) Explains(reason string) bool {
	said := readReason(reason)
	isOfRoom := w.Placement() || slices.Contains([]quota.Rule{Priority, Reserved, Maintenance, OneUser}, w.Rule)
	switch {
	case said.Cause == quota.TooLarge:
		return w.Lasting && w.Cause != quota.Held && w.Holder.Kind != OfQOS
	case said.Rule == MaxNodes:
		return w.Rule == MaxNodes || w.Rule == MinNodes || w.Cause == quota.TooLarge
	case said.Rule == Priority: // which Slurm says without having looked at the job
		return w.Cause != quota.Held
	case slices.Contains([]quota.Rule{TheFullNodes, NodesClosed, Reserved, Maintenance}, said.Rule):
		return isOfRoom
	case KindOf(said.Rule).Rule != "":
		isOfGRES := said.Resource == GPUs || said.Resource == ""
		isOfHolder := (w.Holder.Kind == OfQOS) == (said.Name == string(OfQOS))
		return w.Rule == said.Rule && isOfHolder && (isOfGRES || strings.HasPrefix(string(w.Resource), string(said.Resource)))
	default:
		return w.Rule == said.Rule || w.Rule == HeldBySlurm
	}
}

// saidWall keeps Slurm's own reason where no wall explains it, as when a limit is hidden. It is false otherwise.
func saidWall(reason string, walls []Wall) (Wall, bool) {
	isExplained := slices.ContainsFunc(walls, func(w Wall) bool { return w.Explains(reason) })
	if isExplained || reason == "" || reason == "None" || reason == "WaitingForScheduling" {
		return Wall{}, false
	}
	said := readReason(reason)
	w := wallOf(quota.Policy, Said, said.Lasting)
	w.Detail, w.Resource = reason, said.Resource
	if said.Cause != "" {
		w.Cause = said.Cause
	}
	return w, true
}

// Finding is what Slurm's reason says, for a wall whose rule is Said.
func (w Wall) Finding() quota.Finding { return readReason(w.Detail) }
