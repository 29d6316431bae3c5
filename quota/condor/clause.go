package condor

import (
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/quotabot/quotabot/quota"
	"github.com/quotabot/quotabot/quota/condor/internal/classad"
	"github.com/quotabot/quotabot/quota/input"
)

// Clause is the one that keeps a job off every machine, or else off those that are large enough.
type Clause struct {
	quota.Bar
	Everywhere bool
	NoRestart  bool
	// Missing is an attribute that it names and nobody has, or a value that no machine has. Likely is what was meant.
	Missing, Likely string
	IsValue         bool
	// Lacking is a resource that the job asks for and no machine has, and NoNumber a request that is no number.
	Lacking, NoNumber string
	// Implied is set for a clause such as condor_submit adds for what the job needs, which no edit can do without.
	Implied  bool
	GPURule  string    // its require_gpus, if that is the clause
	StartsAt time.Time // if it has asked to start later
	Offered  []string  // the values that the machines do have

	mended *classad.Ad // the job, with Edit made
	edit   Edit
}

// Edit is a change to a job that its owner can make.
type Edit struct{ Attribute, Value string }

func (r *reading) edited(job *classad.Ad, edit Edit) *classad.Ad {
	e, err := classad.Parse(edit.Value)
	if err != nil {
		return nil
	}
	return job.WithExpr(edit.Attribute, e)
}

var implied = regexp.MustCompile(`(?i)^(?:Has(?:Java|Docker(?:URL)?|Singularity|Container|SIF|SandboxImage|VM|FileTransfer\w*|JobDeferral|\w*Checkpoint\w*|EncryptExecuteDirectory)|Deferral\w+|RequireGPUs)$`)

var nonDigit = regexp.MustCompile(`\D`)

// slipsFor lists what a name may have been meant for. One with other digits is another thing, as AVX2 is to AVX512.
func slipsFor(name string, candidates []string) []string {
	return slices.DeleteFunc(input.Nearest(name, candidates), func(likely string) bool {
		return nonDigit.ReplaceAllString(likely, "") != nonDigit.ReplaceAllString(name, "") || initial(likely) != initial(name)
	})
}

// initial is the first letter that tells one capability from another.
func initial(name string) string {
	name = strings.TrimLeft(strings.TrimPrefix(strings.ToLower(name), "has"), `_"`)
	return name[:min(len(name), 1)]
}

var identity = regexp.MustCompile(`(?i)^(?:Owner|User|OsUser)$|^(?:Acct|Accounting|Auth|x509)`)

// culprit is nil if different clauses share the blame.
func (r *reading) culprit(job *classad.Ad, t quota.Trial) *Clause {
	ads := make([]*classad.Ad, len(r.machines))
	for i, m := range r.machines {
		ads[i] = r.vacated(m, t.Demand)
	}
	for _, clause := range r.clausesOf("Requirements", job, 0) {
		mayHold := func(ad *classad.Ad) bool {
			v := r.Eval(clause, job, ad)
			return v.True() || v.Kind() == classad.Unknown
		}
		if !slices.ContainsFunc(ads, mayHold) {
			return r.ownClause(job, clause, ads)
		}
	}
	groups := t.Barred()
	if len(groups) == 0 || groups[0].Rule != Start || slices.ContainsFunc(groups[1:], func(g quota.BarredGroup) bool { return g.Rule == Start }) {
		return nil
	}
	c := &Clause{Bar: groups[0].Bar, Everywhere: groups[0].Machines == len(t.Machines)}
	if clause, err := classad.Parse(c.Detail); err == nil {
		if ref, value, wants := clause.Wants(); wants && ref.Side != classad.My && !slices.ContainsFunc(ads, func(ad *classad.Ad) bool { return ref.Side == classad.Either && ad.Has(ref.Name) }) {
			// A job's owner cannot become someone else.
			if c.edit = (Edit{ref.Name, value.String()}); !identity.MatchString(ref.Name) {
				c.mended = r.edited(job, c.edit)
			}
		}
	}
	return c
}

func (r *reading) ownClause(job *classad.Ad, clause *classad.Expr, ads []*classad.Ad) *Clause {
	c := &Clause{Bar: quota.Bar{Rule: Requirement, Detail: clause.String(), Lasting: !r.passes(clause, job, ads[0])}, Everywhere: true, NoRestart: r.forbidsRestart(clause, job)}
	for _, ref := range clause.References() {
		_, isNumber := r.Attribute(ref.Name, job, ads[0]).Number()
		if !isNumber && job.Has(ref.Name) && slices.ContainsFunc(r.resources, func(name string) bool { return strings.EqualFold(ref.Name, "Request"+name) }) {
			c.NoNumber = ref.Name
			return c
		} else if job.Has("Request"+ref.Name) && !slices.ContainsFunc(ads, func(ad *classad.Ad) bool { return ad.Has(ref.Name) }) {
			c.Lacking = ref.Name
			return c
		}
	}
	if c.Implied = slices.ContainsFunc(clause.References(), func(ref classad.Reference) bool {
		return implied.MatchString(ref.Name) || ref.Side == classad.My && strings.EqualFold(ref.Name, "FileSystemDomain")
	}); c.Implied {
		if rule := r.Expr("RequireGPUs", job); rule != nil && strings.Contains(c.Detail, "RequireGPUs") {
			c.GPURule = rule.String()
		} else if at := r.moment("DeferralTime", job); strings.Contains(c.Detail, "DeferralTime") && at.After(r.AsOf) {
			c.StartsAt = at
		}
		return c
	}
	whole := r.Expr("Requirements", job)
	if !slices.Contains(whole.Clauses(), clause) { // it is in an attribute of its own
		return c
	}
	var rest []string
	for _, other := range whole.Clauses() {
		if other != clause {
			rest = append(rest, "("+other.String()+")")
		}
	}
	c.edit = Edit{"Requirements", strings.Join(append(rest, "true")[:max(len(rest), 1)], " && ")}
	helps := func(text string) bool {
		mended, err := classad.Parse(text)
		return err == nil && slices.ContainsFunc(ads, func(ad *classad.Ad) bool { return r.Eval(mended, job, ad).True() })
	}
	for _, ref := range clause.References() {
		if c.Missing != "" || ref.Side != classad.Target && job.Has(ref.Name) || slices.ContainsFunc(ads, func(ad *classad.Ad) bool { return ad.Has(ref.Name) }) || strings.EqualFold(ref.Name, "CurrentTime") {
			continue
		}
		c.Missing = ref.Name
		for _, likely := range slipsFor(ref.Name, namesIn(append(ads[:len(ads):len(ads)], job))) {
			if c.Likely == "" && helps(clause.Renamed(ref.Name, likely)) {
				c.Likely, c.edit.Value = likely, whole.Renamed(ref.Name, likely)
			}
		}
	}
	if ref, value, wants := clause.Wants(); wants && c.Missing == "" && (ref.Side == classad.Target || !job.Has(ref.Name)) {
		c.Missing, c.IsValue, c.Offered = ref.Name, true, r.valuesOf(ref.Name, ads)
		for _, likely := range slipsFor(value.String(), c.Offered) {
			if c.Likely == "" && strings.HasPrefix(likely, `"`) && helps(clause.Replaced(value, likely)) {
				c.Likely, c.edit.Value = likely, whole.Replaced(value, likely)
			}
		}
	}
	c.mended = r.edited(job, c.edit)
	return c
}

func namesIn(ads []*classad.Ad) (names []string) {
	const mostRead = 500 // machines of one kind have the same
	seen := map[string]bool{}
	for i, ad := range ads {
		if i%(len(ads)/mostRead+1) != 0 && i != len(ads)-1 {
			continue
		}
		for _, name := range ad.Names() {
			if !seen[name] {
				seen[name], names = true, append(names, name)
			}
		}
	}
	return names
}

func (r *reading) valuesOf(attribute string, ads []*classad.Ad) (values []string) {
	for _, ad := range ads {
		if v := r.Attribute(attribute, ad, nil); v.Kind() != classad.Undefined {
			values = append(values, v.String())
		}
	}
	slices.Sort(values)
	return slices.Compact(values)
}
