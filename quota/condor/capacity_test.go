package condor_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/quotabot/quotabot/fixtures/condordump"
	"github.com/quotabot/quotabot/quota"
)

func TestHowManyMachinesTheIdleJobsNeed(t *testing.T) {
	job := func(cores, memory int) condordump.Job {
		return condordump.Job{Account: "ana", Cores: cores, Memory: memory}
	}
	inGroup := func(p *condordump.Pool, surplus string) {
		p.Config += "GROUP_QUOTA_group_a = 16\nCLAIM_WORKLIFE = 1200\n"
		p.Groups = []condordump.Group{{Name: "group_a", Quota: 16, Subtree: 16, Surplus: surplus}}
		p.Submit(6, condordump.Job{Account: "group_a.ana", Cores: 8, Memory: 1024})
	}
	raise := []quota.Grant{{Changes: []quota.Change{{Kind: quota.Setting, Name: "GROUP_QUOTA_group_a", From: "16", To: "80"}}}}
	for name, c := range map[string]struct {
		build  func(*condordump.Pool)
		grants []quota.Grant
		want   string
	}{
		"by cores":  {build: func(p *condordump.Pool) { p.Submit(5, job(8, 1024)) }, want: "3+0"},
		"by memory": {build: func(p *condordump.Pool) { p.Submit(6, job(1, 24576)) }, want: "3+0"},
		"room now":  {build: func(p *condordump.Pool) { p.Add(1, 16, 65536); p.Submit(5, job(4, 1024)) }, want: "1+0 now=4"},
		"the kind that a job requires": {build: func(p *condordump.Pool) {
			special := p.Add(1, 4, 8192)[0]
			special.Ad = "HasScratch = true"
			p.Run(1, job(4, 1024), special)
			needy := job(4, 1024)
			needy.Requires = "TARGET.HasScratch =?= true"
			p.Submit(3, needy)
		}, want: "3+0"},
		"no machine would help": {build: func(p *condordump.Pool) {
			p.Submit(3, job(32, 1024))
			tied := job(1, 1024)
			tied.Requires = fmt.Sprintf("TARGET.Machine == %q", p.Machines[0].Name)
			p.Submit(2, tied)
			held := job(1, 1024)
			held.Ad = "JobStatus = 5"
			p.Submit(1, held)
		}, want: "too-large=3 no-eligible-machine=2 held=1"},
		"room on the machine that it is tied to": {build: func(p *condordump.Pool) {
			tied := job(8, 1024)
			tied.Requires = fmt.Sprintf("TARGET.Machine == %q", p.Add(2, 16, 65536)[1].Name)
			p.Submit(3, tied)
		}, want: "now=2 no-eligible-machine=1"},
		"static slots": {build: func(p *condordump.Pool) {
			p.Machines, p.Jobs = nil, nil
			for _, slot := range p.Add(4, 2, 4096) {
				slot.Ad = "PartitionableSlot = false\nMachine = \"one\""
			}
			p.Submit(13, job(1, 1024))
		}, want: "3+0 now=4"},
		"a quota holds the rest":  {build: func(p *condordump.Pool) { inGroup(p, "no") }, want: "1+0 over-quota=4"},
		"a group that may borrow": {build: func(p *condordump.Pool) { inGroup(p, "byquota") }, want: "3+0"},
		"a raise, used in full":   {build: func(p *condordump.Pool) { inGroup(p, "no") }, grants: raise, want: "1+4"},
	} {
		p := condordump.New(time.Date(2026, time.March, 2, 9, 0, 0, 0, time.UTC), 0)
		p.Run(1, condordump.Job{Account: "ben", Cores: 16, Memory: 1024}, p.Add(2, 16, 65536)...)
		c.build(p)
		pool, err := p.Load()
		if err != nil {
			t.Fatal(err)
		}
		found := pool.Capacity(c.grants)
		var got []string
		for _, need := range found.Needs {
			got = append(got, fmt.Sprint(need.ForWaiting, "+", need.ForRaises))
		}
		if found.Waiting.InFreeRoom > 0 {
			got = append(got, fmt.Sprint("now=", found.Waiting.InFreeRoom))
		}
		for _, cause := range found.Waiting.Causes() {
			got = append(got, fmt.Sprint(cause, "=", found.Waiting.Unplaced[cause]))
		}
		if strings.Join(got, " ") != c.want {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}
