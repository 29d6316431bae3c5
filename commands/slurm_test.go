package commands_test

import (
	"testing"
	"time"

	"github.com/quotabot/quotabot/commands"
	"github.com/quotabot/quotabot/fixtures/rig"
	"github.com/quotabot/quotabot/fixtures/slurmdump"
	"github.com/quotabot/quotabot/storage"
)

// onSlurm gives the rig one source, in which job 3 of ana's waits for the cores of the account science.
func onSlurm(t *testing.T) *rig.Rig {
	r := rig.New(t)
	r.Now = time.Date(2026, time.December, 26, 21, 30, 0, 0, time.UTC)
	slurmdump.Write(t, r.Path("hpc"), slurmdump.Recorded(t, "parent-account-cores"))
	r.Desk.Sources = []commands.Source{{
		Name: "hpc", Reader: r.Dump(r.Path("hpc")), Live: &commands.Live{AlertAfter: time.Hour},
		Alerts: []storage.Destination{"ops"}, Reviewers: []storage.Person{"ben"},
	}}
	return r
}

func TestASlurmJobGoesFromItsAlertToARaiseThatEnds(t *testing.T) {
	r := onSlurm(t)
	r.Has(r.Say("ana", "why is job 3 stuck?"), "the account science, which physics is part of, may have 24 cores at once, with 20 cores in use")
	r.Say("ana", "watch 3")
	r.Wait(2 * time.Hour)
	r.Has(r.Say("ben", "show I1"), "I1 in physics", "scontrol update job 3 NumCPUs=4")

	r.Has(r.Say("ana", "request 3 for=2d"), "raise GrpTRES cpu of the account science", "nothing that I can check is in the way of job 3")
	r.Say("ben", "approve R1")
	r.Has(r.Read("tickets/R1.txt"), "sacctmgr -i modify account where name=science cluster=example set GrpTRES=cpu=28", "# sacctmgr", "GrpTRES=cpu=24")

	slurmdump.Write(t, r.Path("hpc"), slurmdump.Recorded(t, "parent-account-cores", "cpu=24(20)", "cpu=28(28) ", "JobState=PENDING", "JobState=RUNNING"))
	r.Wait(time.Minute)
	r.Has(r.Say("ben", "show R1"), "R1 is live")
	r.Has(r.Say("ben", "show I1"), "I1 is resolved")
	r.Has(r.Chat.Text("watch/1/false"), "Job 3 has started")

	slurmdump.Write(t, r.Path("hpc"), slurmdump.Recorded(t, "parent-account-cores", "cpu=24(20)", "cpu=28(4)"))
	r.Wait(49 * time.Hour)
	r.Has(r.Say("ben", "show R2"), "GrpTRES cpu", "24 cores")
}

func TestASlurmLimitIsNamedWithoutDoubt(t *testing.T) {
	r := onSlurm(t)
	r.Has(r.Say("ana", "request science cpu=16 --draft"), "Lower GrpTRES cpu of the account science", "the use is 20 cores, which is above 16 cores")
	r.Has(r.Say("ana", "request ana cpu=30 --draft"), "name=science cluster=example set GrpTRES=cpu=30")
	r.Has(r.Say("ana", "request batch time=10d --draft"), "scontrol update PartitionName=batch MaxTime=10-00:00:00", "for everyone who uses the partition batch")
	r.Refuses("ana", "request 3 memory=8G", "no limit on memory holds job 3 back")
	r.Refuses("ana", "request ana cpu=8", "which others share")
	r.Refuses("ana", "request science cpu=24", "nothing to raise")
	r.Refuses("ana", "suggest ana qos=secret", "may not use the QOS")
	r.Has(r.Say("ana", "suggest ana cpu=4 time=2h"), "Such a job would have room")
	r.Has(r.Say("ana", "suggest ana cpu=32"), "would not start", "the largest in the partition batch has 16 cores")
	r.Lacks(r.Say("stranger", "status"), "science")
}
