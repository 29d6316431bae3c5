package commands_test

import (
	"strings"
	"testing"
	"time"

	"github.com/quotabot/quotabot/commands/platform"
	"github.com/quotabot/quotabot/fixtures/demo"
	"github.com/quotabot/quotabot/fixtures/rig"
	"github.com/quotabot/quotabot/quota"
	"github.com/quotabot/quotabot/storage"
)

func TestACardWarnsOfWhatWouldMakeItsChangeUseless(t *testing.T) {
	r := rig.New(t)
	small := r.Say("ana", "request big-job memory=14Gi concurrent=3 total=20Gi --preview")
	r.Has(small, "Warning: 3 such jobs need 42 GiB of memory, so a total of 20 GiB lets only 1 run at once")
	r.Lacks(small, "pass every limit")
	r.Has(r.Say("ana", "request big-job memory=14Gi concurrent=3 --preview"), "pass every limit")
	for _, line := range []string{"request team-example total=5000Gi", "request big-job memory=4Gi concurrent=400"} {
		r.Has(r.Say("ana", line+" --preview"), "Warning: a total of", "more than the 930 GiB")
	}
	r.Lacks(r.Say("ana", "request team-example total=900Gi --preview"), "Warning: a total of")
	r.Lacks(r.Say("ana", "request team-example total=24Gi --preview"), "Warning")
	r.Wait(72 * time.Hour)
	r.Has(r.Say("ana", "request team-example total=900Gi --preview"), "Warning: this was worked out from data that was 3 days old")
}

func TestACardNamesAnEarlierRequestThatItWorksAgainst(t *testing.T) {
	const cut, more = "request ml/cpu-64 max=6", "request ml/cpu-64 machines=20"
	for _, order := range [][2]string{{cut, more}, {more, cut}, {more, "request N2_CPUS"}} {
		r := rig.New(t)
		r.Say("ana", order[0])
		r.Has(r.Say("ana", order[1]+" --preview"), "R1 asked", "cannot have its effect")
		r.Say("ana", "cancel R1")
		r.Lacks(r.Say("ana", order[1]+" --preview"), "R1 asked")
	}
	r := rig.New(t)
	r.Say("ana", more)
	r.Lacks(r.Say("ana", "request ml/cpu-64 max=20 --preview"), "R1 asked")
}

func TestACheckoutShowsOnlyThatAChangeIsMerged(t *testing.T) {
	r := rig.New(t)
	r.Say("ana", "request ml/gpu-1 max=100")
	r.Say("ben", "approve R1")
	r.Edit(pools, "maxCapacity: 400  #", "maxCapacity: 100  #")
	r.Wait(0)
	r.Wait(48 * time.Hour)
	r.Request(1, storage.MergedOnly, 1)
	r.Has(r.Say("ana", "request ml/gpu-1 max=120"), "this goes back on R1")
}

func TestALimitInTheConfigurationIsNotLive(t *testing.T) {
	r := rig.New(t)
	r.Say("ana", "request N2_CPUS limit=512")
	r.Say("ben", "approve R1")
	r.Cloud.Limits = quota.CloudLimits{{Metric: "N2_CPUS", Value: 512}}
	r.Desk.Sources[0].Reader = r.Dump(r.Path("ci")) // as after the restart that a new configuration takes
	r.Wait(0)
	r.Request(1, storage.Closed, 1)
	r.Has(r.Say("ana", "show R1"), "as far as I can see")
}

func TestAFolderOfManifestsIsNotLive(t *testing.T) {
	const manifest = "deploy/team-example.yaml"
	r := rig.New(t)
	r.Desk.Sources[1].Reader = r.Dump(r.Path(manifest))
	r.Say("ana", "request team-example memory=14Gi")
	r.Say("ben", "approve R1")
	r.Edit(manifest, "memory: 12Gi}", "memory: 14Gi}")
	r.Wait(0)
	r.Wait(0)
	r.Request(1, storage.MergedOnly, 1)
}

func TestLiveIsTakenBackAfterARollbackAndGivenAgain(t *testing.T) {
	for name, c := range map[string]struct {
		files []platform.File
		after storage.State
	}{"with a ticket": {nil, storage.Closed}, "with a patch that is not merged": {[]platform.File{{Scope: "*", Path: tools}}, storage.Opened}} {
		t.Run(name, func(t *testing.T) {
			r := rig.New(t)
			for i := range c.files {
				c.files[i].Repository = r.Dir
			}
			r.Desk.Sources[1].Files = c.files
			deploy := func(stage demo.Stage) {
				r.Must(demo.WriteCluster(r.Dir, stage, r.Now))
				r.Wait(time.Minute)
				r.Wait(time.Minute)
			}
			r.Say("ana", twelve)
			r.Say("ben", "approve R1")
			deploy(demo.Deployed)
			deploy(demo.BeforeRaise)
			r.Request(1, c.after, 1)
			r.Has(r.Chat.Text("R1/5"), "R1 is no longer live")
			r.Has(r.Chat.Text("R1"), "R1 was live, but has been rolled back")
			deploy(demo.Deployed)
			r.Request(1, storage.Live, 1)
			r.Has(r.Chat.Text("R1"), "R1 is live")
		})
	}
}

func TestAPatchThatWasWrittenAgainWhileLiveIsStillWithdrawn(t *testing.T) {
	r := asked(t)
	r.Must(demo.WriteCluster(r.Dir, demo.Deployed, r.Now))
	r.Say("ben", "approve R1")
	r.Edit(tools, "memory: 12", "memory: 13")
	r.Wait(0)
	r.Must(demo.WriteCluster(r.Dir, demo.BeforeRaise, r.Now.Add(time.Second)))
	r.Wait(0)
	r.Say("ana", "cancel R1")
	r.Lacks(r.Read("patches/R1.patch"), "---")
}

func TestALaterRequestIsNoRollback(t *testing.T) {
	r := rig.New(t)
	r.Desk.Sources[0].Reader = rig.AsDeployed{Files: r.Desk.Sources[0].Reader}
	for i, caps := range [][2]string{{"400", "100"}, {"100", "120"}} {
		r.Say("ana", "request ml/gpu-1 max="+caps[1])
		r.Say("ben", "approve "+storage.RequestID(i+1).String())
		r.Edit(pools, "maxCapacity: "+caps[0]+"  #", "maxCapacity: "+caps[1]+"  #")
		r.Wait(0)
	}
	r.Request(2, storage.Live, 1)
	r.Request(1, storage.Closed, 1)
	r.Has(r.Chat.Text("R1/5"), "replaced by R2")
}

func TestAPatchPublishesOnlyWhatWasOnTheCard(t *testing.T) {
	r := rig.New(t)
	errors := demo.Errors("ml/cpu-32", "N2_CPUS", 256, 0, 2)
	for i := range errors {
		errors[i].Text = "deploy of an-unshown-project failed: " + errors[i].Text
	}
	r.Send(errors)
	r.Say("ben", "approve R1")
	r.Has(r.Read("patches/R1.patch"), "I1 counted 2 errors")
	r.Lacks(r.Read("patches/R1.patch"), "an-unshown-project")

	r.Say("ana", "request ml/gpu-1 max=100 "+strings.Repeat("very ", 150)+"long, see postgres://app:an-example-password@db.example/x")
	r.Say("ben", "approve R2")
	for _, text := range []string{r.Chat.Text("R2"), r.Read("patches/R2.patch")} {
		r.Has(text, "db.example/x")
		r.Lacks(text, "an-example-password")
	}
}
