package condor_test

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/quotabot/quotabot/commands/platform/htcondor"
	"github.com/quotabot/quotabot/fixtures/condordump"
	"github.com/quotabot/quotabot/fixtures/demo"
	"github.com/quotabot/quotabot/fixtures/rig"
	"github.com/quotabot/quotabot/fixtures/seeded"
	"github.com/quotabot/quotabot/quota"
	"github.com/quotabot/quotabot/quota/condor"
	"github.com/quotabot/quotabot/quota/patch"
)

type (
	pool = condordump.Pool
	job  = condordump.Job
)

func TestMain(m *testing.M) { seeded.Main(m, 200) }

type failer interface {
	Helper()
	Fatal(...any)
}

// diagnose asks about the last job in the queue.
func diagnose(t failer, p *pool, q condor.Question) condor.Diagnosis {
	t.Helper()
	loaded, err := p.Load()
	if err != nil {
		t.Fatal(err)
	}
	q.Job = loaded.Jobs(condor.Ref{Name: p.Jobs[len(p.Jobs)-1].ID()})[0]
	return loaded.Diagnose(q)
}

func gist(d condor.Diagnosis) string {
	text := string(d.Verdict)
	for _, b := range d.Blockers {
		text += strings.TrimSuffix(fmt.Sprintf(" %s/%s", b.Cause, b.Rule), "/")
	}
	text += " ->"
	for _, r := range d.Remedies {
		text += " " + string(r.Kind)
	}
	return text
}

func subgroups(p *pool, surplusOfChild, surplusOfParent string, siblingRuns int) {
	machines := p.Add(2, 16, 32768)
	p.Groups = []condordump.Group{{Name: "group_p", Quota: 8, Surplus: surplusOfParent}, {Name: "group_p.a", Quota: 4, Surplus: surplusOfChild}, {Name: "group_p.b", Quota: 4}, {Name: "group_q", Quota: 24}}
	p.Config += "GROUP_QUOTA_group_p = 8\nGROUP_QUOTA_group_p.a = 4\nGROUP_QUOTA_group_p.b = 4\nGROUP_QUOTA_group_q = 24\n"
	p.Run(siblingRuns, job{Account: "group_p.b.bo", Cores: 1, Memory: 100}, machines[0])
	p.Run(4, job{Account: "group_p.a.ana", Cores: 1, Memory: 100}, machines[0])
	p.Submit(1, job{Account: "group_p.a.ana", Cores: 1, Memory: 100})
}

func TestCauses(t *testing.T) {
	one := func(j job, machineAd string) func(*pool) {
		return func(p *pool) {
			p.Add(1, 8, 8192)[0].Ad, p.Add(1, 4, 32768)[0].Ad = machineAd, machineAd
			j.Account, j.Cores, j.Memory = "ana", max(j.Cores, 1), max(j.Memory, 100)
			p.Submit(1, j)
		}
	}
	campus := func(settings string) func(*pool) {
		return func(p *pool) {
			*p = *demo.Campus(demo.Start)
			p.Config += settings
		}
	}
	const mended = "PREEMPTION_REQUIREMENTS = RemoteUserPrio > SubmitterUserPrio * 1.2\n"
	for name, c := range map[string]struct {
		build func(*pool)
		want  string
	}{
		"nothing":               {one(job{}, ""), "waiting ->"},
		"too large":             {one(job{Memory: 64000}, ""), "blocked too-large -> shrink"},
		"only together":         {one(job{Cores: 8, Memory: 32000}, ""), "blocked too-large/combination too-large/combination -> shrink shrink"},
		"a slip in a name":      {one(job{Requires: "HasGlustre"}, "HasGluster = true"), "blocked no-eligible-machine/requirements -> mend"},
		"a slip in a value":     {one(job{Requires: `OpSys == "LINX"`}, ""), "blocked no-eligible-machine/requirements -> mend"},
		"START":                 {one(job{}, `Start = TARGET.Project is "genomics"`), "blocked no-eligible-machine/start -> mend"},
		"START by owner":        {one(job{}, `Start = Owner == "bo"`), "blocked no-eligible-machine/start ->"},
		"START by the clock":    {one(job{}, "Start = KeyboardIdle > 900\nKeyboardIdle = 5"), "waiting no-eligible-machine/start ->"},
		"an unknown function":   {one(job{Requires: "siteRule(Machine)"}, ""), "unknown ->"},
		"one start":             {one(job{Requires: "NumJobStarts == 0", Ad: "NumJobStarts = 1"}, ""), "blocked no-eligible-machine/requirements -> mend"},
		"held for memory":       {one(job{Ad: "JobStatus = 5\nHoldReasonCode = 34\nHoldReason = \"over memory limit\"\nMemoryUsage = 300"}, ""), "blocked held/hold-code-34 -> enlarge"},
		"spooling":              {one(job{Ad: "JobStatus = 5\nHoldReasonCode = 16"}, ""), "waiting held/hold-code-16 ->"},
		"a grid job":            {one(job{Ad: "JobUniverse = 9"}, ""), "unknown ->"},
		"a subgroup":            {func(p *pool) { subgroups(p, "no", "byquota", 0) }, "waiting over-quota/group-quota -> quota surplus"},
		"a sibling lends":       {func(p *pool) { subgroups(p, "byquota", "no", 3) }, "waiting ->"},
		"the parent is full":    {func(p *pool) { subgroups(p, "byquota", "no", 4) }, "waiting over-quota/group-quota -> quota surplus"},
		"the parent borrows":    {func(p *pool) { subgroups(p, "byquota", "byquota", 4) }, "waiting ->"},
		"fragmentation":         {func(p *pool) { *p = *demo.Grid(demo.Start) }, "waiting no-room-now policy/fragmentation -> drain regroup"},
		"a broken rule":         {campus(""), "waiting no-room-now policy/preemption-rule policy/claim-reuse -> preemption claims"},
		"a working rule":        {campus(mended), "waiting no-room-now ->"},
		"no preempting":         {campus(mended + "NEGOTIATOR_CONSIDER_PREEMPTION = false\nCLAIM_WORKLIFE = 0\n"), "waiting no-room-now policy/preemption-off -> preemption"},
		"small slots":           {campus("PREEMPTION_REQUIREMENTS = RemoteUserPrio < 50\nCLAIM_WORKLIFE = 0\n"), "waiting no-room-now policy/slots-too-small -> preemption"},
		"no GPUs":               {one(job{Requires: "TARGET.GPUs >= RequestGPUs", Ad: "RequestGPUs = 1"}, ""), "blocked no-eligible-machine/requirements ->"},
		"memory as text":        {one(job{Ad: `RequestMemory = "4GB"`}, ""), "blocked no-eligible-machine/requirements ->"},
		"START by token":        {one(job{}, `Start = TARGET.AuthTokenIssuer == "example"`), "blocked no-eligible-machine/start ->"},
		"held for time":         {one(job{Ad: "JobStatus = 5\nHoldReasonCode = 26\nHoldReason = \"exceeded its wall time (limits: 48 h, memory 128 MB)\""}, ""), "blocked held/hold-code-26 -> release"},
		"a rule for other jobs": {campus("PREEMPTION_REQUIREMENTS = TARGET.IsUrgent\nCLAIM_WORKLIFE = 0\n"), "waiting no-room-now ->"},
		"a rule that must wait": {func(p *pool) {
			campus(mended)(p)
			p.Machines[0].Ad, p.Machines[1].Ad = "RetirementTimeRemaining = 9000", "RetirementTimeRemaining = 9000"
		}, "waiting no-room-now policy/claim-reuse -> claims"},
		"a limit that the site has not named": {func(p *pool) {
			p.Config += "CONCURRENCY_LIMIT_DEFAULT = 1\n"
			one(job{Ad: `ConcurrencyLimits = "cgroup_hard_memory:2"`}, "")(p)
		}, "blocked over-quota/concurrency-limit ->"},
		"no Java":        {one(job{Requires: "TARGET.HasJava"}, "has_avx = true"), "blocked no-eligible-machine/requirements ->"},
		"a parallel job": {one(job{Ad: "JobUniverse = 11"}, ""), "unknown ->"},
		"false starts":   {one(job{Ad: "NumShadowStarts = 4"}, ""), "unknown ->"},
		"a concurrency limit": {func(p *pool) {
			licensed := job{Account: "ana", Cores: 1, Memory: 100, Ad: `ConcurrencyLimits = "sw.matlab:2"`}
			p.Config += "SW.MATLAB_LIMIT = 3\n"
			p.Run(1, licensed, p.Add(1, 8, 8192)...)
			p.Submit(1, licensed)
		}, "waiting over-quota/concurrency-limit -> limit"},
	} {
		p := condordump.New(demo.Start, 0)
		if c.build(p); gist(diagnose(t, p, condor.Question{})) != c.want {
			t.Errorf("%s: %s; want %s", name, gist(diagnose(t, p, condor.Question{})), c.want)
		}
	}
}

func TestMovedQuotaNeverAddsUpToMoreThanThePool(t *testing.T) {
	cases, offered := 0, 0
	rapid.Check(t, func(t *rapid.T) {
		cases++
		const size = 64
		p, quotas, dynamic := condordump.New(demo.Start, 0), rapid.SliceOfN(rapid.IntRange(1, 30), 2, 4).Draw(t, "quotas"), rapid.Bool().Draw(t, "dynamic")
		machine, sum := p.Add(1, size, 1<<20), 0
		for i, cores := range slices.Backward(quotas) {
			name := fmt.Sprint("group_", i)
			p.Groups, sum = append(p.Groups, condordump.Group{Name: name, Quota: float64(cores)}), sum+cores
			p.Config += map[bool]string{false: fmt.Sprintf("GROUP_QUOTA_%s = %d\n", name, cores), true: fmt.Sprintf("GROUP_QUOTA_DYNAMIC_%s = %f\n", name, float64(cores)/size)}[dynamic]
			if like := (job{Account: name + ".user", Cores: 1, Memory: 100}); i == 0 {
				p.Run(cores, like, machine...)
				p.Submit(rapid.IntRange(1, 80).Draw(t, "waiting"), like)
			} else {
				p.Submit(rapid.IntRange(0, 20).Draw(t, "theirs"), like)
			}
		}
		for _, r := range diagnose(t, p, condor.Question{Quota: quota.Amount(rapid.SampledFrom([]int{0, 0, 35, 70}).Draw(t, "asked")) * quota.Core}).Remedies {
			after := quota.Amount(sum) * quota.Core
			for _, g := range r.Grants {
				if after += g.New - g.Old; g.New < quota.Core {
					t.Fatalf("%s is left with nothing: %+v", g.Group, r.Grants)
				}
			}
			if r.Kind == condor.MoveQuota {
				if offered++; after > size*quota.Core+quota.Core/50 || r.Grants[0].New <= r.Grants[0].Old { // a dynamic quota is rounded to four places
					t.Fatalf("%d in all after %+v", after, r.Grants)
				}
			}
		}
	})
	if offered < cases/4 { // -short has fewer cases
		t.Errorf("only %d moves were tried in %d cases", offered, cases)
	}
}

func TestDrainingGrowsWithThePoolAndSparesLongJobs(t *testing.T) {
	p := condordump.New(demo.Start, 0)
	small := job{Account: "small", Cores: 1, Memory: 1000, Since: demo.Start.Add(-100 * time.Hour), Requires: "NumJobStarts == 0"}
	p.Run(8, small, p.Add(200, 8, 32768)...)
	p.Submit(20, small)
	p.Submit(30, job{Account: "wide", Cores: 8, Memory: 24000})
	r := diagnose(t, p, condor.Question{}).ForAdmins()[0]
	want := condor.DrainPlan{Cores: 8 * quota.Core, Memory: 24064 * quota.MiB, AtOnce: 4, PerHour: 4, Interval: 10 * time.Minute, Gap: 5 * time.Minute, Retirement: 9 * 24 * time.Hour, Idle: 32 * quota.Core, MostIdle: 32 * quota.Core}
	if r.Drain != want || len(r.Evicts) > 0 || r.Stranded != 1600 {
		t.Errorf("%+v evicts %v, with %d that could not restart", r.Drain, r.Evicts, r.Stranded)
	}
}

func TestASiteKeepsItsOwnDraining(t *testing.T) {
	const draining = "DAEMON_LIST = MASTER NEGOTIATOR DEFRAG\nDEFRAG_DRAINING_MACHINES_PER_HOUR = 2\nDEFRAG_MAX_WHOLE_MACHINES = 20\nDEFRAG_WHOLE_MACHINE_EXPR = Cpus >= 16\n"
	p := demo.Grid(demo.Start)
	p.Config += draining + "DEFRAG_REQUIREMENTS = NeverDrain =!= true\n"
	var got []string
	for _, c := range diagnose(t, p, condor.Question{}).ForAdmins()[0].Changes {
		got = append(got, c.Name+" = "+c.To[:min(len(c.To), 29)])
	}
	if want := "MAXJOBRETIREMENTTIME = 259200; START = ($(START)) && (PartitionableS; DEFRAG_REQUIREMENTS = ($(DEFRAG_REQUIREMENTS:true))"; strings.Join(got, "; ") != want {
		t.Errorf("it sets %q", got)
	}
	p.Config += "DEFRAG_REQUIREMENTS = TotalSlotCpus >= 64\n"
	if d := diagnose(t, p, condor.Question{}); !d.Contest.Drain.Excludes || strings.Contains(gist(d), "drain") {
		t.Errorf("%s with %+v", gist(d), d.Contest.Drain)
	}
}

func TestAQueueThatMovesIsNotStuck(t *testing.T) {
	for memory, waiters := range map[int][]int{100: {1, 0, 0, 1}, 99_000: {1, 1, 1, 1}} {
		p, progress := condordump.New(demo.Start, 0), &condor.Progress{}
		p.Add(1, 8, 8192)
		jobs := p.Submit(3, job{Account: "ana", Cores: 1, Memory: memory, Since: demo.Start.Add(-5 * time.Hour)})
		for step, want := range waiters {
			if p.Now = p.Now.Add(40 * time.Minute); step == 1 {
				p.Remove(jobs[0]) // between two looks it ran or, if it is too large, was removed
			}
			if loaded, err := p.Load(); err != nil || len(loaded.Waiters(p.Now.Add(-time.Hour), progress)) != want {
				t.Errorf("%d MB, step %d: %v; want %d waiters", memory, step, err, want)
			}
		}
	}
}

func TestASnapshotWithholdsSecretsAndSaysSo(t *testing.T) {
	p, dir := condordump.New(demo.Start, 0), t.TempDir()
	p.Add(1, 8, 8192)[0].Ad = `Start = TARGET.AuthTokenId =!= ""`
	p.Submit(1, job{Account: "ana", Cores: 1, Memory: 100, Ad: "JobStatus = 5\nHoldReason = \"https://ana:marker@example.org/in?key=marker failed\"\nEnv = \"marker\""}) //nolint:gosec // a marker
	p.Submit(1, job{Account: "ana", Cores: 1, Memory: 100, Ad: `AuthTokenId = "marker"`})
	loaded, err := p.Load()
	if err = errors.Join(err, loaded.Save(dir)); err != nil {
		t.Fatal(err)
	}
	queue, _ := os.ReadFile(filepath.Join(dir, "condor_q.json"))
	if strings.Contains(string(queue), "marker") || !strings.Contains(string(queue), "https://example.org/in failed") {
		t.Errorf("it holds: %s", queue)
	}
	snap := rig.Saved[*htcondor.Snapshot](t, dir)
	if snap.Pool.Judge(condor.Question{Job: snap.Pool.Jobs(condor.Ref{Name: "2.0"})[0]}).Verdict != quota.Unknown {
		t.Error("it is sure of what it cannot know")
	}
}

func TestAnotherCapabilityIsNoSlip(t *testing.T) {
	for requires, want := range map[string]string{"HasAVX512": "", "HasLava": "", "has_axv2": "has_avx2", `Release == "Alma8"`: "", `Release == "Amla9"`: `"Alma9"`} {
		p := condordump.New(demo.Start, 0)
		p.Add(1, 8, 8192)[0].Ad = "has_avx2 = true\nhas_avx = true\nRelease = \"Alma9\""
		p.Submit(1, job{Account: "ana", Cores: 1, Memory: 100, Requires: requires})
		if got := diagnose(t, p, condor.Question{}).Clause.Likely; got != want {
			t.Errorf("%s is taken for %q", requires, got)
		}
	}
}

func TestSubgroupsCountOnce(t *testing.T) {
	p := condordump.New(demo.Start, 0)
	subgroups(p, "no", "no", 1)
	loaded, err := p.Load()
	if o := loaded.Overview(); err != nil || o.Promised != 32*quota.Core || o.Groups[0].Used != 5*quota.Core {
		t.Errorf("%+v, %v", o, err)
	}
	// As condor_userprio -all -grouprollup prints it.
	pasted := condor.ReadPasted(`Name Quota Quota Surplus Quota Priority Priority Factor In Use (wghted-hrs) Start Time Usage Time Last Usage Requested
		group_p 9.00 0.75 no 9.00 0.00 1000.00 12 0.10 03/02/2026 20:11 <now> 0
		group_p.a 3.06 0.34 ByQuota 3.06 0.00 1000.00 12 0.10 03/02/2026 20:10 03/02/2026 20:11 <now> 30
		  ana@pool.example 502.56 0.50 1000.00 12 0.10 03/02/2026 20:10 03/02/2026 20:11 <now>
		Number of users: 1 ByQuota 12 0.10 03/01/2026 20:11 0+23:59`)
	if want := (condor.Group{Name: "group_p.a", Quota: 3060, Subtree: 3060, Used: 12000, Waiting: 18000, Surplus: condor.Borrows}); len(pasted.Groups) != 2 || !slices.Contains(pasted.Groups, want) || pasted.InUse != 12*quota.Core {
		t.Errorf("%+v", pasted)
	}
}

func TestEditConfig(t *testing.T) {
	limit, start := quota.Change{Name: "MATLAB_LIMIT", To: "4"}, quota.Change{Name: "START", To: "($(START)) && Quiet"}
	for _, c := range []struct {
		change        quota.Change
		before, after string
	}{
		{limit, "# Licences\r\n  matlab_limit=2\r\nA = 1", "# Licences\r\n  matlab_limit=4\r\nA = 1"},
		{limit, "MATLAB_LIMIT = 1\nMATLAB_LIMIT = \\\n  2\nA = 1\n", "MATLAB_LIMIT = 1\nMATLAB_LIMIT = 4\nA = 1\n"},
		{limit, "# MATLAB_LIMIT = 2", "# MATLAB_LIMIT = 2\n\nMATLAB_LIMIT = 4\n"},
		{limit, "MATLAB_LIMIT = 2\ninclude : more.conf\n", "MATLAB_LIMIT = 2\ninclude : more.conf\n\nMATLAB_LIMIT = 4\n"},
		{limit, "if defined X\n MATLAB_LIMIT = 2\nendif\n", "if defined X\n MATLAB_LIMIT = 2\nendif\n\nMATLAB_LIMIT = 4\n"},
		{limit, "A @=end\nMATLAB_LIMIT = 2\n@end\n", "A @=end\nMATLAB_LIMIT = 2\n@end\n\nMATLAB_LIMIT = 4\n"},
		{limit, "MATLAB_LIMIT = 4\n", "MATLAB_LIMIT = 4\n"},
		{limit, "MATLAB_LIMIT = <%= @licences %>\n", ""},
		{limit, "if defined X\n", ""},
		{start, "STARTD.START = Healthy\n", ""},
		{start, "START = Healthy\n", "START = Healthy\n\nSTART = ($(START)) && Quiet\n"},
	} {
		file, err := patch.OpenPlain([]byte(c.before))
		if err == nil {
			_, err = condor.EditConfig(file, []quota.Change{c.change})
		}
		if (err != nil) != (c.after == "") || err == nil && string(file.Text()) != c.after {
			t.Errorf("%q became %q, %v", c.before, file.Text(), err)
		}
	}
}

func FuzzReadPasted(f *testing.F) {
	f.Add("Group Effective Config Use Subtree Requested\nName Quota Quota Surplus Quota Resources\ngroup_a 4.00 4.00 no 4.00 6\n")
	f.Add("Job 1.0 defines the following attributes:\n RequestCpus = 8\nStep Matched Condition\n[0] 90 TARGET.Cpus >= RequestCpus\n1.0: Run analysis summary. Of 2 machines,\n 2 are able to run your job")
	f.Fuzz(func(t *testing.T, text string) {
		if p := condor.ReadPasted(text); p != nil && slices.ContainsFunc(p.Groups, func(g condor.Group) bool { return g.Used < 0 || g.Waiting < 0 || g.Quota < 0 }) {
			t.Errorf("%+v", p.Groups)
		}
	})
}
