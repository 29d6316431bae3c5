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
		sameDigits := nonDigit.ReplaceAllString(likely, "") == nonDigit.ReplaceAllString(name, "")
		return !sameDigits || initial(likely) != initial(name)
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
	byStart := func(g quota.BarredGroup) bool { return g.Rule == Start }
	if len(groups) == 0 || !byStart(groups[0]) || slices.ContainsFunc(groups[1:], byStart) {
		return nil
	}
	c := &Clause{Bar: groups[0].Bar, Everywhere: groups[0].Machines == len(t.Machines)}
	r.mendForStart(c, job, ads)
	return c
}

// mendForStart gives the job the value that a clause of the machines' START wants of it.
func (r *reading) mendForStart(c *Clause, job *classad.Ad, ads []*classad.Ad) {
	clause, err := classad.Parse(c.Detail)
	if err != nil {
		return
	}
	ref, value, wants := clause.Wants()
	if !wants {
		return
	}
	isMachinesOwn := ref.Side == classad.My || ref.Side == classad.Either && anyHas(ads, ref.Name)
	if isMachinesOwn {
		return
	}
	c.edit = Edit{ref.Name, value.String()}
	if !identity.MatchString(ref.Name) { // a job's owner cannot become someone else
		c.mended = r.edited(job, c.edit)
	}
}

func anyHas(ads []*classad.Ad, attribute string) bool {
	return slices.ContainsFunc(ads, func(ad *classad.Ad) bool { return ad.Has(attribute) })
}

// ownClause explains a clause of the job's own Requirements that no machine meets.
func (r *reading) ownClause(job *classad.Ad, clause *classad.Expr, ads []*classad.Ad) *Clause {
	c := &Clause{
		Bar:        quota.Bar{Rule: Requirement, Detail: clause.String(), Lasting: !r.passes(clause, job, ads[0])},
		Everywhere: true,
		NoRestart:  r.forbidsRestart(clause, job),
	}
	for _, ref := range clause.References() {
		_, isNumber := r.Attribute(ref.Name, job, ads[0]).Number()
		if !isNumber && job.Has(ref.Name) && r.isRequest(ref.Name) {
			c.NoNumber = ref.Name
			return c
		}
		if job.Has("Request"+ref.Name) && !anyHas(ads, ref.Name) {
			c.Lacking = ref.Name
			return c
		}
	}
	c.Implied = slices.ContainsFunc(clause.References(), isImplied)
	if c.Implied {
		r.explainImplied(c, job)
		return c
	}
	whole := r.Expr("Requirements", job)
	if !slices.Contains(whole.Clauses(), clause) { // it is in an attribute of its own
		return c
	}
	c.edit = Edit{"Requirements", withoutClause(whole, clause)}
	r.findMisspeltName(c, job, clause, whole, ads)
	if c.Missing == "" {
		r.findMisspeltValue(c, job, clause, whole, ads)
	}
	c.mended = r.edited(job, c.edit)
	return c
}

// isRequest reports whether an attribute asks for one of the pool's resources, as RequestMemory does.
func (p *Pool) isRequest(attribute string) bool {
	return slices.ContainsFunc(p.resources, func(name string) bool { return strings.EqualFold(attribute, "Request"+name) })
}

func isImplied(ref classad.Reference) bool {
	if implied.MatchString(ref.Name) {
		return true
	}
	return ref.Side == classad.My && strings.EqualFold(ref.Name, "FileSystemDomain")
}

func (r *reading) explainImplied(c *Clause, job *classad.Ad) {
	rule := r.Expr("RequireGPUs", job)
	if rule != nil && strings.Contains(c.Detail, "RequireGPUs") {
		c.GPURule = rule.String()
		return
	}
	at := r.moment("DeferralTime", job)
	if strings.Contains(c.Detail, "DeferralTime") && at.After(r.AsOf) {
		c.StartsAt = at
	}
}

func withoutClause(whole, clause *classad.Expr) string {
	var rest []string
	for _, other := range whole.Clauses() {
		if other != clause {
			rest = append(rest, "("+other.String()+")")
		}
	}
	if len(rest) == 0 {
		return "true"
	}
	return strings.Join(rest, " && ")
}

// findMisspeltName looks for the first attribute in a clause that nobody has, and for the one that was meant.
func (r *reading) findMisspeltName(c *Clause, job *classad.Ad, clause, whole *classad.Expr, ads []*classad.Ad) {
	for _, ref := range clause.References() {
		jobHasIt := ref.Side != classad.Target && job.Has(ref.Name)
		if c.Missing != "" || jobHasIt || anyHas(ads, ref.Name) || strings.EqualFold(ref.Name, "CurrentTime") {
			continue
		}
		c.Missing = ref.Name
		known := namesIn(append(slices.Clip(ads), job))
		for _, likely := range slipsFor(ref.Name, known) {
			if r.holdsSomewhere(clause.Renamed(ref.Name, likely), job, ads) {
				c.Likely = likely
				c.edit.Value = whole.Renamed(ref.Name, likely)
				return
			}
		}
	}
}

// findMisspeltValue is for a clause that wants a value which no machine has.
func (r *reading) findMisspeltValue(c *Clause, job *classad.Ad, clause, whole *classad.Expr, ads []*classad.Ad) {
	ref, value, wants := clause.Wants()
	if !wants || ref.Side != classad.Target && job.Has(ref.Name) {
		return
	}
	c.Missing = ref.Name
	c.IsValue = true
	c.Offered = r.valuesOf(ref.Name, ads)
	for _, likely := range slipsFor(value.String(), c.Offered) {
		isString := strings.HasPrefix(likely, `"`)
		if c.Likely == "" && isString && r.holdsSomewhere(clause.Replaced(value, likely), job, ads) {
			c.Likely = likely
			c.edit.Value = whole.Replaced(value, likely)
		}
	}
}

func (r *reading) holdsSomewhere(clause string, job *classad.Ad, ads []*classad.Ad) bool {
	parsed, err := classad.Parse(clause)
	if err != nil {
		return false
	}
	return slices.ContainsFunc(ads, func(ad *classad.Ad) bool { return r.Eval(parsed, job, ad).True() })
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
				seen[name] = true
				names = append(names, name)
			}
		}
	}
	return names
}

func (r *reading) valuesOf(attribute string, ads []*classad.Ad) (values []string) {
	for _, ad := range ads {
		v := r.Attribute(attribute, ad, nil)
		if v.Kind() != classad.Undefined {
			values = append(values, v.String())
		}
	}
	slices.Sort(values)
	return slices.Compact(values)
}
