package slurm

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/quotabot/quotabot/quota"
)

// The limits, by the names that sacctmgr and slurm.conf take.
const (
	GrpJobs                  quota.Rule = "GrpJobs"
	GrpSubmitJobs            quota.Rule = "GrpSubmitJobs"
	GrpWall                  quota.Rule = "GrpWall"
	GrpTRES                  quota.Rule = "GrpTRES"
	GrpTRESMins              quota.Rule = "GrpTRESMins"
	GrpTRESRunMins           quota.Rule = "GrpTRESRunMins"
	MaxJobs                  quota.Rule = "MaxJobs"
	MaxJobsPerUser           quota.Rule = "MaxJobsPerUser"
	MaxJobsPerAccount        quota.Rule = "MaxJobsPerAccount"
	MaxSubmitJobs            quota.Rule = "MaxSubmitJobs"
	MaxSubmitJobsPerUser     quota.Rule = "MaxSubmitJobsPerUser"
	MaxSubmitJobsPerAccount  quota.Rule = "MaxSubmitJobsPerAccount"
	MaxWall                  quota.Rule = "MaxWallDurationPerJob"
	MaxTRESPerJob            quota.Rule = "MaxTRESPerJob"
	MaxTRESPerNode           quota.Rule = "MaxTRESPerNode"
	MaxTRESMinsPerJob        quota.Rule = "MaxTRESMinsPerJob"
	MinTRESPerJob            quota.Rule = "MinTRESPerJob"
	MaxTRESPerUser           quota.Rule = "MaxTRESPerUser"
	MaxTRESPerAccount        quota.Rule = "MaxTRESPerAccount"
	MaxTRESRunMinsPerUser    quota.Rule = "MaxTRESRunMinsPerUser"
	MaxTRESRunMinsPerAccount quota.Rule = "MaxTRESRunMinsPerAccount"
	MaxTime                  quota.Rule = "MaxTime"
	MaxNodes                 quota.Rule = "MaxNodes"
	MinNodes                 quota.Rule = "MinNodes"
)

// Reach says whose jobs count against a limit together.
type Reach int

// The reaches.
const (
	Everyone Reach = iota // all that its holder has
	EachUser
	EachAccount
	EachJob
	EachNode // of one job
)

// Measure says what a limit counts.
type Measure int

// The measures.
const (
	Held      Measure = iota // what running jobs have, or one job asks for
	Spent                    // a budget of minutes
	Remaining                // the minutes that running jobs have left
	Queued                   // jobs that run or wait
	Least                    // what a job must ask for
)

// Kind describes the limits of one name.
type Kind struct {
	Rule    quota.Rule
	Reach   Reach
	Measure Measure
	// only is the one resource of a limit that is a single figure. Any other is a list of TRES.
	only quota.Resource
	// aliases are its names in assoc_mgr and in sacctmgr's tables.
	aliases []string
	// cancels is the association's limit that this one of a QOS takes the place of, if that has another name.
	cancels quota.Rule
}

// kinds is in the order in which Slurm checks them.
var kinds = []Kind{
	{MaxTime, EachJob, Held, Minutes, nil, ""},
	{MaxNodes, EachJob, Held, Nodes, nil, ""},
	{MinNodes, EachJob, Least, Nodes, nil, ""},
	{GrpSubmitJobs, Everyone, Queued, Jobs, []string{"GrpSubmit"}, ""},
	{MaxSubmitJobs, EachUser, Queued, Jobs, []string{"MaxSubmit"}, ""},
	{MaxSubmitJobsPerUser, EachUser, Queued, Jobs, []string{"MaxSubmitJobsPU", "MaxSubmitPU"}, MaxSubmitJobs},
	{MaxSubmitJobsPerAccount, EachAccount, Queued, Jobs, []string{"MaxSubmitJobsPA", "MaxSubmitPA"}, ""},
	{GrpJobs, Everyone, Held, Jobs, nil, ""},
	{GrpWall, Everyone, Spent, Minutes, nil, ""},
	{MaxJobs, EachUser, Held, Jobs, nil, ""},
	{MaxJobsPerAccount, EachAccount, Held, Jobs, []string{"MaxJobsPA"}, ""},
	{MaxJobsPerUser, EachUser, Held, Jobs, []string{"MaxJobsPU"}, MaxJobs},
	{MaxWall, EachJob, Held, Minutes, []string{"MaxWallPJ", "MaxWall"}, ""},
	{GrpTRESMins, Everyone, Spent, "", nil, ""},
	{GrpTRES, Everyone, Held, "", nil, ""},
	{GrpTRESRunMins, Everyone, Remaining, "", nil, ""},
	{MaxTRESMinsPerJob, EachJob, Spent, "", []string{"MaxTRESMinsPJ", "MaxTRESMins"}, ""},
	{MaxTRESPerJob, EachJob, Held, "", []string{"MaxTRESPJ", "MaxTRES"}, ""},
	{MaxTRESPerNode, EachNode, Held, "", []string{"MaxTRESPN"}, ""},
	{MinTRESPerJob, EachJob, Least, "", []string{"MinTRESPJ", "MinTRES"}, ""},
	{MaxTRESPerAccount, EachAccount, Held, "", []string{"MaxTRESPA"}, ""},
	{MaxTRESPerUser, EachUser, Held, "", []string{"MaxTRESPU"}, ""},
	{MaxTRESRunMinsPerAccount, EachAccount, Remaining, "", []string{"MaxTRESRunMinsPA"}, ""},
	{MaxTRESRunMinsPerUser, EachUser, Remaining, "", []string{"MaxTRESRunMinsPU"}, ""},
}

// places gives the position among the kinds for each name, in lower case.
var places = func() map[string]int {
	places := map[string]int{}
	for i, k := range kinds {
		for _, name := range append([]string{string(k.Rule)}, k.aliases...) {
			places[strings.ToLower(name)] = i
		}
	}
	return places
}()

// ruleNamed is the zero Kind for a name that is no limit's.
func ruleNamed(name string) Kind {
	if i, isLimit := places[strings.ToLower(name)]; isLimit {
		return kinds[i]
	}
	return Kind{}
}

// KindOf is the zero Kind for a rule that is no limit.
func KindOf(rule quota.Rule) Kind { return ruleNamed(string(rule)) }

// IsCap reports whether it is a limit on each job by itself.
func (k Kind) IsCap() bool { return k.Reach == EachJob || k.Reach == EachNode }

func (k Kind) countsMinutes() bool {
	return k.only == "" && (k.Measure == Spent || k.Measure == Remaining)
}

// Key names one of a holder's limits.
type Key struct {
	Rule     quota.Rule
	Resource quota.Resource
}

// limits has those that are set. The same type holds their use.
type limits map[Key]quota.Amount

// keys lists them in Slurm's order.
func (l limits) keys() []Key {
	place := func(k Key) int { return places[strings.ToLower(string(k.Rule))] }
	return slices.SortedFunc(maps.Keys(l), func(a, b Key) int { return cmp.Or(place(a)-place(b), cmp.Compare(a.Resource, b.Resource)) })
}

// read takes a value in any form: 24, N(20), 1-00:00:00 or cpu=24(20),mem=N(0). What is in brackets is the use, and N
// is no limit. It is false if it cannot read a figure.
func (l limits) read(k Kind, text string, used limits) bool {
	isRead := true
	for item := range strings.SplitSeq(text, ",") {
		key := Key{k.Rule, k.only}
		if k.only == "" {
			name, figure, _ := strings.Cut(item, "=")
			key.Resource, item = resourceOf(name), figure
		}
		if k.countsMinutes() {
			key.Resource = inMinutes(key.Resource)
		}
		limit, use, _ := strings.Cut(strings.TrimSuffix(item, ")"), "(")
		if amount, _ := parseAmount(key.Resource, use); amount > 0 && used != nil {
			used[key] = amount
		}
		amount, isSet := parseLimit(key.Resource, limit)
		if isSet && amount != quota.NoLimit {
			l[key] = amount
		}
		isRead = isRead && isSet
	}
	return isRead
}

func parseLimit(r quota.Resource, text string) (quota.Amount, bool) {
	switch {
	case text == "" || text == "N" || text == "-1" || strings.EqualFold(text, "UNLIMITED"):
		return quota.NoLimit, true
	case r == Minutes:
		return ParseMinutes(text)
	default:
		return parseAmount(r, text)
	}
}

// HolderKind is a sort of thing that has limits.
type HolderKind string

// The sorts.
const (
	OfAccount   HolderKind = "account"
	OfUser      HolderKind = "user"
	OfQOS       HolderKind = "qos"
	OfPartition HolderKind = "partition"
)

// Holder names something that has limits.
type Holder struct {
	Kind HolderKind
	Name string
	// Account and Partition say which of a user's associations it is. Most are for no one partition.
	Account   quota.Scope
	Partition string
}

// String is the Name of a change to one of its limits.
func (h Holder) String() string {
	switch {
	case h.Kind == OfQOS:
		return "QOS " + h.Name
	case h.Partition != "":
		return "user " + h.Name + " in " + string(h.Account) + " on " + h.Partition
	case h.Kind == OfUser:
		return "user " + h.Name + " in " + string(h.Account)
	default:
		return string(h.Kind) + " " + h.Name
	}
}

// Scope is an account, or else qos/NAME or partition/NAME.
func (h Holder) Scope() quota.Scope {
	switch h.Kind {
	case OfAccount:
		return quota.Scope(h.Name)
	case OfUser:
		return h.Account
	default:
		return quota.Scope(string(h.Kind) + "/" + h.Name)
	}
}

// Limit is one that a holder has, or might have.
type Limit struct {
	Holder Holder
	Key
	Amount quota.Amount // quota.NoLimit if it is not set
	Used   quota.Amount // for one that applies to each user or account: by the one in question, or else the busiest
}

// To is the change that gives it a new value.
func (l Limit) To(amount quota.Amount) quota.Change {
	return quota.Change{Kind: quota.NamedLimit, Scope: l.Holder.Scope(), Name: l.Holder.String(), Rule: l.Rule, Resource: l.Resource, Old: l.Amount, New: amount}
}
