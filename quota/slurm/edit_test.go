package slurm_test

import (
	"errors"
	"testing"

	"github.com/quotabot/quotabot/fixtures/repofake"
	"github.com/quotabot/quotabot/fixtures/slurmdump"
	"github.com/quotabot/quotabot/quota"
	"github.com/quotabot/quotabot/quota/patch"
	"github.com/quotabot/quotabot/quota/slurm"
)

func TestALimitIsEditedOnItsHoldersLine(t *testing.T) {
	c := read(t, slurmdump.Recorded(t, "parent-account-cores"))
	to := func(h slurm.Holder, rule quota.Rule, r quota.Resource, amount quota.Amount) quota.Change {
		return c.Limit(h, slurm.Key{Rule: rule, Resource: r}).To(amount)
	}
	science, ana := slurm.Holder{Kind: slurm.OfAccount, Name: "science"}, slurm.Holder{Kind: slurm.OfUser, Name: "ana", Account: "physics"}
	cores := to(science, slurm.GrpTRES, quota.CPU, 28*quota.Core)
	longer := to(slurm.Holder{Kind: slurm.OfPartition, Name: "gpu"}, slurm.MaxTime, slurm.Minutes, 4320)
	const head, own = "Cluster - 'example':Fairshare=1\nParent - 'root'\n", "Account - 'science':"
	type files = repofake.Files
	for name, s := range map[string]struct {
		files  files
		change quota.Change
		want   string
	}{
		"one of a list":      {files{"a.cfg": head + own + "GrpTRES=gres/gpu:a100=2,cpu=24:Fairshare=1 # why\r\n"}, cores, "a.cfg: " + own + "GrpTRES=gres/gpu:a100=2,cpu=28:Fairshare=1 # why"},
		"beside a trap":      {files{"a.cfg": head + own + "Description='x:GrpTRES=cpu=1':GrpTRES=mem=1G\n"}, cores, "a.cfg: " + own + "Description='x:GrpTRES=cpu=1':GrpTRES=mem=1G,cpu=28"},
		"a removal":          {files{"a.cfg": head + own + "GrpTRES=cpu=24\n"}, to(science, slurm.GrpTRES, quota.CPU, quota.NoLimit), "a.cfg: " + own + "GrpTRES=cpu=-1"},
		"a time":             {files{"a.cfg": head + own + "Fairshare=1\n"}, to(science, slurm.MaxWall, slurm.Minutes, 90), "a.cfg: " + own + "Fairshare=1:MaxWallDurationPerJob=90"},
		"one association":    {files{"a.cfg": head + "User - 'ana':A=1\nParent - 'physics'\nUser - 'ana':Partition='gpu'\nUser - 'ana':B=2\n"}, to(ana, slurm.MaxJobs, slurm.Jobs, 3), "a.cfg: User - 'ana':B=2:MaxJobs=3"},
		"another cluster's":  {files{"a.cfg": "Cluster - 'other'\n" + own + "GrpTRES=cpu=24\n"}, cores, "not-found"},
		"in two files":       {files{"a.cfg": head + own + "A=1\n", "b.cfg": head + own + "A=1\n"}, cores, "ambiguous"},
		"a partition":        {files{"slurm.conf": "#PartitionName=gpu MaxTime=1\npartitionname=gpu Nodes=g1 \\\n  maxtime=2-0 # long\n"}, longer, "slurm.conf: maxtime=3-00:00:00 # long"},
		"beside the default": {files{"slurm.conf": "PartitionName=DEFAULT MaxTime=2-0\nPartitionName=gpu Nodes=g1\n"}, longer, "slurm.conf: PartitionName=gpu Nodes=g1 MaxTime=3-00:00:00"},
		"a template":         {files{"slurm.conf": "PartitionName=gpu MaxTime={{ time }}\n"}, longer, "generated"},
	} {
		made, err := c.Edit(s.files.Repository(), []quota.Change{s.change}, func(quota.Scope) string { return "." })
		got := repofake.Summary(made.Draft)
		if obstacle, is := errors.AsType[*patch.UnpatchableError](err); is {
			got = string(obstacle.Obstacle)
		}
		if got != s.want {
			t.Errorf("%s: %v\n got %q\nwant %q", name, err, got, s.want)
		}
	}
}
