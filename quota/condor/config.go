package condor

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/quotabot/quotabot/quota"
	"github.com/quotabot/quotabot/quota/condor/internal/classad"
)

// Knob is the name of a setting, in upper case.
type Knob string

// The knobs that answers go by.
const (
	daemonList     Knob = "DAEMON_LIST"
	cycle          Knob = "NEGOTIATOR_INTERVAL"
	preemptionRule Knob = "PREEMPTION_REQUIREMENTS"
	considerRule   Knob = "NEGOTIATOR_CONSIDER_PREEMPTION"
	mergeSlots     Knob = "ALLOW_PSLOT_PREEMPTION"
	autoregroup    Knob = "GROUP_AUTOREGROUP"
	acceptSurplus  Knob = "GROUP_ACCEPT_SURPLUS"
	defaultLimit   Knob = "CONCURRENCY_LIMIT_DEFAULT"
	defaultFactor  Knob = "DEFAULT_PRIO_FACTOR"
	drainInterval  Knob = "DEFRAG_INTERVAL"
	drainRate      Knob = "DEFRAG_DRAINING_MACHINES_PER_HOUR"
	drainAtOnce    Knob = "DEFRAG_MAX_CONCURRENT_DRAINING"
	drainEnough    Knob = "DEFRAG_MAX_WHOLE_MACHINES"
	drainWhich     Knob = "DEFRAG_REQUIREMENTS"
	drainWhole     Knob = "DEFRAG_WHOLE_MACHINE_EXPR"
	drainCancel    Knob = "DEFRAG_CANCEL_REQUIREMENTS"
	drainSchedule  Knob = "DEFRAG_DRAINING_SCHEDULE"
	startRule      Knob = "START"
	claimLife      Knob = "CLAIM_WORKLIFE"
	retirement     Knob = "MAXJOBRETIREMENTTIME"
)

// MachineKnobs are asked of a startd.
func MachineKnobs() []Knob { return []Knob{startRule, claimLife, retirement} }

// ManagerKnobs are asked of the negotiator. Some are named after the pool's groups and its jobs' concurrency limits.
func (p *Pool) ManagerKnobs() []Knob {
	knobs := []Knob{
		daemonList, cycle, preemptionRule, considerRule, mergeSlots, autoregroup, acceptSurplus, defaultLimit, defaultFactor,
		drainInterval, drainRate, drainAtOnce, drainEnough, drainWhich, drainWhole, drainCancel, drainSchedule,
	}
	for _, g := range p.groups {
		knobs = append(knobs, staticQuota.of(g.Name), dynamicQuota.of(g.Name), autoregroup.of(g.Name), acceptSurplus.of(g.Name))
	}
	r := p.read()
	for _, j := range p.jobs {
		for name := range limitsIn(r.text("ConcurrencyLimits", j.ad)) {
			knobs = append(knobs, limitKnobs(name)...)
		}
	}
	slices.Sort(knobs)
	return slices.DeleteFunc(slices.Compact(knobs), func(k Knob) bool { return !isPlainName(string(k)) })
}

func (k Knob) of(name quota.Scope) Knob { return k + "_" + Knob(name) }

// isPlainName keeps what a job's owner wrote from becoming a flag, a macro or a line of configuration.
func isPlainName(name string) bool { return len(name) <= 121 && plainName.MatchString(name) }

var plainName = regexp.MustCompile(`^[A-Za-z_][\w.]*$`)

func isSeparator(r rune) bool { return r == ',' || r == ' ' || r == '\t' }

// Config is a pool's settings. One that is not there has HTCondor's default.
type Config struct {
	knobs map[Knob]setting
}

type setting struct {
	name       Knob   // as it was printed
	value, raw string // raw has its macros
	at         string // where HTCondor says that it is set, such as "/etc/condor/config.d/10-a.conf, line 3"; empty if it did not say
}

var (
	configLine = regexp.MustCompile(`^([A-Za-z_][\w.]*) *= *(.*)$`)
	atLine     = regexp.MustCompile(`^ *# at: (.*)$`)
	rawLine    = regexp.MustCompile(`^ *# raw: [\w.]+ *= *(.*)$`)
)

func (k Knob) key() Knob { return Knob(strings.ToUpper(string(k))) }

// Add takes what condor_config_val printed with -verbose or -dump.
func (c *Config) Add(text string) {
	if c.knobs == nil {
		c.knobs = map[Knob]setting{}
	}
	var last setting
	for line := range strings.Lines(text) {
		line = strings.TrimRight(line, " \t\r\n")
		assigned := configLine.FindStringSubmatch(line)
		raw := rawLine.FindStringSubmatch(line)
		at := atLine.FindStringSubmatch(line)
		switch {
		case assigned != nil:
			last = setting{name: Knob(assigned[1]), value: assigned[2], raw: assigned[2]}
		case raw != nil && last.name != "":
			last.raw = raw[1]
		case at != nil && last.name != "":
			last.at = at[1]
		default:
			continue
		}
		c.knobs[last.name.key()] = last
	}
}

// String writes what Add reads.
func (c Config) String() string {
	var text strings.Builder
	for _, key := range slices.Sorted(maps.Keys(c.knobs)) {
		s := c.knobs[key]
		fmt.Fprintf(&text, "%s = %s\n", s.name, s.value)
		if s.at != "" {
			fmt.Fprintf(&text, " # at: %s\n", s.at)
		}
		fmt.Fprintf(&text, " # raw: %s = %s\n", s.name, s.raw)
	}
	return text.String()
}

// Known reports whether the settings were read at all.
func (c Config) Known() bool { return c.has(preemptionRule) || c.has(claimLife) }

func (c Config) has(k Knob) bool { return c.knobs[k.key()].value != "" }

// NoLimit is the concurrency limit of a name that has not been given one.
const NoLimit quota.Amount = 2308032

var defaults = map[Knob]string{
	cycle:          "60",
	preemptionRule: "False",
	considerRule:   "true",
	defaultLimit:   fmt.Sprint(int64(NoLimit)),
	defaultFactor:  "1000",
	startRule:      "True",
	claimLife:      "1200",
	drainInterval:  "600",
	drainRate:      "0",
	drainAtOnce:    "-1",
	drainEnough:    "-1",
	drainWhole:     "Cpus == TotalSlotCpus",
	drainSchedule:  "graceful",
}

func (c Config) text(k Knob) string {
	if c.has(k) {
		return c.knobs[k.key()].value
	}
	if k == drainCancel {
		return c.text(drainWhole)
	}
	return defaults[k]
}

// expr is nil if the knob is not set, or cannot be read.
func (c Config) expr(k Knob) *classad.Expr {
	e, err := classad.ParseOld(c.text(k))
	if err != nil {
		return nil
	}
	return e
}

// number also works out a sum, such as 20 * 60, and takes true for 1.
func (c Config) number(k Knob) (float64, bool) {
	e := c.expr(k)
	if e != nil {
		return new(classad.Evaluator).Eval(e, nil, nil).Number()
	}
	return 0, false
}

func (c Config) isOn(k Knob) bool {
	n, _ := c.number(k)
	return n != 0
}

// Hosts is where a setting counts.
type Hosts = quota.Rule

// The hosts.
const (
	Manager  Hosts = "central-manager"
	Machines Hosts = "execute-hosts"
)

// set is empty if the knob has that value already.
func (c Config) set(k Knob, value string) []quota.Change {
	change := quota.Change{Kind: quota.Setting, Name: string(k), Rule: Manager, From: c.text(k), To: value}
	if slices.Contains(MachineKnobs(), k) {
		change.Rule = Machines
	}
	_, met := c.Present(change)
	if met {
		return nil
	}
	return []quota.Change{change}
}

func (c Config) setNumber(k Knob, n float64) []quota.Change {
	return c.set(k, strconv.FormatFloat(n, 'f', -1, 64))
}

var macro = regexp.MustCompile(`\$\w*\([^()]*\)`)

// Present gives a setting's value, and whether the change has been made.
func (c Config) Present(change quota.Change) (value string, met bool) {
	value = c.text(Knob(change.Name))
	return value, expandsTo(change.To, value)
}

// expandsTo reports whether a value as it is written could be one as HTCondor gives it. A macro stands for anything.
func expandsTo(written, value string) bool {
	pieces := macro.Split(squeezed(written), -1)
	for i, piece := range pieces {
		pieces[i] = regexp.QuoteMeta(piece)
	}
	pattern := strings.Join(pieces, ".*")
	if len(pieces) == 1 {
		pattern = "^" + pattern + "$"
	}
	matched, _ := regexp.MatchString(pattern, squeezed(value))
	return matched
}

func squeezed(text string) string { return strings.ToLower(strings.Join(strings.Fields(text), "")) }

// Config is the pool's settings.
func (p *Pool) Config() Config { return p.config }

// WithConfig returns the pool with its settings, which can be asked for only once its groups are known.
func (p *Pool) WithConfig(c Config) *Pool {
	with := *p
	with.config = c
	return &with
}

// renamed keeps a setting's macros, unless the name is in one of them.
func (c Config) renamed(k Knob, old, likely string, expanded *classad.Expr) string {
	word := regexp.MustCompile(`(?i)\b` + regexp.QuoteMeta(old) + `\b`)
	raw := c.knobs[k].raw
	if len(word.FindAllString(raw, -1)) != len(word.FindAllString(c.text(k), -1)) {
		return expanded.String()
	}
	return word.ReplaceAllLiteralString(raw, likely)
}
