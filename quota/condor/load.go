package condor

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/quotabot/quotabot/quota"
	"github.com/quotabot/quotabot/quota/condor/internal/classad"
)

// Dump gathers what HTCondor's clients printed. The zero value is empty.
type Dump struct {
	Config Config

	slots, jobs, accounts []*classad.Ad
	limitUse              map[string]float64
}

const limitPrefix = "concurrencylimit_"

// AddAds takes the output of condor_q, condor_status or condor_userprio, with -json or -long, and tells each ad by its
// attributes.
func (d *Dump) AddAds(text string) error {
	ads, err := classad.Read(text)
	for _, ad := range ads {
		switch {
		case ad.Has("JobStatus") && ad.Has("ClusterId"):
			d.jobs = append(d.jobs, ad)
		case ad.Has("Cpus") && ad.Has("Name") && ad.Has("Requirements"):
			d.slots = append(d.slots, ad)
		case ad.Has("Priority") && ad.Has("Name"):
			d.accounts = append(d.accounts, ad)
		case ad.Has("ClusterId") || ad.Has("SlotID") || ad.Has("Machine") && ad.Has("State"):
			return errors.New("an ad in it is not whole; save it again, without -attributes")
		default:
			d.addLimitUse(ad)
		}
	}
	return err
}

func (d *Dump) addLimitUse(ad *classad.Ad) {
	for _, name := range ad.Names() {
		limit, is := strings.CutPrefix(strings.ToLower(name), limitPrefix)
		if is {
			if d.limitUse == nil {
				d.limitUse = map[string]float64{}
			}
			d.limitUse[limit], _ = new(classad.Evaluator).Attribute(name, ad, nil).Number()
		}
	}
}

// Empty reports whether it has neither slots nor jobs.
func (d *Dump) Empty() bool { return len(d.slots)+len(d.jobs) == 0 }

// accountName leaves out the domain, which jobs do not have and slots do.
func accountName(name string) quota.Scope {
	name, _, _ = strings.Cut(name, "@")
	return quota.Scope(name)
}

// Pool puts it all together. Its time is the latest that an ad mentions.
func (d *Dump) Pool() *Pool {
	p := &Pool{
		config:    d.Config,
		limitUse:  d.limitUse,
		resources: []string{"Cpus", "Memory", "Disk"},
		byID:      map[string]*Job{},
		accounts:  map[quota.Scope]account{},
	}
	p.ads.slots = d.slots
	p.ads.accounts = d.accounts
	r := p.read()
	for _, ad := range slices.Concat(d.slots, d.jobs[:min(len(d.jobs), 1)]) {
		heardAt := cmp.Or(r.moment("LastHeardFrom", ad), r.moment("ServerTime", ad))
		p.AsOf = later(p.AsOf, heardAt)
	}
	r.Now = p.AsOf
	r.loadResources(d.slots)
	p.Weighted = r.hasOwnWeight(d.slots)
	var slots sync.WaitGroup
	slots.Go(func() { p.read().loadSlots(d.slots) }) // it sets only the machines, which the rest does not read
	r.loadAccounts(d.accounts)
	r.loadJobs(d.jobs)
	slots.Wait()
	for _, m := range p.machines {
		for _, claim := range m.claims {
			claim.job = p.byID[claim.jobKey]
		}
	}
	return p
}

// loadResources adds the custom resources that the slots list, such as GPUs.
func (r *reading) loadResources(ads []*classad.Ad) {
	seen := map[string]bool{}
	for _, ad := range ads {
		listed := r.text("MachineResources", ad)
		if seen[listed] {
			continue
		}
		seen[listed] = true
		for name := range strings.FieldsFuncSeq(listed, isSeparator) {
			isKnown := slices.ContainsFunc(r.resources, func(known string) bool { return strings.EqualFold(known, name) })
			if !isKnown && name != "Swap" && isPlainName(name) {
				r.resources = append(r.resources, name)
			}
		}
	}
}

func (r *reading) loadSlots(ads []*classad.Ad) {
	seen := map[string]bool{}
	claims := map[string][]*slot{}
	for _, ad := range ads {
		s := slot{ad: ad, name: r.text("Name", ad), has: r.amounts("", ad, nil)}
		if seen[s.name] || r.Attribute("Offline", ad, nil).True() {
			continue
		}
		seen[s.name] = true
		state := r.text("State", ad)
		claimed := state == "Claimed" || state == "Preempting" || state == "Matched"
		if claimed {
			s.submitter = accountName(cmp.Or(r.text("AccountingGroup", ad), r.text("RemoteUser", ad), r.text("RemoteOwner", ad)))
			id := r.text("GlobalJobId", ad)
			s.jobKey = id[:max(strings.LastIndex(id, "#"), 0)] // without the time of submission
		}
		if r.Attribute("DynamicSlot", ad, nil).True() {
			id, host, _ := strings.Cut(s.name, "@")
			parent := id[:max(strings.LastIndex(id, "_"), 0)] + "@" + host
			claims[parent] = append(claims[parent], &s)
			continue
		}
		m := &machine{slot: s, host: r.text("Machine", ad), size: s.has, partitionable: r.Attribute("PartitionableSlot", ad, nil).True()}
		m.draining = state == "Drained" || r.Attribute("Draining", ad, nil).True()
		if m.partitionable {
			m.size = r.amounts("TotalSlot", ad, nil)
		} else if claimed {
			m.claims = []*slot{&m.slot}
		}
		r.machines = append(r.machines, m)
	}
	slices.SortFunc(r.machines, func(a, b *machine) int { return cmp.Compare(a.name, b.name) })
	for _, m := range r.machines {
		m.claims = append(m.claims, claims[m.name]...)
		slices.SortFunc(m.claims, func(a, b *slot) int { return cmp.Compare(a.name, b.name) })
	}
}

func (r *reading) loadAccounts(ads []*classad.Ad) {
	whole := map[quota.Scope]bool{} // the groups whose quota with their subgroups is known
	for _, ad := range ads {
		name := accountName(r.text("Name", ad))
		used := amountOf(quota.CPU, r.number("WeightedResourcesUsed", ad))
		_, known := r.accounts[name]
		isGroup := r.Attribute("IsAccountingGroup", ad, nil).True()
		switch {
		case !isGroup && !known:
			r.accounts[name] = account{
				priority: r.number("Priority", ad),
				used:     used,
				ceiling:  max(r.number("Ceiling", ad), 0),
			}
		case isGroup && name != noGroup && r.group(name) == nil: // with autoregroup, <none> has the whole pool as its quota
			whole[name] = ad.Has("SubtreeQuota")
			cores := func(attribute string) quota.Amount { return amountOf(quota.CPU, r.number(attribute, ad)) }
			r.groups = append(r.groups, Group{
				Name: name, Quota: cores("EffectiveQuota"), Subtree: max(cores("SubtreeQuota"), cores("EffectiveQuota")), Used: used,
				Waiting: max(cores("Requested")-used, 0), Surplus: surplusOf(r.text("SurplusPolicy", ad)),
			})
		}
	}
	slices.SortFunc(r.groups, func(a, b Group) int { return cmp.Compare(a.Name, b.Name) })
	// Some versions count the subgroups' quotas in a parent's own.
	given := map[quota.Scope]quota.Amount{}
	for _, g := range r.groups {
		given[r.groupOf(g.Name)] += g.Subtree
	}
	for i, g := range r.groups {
		if whole[g.Name] {
			r.groups[i].Quota = min(g.Quota, max(g.Subtree-given[g.Name], 0))
		}
	}
}

func (r *reading) loadJobs(ads []*classad.Ad) {
	schedds := map[string]bool{}
	for _, ad := range ads {
		j := &Job{
			ad:     ad,
			Status: Status(r.number("JobStatus", ad)),
			Since:  cmp.Or(r.moment("EnteredCurrentStatus", ad), r.moment("QDate", ad)),
			proc:   int64(r.number("ProcId", ad)),
		}
		j.cluster = fmt.Sprint(int64(r.number("ClusterId", ad)))
		j.ID = fmt.Sprintf("%s.%d", j.cluster, j.proc)
		j.Schedd, _, _ = strings.Cut(r.text("GlobalJobId", ad), "#")
		j.Account = accountName(cmp.Or(r.text("AccountingGroup", ad), r.text("User", ad), r.text("Owner", ad)))
		j.User = accountName(cmp.Or(r.text("AcctGroupUser", ad), r.text("Owner", ad), string(j.Account)))
		j.Group = r.groupOf(j.Account)
		if r.byID[j.key()] == nil {
			r.jobs = append(r.jobs, j)
			r.byID[j.key()] = j
			schedds[j.Schedd] = true
		}
	}
	slices.SortFunc(r.jobs, func(a, b *Job) int {
		return cmp.Or(
			cmp.Compare(a.Schedd, b.Schedd),
			cmp.Compare(len(a.cluster), len(b.cluster)), // so that 9 comes before 10
			cmp.Compare(a.cluster, b.cluster),
			cmp.Compare(a.proc, b.proc),
		)
	})
	r.schedds = len(schedds)
}
