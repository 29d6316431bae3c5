package bot_test

import (
	"errors"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/robfig/cron/v3"

	"github.com/quotabot/quotabot/commands/platform"
	"github.com/quotabot/quotabot/fixtures/rig"
	"github.com/quotabot/quotabot/quota"
	"github.com/quotabot/quotabot/quota/provider/vm"
	"github.com/quotabot/quotabot/storage"
)

func auditing(r *rig.Rig, schedule string) {
	var err error
	r.Desk.Sources[0].Auditing, err = cron.ParseStandard(schedule)
	r.Must(err)
	r.Wait(0)
}

// news is the digest that was posted on the way to a later time, or "".
func news(r *rig.Rig, after time.Duration) string {
	before := r.Chat.Outline()
	r.Wait(after)
	return r.Chat.Text(strings.TrimSpace(strings.TrimPrefix(r.Chat.Outline(), before)))
}

func quiet(t *testing.T, r *rig.Rig, after time.Duration) {
	t.Helper()
	if said := news(r, after); said != "" {
		t.Fatalf("at %s it said:\n%s", r.Now, said)
	}
}

func TestADigestHasOnlyWhatIsNew(t *testing.T) {
	const day = 24 * time.Hour
	r := rig.New(t)
	auditing(r, "CRON_TZ=Asia/Tokyo 0 19 * * *") // an hour after the rig's start
	quiet(t, r, 59*time.Minute)
	r.Has(news(r, time.Minute), "New in the audit of ci: 5 pools with a maxCapacity above", "2 quotas in which pools starve others", "Starving: ml/cpu-32")
	quiet(t, r, day)
	quiet(t, r, 30*day)
	r.Edit("ci/worker-pools.yml", "400  #", "300  #")
	quiet(t, r, day)
	r.Edit("ci/worker-pools.yml", "300  #", "200  #")
	quiet(t, r, day)
	r.Edit("ci/worker-pools.yml", "200  #", "257  #")
	said := news(r, day)
	r.Has(said, "1 pool with", "ml/gpu-1", "8 more findings were told before")
	r.Lacks(said, "ml/cpu-64")
}

func TestOfTwoReplicasOnlyOnePostsADigest(t *testing.T) {
	r := rig.New(t)
	auditing(r, "@hourly")
	quiet(t, r, time.Minute)
	r.Now = r.Now.Add(time.Hour)
	slower, err := r.Desk.Digests(t.Context())
	r.Must(err)
	r.Has(news(r, time.Second), "New in the audit of ci")
	if len(slower) != 1 || !errors.Is(r.Desk.Store.Update(t.Context(), slower[0].Commit), storage.ErrChanged) {
		t.Errorf("the slower replica had %d digests, and was not refused", len(slower))
	}
}

func TestAProjectWithoutPoolsGetsStatusWarningsAndTickets(t *testing.T) {
	r := rig.New(t)
	g := r.Connect(append(inBoth("N2_CPUS", 256, 8), quota.CloudLimit{Region: quota.Global, Metric: "NETWORKS", Value: 5, Used: 1}, quota.CloudLimit{Metric: "CPUS_PER_VM_FAMILY:C3D", Value: 24})...)
	use := func(n quota.Amount) { g.Change(func() { g.Limits[1].Used = n }) }
	auditing(r, "@hourly")
	r.Has(r.Say("ana", "status ci"), "No quota is 80% full. The fullest is NETWORKS over all regions of example-gcp, with 1 of 5 in use", "cannot warn of those")
	r.Has(r.Say("ana", "status n2_cpus"), "us-west1", "256")
	quiet(t, r, time.Hour)
	use(210)
	r.Has(news(r, time.Hour), "1 quota at 80% or more", "request example-gcp N2_CPUS=N region=us-west1")
	for _, n := range []quota.Amount{100, 220} {
		use(n)
		quiet(t, r, time.Hour)
	}
	use(256)
	r.Has(news(r, time.Hour), "100%")

	r.Send([]platform.Report{{ID: "1", Source: "ci", Text: "Quota 'N2_CPUS' exceeded.  Limit: 256.0 in region us-west1."}})
	r.Has(r.Chat.Text("I1"), "I1 in example-gcp", "256 in us-west1 (256 in use now)", "248 in us-central1")
	for line, want := range map[string]string{
		"N2_CPUS=512": "say which", "N2_CPUS=100 region=us-west1": "lowers nothing", "C2_CPUS=8 region=us-west1": "is unknown", "N2_CPUS=512 region=REGION": "no region", "region=us-west1": "say which limit",
	} {
		r.Refuses("ana", "request example-gcp "+line, want)
	}
	r.Say("ana", "request example-gcp n2_cpus=512 CPUS_PER_VM_FAMILY:C3D=60 NETWORKS=10 region=us-west1 for the autumn course")
	r.Say("ben", "approve R1")
	r.Has(r.Read("tickets/R1.txt"), "metric N2_CPUS, region us-west1: from 256 to 512", "CPUS_PER_VM_FAMILY:C3D, region us-west1:\n  from 24 to 60", "NETWORKS, region global: from 5 to 10", "Our project needs")
	r.Say("ana", "cancel R1")
	r.Say("ana", "request example-gcp/N2_CPUS limit=512 region=us-west1")
	r.Say("ben", "approve R2")
	g.Change(func() { g.Limits[1].Value = 512 })
	r.Wait(time.Minute)
	r.Request(2, storage.Live, 1)
}

func TestAnEstimateInChatBecomesARequest(t *testing.T) {
	r := rig.New(t)
	g, everywhere := r.Connect(append(inBoth("CPUS", 24, 20), inBoth("NVIDIA_V100_GPUS", 8, 0)...)...), []quota.Region{"us-central1", "us-west1"}
	g.Types = vm.Catalogue{"n1-standard-8": {CPUs: 8, Regions: everywhere}, "n1-standard-2": {CPUs: 2, Regions: everywhere}}
	r.Refuses("ana", "estimate 2 x h4d-standard-7", `no machine type "h4d-standard-7"`)
	r.Has(r.Say("ana", "estimate 20 x n1-standard-8 gpu=v100:4"), "This cluster needs 160 CPUS", "region=us-central1")
	const request = "request ci:example-gcp CPUS=188 NVIDIA_V100_GPUS=80 region=us-west1"
	for _, line := range []string{
		"estimate 20 x n1-standard-8 gpu=v100:4 base=cloudycluster region=us-west1",
		"estimate base=cloudycluster region=us-west1\n```csv\nCount,Type,GPU\n20,n1-standard-8,v100:4\n```",
		"estimate ```base: cloudycluster\nregion: us-west1\nworkloads:\n  - count: 20\n    type: n1-standard-8\n    gpu: v100:4```",
	} {
		r.Has(r.Say("ana", line), "short of quota, by 164 CPUS and 72 NVIDIA_V100_GPUS", "More CPUS must be granted before", "More NVIDIA_V100_GPUS can follow", request, "CPUS=28 region")
	}
	r.Refuses("ana", "estimate 2 x n1-standard-8 project=example-gpc", "did you mean example-gcp")
	r.Refuses("ana", "estimate "+r.Path("ci/worker-pools.yml"), "does not fit here")
	r.Say("ana", request)
	r.Has(r.Chat.Text("R1"), "raise the cloud quota CPUS and NVIDIA_V100_GPUS of example-gcp", "20 of 24 CPUS")
	g.Change(func() { g.Before = func(*http.Request) int { return http.StatusForbidden } })
	r.Has(r.Say("ana", "estimate 1 x n1-standard-8 region=us-west1"), "short of quota, by 4 CPUS", "an earlier reading of Google")
}
