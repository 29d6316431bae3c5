package condor

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/quotabot/quotabot/quota/condor/internal/classad"
)

// ConfigFile holds the settings in a folder. The other files are told by their content.
const ConfigFile = "config_val.txt"

// jobAttributes are those that an answer goes by. Of the rest, only what an expression leads to is saved.
var jobAttributes = strings.Fields(`MyType ClusterId ProcId GlobalJobId JobStatus JobUniverse QDate EnteredCurrentStatus ServerTime Owner User AcctGroup
	AcctGroupUser AccountingGroup Requirements Rank NumJobStarts JobRunCount NumShadowStarts HoldReason HoldReasonCode HoldReasonSubCode MemoryUsage
	ConcurrencyLimits LastRejMatchReason RemoteHost MaxJobRetirementTime`)

// messages are the attributes in which HTCondor tells what befell a job. An expression may lead to any of them.
var messages = []string{"HoldReason", "LastHoldReason", "ReleaseReason", "RemoveReason", "VacateReason"}

// withheld cannot be worked out, so an answer that hangs on it says so.
var withheld, _ = classad.Parse("withheldFromTheSnapshot()")

// private attributes are never saved with their values, whatever names them.
var private = regexp.MustCompile(`(?i)^(?:Env|Environment|Args|Arguments|Cmd|Iwd)$|ClaimId|^Capability$|Token|Secret|Passw|Cred|Address|IpAddr|^Authenticat|^COLLECTOR_HOST`)

// Save writes the pool to a folder that can be read back, without commands, environments, addresses or claims' secrets.
func (p *Pool) Save(folder string) error {
	for name, text := range p.files() {
		if err := os.WriteFile(filepath.Join(folder, name), text, 0o600); err != nil {
			return err
		}
	}
	return nil
}

func (p *Pool) files() map[string][]byte {
	r := p.read()
	var use strings.Builder
	for _, name := range slices.Sorted(maps.Keys(p.limitUse)) {
		fmt.Fprintf(&use, "ConcurrencyLimit_%s = %f\n", name, p.limitUse[name])
	}
	kept := r.keptOfEveryJob()
	return map[string][]byte{
		"condor_status.json":  adsAsJSON(p.ads.slots, (*classad.Ad).Names),
		"accounting.json":     adsAsJSON(p.ads.accounts, (*classad.Ad).Names),
		"condor_q.json":       adsAsJSON(r.maskedJobs(), func(ad *classad.Ad) []string { return r.keptOf(ad, kept) }),
		"userprio-legacy.ads": []byte(use.String()),
		ConfigFile:            []byte(p.config.String()),
	}
}

// adsAsJSON writes the wanted attributes of each ad, and withholds the values of private ones.
func adsAsJSON(ads []*classad.Ad, wanted func(*classad.Ad) []string) []byte {
	out := []byte("[")
	for i, ad := range ads {
		if i > 0 {
			out = append(out, ',')
		}
		names := wanted(ad)
		for _, name := range names {
			if private.MatchString(name) {
				ad = ad.WithExpr(name, withheld)
			}
		}
		out = append(out, '\n')
		out = ad.AppendJSON(out, names)
	}
	return append(out, "\n]\n"...)
}

// keptOfEveryJob has, in lower case, the attributes that an answer, a slot or a setting goes by.
func (r *reading) keptOfEveryJob() map[string]bool {
	kept := map[string]bool{}
	keep := func(ref classad.Reference, _ *classad.Ad) { kept[strings.ToLower(ref.Name)] = true }
	for _, name := range jobAttributes {
		kept[strings.ToLower(name)] = true
	}
	for _, name := range r.resources {
		kept["request"+strings.ToLower(name)] = true
	}
	for _, ad := range r.ads.slots {
		for _, name := range []string{"Requirements", "Rank"} {
			r.visit(r.Expr(name, ad), ad, nil, map[*classad.Expr]bool{}, keep)
		}
	}
	for _, knob := range []Knob{startRule, preemptionRule} {
		r.visit(r.config.expr(knob), nil, nil, map[*classad.Expr]bool{}, keep)
	}
	return kept
}

// keptOf lists the attributes of one job that are kept, or that the kept ones lead to.
func (r *reading) keptOf(job *classad.Ad, kept map[string]bool) []string {
	own := maps.Clone(kept)
	keep := func(ref classad.Reference, _ *classad.Ad) { own[strings.ToLower(ref.Name)] = true }
	seen := map[*classad.Expr]bool{}
	for name := range kept {
		r.visit(r.Expr(name, job), job, nil, seen, keep)
	}
	return slices.DeleteFunc(job.Names(), func(name string) bool { return !own[strings.ToLower(name)] })
}

// maskedJobs has every job's ad, without the secrets in its messages.
func (r *reading) maskedJobs() []*classad.Ad {
	jobs := make([]*classad.Ad, len(r.jobs))
	for i, j := range r.jobs {
		jobs[i] = j.ad
		for _, name := range messages {
			if j.ad.Has(name) {
				jobs[i] = jobs[i].With(name, classad.Text(withoutSecrets(r.text(name, j.ad))))
			}
		}
	}
	return jobs
}
