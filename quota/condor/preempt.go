package condor

import (
	"cmp"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/quotabot/quotabot/quota"
	"github.com/quotabot/quotabot/quota/condor/internal/classad"
	"github.com/quotabot/quotabot/quota/input"
)

// Preemption is whether a job may take a slot from a running one.
type Preemption struct {
	Intended bool   // the pool has a rule other than False
	Unread   string // why the rule cannot be worked out
	// Undefined is a name in the rule that nothing defines, and Likely what was meant.
	Undefined, Likely string
	Off               bool // the negotiator does not consider the rule
	TooSmall          bool // the rule allows only slots that are smaller than the job
	Due               bool // the settings allow it as they are
	Later             bool // only once the jobs have run longer

	changes []quota.Change
	victims []*slot
	rule    *classad.Expr // as it would be mended
}

func (p Preemption) causes() (causes []quota.Rule) {
	if p.Undefined != "" {
		causes = append(causes, BrokenRule)
	}
	if p.Off {
		causes = append(causes, NoPreempting)
	}
	if p.TooSmall {
		causes = append(causes, SlotsTooSmall)
	}
	return causes
}

var negotiatorNames = []string{"UserPrio", "UserResourcesInUse", "Group", "GroupQuota", "GroupResourcesInUse", "NegotiatingGroup", "Autoregroup"}

// negotiated is an ad with what the negotiator adds of its user: to a job as Submitter…, and to a slot as Remote….
func (r *reading) negotiated(ad *classad.Ad, prefix string, user quota.Scope) *classad.Ad {
	cores := func(a quota.Amount) classad.Value { return classad.Float(float64(a) / float64(quota.Core)) }
	ad = ad.With(prefix+"UserPrio", classad.Float(r.priorityOf(user)))
	ad = ad.With(prefix+"UserResourcesInUse", cores(r.accounts[user].used))
	g := r.group(r.groupOf(user))
	if g != nil {
		ad = ad.With(prefix+"Group", classad.Text(string(g.Name)))
		ad = ad.With(prefix+"GroupQuota", cores(g.Quota))
		ad = ad.With(prefix+"GroupResourcesInUse", cores(g.Used))
	}
	if prefix == "Remote" {
		return ad
	}
	ad = ad.With("SubmittorPrio", classad.Float(r.priorityOf(user)))
	ad = ad.With("SubmitterAutoregroup", classad.Bool(false))
	return ad.With("SubmitterNegotiatingGroup", classad.Text(string(cmp.Or(r.groupOf(user), noGroup))))
}

// ruling is what a rule says of one claim, some time from now.
func (r *reading) ruling(rule *classad.Expr, job *classad.Ad, claim *slot, after time.Duration) classad.Value {
	ad := r.negotiated(claim.ad, "Remote", claim.submitter)
	for _, age := range []string{"TotalJobRunTime", "TotalClaimRunTime"} {
		if after > 0 {
			ad = ad.With(age, classad.Int(int64(r.number(age, claim.ad)+after.Seconds())))
		}
	}
	r.Now = r.AsOf.Add(after)
	defer func() { r.Now = r.AsOf }()
	return r.Eval(rule, ad, job)
}

// inTime is long enough for any rule on a job's age.
const inTime = 30 * 24 * time.Hour

// allowed lists, for each machine, the claims that a rule lets a job take, the worst priority first.
func (r *reading) allowed(rule *classad.Expr, j *Job, machines []*machine, after time.Duration) (claims [][]*slot, unread string) {
	job := r.negotiated(j.ad, "Submitter", j.Account)
	claims = make([][]*slot, len(machines))
	for i, m := range machines {
		for _, claim := range m.claims {
			if claim.submitter == j.Account || claim.submitter == "" {
				continue
			}
			// A machine never gives up a job that it ranks higher.
			rank, _ := r.Attribute("Rank", claim.ad, j.ad).Number()
			if rank < r.number("CurrentRank", claim.ad) {
				continue
			}
			if r.number("RetirementTimeRemaining", claim.ad) > after.Seconds() {
				continue
			}
			v := r.ruling(rule, job, claim, after)
			unread = cmp.Or(unread, v.Why())
			if v.True() {
				claims[i] = append(claims[i], claim)
			}
		}
		slices.SortStableFunc(claims[i], func(a, b *slot) int { return cmp.Compare(r.priorityOf(b.submitter), r.priorityOf(a.submitter)) })
	}
	return claims, unread
}

// victims is one claim that is large enough or, if slots may be merged, some on one machine.
func (r *reading) victims(j *Job, demand quota.Amounts, machines []*machine, allowed [][]*slot, merge bool) (victims []*slot) {
	for _, claim := range slices.Concat(allowed...) {
		worsePriority := victims == nil || r.priorityOf(claim.submitter) > r.priorityOf(victims[0].submitter)
		if worsePriority && r.matches(j.ad, claim.ad) {
			victims = []*slot{claim}
		}
	}
	if victims != nil || !merge {
		return victims
	}
	for i := range machines {
		lacking := demand.Minus(machines[i].has)
		taken := slices.DeleteFunc(slices.Clone(allowed[i]), func(claim *slot) bool { return r.number("RetirementTimeRemaining", claim.ad) > 0 })
		for n, claim := range taken {
			lacking = lacking.Minus(claim.has)
			if machines[i].partitionable && (quota.Amounts{}).Covers(lacking) {
				return taken[:n+1]
			}
		}
	}
	return nil
}

func (r *reading) preemption(j *Job, demand quota.Amounts, machines []*machine) Preemption {
	p := Preemption{rule: r.config.expr(preemptionRule)}
	if p.rule == nil {
		return Preemption{Intended: true, Unread: "an expression that I cannot read"}
	}
	v := r.Eval(p.rule, nil, nil)
	alwaysFalse := len(p.rule.References()) == 0 && v.Kind() == classad.Boolean && !v.True()
	if alwaysFalse {
		return Preemption{}
	}
	allowed, unread := r.allowed(p.rule, j, machines, inTime)
	none := func() bool { return len(slices.Concat(allowed...)) == 0 }
	p.Intended = true
	p.Unread = unread
	if none() && p.Unread == "" {
		r.mend(&p, j, machines)
		allowed, _ = r.allowed(p.rule, j, machines, inTime)
	}
	if none() {
		return p
	}
	merges := r.config.isOn(mergeSlots)
	p.Off = !r.config.isOn(considerRule)
	if p.Off {
		p.changes = append(p.changes, r.config.set(considerRule, "true")...)
	}
	p.victims = r.victims(j, demand, machines, allowed, merges)
	if p.victims == nil {
		p.TooSmall = true
		merges = true
		p.victims = r.victims(j, demand, machines, allowed, merges)
		p.changes = append(p.changes, r.config.set(mergeSlots, "true")...)
	}
	now, _ := r.allowed(p.rule, j, machines, 0)
	soon := r.victims(j, demand, machines, now, merges)
	p.Later = p.victims != nil && soon == nil
	if soon != nil {
		p.victims = soon
	}
	p.Due = soon != nil && len(p.causes()) == 0
	return p
}

var ofNegotiator = regexp.MustCompile(`(?i)^(?:Subm|Remo)|Prio`)

// mend looks for a name that nothing defines, and that keeps the rule from ever being true.
func (r *reading) mend(p *Preemption, j *Job, machines []*machine) {
	var known []string
	for _, name := range negotiatorNames {
		known = append(known, "Submitter"+name, "Remote"+name)
	}
	job := r.negotiated(j.ad, "Submitter", j.Account)
	defined := append(slices.Clone(known), "CurrentTime")
	var claims []*slot
	for _, m := range machines {
		claims = append(claims, m.claims...)
	}
	if !slices.ContainsFunc(claims, func(c *slot) bool { return r.ruling(p.rule, job, c, inTime).Kind() == classad.Undefined }) {
		return
	}
	for _, ref := range p.rule.References() {
		// Any other name may be one that only some jobs have.
		if !ofNegotiator.MatchString(ref.Name) {
			continue
		}
		byNegotiator := slices.ContainsFunc(defined, func(name string) bool { return strings.EqualFold(name, ref.Name) })
		if byNegotiator || job.Has(ref.Name) || r.anyClaimOrJobHas(claims, ref.Name) {
			continue
		}
		p.Undefined = cmp.Or(p.Undefined, ref.Name)
		candidates := slices.Concat(known, []string{"SubmittorPrio", "RemotePrio"}, claims[0].ad.Names())
		for _, likely := range input.Nearest(ref.Name, candidates) {
			likely = cmp.Or(currentNames[likely], likely)
			mended, err := classad.ParseOld(p.rule.Renamed(ref.Name, likely))
			if err == nil && slices.ContainsFunc(claims, func(c *slot) bool { return r.ruling(mended, job, c, inTime).True() }) {
				p.Undefined = ref.Name
				p.Likely = likely
				p.rule = mended
				p.changes = r.config.set(preemptionRule, r.config.renamed(preemptionRule, ref.Name, likely, mended))
				return
			}
		}
	}
}

// currentNames replaces the older names of the two priorities.
var currentNames = map[string]string{"SubmittorPrio": "SubmitterUserPrio", "RemotePrio": "RemoteUserPrio"}

func (p *Pool) anyClaimOrJobHas(claims []*slot, attribute string) bool {
	if slices.ContainsFunc(claims, func(c *slot) bool { return c.ad.Has(attribute) }) {
		return true
	}
	return slices.ContainsFunc(p.jobs, func(j *Job) bool { return j.ad.Has(attribute) })
}

// exposed lists the claims that any waiting job could take under a rule, since it holds for everyone.
func (r *reading) exposed(rule *classad.Expr, merge bool) (claims []*slot) {
	const mostUsers = 20
	users := map[quota.Scope]bool{}
	seen := map[*slot]bool{}
	for _, j := range r.waitingKinds() {
		if users[j.Account] || len(users) >= mostUsers {
			continue
		}
		users[j.Account] = true
		allowed, _ := r.allowed(rule, j, r.machines, inTime)
		for _, claim := range slices.Concat(allowed...) {
			if !seen[claim] && (merge || r.matches(j.ad, claim.ad)) {
				seen[claim] = true
				claims = append(claims, claim)
			}
		}
	}
	return claims
}
