package notify

import (
	"fmt"
	"slices"
	"strings"

	"github.com/quotabot/quotabot/quota"
	"github.com/quotabot/quotabot/quota/gce"
	"github.com/quotabot/quotabot/quota/gce/plan"
)

// EstimateView is a planned cluster against its limits.
type EstimateView struct {
	*plan.Plan
	Facts
	Needs    []quota.Need
	Types    gce.Catalogue
	Subject  string         // finds the project in a command
	Projects []quota.Scope  // that it might be in
	Regions  []quota.Region // that have limits of their own
}

func (v EstimateView) needs(wanted func(quota.Need) bool) []quota.Need {
	return slices.DeleteFunc(slices.Clone(v.Needs), func(n quota.Need) bool { return !wanted(n) })
}

func metricsOf(needs []quota.Need) Text {
	return listed(each(needs, func(n quota.Need) Text { return name(n.Limit.Metric) }), "and")
}

// Request is the command that asks for what is short: for everything, or for the base alone. It is nil if nothing can
// be asked for.
func (v EstimateView) Request(base bool) []string {
	var raises []string
	for _, n := range v.Needs {
		short := n.Short()
		if base {
			short = n.ShortForBase()
		}
		if short > 0 && !n.Limit.Fixed {
			raises = append(raises, fmt.Sprintf("%s=%d", n.Limit.Metric, n.Limit.Value+short))
		}
	}
	if raises == nil {
		return nil
	} else if v.Region != "" {
		raises = append(raises, "region="+string(v.Region))
	}
	return append([]string{"request", v.Subject}, raises...)
}

func (v EstimateView) headline() Text {
	short, unknown := v.needs(func(n quota.Need) bool { return n.Short() > 0 }), v.needs(func(n quota.Need) bool { return !n.Known })
	figures := func(needs []quota.Need, amount func(quota.Need) quota.Amount) Text {
		return listed(each(needs, func(n quota.Need) Text { return sayf("%s %s", number(amount(n)), n.Limit.Metric) }), "and")
	}
	blind := v.needs(func(n quota.Need) bool { return n.Known && !n.Limit.UseKnown && !n.Limit.Unlimited() })
	unmeasured := when(len(blind) > 0, sayf(", if other machines leave enough of %s", metricsOf(blind)))
	switch {
	case len(short) > 0:
		return sayf("This cluster is short of quota, by %s.", figures(short, quota.Need.Short))
	case len(v.needs(func(n quota.Need) bool { return n.Known && n.Limit.Region != quota.Global })) == 0:
		return sayf("This cluster needs %s.", figures(v.needs(func(n quota.Need) bool { return !gce.IsGlobal(n.Limit.Metric) }), quota.Need.Needed))
	case len(unknown) > 0:
		return sayf("This cluster fits the limits that I know%s, but I lack %s of the %s.", unmeasured, number(len(unknown)), number(len(v.Needs)))
	default:
		return sayf("This cluster fits every quota%s.", unmeasured)
	}
}

// Estimate answers "how much quota will my cluster need?".
func Estimate(v EstimateView) Message {
	m := message(v.headline())
	v.table(&m)
	early, late := v.needs(func(n quota.Need) bool { return n.ShortForBase() > 0 }), v.needs(func(n quota.Need) bool { return n.Short() > 0 && n.ShortForBase() == 0 })
	fixed := v.needs(func(n quota.Need) bool { return n.Short() > 0 && n.Limit.Fixed })
	if v.hasBase() {
		m.say(when(len(early) > 0, sayf("More %s must be granted before the cluster can be made at all.", metricsOf(early))),
			when(len(late) > 0, sayf("More %s can follow: only the workload needs that.", metricsOf(late))))
	}
	m.say(when(len(fixed) > 0, sayf("The provider has refused more %s, so I do not ask for it. Plan for less, or for another region.", metricsOf(fixed))))
	command := func(words []string) Text {
		return sayf("`/%s`", joined(each(words, func(w string) Text { return name(Quote(w)) }), " "))
	}
	all, base := v.Request(false), v.Request(true)
	m.steps(when(all != nil, sayf("To ask for all that is short%s: %s", when(v.Region == "", ", with a region added as in region=us-central1"), command(all))),
		when(base != nil && !slices.Equal(all, base), sayf("To ask only for what the base needs: %s", command(base))), v.unknownLimits())
	m.say("I took it to be:")
	m.list(Bullets, each(v.Machines, v.machines)...)
	m.say("I assumed:")
	m.list(Bullets, v.assumptions()...)
	m.say(append(v.caveats(), asOf(v.ReadAt))...)
	return m
}

func (v EstimateView) hasBase() bool {
	return slices.ContainsFunc(v.Machines, func(m plan.Machines) bool { return m.Base })
}

func (v EstimateView) table(m *Message) {
	base, inUse := v.hasBase(), len(v.needs(func(n quota.Need) bool { return n.Limit.Taken() > 0 })) > 0
	limited := len(v.needs(func(n quota.Need) bool { return n.Known })) > 0
	shown := []bool{true, base, base, true, inUse, limited, limited && base, limited}
	row := func(cells ...Text) (kept []Text) {
		for i, cell := range cells {
			if shown[i] {
				kept = append(kept, cell)
			}
		}
		return kept
	}
	var rows [][]Text
	for _, n := range v.Needs {
		short := func(amount quota.Amount) Text { return either(n.Known, either(amount > 0, number(amount), "-"), "?") }
		rows = append(rows, row(name(n.Limit.Metric), number(n.Base), number(n.Workload), number(n.Needed()), when(n.Limit.UseKnown || n.Limit.Taken() > 0, number(n.Limit.Taken())),
			either(n.Known, either(n.Limit.Unlimited(), "no limit", number(n.Limit.Value)), "unknown"), short(n.ShortForBase()), short(n.Short())))
	}
	if m.table(row("Quota", "Base", "Workload", "Needed", "In use", "Allowed", "Short for base", "Short"), rows); len(rows) > 0 {
		m.Blocks[len(m.Blocks)-1].Vital = true
	}
}

// unknownLimits says how to supply the limits that are missing.
func (v EstimateView) unknownLimits() Text {
	unknown := v.needs(func(n quota.Need) bool { return !n.Known })
	switch {
	case len(unknown) == 0:
		return ""
	case len(v.Projects) > 1:
		return sayf("To hold it against a project's limits, add `project=` and one of %s.", listed(each(v.Projects, name), "or"))
	case v.Region == "" && len(v.Regions) > 0:
		return sayf("To hold it against a region's limits, add one, as in `region=%s`.", v.Regions[0])
	case len(v.Regions) > 0 && !slices.Contains(v.Regions, v.Region):
		return sayf("I know no limits of %s, only of %s.", v.Region, listed(each(v.Regions, name), "and"))
	case len(v.Regions) > 0:
		return sayf("An unknown limit may be in the way too. Give one as `--limit METRIC=N`. `gcloud compute project-info describe` has the ALL_REGIONS ones, and the console's page of quotas those for each family.")
	default:
		return sayf("An unknown limit may be in the way too. Give one as `--limit METRIC=N`, or as `--from FILE` after `%s`, or let the bot read the project.", gce.DescribeCommand)
	}
}

func (v EstimateView) machines(m plan.Machines) Text {
	d := m.Description
	gpu := func(g gce.GPU, how Text) Text {
		return when(g.Count > 0, sayf("%s %s%s", number(g.Count), strings.ToUpper(strings.TrimPrefix(strings.TrimPrefix(g.Type, "nvidia-tesla-"), "NVIDIA_")), how))
	}
	parts := slices.Concat([]Text{counted(d.CPUs, "vCPU"), gpu(d.BuiltIn, " built in"), gpu(m.GPU, "")},
		each(m.Disks, func(disk gce.Disk) Text { return sayf("%s GB of %s", number(disk.SizeGB), disk.Type) }),
		[]Text{when(max(m.SSDs, d.LocalSSDs) > 0, counted(max(m.SSDs, d.LocalSSDs), "local SSD")), either(m.IPs == 1, "1 address", number(m.IPs)+" addresses")})
	label := either(m.Base, "base", name(m.Together))
	return sayf("%s%s: %s x %s%s, each with %s", label, when(m.Name != "" && !strings.EqualFold(m.Name, string(label)), sayf(", %s", m.Name)), number(m.Count), m.Type, when(m.Spot, " (spot)"), joined(parts, ", "))
}

// countedBy names the columns of a sheet that raised a count.
func (v EstimateView) countedBy() Text {
	var sums []Text
	for _, m := range v.Machines {
		sum := joined(each(m.CountFrom, quoted), " times ")
		if sum != "" && !slices.Contains(sums, sum) {
			sums = append(sums, sum)
		}
	}
	if len(sums) == 0 {
		return ""
	}
	return sayf("The quota must cover the most machines that can run, so I count %s.", listed(sums, "or"))
}

func (v EstimateView) assumptions() []Text {
	some := func(is func(plan.Machines) bool) bool { return slices.ContainsFunc(v.Machines, is) }
	types := func(is func(plan.Machines) bool) (names []Text) {
		for _, m := range v.Machines {
			if is(m) && !slices.Contains(names, name(m.Type)) {
				names = append(names, name(m.Type))
			}
		}
		return names
	}
	about := func(format string, is func(plan.Machines) bool) Text {
		return when(some(is), sayf(format, listed(types(is), "and")))
	}
	preemptible := v.needs(func(n quota.Need) bool { return strings.HasPrefix(string(n.Limit.Metric), "PREEMPTIBLE_") })
	unsure := slices.DeleteFunc(slices.Clone(preemptible), func(n quota.Need) bool { return n.Known })
	return []Text{
		either(v.Workloads() > 1, sayf("The %s run one at a time, so each quota takes the most that any one needs. Join those that run together with `+`, or give them one name under `together`.", counted(v.Workloads(), "workload")),
			when(len(v.Machines) > 1, "All of these run at the same time.")),
		v.countedBy(),
		when(!v.hasBase(), sayf("There is no base of machines that always run. `base=cloudycluster` adds CloudyCluster's.")),
		when(some(func(m plan.Machines) bool { return m.Preset }), sayf("CloudyCluster's base has the machines above. Their type is your choice, so set it with `base_type=`, and the number for its file system with `filesystems=`.")),
		when(some(func(m plan.Machines) bool { return m.DiskAssumed }), sayf("A machine with no `disk=` has one of %s GB.", number(plan.DefaultDiskGB))),
		when(some(func(m plan.Machines) bool { return m.DiskTypeAssumed }), sayf("A disk with no `disk_type=` is of its machine series' default type.")),
		when(some(func(m plan.Machines) bool { return m.IPAssumed }), sayf("Each machine has an external address, unless it says `ip=no`.")),
		about("Where no number of GPUs was given (%s), each machine has one.", func(m plan.Machines) bool { return m.GPUCountAssumed }),
		about("%s takes only GPU quota, and none of a region's CPU quota.", func(m plan.Machines) bool { return m.Description.NoCPUQuota }),
		about("%s shares its cores, and I count the most that it can be charged.", func(m plan.Machines) bool { return m.Description.SharedCore }),
		about("%s comes with local SSDs whose number I do not know. They are counted only if you give `local_ssd=`.", func(m plan.Machines) bool { return m.Description.UncountedSSDs && m.SSDs == 0 }),
		about("Google lists no zone of this region with %s, so it may not start there whatever the quota.", func(m plan.Machines) bool {
			shape, confirmed := v.Types[m.Type]
			return confirmed && gce.IsZone(v.Region+"-a") && !slices.Contains(shape.Regions, v.Region)
		}),
		when(some(func(m plan.Machines) bool { return m.Spot }), joined([]Text{
			"Spot machines take the PREEMPTIBLE_ quotas, but the standard ones where such a quota is 0, as it is until it is granted.",
			when(len(unsure) > 0, sayf("I took %s to be granted.", metricsOf(unsure))), "They count towards the ALL_REGIONS quotas too.",
		}, " ")),
		when(len(v.needs(func(n quota.Need) bool { return !n.Known && gce.IsGlobal(n.Limit.Metric) })) > 0, "Only some projects have the ALL_REGIONS quotas; in others they do not apply."),
		when(len(v.needs(func(n quota.Need) bool { return n.Limit.Metric == "HDB_TOTAL_GB" })) > 0, "Hyperdisks also have quotas of IOPS and throughput in each zone, which I do not count."),
		either(len(v.needs(func(n quota.Need) bool { return n.Limit.Taken() > 0 })) > 0, "What is in use now stays in use, beside this cluster.", ""),
		when(len(v.needs(func(n quota.Need) bool { return n.Known && !n.Limit.UseKnown && !n.Limit.Unlimited() })) > 0, "Where I know a limit but not its present use, nothing uses it beyond what the table shows."),
		sayf("All of it is in one region%s.", when(gce.IsZone(v.Region+"-a"), sayf(", %s", v.Region))),
		when(len(v.Ignored) > 0, sayf("These columns play no part: %s.", listed(each(v.Ignored, name), "and"))),
	}
}

type estimateReport struct {
	Summary     string       `json:"summary"`
	Needs       []needReport `json:"needs"`
	Assumptions []string     `json:"assumptions"`
	Request     []string     `json:"request,omitempty"`
}

type needReport struct {
	Metric       quota.Resource `json:"metric"`
	Needed       quota.Amount   `json:"needed"`
	Base         quota.Amount   `json:"base"`
	Workload     quota.Amount   `json:"workload"`
	Allowed      *quota.Amount  `json:"allowed,omitempty"`
	Used         *quota.Amount  `json:"used,omitempty"`
	Short        *quota.Amount  `json:"short,omitempty"`
	ShortForBase *quota.Amount  `json:"short_for_base,omitempty"`
}

func (estimateReport) report() {}

// EstimateReport is Estimate for programs.
func EstimateReport(v EstimateView) Report {
	r := estimateReport{Summary: Plain{}.Line(v.headline()), Needs: []needReport{}, Request: v.Request(false)}
	for _, n := range v.Needs {
		need := needReport{Metric: n.Limit.Metric, Needed: n.Needed(), Base: n.Base, Workload: n.Workload}
		if n.Known {
			need.Short, need.ShortForBase = new(n.Short()), new(n.ShortForBase())
		}
		if n.Known && !n.Limit.Unlimited() {
			need.Allowed = &n.Limit.Value
		}
		if n.Limit.UseKnown || n.Limit.Taken() > 0 {
			need.Used = new(n.Limit.Taken())
		}
		r.Needs = append(r.Needs, need)
	}
	for _, text := range append(v.assumptions(), v.caveats()...) {
		if text != "" {
			r.Assumptions = append(r.Assumptions, Plain{}.Line(text))
		}
	}
	return r
}
