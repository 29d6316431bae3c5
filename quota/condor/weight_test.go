package condor_test

import (
	"testing"

	"github.com/quotabot/quotabot/fixtures/condordump"
	"github.com/quotabot/quotabot/fixtures/demo"
	"github.com/quotabot/quotabot/quota"
)

func TestAShareOfThePoolGoesByItsSlotWeight(t *testing.T) {
	for weight, c := range map[string]struct {
		all   quota.Amount
		share string
	}{
		"Cpus":                 {8, "0.5"},
		"2 * Cpus":             {16, "0.25"},
		"Cpus + Memory / 1024": {40, "0.1"},
	} {
		p := condordump.New(demo.Start, 0)
		machine := p.Add(1, 8, 32768)[0]
		machine.Ad = "SlotWeight = " + weight
		p.Run(1, job{Account: "ben", Cores: 2, Memory: 4096}, machine)
		p.Config += "GROUP_QUOTA_DYNAMIC_group_a = 0.05\n"
		p.Groups = []condordump.Group{{Name: "group_a", Quota: 0.05 * float64(c.all)}}
		pool, err := p.Load()
		if err != nil {
			t.Fatal(err)
		}
		if got := pool.Overview().Weight; got != c.all*quota.Core || pool.Weighted != (weight != "Cpus") {
			t.Errorf("with %s, the pool weighs %d, and Weighted is %v", weight, got, pool.Weighted)
		}
		remedy, raises := pool.RaiseQuota("group_a", 4*quota.Core)
		if !raises || remedy.Changes[0].To != c.share {
			t.Errorf("with %s, a quota of 4 takes %+v; want a share of %s", weight, remedy.Changes, c.share)
		}
	}
}
