package bot_test

import (
	"bytes"
	"context"
	"fmt"
	"image/png"
	"strings"
	"testing"
	"time"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/quotabot/quotabot/commands"
	"github.com/quotabot/quotabot/commands/platform/kubernetes"
	"github.com/quotabot/quotabot/fixtures/kubedump"
	"github.com/quotabot/quotabot/fixtures/rig"
	"github.com/quotabot/quotabot/notify"
	"github.com/quotabot/quotabot/quota"
	"github.com/quotabot/quotabot/storage"
)

// world is one worker of 16 GiB with 6 free, and a namespace "team" that may hold 8.
type world struct {
	*rig.Rig
	cluster *rig.Cluster
	*kubedump.Dump
	filler *corev1.Pod
	quota  *corev1.ResourceQuota
}

func newWorld(t *testing.T) *world {
	t.Helper()
	r := rig.New(t)
	w := &world{Rig: r, cluster: r.GoLive(), Dump: kubedump.New(r.Now)}
	w.Node("a", "8", "16Gi")
	w.filler, w.quota = w.Pod("other", "filler", "a", kubedump.Spec("1", "10Gi")), w.Quota("team", "all", "requests.memory=8Gi")
	w.cluster.Apply(w.Items...)
	return w
}

func (w *world) job(name, memory string, node string) (*batchv1.Job, *corev1.Pod) {
	d := kubedump.New(w.Now)
	job := d.Job("team", name, kubedump.Spec("1", memory))
	pod := d.PodOf(job, node)
	w.cluster.Apply(job, pod)
	return job, pod
}

func (w *world) refused(name string) *batchv1.Job { return w.refusedAt(name, "9Gi") }

func (w *world) refusedAt(name, memory string) *batchv1.Job {
	d := kubedump.New(w.Now)
	job := d.Job("team", name, kubedump.Spec("1", memory))
	w.cluster.Apply(job, d.Event(job, "Job", "FailedCreate", "Error creating: pods \"x\" is forbidden: exceeded quota: all"))
	return job
}

func (w *world) place(pod *corev1.Pod) {
	pod.Spec.NodeName = "a"
	w.cluster.Apply(pod)
}

func (w *world) says(name string, parts ...string) { w.Has(w.Chat.Text(name), parts...) }

func (w *world) answers(line string, parts ...string) { w.Has(w.Say("ana", line), parts...) }

func (w *world) posted(outline string) { w.Has("["+w.Chat.Outline()+"]", "["+outline+"]") }

func TestALongWaitIsOneIncidentUntilTheJobStarts(t *testing.T) {
	w := newWorld(t)
	_, pod := w.job("big-job", "7Gi", "")
	w.Wait(9 * time.Minute)
	w.posted("")
	w.Wait(time.Minute)
	w.says("I1", "I1 in team: big-job is waiting: no worker has the 7 GiB", "since 2026-03-02 09:00 UTC")
	for range 4 { // far past the quiet that resolves an incident of events
		w.Wait(time.Hour)
	}
	w.posted("I1")
	w.answers("status", "team/big-job, waiting for free memory")
	w.cluster.Delete(w.filler)
	w.place(pod)
	w.Wait(time.Second)
	w.says("I1", "I1 is resolved: big-job has started.", "for free memory on a worker")
}

func TestARefusalIsAnIncidentAtOnceAndGivesWayToTheNextWall(t *testing.T) {
	w := newWorld(t)
	job := w.refused("big-job")
	w.Wait(0)
	w.says("I1", "big-job cannot start: it reserves 9 GiB of memory, and its whole quota is 8 GiB", "One more thing")
	for i := range 3 { // each retry names a new pod
		e := w.Event(job, "Job", "FailedCreate", fmt.Sprintf("Error creating: pods \"x%d\" is forbidden: exceeded quota: all", i))
		e.Name += fmt.Sprint(i)
		w.cluster.Apply(e)
		w.Wait(time.Minute)
	}
	w.posted("I1")
	w.quota.Spec.Hard = kubedump.List("requests.memory=12Gi")
	w.cluster.Apply(w.quota, w.PodOf(job, ""))
	w.Wait(10 * time.Second)
	w.posted("I1")
	w.Wait(10 * time.Second)
	w.says("I1", "I1 is closed: big-job still waits, but for something else")
	w.says("I2", "no worker has the 9 GiB")
	w.cluster.Delete(job, w.Items[len(w.Items)-1])
	w.Wait(time.Second)
	w.says("I2", "big-job has been deleted")
}

func TestManyUnlikeJobsOfOneNamespaceShareAnIncident(t *testing.T) {
	w := newWorld(t)
	var jobs []*batchv1.Job
	for i := range 40 {
		name := fmt.Sprintf("job-%c%c", 'a'+i/26, 'a'+i%26) // neither their names nor their sizes are alike
		jobs = append(jobs, w.refusedAt(name, fmt.Sprintf("%dGi", 9+i)))
	}
	for range 10 {
		w.Wait(time.Minute)
	}
	w.posted("I1 I2 I3 I4 I5 I6")
	w.says("I6", "35 more jobs are waiting for quota")
	for _, job := range jobs[1:] {
		w.cluster.Delete(job)
	}
	w.Wait(time.Minute)
	w.says("I6", "none of its 35 jobs waits")
	w.says("I1", "job-aa cannot start")
}

func TestAStaleViewSaysSoAndChangesNothing(t *testing.T) {
	w := newWorld(t)
	job := w.refused("big-job")
	w.Wait(0)
	w.cluster.Lost = "connection refused"
	w.cluster.Delete(job) // as when one kind has been listed again before the rest
	for range 24 {
		w.Now = w.Now.Add(5 * time.Minute)
		w.Has(fmt.Sprint(w.Tick(t.Context())), "no contact with the source")
	}
	w.Must(w.Settle(t.Context()))
	w.Lacks(w.Chat.Text("I1"), "resolved")
	for _, line := range []string{"why filler", "status team", "status cluster", "suggest team memory=2Gi", "suggest team", "request team memory=9Gi --preview"} {
		answer, err := w.Try("ana", line)
		w.Must(err)
		w.Has(answer, "my view of the cluster is stale", "09:00 UTC (connection refused)")
	}
	times, err := storage.Read(t.Context(), w.Desk.Store, func(tx *storage.Tx) ([]time.Time, error) { return tx.SampleTimes("cluster", time.Time{}) })
	if w.Must(err); len(times) != 1 {
		t.Errorf("it sampled a stale view: %v", times)
	}
}

func TestAWaitGoesToItsRouteOrElseItsOwners(t *testing.T) {
	w := newWorld(t)
	source := &w.Desk.Sources[1]
	w.Desk.People = notify.People{"slack:U0ANA": "ana", "matrix:@dana:example.org": "dana"}
	incident := storage.Incident{Topic: storage.Topic{Source: "cluster", Scope: "team"}, WaitingSince: w.Now, Lines: []storage.Line{{Subject: "team/job/x"}}}
	for _, step := range []struct {
		change func()
		want   string
	}{
		{func() {}, "[ops]"},
		{func() { source.Owners = []commands.Owners{{Scope: "*", People: []storage.Person{"ana"}}} }, "[ops]"},
		{func() { source.Owners[0].Scope = "team" }, "[slack:U0ANA]"},
		{func() { source.Owners[0].People = []storage.Person{"ana", "dana"} }, "[slack:U0ANA ops]"},
		{func() { source.Routes = []commands.Route{{Scope: "te*", Alerts: []storage.Destination{"theirs"}}} }, "[theirs]"},
	} {
		step.change()
		w.Has(fmt.Sprint(w.Desk.IncidentDestinations(incident)), step.want)
	}
}

func TestAWatchTellsOfTheStartAndOfAnEndThatIsDeletedAtOnce(t *testing.T) {
	w := newWorld(t)
	job, pod := w.job("small", "2Gi", "")
	w.Refuses("ana", "watch small stop", "not watching")
	w.Refuses("ana", "watch team", "only a job can be watched")
	w.answers("watch small", "small is waiting", "when it starts, and when it ends")
	w.Wait(time.Minute)
	w.posted("")
	w.place(pod)
	w.Wait(time.Second)
	w.Wait(time.Second)
	w.says("watch/1/false", "small has started, on the worker a.")
	kubedump.Kill(pod, "OOMKilled", w.Now)
	kubedump.Finish(job, "BackoffLimitExceeded", w.Now.Add(time.Second))
	w.cluster.Apply(pod, job)
	w.cluster.Delete(job, pod)
	w.Wait(time.Second)
	w.Wait(time.Second)
	w.posted("watch/1/false watch/1/true")
	w.says("watch/1/true", "killed for using more memory than its limit of 2 GiB", "Try `memory: 4Gi`", "would then start")
	w.answers("watch small", "nothing to wait for")
}

func TestAWatchCanBeStoppedAndExpires(t *testing.T) {
	w := newWorld(t)
	_, pod := w.job("small", "2Gi", "")
	w.job("other-job", "1Gi", "a")
	w.answers("watch small")
	w.answers("watch other-job", "when it ends")
	w.answers("watch small stop", "stopped watching")
	w.place(pod)
	w.Wait(7 * 24 * time.Hour)
	w.posted("watch/2/true")
	w.says("watch/2/true", "for 7 days, and now stop")
}

func TestWhyStillAnswersAfterTheJobIsDeleted(t *testing.T) {
	disrupt := func(reason string) func(*world, *batchv1.Job, *corev1.Pod) {
		return func(w *world, job *batchv1.Job, pod *corev1.Pod) {
			pod.Status.Conditions = []corev1.PodCondition{{Type: corev1.DisruptionTarget, Status: corev1.ConditionTrue, Reason: reason}}
			pod.DeletionTimestamp = new(metav1.NewTime(w.Now))
			w.cluster.Apply(pod)
			kubedump.Kill(pod, "Error", w.Now)
			w.cluster.Delete(pod)
			kubedump.Finish(job, "BackoffLimitExceeded", w.Now.Add(time.Second))
		}
	}
	for want, end := range map[string]func(*world, *batchv1.Job, *corev1.Pod){
		"emptied for maintenance":      disrupt("EvictionByEvictionAPI"),
		"higher priority took":         disrupt("PreemptionByScheduler"),
		"its worker went away":         disrupt("DeletionByPodGC"),
		"deleted before it had finish": func(*world, *batchv1.Job, *corev1.Pod) {},
		"ran past its deadline":        func(w *world, job *batchv1.Job, _ *corev1.Pod) { kubedump.Finish(job, "DeadlineExceeded", w.Now) },
		"ran to its end": func(w *world, job *batchv1.Job, pod *corev1.Pod) {
			pod.Status.Phase = corev1.PodSucceeded
			kubedump.Finish(job, "", w.Now)
		},
		"ran short and evicted it": func(w *world, job *batchv1.Job, pod *corev1.Pod) {
			pod.Status.Phase, pod.Status.Reason = corev1.PodFailed, "Evicted"
			kubedump.Finish(job, "BackoffLimitExceeded", w.Now)
		},
		"failed with exit code 137": func(w *world, job *batchv1.Job, pod *corev1.Pod) {
			kubedump.Kill(pod, "Error", w.Now)
			kubedump.Finish(job, "BackoffLimitExceeded", w.Now)
		},
	} {
		t.Run(want, func(t *testing.T) {
			w := newWorld(t)
			job, pod := w.job("nightly", "2Gi", "a")
			end(w, job, pod)
			w.cluster.Apply(job)
			if pod.DeletionTimestamp != nil { // the Job by itself says only that it failed
				w.answers("why nightly", want)
			}
			w.cluster.Delete(job, pod)
			w.Wait(29 * 24 * time.Hour)
			w.answers("why team/nightly", "nightly has ended", want)
			w.Now = w.Now.Add(48 * time.Hour)
			w.Must(w.Desk.Store.Prune(t.Context()))
			w.Refuses("ana", "why nightly", "no job, pool or namespace is named")
		})
	}
}

func TestAfterAKillTheLargerSizeIsOneThatStarts(t *testing.T) {
	for memory, want := range map[string][]string{
		"4Gi": {"Try `memory: 6Gi`", "It would then start"},
		"6Gi": {"Try `memory: 12Gi`", "That alone would not start it", "request team memory=12Gi"},
	} {
		w := newWorld(t)
		job, pod := w.job("hungry", memory, "a")
		kubedump.Kill(pod, "OOMKilled", w.Now)
		w.cluster.Apply(pod)
		w.cluster.Delete(job, pod)
		w.answers("why hungry", want...)
		w.answers("suggest hungry memory=3Gi", "it would not be enough")
	}
}

func TestACronJobRemembersItsLastRun(t *testing.T) {
	w := newWorld(t)
	cron := kubedump.Add(w.Dump, "batch/v1", "CronJob", &batchv1.CronJob{ObjectMeta: w.Meta("team", "nightly")})
	cron.Spec.JobTemplate.Spec.Template.Spec = kubedump.Spec("1", "2Gi")
	w.cluster.Apply(cron)
	w.answers("watch nightly", "next scheduled run")
	w.Wait(time.Minute)
	run := w.Job("team", "nightly-1", kubedump.Spec("1", "2Gi"))
	kubedump.Own(cron, "CronJob", run)
	pod := w.PodOf(run, "a")
	kubedump.Kill(pod, "OOMKilled", w.Now)
	kubedump.Finish(run, "BackoffLimitExceeded", w.Now)
	w.cluster.Apply(run, pod)
	w.cluster.Delete(run, pod)
	w.answers("why nightly", "The last time, it was killed for using more memory", "Try `memory: 4Gi`")
	w.says("watch/1/true", "The run of nightly has ended: it was killed")
}

// past has 3 GiB free at every step.
type past struct{ asked int }

func (p *past) Samples(_ context.Context, from, to time.Time, step time.Duration, present []*quota.Profile, _ []quota.Resource) (samples []quota.Sample, _ error) {
	p.asked++
	fleet := &quota.Fleet{Resources: []quota.Resource{quota.Memory}, Machines: present}
	for at := from; !at.After(to); at = at.Add(step) {
		samples = append(samples, quota.Sample{At: at, Fleet: fleet, Amounts: []quota.Amount{3 * quota.GiB}, UpperBound: true})
	}
	return samples, nil
}

func TestHistoryIsSampledOnScheduleAndItsGapsAreFilled(t *testing.T) {
	w := newWorld(t)
	for range 30 {
		w.Wait(time.Minute)
	}
	w.answers("suggest team memory=5Gi", "I have only 30 minutes of this cluster's history")
	w.Now = w.Now.Add(5 * time.Hour) // the bot is down
	for range 6 {
		w.Wait(5 * time.Minute)
	}
	w.answers("suggest team memory=5Gi", "the 1 hour on record from the last 6 hours", "5 GiB was always free")

	source := &past{}
	w.Desk.Sources[1].Reader.(*kubernetes.Live).Prometheus = source
	w.Must(w.Desk.Fill(t.Context()))
	w.Must(w.Desk.Fill(t.Context()))
	if source.asked != 2 {
		t.Errorf("it asked %d times; want once for each gap", source.asked)
	}
	const warning = "a worker has room now, but one had it only 0.6% of the last 7 days"
	answer := w.Say("ana", "suggest team memory=5Gi")
	w.Has(strings.Split(answer, "\n")[0], "is within your limits, but", warning)
	w.Has(answer, "99% of that history comes from Prometheus", "`memory: 3Gi` had room 100%")
	w.Say("ana", "request team memory=5Gi concurrent=2")
	w.says("R1", "Warning: even with this", warning)

	reply, err := w.Desk.Run(t.Context(), commands.Call{Person: "ana", Words: []string{"suggest", "team", "memory=5Gi"}})
	w.Must(err)
	drawn, err := reply.Message.Drawn()
	w.Must(err)
	_, err = png.Decode(bytes.NewReader(drawn.Image.PNG))
	w.Must(err)
	w.Has(string(drawn.Image.Alt), "mostly peaked at 3 GiB, and the job needs 5 GiB")
}
