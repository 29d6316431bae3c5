package bot_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/quotabot/quotabot/commands/platform"
	"github.com/quotabot/quotabot/fixtures/cloudfake"
	"github.com/quotabot/quotabot/fixtures/rig"
	"github.com/quotabot/quotabot/storage"
)

func TestARefusalInBothFeedsCountsOnce(t *testing.T) {
	type refusal struct {
		region string
		ago    time.Duration
	}
	central, west, earlier := refusal{"us-central1", 0}, refusal{"us-west1", 0}, refusal{"us-central1", 9 * time.Minute}
	for name, c := range map[string]struct {
		reported, logged []refusal
		want             int64
	}{
		"in both":                    {[]refusal{central}, []refusal{central}, 1},
		"reported a little later":    {[]refusal{central}, []refusal{{"us-central1", 2 * time.Minute}}, 1},
		"only reported":              {[]refusal{central, central}, nil, 2},
		"only logged":                {nil, []refusal{central, central}, 2},
		"one more in the log":        {[]refusal{central, central}, []refusal{central, central, central}, 3},
		"one more from Taskcluster":  {[]refusal{central, central, central}, []refusal{central}, 3},
		"in two regions":             {[]refusal{central}, []refusal{west}, 2},
		"each feed has missed one":   {[]refusal{central}, []refusal{earlier}, 2},
		"logged long after a report": {[]refusal{earlier}, []refusal{central}, 2},
	} {
		for _, logFirst := range []bool{true, false} {
			t.Run(fmt.Sprint(name, ", the log first: ", logFirst), func(t *testing.T) {
				r := rig.New(t)
				r.Now = time.Now()
				f := r.Deploy()
				text := func(e refusal) string { return "Quota 'N2_CPUS' exceeded.  Limit: 256.0 in region " + e.region + "." }
				for _, e := range c.reported {
					f.Report("ml/cpu-32", cloudfake.Error{Text: text(e), At: r.Now.Add(-e.ago)})
				}
				if !logFirst {
					r.Collect()
				}
				for i, e := range c.logged {
					r.Send([]platform.Report{{
						ID: fmt.Sprint("entry-", i), Source: "ci", Project: "example-gcp", Text: text(e), At: r.Now.Add(-e.ago), Feed: storage.FromCloudLog,
					}})
				}
				r.Collect()
				incidents, err := storage.Read(t.Context(), r.Desk.Store, (*storage.Tx).OpenIncidents)
				r.Must(err)
				if len(incidents) != 1 || incidents[0].Errors() != c.want {
					t.Fatalf("got %+v; want one incident of %d errors", incidents, c.want)
				}
				if len(c.reported) > 0 {
					r.Has(fmt.Sprint(incidents[0].Lines), "ml/cpu-32")
				}
			})
		}
	}
}
