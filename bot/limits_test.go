package bot_test

import (
	"fmt"
	"os"
	"testing"
	"time"

	"github.com/quotabot/quotabot/commands/platform"
	"github.com/quotabot/quotabot/fixtures/rig"
)

// oneLearningPool is a rig whose only pool has machines of 16 cores in two regions, and whose limits only errors state.
func oneLearningPool(t *testing.T) (r *rig.Rig, runs func(machines int), refused func(regions ...string)) {
	t.Helper()
	r = rig.New(t)
	r.Cloud.Limits = nil
	r.Must(os.RemoveAll(r.Path("ci")))
	r.Must(os.Mkdir(r.Path("ci"), 0o750))
	write := func(name, text string) {
		r.Now = r.Now.Add(time.Second)
		r.Must(os.WriteFile(r.Path(name), []byte(text), 0o600))
		r.Must(os.Chtimes(r.Path(name), r.Now, r.Now))
	}
	write("ci/worker-pools.yml", `pools:
  - pool_id: ml/cpu
    provider_id: example-gcp
    config:
      maxCapacity: 400
      regions: [us-central1, us-west1]
      instance_types: [{machine_type: n2-standard-16, scheduling: standard}]
`)
	runs = func(machines int) {
		write("ci/counters.json", fmt.Sprintf(`{"workerPoolsStats": [{"workerPoolId": "ml/cpu", "runningCount": %d}]}`, machines))
	}
	refused = func(regions ...string) {
		for _, region := range regions {
			text := "Quota 'N2_CPUS' exceeded.  Limit: 256.0 in region " + region + "."
			r.Send([]platform.Report{{ID: region + r.Now.String(), Source: "ci", Subject: "ml/cpu", Text: text}})
		}
	}
	return r, runs, refused
}

func TestALimitFromAnErrorHasADateAndCanBeRefuted(t *testing.T) {
	const safe, unknown = "A safe maxCapacity for ml/cpu is 32", "I cannot work out a safe cap"
	r, runs, refused := oneLearningPool(t)
	runs(200)
	refused("us-central1", "us-west1")
	r.Must(r.Desk.ForgetRefuted(t.Context()))
	r.Has(r.Say("ben", "suggest ml/cpu"), safe) // counters can lag

	runs(32)
	r.Wait(48 * time.Hour)
	r.Must(r.Desk.ForgetRefuted(t.Context()))
	r.Has(r.Say("ben", "suggest ml/cpu"), safe)
	for _, line := range []string{"suggest ml/cpu", "suggest ml/cpu machines=40", "why ml/cpu", "audit", "status ci", "suggest N2_CPUS", "request ml/cpu"} {
		r.Has(r.Say("ben", line)+r.Chat.Text("R2"), " 2026-03-02")
	}

	runs(33)
	r.Has(r.Say("ben", "suggest ml/cpu"), unknown, "run more than the limit of N2_CPUS that errors gave on 2026-03-02")
	r.Must(r.Desk.ForgetRefuted(t.Context()))
	runs(0)
	r.Has(r.Say("ben", "suggest ml/cpu"), unknown)

	refused("us-central1", "us-west1")
	r.Has(r.Say("ben", "suggest ml/cpu"), safe, "2026-03-04")
}

func TestErrorsInOneRegionDoNotVouchForAnother(t *testing.T) {
	r, runs, refused := oneLearningPool(t)
	refused("us-central1", "us-west1")
	for range 3 {
		r.Wait(10 * time.Minute)
		refused("us-west1")
	}
	runs(200)
	r.Lacks(r.Say("ben", "suggest ml/cpu"), "is 32")
}
