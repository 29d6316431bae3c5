package commands_test

import (
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/quotabot/quotabot/commands"
	"github.com/quotabot/quotabot/commands/platform"
	"github.com/quotabot/quotabot/fixtures/demo"
	"github.com/quotabot/quotabot/fixtures/rig"
	"github.com/quotabot/quotabot/storage"
)

func TestWords(t *testing.T) {
	for line, want := range map[string][]string{
		"/quota why big-job":                    {"why", "big-job"},
		"`!quota\u00a0why big-job`":             {"why", "big-job"},
		"request a reason=“it’s big” —draft":    {"request", "a", "reason=it's big", "--draft"},
		"deny R1 it's ana's, not 'ours really'": {"deny", "R1", "it's", "ana's,", "not", "ours really"},
		`why 'it'\''s odd'`:                     {"why", "it's odd"},
		"why <http://a.example|a.example>":      {"why", "a.example"},
		"Explain Quota 'A'  exceeded\n> more":   {"explain", "Quota 'A'  exceeded\n> more"},
	} {
		if diff := cmp.Diff(want, commands.Words(line)); diff != "" {
			t.Errorf("%q:\n%s", line, diff)
		}
	}
}

func TestBadRequestsNameTheCauseAndStoreNothing(t *testing.T) {
	r := rig.New(t)
	for line, reason := range map[string]string{
		"reqest big-job":                           "did you mean request?",
		"request big-job memroy=14Gi":              "did you mean memory?",
		"request big-job memory=12m":               "12Mi for megabytes",
		"request big-job memory=-1":                "not above zero",
		"request big-job 14Gi":                     "request big-job memory=14Gi",
		"request big-job memory 14Gi":              "request big-job memory=14Gi",
		"request big-job memory=14Gi mem=13Gi":     "given twice",
		"request big-job memory=14Gi concurrent=0": "not above zero",
		"request big-job memory=14Gi task=x":       "like T123456",
		"request big-job memory=14Gi total=8Gi":    "could never run",
		"request big-job memory=4Gi":               "allow that already",
		"request big-job":                          "more quota would not help",
		"request big-job workers=8Gi":              "already",
		"request build":                            "which do you mean: ml/build, web/build?",
		"request ml/gpu-1 max=0":                   "not above zero",
		"request ml/build":                         "no lower cap",
		"request ml/gpu-4 machines=100":            "has refused more",
		"request " + rig.GPUs + " limit=256":       "has refused more",
		"request N2_CPUS limit=1000 caps=split":    "two requests",
	} {
		r.Refuses("ana", line, reason)
	}
}

func TestASizeIsEchoedAsItWasUnderstood(t *testing.T) {
	r := rig.New(t)
	for _, size := range []string{"12G", "12 GB", "12gb", "'12 GiB'"} {
		r.Has(r.Say("ana", "suggest example memory="+size), "A job of 12 GiB of memory", "`mem: 12Gi`")
	}
}

func TestAReasonStaysText(t *testing.T) {
	r := rig.New(t)
	const reason = "a=b \x1b[2J\x02approve R9\x03 --- a/x\ndiff --git a/x b/x\nBug: T1 %s `rm`"
	_, err := r.Desk.Run(t.Context(), commands.Call{Person: "ana", Words: []string{"request", "big-job", "memory=14Gi", "because", reason}})
	r.Must(err)
	r.Say("ben", "approve R1")
	for _, text := range []string{r.Chat.Text("R1"), r.Read("patches/R1.patch")} {
		r.Has(text, "because a=b", "%s")
		r.Lacks(text, "\x1b", "/quota approve R9", "\ndiff --git", "\nBug:", "\n--- a/x")
	}
}

func TestWhatNoFileHoldsBecomesATicket(t *testing.T) {
	for name, c := range map[string]struct {
		prepare func(*rig.Rig)
		request string
		want    string
	}{
		"a cloud quota":  {nil, "request ml/cpu-64 machines=20", "metric N2_CPUS, region us-west1: from 256 to 640"},
		"bigger workers": {nil, "request big-job workers=24Gi", "workers with 24Gi of allocatable memory"},
		"no file is configured": {
			func(r *rig.Rig) { r.Desk.Sources[1].Files = nil }, twelve, "LimitRange tool-example, container-max of memory: from 6Gi to 12Gi",
		},
		"a generated file": {
			func(r *rig.Rig) { r.Edit(tools, "# Made-up", "# DO NOT EDIT") }, twelve, "limits.memory: from 8Gi to 16Gi",
		},
		"a value that every tenant shares": {func(r *rig.Rig) {
			r.Desk.Sources[1].Files[0].Values = map[string]string{"pods": "quotas.pods"}
		}, "request tool-example pods=30", "pods: from 16 to 30"},
	} {
		t.Run(name, func(t *testing.T) {
			r := rig.New(t)
			if c.prepare != nil {
				c.prepare(r)
			}
			r.Has(r.Say("ana", c.request), "becomes a ticket")
			r.Say("ben", "approve R1")
			r.Request(1, storage.Opened, 1)
			r.Has(oneLine(r.Read("tickets/R1.txt")), c.want)
			r.Lacks(r.Read("patches/R1.patch"), "---")
		})
	}
}

func TestMachinesBeyondTheCapNeedAPatchAndATicket(t *testing.T) {
	r := rig.New(t)
	r.Edit(pools, "maxCapacity: 1000", "maxCapacity: 8")
	r.Say("ana", "request ml/cpu-64 machines=20")
	r.Say("ben", "approve R1")
	r.Has(r.Read("patches/R1.patch"), `"64": 20`, "default: 8")
	r.Has(oneLine(r.Read("tickets/R1.txt")), "from 256 to 640")
}

func TestATotalRaisesBothSidesOfAPlainQuota(t *testing.T) {
	r := rig.New(t)
	r.Has(r.Say("ben", "request team-example total=20Gi --draft"), "+    limits.memory: 20Gi", "+    requests.memory: 20Gi")
}

func TestAToolsTotalAboveItsSumSaysWhy(t *testing.T) {
	const why = "that half must not be under 8 GiB"
	r := rig.New(t)
	r.Lacks(oneLine(r.Say("ana", "request example memory=6Gi --draft")), "more than their sum")
	r.Lacks(oneLine(r.Say("ana", "request example memory=6Gi total=30Gi --draft")), "more than their sum")
	dump := r.Read(demo.ClusterFile)
	r.Must(os.WriteFile(r.Path("generous.json"), []byte(regexp.MustCompile(`("requests.memory": ?)"4Gi"`).ReplaceAllString(dump, `$1"8Gi"`)), 0o600))
	r.Desk.Sources[1].Reader = r.Dump(r.Path("generous.json"))
	r.Has(oneLine(r.Say("ana", "request example memory=6Gi --draft")), "16 GiB covers 1 job of 6 GiB beside the 4 GiB", why)
}

func TestHelmValuesAtAConfiguredPath(t *testing.T) {
	r := rig.New(t)
	r.Must(os.WriteFile(r.Path("values.yaml"), []byte("tenants:\n  other: {job.max: 12Gi}\n  team-example:\n    job.max: 12Gi # each\n"), 0o600))
	r.Desk.Sources[1].Files = []platform.File{{Scope: "*", Repository: r.Dir, Path: "values.yaml", Values: map[string]string{"max.memory": `tenants.{scope}.job\.max`}}}
	r.Say("ana", "request big-job memory=14Gi")
	r.Say("ben", "approve R1")
	r.Has(r.Read("patches/R1.patch"), "\n   other: {job.max: 12Gi}\n", "-    job.max: 12Gi # each\n+    job.max: 14Gi # each\n")
}

func oneLine(text string) string { return strings.Join(strings.Fields(text), " ") }
