package condor

import (
	"regexp"
	"slices"
	"strings"

	"github.com/quotabot/quotabot/quota"
)

// Analysis is what -better-analyze says of a job. A count that it does not give is -1.
type Analysis struct {
	Job                          string
	State                        string // such as "running"; empty for a job that waits
	Demand                       quota.Amounts
	OneStart                     bool
	Steps                        []Step
	Machines, Refusing, Rejected int
	// Able machines could run the job if they were empty. From version 24.4 the output has the next three in its place.
	Able int
	// Willing slots have room for the job now. Those IfDrained would once their jobs ended, and Busy ones are taken whole.
	Willing, IfDrained, Busy int
	Reason                   string
}

// Step is a clause, and the slots that meet it now.
type Step struct {
	Clause    string
	Slots     int
	IfDrained int // that would meet it once their jobs ended; 0 if that is not given
}

var (
	analysedJob = regexp.MustCompile(`(?:for job|Job) 0*(\d+)\.0*(\d+) (?:is|defines|reduces)|\b0*(\d+)\.0*(\d+): Run analysis`)
	requestLine = regexp.MustCompile(`\bRequest(Cpus|Memory) = (\d+)\b( ?[+*/?])?`)
	oneStart    = regexp.MustCompile(`\b(?:NumJobStarts|JobRunCount) (?:==|=\?=|is|<=) 0|\bNumJobStarts < 1\b`)
	stepRow     = regexp.MustCompile(`\[\d+\] (\d+) ((?:[^\[ ]| [^\[ ])+?)(?: \[| No successful| Last (?:failed|successful)| \d+\.\d+: | Suggestions|$)`)
	machineLine = regexp.MustCompile(`Of (\d+) (?:machines|slots)`)
	ableLine    = regexp.MustCompile(`(\d+) are (?:able|available) to run`)
	willingLine = regexp.MustCompile(`(\d+) slots match and are willing to run`)
	drainedLine = regexp.MustCompile(`(\d+) slots would match if drained`)
	othersLine  = regexp.MustCompile(`(\d+) slots match but are serving`)
	ownLine     = regexp.MustCompile(`(\d+) slots match and are already running`)
	secondCount = regexp.MustCompile(`^(\d+)(?: |$)`)
	stateLine   = regexp.MustCompile(`\d: Job is (running|completed|removed|held)\b`)
	rejectLine  = regexp.MustCompile(`(\d+) (?:slots )?are rejected by your job`)
	refuseLine  = regexp.MustCompile(`(\d+) (?:slots )?reject your job because`)
	reasonLine  = regexp.MustCompile(`last match failure: (no match found|concurrency limit \S+ reached|PREEMPTION_REQUIREMENTS == False|(?:submitter limit|group quota) exceeded)`)
)

func readAnalysis(text string) *Analysis {
	count := func(pattern *regexp.Regexp) int {
		m := pattern.FindStringSubmatch(text)
		if m != nil {
			return slotsOf(m[1])
		}
		return -1
	}
	a := &Analysis{
		Demand:    quota.Amounts{},
		OneStart:  oneStart.MatchString(text),
		Machines:  count(machineLine),
		Able:      count(ableLine),
		Refusing:  count(refuseLine),
		Rejected:  count(rejectLine),
		Willing:   count(willingLine),
		IfDrained: count(drainedLine),
		Busy:      max(count(othersLine), 0) + max(count(ownLine), 0),
	}
	m := analysedJob.FindStringSubmatch(text)
	if m != nil {
		a.Job = m[1] + m[3] + "." + m[2] + m[4]
	}
	for _, m := range requestLine.FindAllStringSubmatch(text, 4) {
		if m[3] == "" { // or it is the start of a sum
			a.Demand[resourceOf(m[1])] = amountOf(resourceOf(m[1]), numberOf(m[2]))
		}
	}
	a.Steps = readSteps(text, a.IfDrained >= 0 || strings.Contains(text, "Matched Drained"))
	state := stateLine.FindStringSubmatch(text)
	if state != nil {
		a.State = state[1]
	}
	reason := reasonLine.FindStringSubmatch(text)
	if reason != nil {
		a.Reason = reason[1]
	}
	if a.Machines < 0 && a.Willing < 0 && len(a.Steps) == 0 {
		return nil
	}
	return a
}

func slotsOf(digits string) int { return int(min(numberOf(digits), 1e9)) }

// readSteps leaves out the steps that only join others. With twoColumns, each has a count "If Drained" too.
func readSteps(text string, twoColumns bool) (steps []Step) {
	for _, m := range rows(stepRow, text) {
		step := Step{Clause: m[2], Slots: slotsOf(m[1])}
		second := secondCount.FindStringSubmatch(step.Clause)
		if twoColumns && second != nil {
			step.IfDrained = slotsOf(second[1])
			step.Clause = strings.TrimPrefix(step.Clause, second[0])
		}
		if step.Clause != "" {
			steps = append(steps, step)
		}
	}
	return steps
}

// LacksRoom reports whether some slots suit a waiting job, and none of them has room for it now.
func (a Analysis) LacksRoom() bool {
	return a.State == "" && a.Willing == 0 && (a.IfDrained > 0 || a.Busy > 0)
}

// IsRefused reports whether the only machines that suit the job refuse it.
func (a Analysis) IsRefused() bool {
	return a.Refusing > 0 && (a.Able == 0 || a.Willing == 0 && a.IfDrained <= 0 && a.Busy == 0)
}

var requestClause = regexp.MustCompile(`>= (?:MY\.)?Request(Cpus|Memory|Disk|GPUs)\b`)

// Short lists the resources that no slot has enough of now, and that some would have if they were drained.
func (a Analysis) Short() (short []quota.Resource) {
	for _, s := range a.Steps {
		m := requestClause.FindStringSubmatch(s.Clause)
		if m != nil && s.Slots == 0 && s.IfDrained > 0 {
			short = append(short, resourceOf(m[1]))
		}
	}
	slices.Sort(short)
	return slices.Compact(short)
}

// Slots is how many the job was held against: those that meet its most common clause.
func (a Analysis) Slots() int {
	most := 0
	for _, s := range a.Steps {
		most = max(most, s.Slots)
	}
	return most
}

// Scarcest is the clause that the fewest slots meet or could meet, the last of equals.
func (a Analysis) Scarcest() (least Step) {
	for i, s := range a.Steps {
		if i == 0 || max(s.Slots, s.IfDrained) <= max(least.Slots, least.IfDrained) {
			least = s
		}
	}
	return least
}

// SuitsNone reports whether the job's own requirements rule out every machine. The steps alone go by what is free now.
func (a Analysis) SuitsNone() bool { return a.Machines > 0 && a.Rejected == a.Machines }

// CoresStep is the clause on cores, if the job has one.
func (a Analysis) CoresStep() (Step, bool) {
	i := slices.IndexFunc(a.Steps, func(s Step) bool { return strings.Contains(s.Clause, "Cpus >=") })
	if i >= 0 {
		return a.Steps[i], true
	}
	return Step{}, false
}

// LooksFragmented reports whether machines could run a job of several cores, while hardly a slot is that large now.
func (a Analysis) LooksFragmented() bool {
	step, has := a.CoresStep()
	if !has || a.Demand[quota.CPU] <= quota.Core || a.Able <= 0 || a.Limit() != "" {
		return false
	}
	fewAreLarge := step.Slots*10 <= a.Slots()
	machinesAreSplit := a.Slots() >= 4*a.Machines
	return fewAreLarge && machinesAreSplit
}

// Limit is the concurrency limit that last kept the job back, if any.
func (a Analysis) Limit() string {
	name, is := strings.CutPrefix(a.Reason, "concurrency limit ")
	if !is {
		return ""
	}
	return strings.TrimSuffix(name, " reached")
}
