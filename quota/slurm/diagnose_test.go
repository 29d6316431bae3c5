package slurm_test

import (
	"fmt"
	"maps"
	"strings"
	"testing"
	"time"

	"github.com/quotabot/quotabot/fixtures/slurmdump"
	"github.com/quotabot/quotabot/quota"
	"github.com/quotabot/quotabot/quota/slurm"
)

func read(t *testing.T, dump slurm.Dump) *slurm.Cluster {
	t.Helper()
	c, err := dump.Cluster(time.Time{})
	if err != nil {
		t.Fatal(err)
	}
	return c
}

func diagnose(c *slurm.Cluster, job string) slurm.Diagnosis {
	return c.Diagnose(c.Jobs(slurm.Ref{Kind: slurm.OfJob, Name: job})[0], quota.History{})
}

// summary has the verdict, and each wall with its figures as asked+used/limit.
func summary(d slurm.Diagnosis) string {
	parts := []string{string(d.Verdict)}
	for _, w := range d.Walls {
		text := fmt.Sprint(w.Cause, " ", w.Rule, " ", w.Name)
		if figure := w.Resource.Unit().Literal; w.Test == quota.AtMost || w.Test == quota.AtLeast {
			text += fmt.Sprintf(" %s %s+%s/%s", w.Resource, figure(w.Asked), figure(w.Used), figure(w.Limit))
		}
		parts = append(parts, strings.Join(strings.Fields(text), " "))
	}
	return strings.Join(parts, "; ")
}

// remedies has the owner's settings, and the admin's.
func remedies(d slurm.Diagnosis) string {
	var all []string
	for _, step := range d.First {
		all = append(all, strings.Join(slurm.Command(d.Job, step)[1:], " "))
	}
	for _, r := range d.Remedies {
		var words []string
		for _, change := range r.Changes {
			words = append(words, slurm.Setting(change))
		}
		if len(r.Steps) > 0 {
			words = slurm.Command(d.Job, r.Steps...)[4:5]
		}
		all = append(all, strings.Join(words, " ")+strings.Repeat("?", len(r.Left)))
	}
	return strings.Join(all, "; ")
}

// The walls were confirmed on the real Slurm, where each job started once they were taken away.
func TestRecordedJobsGetEveryWallAndItsRemedies(t *testing.T) {
	for _, c := range []struct{ name, job, walls, remedies string }{
		{"array-throttle", "1_3", "waiting; held array-throttle jobs 1+2/2", "update job 1 ArrayTaskThrottle=4"},
		{"billing-minutes", "1", "blocked; over-quota GrpTRESMins account physics billing-minutes 80640+0/60000", "TimeLimit=17:51:00; Gres=gpu:1; GrpTRESMins=billing=80640"},
		{"dependency-failed", "2", "blocked; held dependency 1", "update job 2 Dependency="},
		{"drained-gpu-node", "1", "blocked; no-eligible-machine nodes-closed g1", ""},
		{"fragmented-cores", "4", "waiting; no-room-now cpu 8+0/6", "NumCPUs=6"},
		{"held-and-too-long", "1", "blocked; held held-by-owner; over-job-cap MaxTime partition gpu minutes 4320+0/2880", "release 1; TimeLimit=2-00:00:00; MaxTime=3-00:00:00"},
		{"maintenance-window", "1", "waiting; policy maintenance upgrade", "TimeLimit=09:49:00"},
		{"max-jobs-and-no-gpu", "4", "waiting; over-quota MaxJobsPerUser QOS normal jobs 1+2/2; no-room-now gpus 2+0/1", "MaxJobsPerUser=3?"},
		{"memory-buys-cores", "3", "waiting; over-quota MaxTRESPerUser QOS normal cpu 12+8/16", "MinMemoryNode=32000; MaxTRESPerUser=cpu=20"},
		{"parent-account-cores", "3", "waiting; over-quota GrpTRES account science cpu 8+20/24", "NumCPUs=4; GrpTRES=cpu=28"},
		{"partition-qos-wins", "2", "waiting; over-quota MaxTRESPerUser QOS shared cpu 8+12/16", "NumCPUs=4; MaxTRESPerUser=cpu=20"},
		{"priority-backfill", "5", "waiting; policy priority", "TimeLimit=01:49:00"},
		{"qos-user-gpus", "3", "waiting; over-quota MaxTRESPerUser QOS normal gpus 1+2/2", "MaxTRESPerUser=gres/gpu=3"},
		{"qos-wall-time", "1", "blocked; over-job-cap MaxWallDurationPerJob QOS normal minutes 4320+0/1440", "QOS=long; TimeLimit=1-00:00:00; MaxWallDurationPerJob=3-00:00:00"},
		{"too-large-after-move", "2", "blocked; too-large memory 100Gi+0/62.5Gi", "MinMemoryNode=64000; Partition=bigmem?"},
		{
			"user-cores-and-account-memory", "3", "waiting; over-quota MaxTRESPerUser QOS normal cpu 8+12/16; over-quota GrpTRES account physics memory 32Gi+80Gi/100Gi",
			"MinMemoryNode=20480; MaxTRESPerUser=cpu=20 GrpTRES=mem=112G",
		},
	} {
		for _, eol := range []string{"\n", "\r\n"} {
			d := diagnose(read(t, slurmdump.Recorded(t, c.name, "\n", eol)), c.job)
			if summary(d) != c.walls || remedies(d) != c.remedies || len(d.Troubles) > 0 {
				t.Errorf("%s with %q:\n got %s\n     %s %q\nwant %s\n     %s", c.name, eol, summary(d), remedies(d), d.Troubles, c.walls, c.remedies)
			}
		}
	}
}

func TestSlurmsTraps(t *testing.T) {
	const wallTime, noReason = "Reason=QOSMaxWallDurationPerJobLimit", "Reason=None"
	// plain is a job of 4 cores for 3 days on an empty cluster, with nothing in its way.
	plain := func(edits ...string) slurm.Dump {
		return slurmdump.Recorded(t, "qos-wall-time", append([]string{wallTime, noReason, "MaxWallPJ=1440", "MaxWallPJ="}, edits...)...)
	}
	ofAna := func(limits string) []string {
		const heading = "Account=physics UserName=ana(2001) Partition= Priority=0 ID=7"
		return []string{heading, heading + " " + limits}
	}
	ofNormal := func(limits string) []string { return []string{"QOS=normal(1)", "QOS=normal(1) " + limits} }
	both := func(a, b []string) []string { return append(a, b...) }
	for name, c := range map[string]struct {
		dump      slurm.Dump
		job, want string
	}{
		"nothing":                          {plain(), "1", "waiting"},
		"a QOS's count cancels the user's": {plain(both(ofAna("MaxJobs=1(1)"), ofNormal("MaxJobsPU=10(1)"))...), "1", "waiting"},
		"a QOS's total cancels the user's": {plain(both(ofAna("GrpTRES=cpu=2(0)"), ofNormal("GrpTRES=cpu=40(0)"))...), "1", "waiting"},
		"another limit cancels nothing":    {plain(both(ofAna("GrpTRES=cpu=2(0)"), ofNormal("MaxTRESPU=cpu=40"))...), "1", "blocked; over-quota GrpTRES user ana in physics cpu 4+0/2"},
		"an account's Max is a default":    {plain("Account=physics UserName= ", "Account=physics UserName= MaxJobs=1(1) "), "1", "waiting"},
		"no enforcement":                   {plain(append(ofAna("GrpTRES=cpu=2(0)"), "associations,limits,qos,safe", "associations")...), "1", "waiting"},
		"a budget without safe":            {plain(append(ofAna("GrpTRESMins=cpu=100(99)"), ",safe", "")...), "1", "waiting"},
		"a spent budget":                   {plain(append(ofAna("GrpTRESMins=cpu=100(100)"), ",safe", "")...), "1", "blocked; over-quota GrpTRESMins user ana in physics cpu-minutes 1+100/100"},
		"minutes left to run":              {plain(ofAna("GrpTRESRunMins=cpu=20000(9000)")...), "1", "waiting; over-quota GrpTRESRunMins user ana in physics cpu-minutes 17280+9000/20000"},
		"a whole node":                     {plain(append(ofAna("GrpTRES=cpu=8(0)"), "OverSubscribe=OK", "OverSubscribe=NO")...), "1", "blocked; over-quota GrpTRES user ana in physics cpu 16+0/8"},
		"a minimum":                        {plain(ofNormal("MinTRESPJ=cpu=8")...), "1", "blocked; invalid-request MinTRESPerJob QOS normal cpu 4+0/8"},
		"a partition's time":               {plain("MaxTime=7-00", "MaxTime=1-00"), "1", "blocked; over-job-cap MaxTime partition batch minutes 4320+0/1440"},
		"a flag lifts that":                {plain("MaxTime=7-00", "MaxTime=1-00", "normal|0||", "normal|0|PartitionTimeLimit|"), "1", "waiting"},
		"a least time":                     {plain("MaxTime=7-00", "MaxTime=1-00", "TimeMin=N/A", "TimeMin=01:00:00"), "1", "waiting"},
		"the kernel's free memory":         {plain("FreeMem=", "FreeMem=1 Was="), "1", "waiting"},
		"a feature":                        {plain("   Features=(null)", "   Features=fast&(a|b)"), "1", "blocked; no-eligible-machine features"},
		"features that are there":          {plain("   Features=(null)", "   Features=fast&(a|b)", "AvailableFeatures=(null)", "AvailableFeatures=b,fast"), "1", "waiting"},
		"no temporary disk":                {plain("TmpDiskNode=0", "TmpDiskNode=100G"), "1", "blocked; no-eligible-machine tmp-disk"},
		"enough of it":                     {plain("TmpDiskNode=0", "TmpDiskNode=100G", "TmpDisk=0", "TmpDisk=102400"), "1", "waiting"},
		"nodes that another user owns":     {plain("Owner=N/A", "Owner=ben(2002)"), "1", "waiting; policy one-user"},
		"nodes that it owns":               {plain("Owner=N/A", "Owner=ana(2001)"), "1", "waiting"},
		"too many nodes":                   {plain("NumNodes=1 NumCPUs=4 NumTasks=1", "NumNodes=4-4 NumCPUs=16 NumTasks=4", "node=1,", "node=4,"), "1", "blocked; too-large over-nodes nodes 4+0/3"},
		"too many tasks":                   {plain("NumCPUs=4 NumTasks=1", "NumCPUs=52 NumTasks=13"), "1", "blocked; too-large over-nodes cpu 52+0/48"},
		"a closed partition":               {plain("State=UP", "State=DOWN"), "1", "blocked; no-eligible-machine partition-closed batch"},
		"a parent account is allowed":      {plain("AllowAccounts=ALL", "AllowAccounts=science"), "1", "waiting"},
		"another account is allowed":       {plain("AllowAccounts=ALL", "AllowAccounts=arts"), "1", "blocked; policy not-allowed batch"},
		"a licence":                        {plain("Licenses=(null)", "Licenses=x:2", "No licenses configured in Slurm.", "LicenseName=x\n Total=2 Used=1 Free=1"), "1", "waiting; over-quota licence x licences 2+1/2"},
		"one dependency of two has failed": {plain("Dependency=(null)", "Dependency=afterok:7(failed)?afterok:8(unfulfilled)"), "1", "waiting; held dependency 8"},
		"a name that looks like fields":    {plain("JobName=anneal", "JobName=x Reason=JobHeldAdmin NumCPUs=99"), "1", "waiting"},
		"a name with a line end":           {plain("JobName=anneal", "JobName=x\nJobId=9 JobName=y"), "1", "waiting"},
		"a comment that looks like fields": {plain("Power=", "Comment=x\n   Reason=JobHeldAdmin NumCPUs=99\n   Power="), "1", "waiting"},
		"a named node is closed":           {plain("NumNodes=1 NumCPUs=4 NumTasks=1", "NumNodes=2-2 NumCPUs=8 NumTasks=2", "node=1,", "node=2,", "ReqNodeList=(null)", "ReqNodeList=c1", "NodeName=c1 ", "NodeName=c1 State=DOWN ", "   State=IDLE ", "   "), "1", "blocked; no-eligible-machine nodes-closed c1"},
		"another partition's reason":       {plain("Partition=batch ", "Partition=gpu,batch ", noReason, "Reason=PartitionTimeLimit"), "1", "waiting"},
		"too few GPUs for its tasks":       {plain("Partition=batch ", "Partition=gpu ", "TimeLimit=3-", "TimeLimit=1-", "NumCPUs=4 NumTasks=1", "NumCPUs=12 NumTasks=3", "Power=", "TresPerTask=gres/gpu=2"), "1", "blocked; too-large over-nodes gpus 6+0/4"},
		"a hidden limit":                   {plain(noReason, "Reason=AssocGrpCpuLimit"), "1", "waiting; over-quota said"},
		"an unknown reason":                {plain(noReason, "Reason=SomethingNew"), "1", "waiting; policy said"},
		"an admin has set the time":        {slurmdump.Recorded(t, "qos-wall-time", wallTime, "Reason=Resources"), "1", "waiting; no-room-now said"},
		"OverPartQOS":                      {slurmdump.Recorded(t, "partition-qos-wins", "wide|0||", "wide|0|OverPartQOS|", "Reason=QOSMaxCpuPerUserLimit", noReason), "2", "waiting"},
		"a typed limit, and any GPU":       {slurmdump.Recorded(t, "qos-user-gpus", "gres/gpu=2(2)", "gres/gpu:a100=2(2)", "|gres/gpu=2|", "||", "Reason=QOSMaxGRESPerUser", noReason), "3", "waiting"},
		"a running task":                   {slurmdump.Recorded(t, "array-throttle"), "1_2", "running"},
	} {
		if got := summary(diagnose(read(t, c.dump), c.job)); got != c.want {
			t.Errorf("%s:\n got %s\nwant %s", name, got, c.want)
		}
	}
}

func TestNoRemedyGoesBelowWhatARunHasUsed(t *testing.T) {
	for edit, want := range map[[2]string]string{
		{"316808K", "33000M"}:              "MaxTRESPerUser=cpu=20",
		{"316808K", "31000M"}:              "MinMemoryNode=32000; MaxTRESPerUser=cpu=20",
		{"|COMPLETED|", "|OUT_OF_MEMORY|"}: "MaxTRESPerUser=cpu=20",
	} {
		dump := slurmdump.Recorded(t, "memory-buys-cores", edit[:]...)
		if edit[1] == "|OUT_OF_MEMORY|" { // the recorded peak would stand in for it
			dump[slurm.PastPart] = strings.ReplaceAll(dump[slurm.PastPart], "316808K", "")
		}
		if got := remedies(diagnose(read(t, dump), "3")); got != want {
			t.Errorf("%q: got %s; want %s", edit, got, want)
		}
	}
}

func TestARemedyKeepsTheConditionsThatMayYetBeMet(t *testing.T) {
	d := diagnose(read(t, slurmdump.Recorded(t, "dependency-failed", "afterok:1(failed)", "afterok:7(unfulfilled),afterok:1(failed)")), "2")
	if got := remedies(d); got != "update job 2 Dependency=afterok:7" {
		t.Errorf("got %s", got)
	}
}

func TestWhatCannotBeReadIsNamed(t *testing.T) {
	for part, mark := range map[slurm.Part]string{slurm.JobsPart: "NumCPUs", slurm.NodesPart: "RealMem", slurm.PartitionsPart: "MaxTime", slurm.LimitsPart: "MaxWallPJ"} {
		dump := slurmdump.Recorded(t, "fragmented-cores")
		dump[part] = dump[part][:strings.LastIndex(dump[part], mark)]
		if _, err := dump.Cluster(time.Time{}); err == nil || !strings.Contains(err.Error(), string(part)+" is cut off") {
			t.Errorf("%s: %v", part, err)
		}
	}
	odd := read(t, slurmdump.Recorded(t, "fragmented-cores", "TimeLimit=", "TimeLimit=about", "NodeName=c3", "NodeName=c4"))
	if got := strings.Join(odd.Troubles, "\n"); len(odd.Troubles) != 2 || !strings.Contains(got, "value of TimeLimit") || !strings.Contains(got, "lacks c3") {
		t.Errorf("the troubles are: %s", got)
	}
	alone := read(t, slurm.Dump{slurm.JobsPart: slurmdump.Recorded(t, "fragmented-cores")[slurm.JobsPart]})
	if d := diagnose(alone, "4"); summary(d) != "waiting; no-room-now said" || !d.Lacks(slurm.NodesPart) {
		t.Errorf("with only the jobs: %s, and %v are missing", summary(d), d.Missing)
	}
}

func TestTimesAreReadAsSlurmReadsThem(t *testing.T) {
	for text, want := range map[string]quota.Amount{"90": 90, "50:00": 50, "0:01": 1, "2:00:00": 120, "3-0": 4320, "1-2:30": 1590, "UNLIMITED": quota.NoLimit} {
		if got, isTime := slurm.ParseMinutes(text); got != want || !isTime {
			t.Errorf("%s gives %d; want %d", text, got, want)
		}
	}
}

func FuzzCluster(f *testing.F) {
	whole := slurmdump.Recorded(f, "priority-backfill")
	for part, text := range whole {
		f.Add(string(part), text)
	}
	f.Fuzz(func(t *testing.T, part, text string) {
		dump := maps.Clone(whole)
		dump[slurm.Part(part)] = text
		c, err := dump.Cluster(time.Time{})
		if err != nil {
			return
		}
		for _, j := range c.Queue() {
			if d := c.Diagnose(j, quota.History{}); d.Verdict == quota.Blocked && len(d.Walls) == 0 {
				t.Errorf("job %s is blocked by nothing", j.ID)
			}
		}
	})
}
