package bot_test

import (
	"os"
	"regexp"
	"testing"
	"time"

	"github.com/quotabot/quotabot/commands"
	"github.com/quotabot/quotabot/commands/platform"
	"github.com/quotabot/quotabot/fixtures/kubedump"
	"github.com/quotabot/quotabot/fixtures/rig"
	"github.com/quotabot/quotabot/storage"
)

const visionQueue = `apiVersion: kueue.x-k8s.io/v1beta2
kind: ClusterQueue
metadata: {name: team-vision}
spec:
  resourceGroups:
    - flavors:
        - name: a100
          resources:
            - {name: nvidia.com/gpu, nominalQuota: 4, borrowingLimit: 2}
`

// queues is a cohort in which team-vision owns 4 GPUs, may borrow 2 and uses 5, and team-speech owns 12. ana owns team-vision.
type queues struct {
	*rig.Rig
	cluster *rig.Cluster
}

func newQueues(t *testing.T) queues {
	t.Helper()
	r := rig.New(t)
	q := queues{r, r.GoLive()}
	r.Desk.Sources = r.Desk.Sources[1:]
	r.Desk.Sources[0].Owners = []commands.Owners{{Scope: "team-vision", People: []storage.Person{"ana"}}}
	r.Desk.Sources[0].Files = []platform.File{{Scope: "clusterqueue/*-vision", Repository: r.Dir, Path: "queue-{scope}.yaml"}}
	r.Must(os.WriteFile(r.Path("queue-team-vision.yaml"), []byte(visionQueue), 0o600))
	q.add(func(d *kubedump.Dump) {
		d.GPUNode("worker", "a100", 16)
		d.Flavor("a100")
		d.Queue("team-vision", "research", "a100 nominalQuota=4 borrowingLimit=2")
		d.Queue("team-speech", "research", "a100 nominalQuota=12")
		baseline := d.QueuedJob("team-vision", "baseline", 1, kubedump.GPUSpec(5))
		d.Admit(baseline, "a100")
		d.PodOf(baseline, "worker")
	})
	return q
}

func (q queues) add(build func(*kubedump.Dump)) {
	d := kubedump.New(q.Now)
	build(d)
	q.cluster.Apply(d.Items...)
}

func TestAJobInAQueueGetsAnAlertAndItsPatch(t *testing.T) {
	q := newQueues(t)
	q.add(func(d *kubedump.Dump) { d.Workload(d.QueuedJob("team-vision", "train", 1, kubedump.GPUSpec(3))) })
	q.Wait(11 * time.Minute)
	q.Has(q.Chat.Text("I1"), "train is waiting", "only 1 left within its borrowing limit")
	q.Has(q.Say("ben", "show R1"), "may be borrowed", "team-speech (from 10 to 8) could have up to 2 nvidia.com/gpu less")
	ownersCard := q.Say("ana", "show R1")
	q.Has(ownersCard, "1 other queue could have")
	q.Lacks(ownersCard, "speech")
	q.Say("ben", "approve R1")
	q.Has(q.Request(1, storage.Opened, 1).Revision.Patch.Diff, "+            - {name: nvidia.com/gpu, nominalQuota: 4, borrowingLimit: 4}")

	q.add(func(d *kubedump.Dump) {
		d.Queue("team-vision", "research", "a100 nominalQuota=4 borrowingLimit=4")
		train := d.QueuedJob("team-vision", "train", 1, kubedump.GPUSpec(3))
		d.Admit(train, "a100")
		d.PodOf(train, "worker")
	})
	q.Wait(2 * time.Minute)
	q.Request(1, storage.Live, 1)
	q.Has(q.Chat.Text("I1"), "train has started")
	q.Has(q.Say("ana", "undo R1"), "the queue uses 8 nvidia.com/gpu, and could then have only 6")
}

func TestWhatIsAheadIsNamedOnlyToThoseWhoMaySeeIt(t *testing.T) {
	q := newQueues(t)
	q.add(func(d *kubedump.Dump) {
		d.LocalQueue("team-guest", "gpus", "team-vision")
		d.Workload(d.QueuedJob("team-guest", "hush", 2, kubedump.GPUSpec(2)))
		d.Workload(d.QueuedJob("team-vision", "train", 1, kubedump.GPUSpec(3)))
	})
	q.Has(q.Say("ben", "why train"), "number 2 of 2 in line", "team-guest/hush")
	q.Has(q.Say("ana", "why train"), "The job ahead asks for 4 nvidia.com/gpu")
	for _, line := range []string{"why train details", "status team-vision", "status clusterqueue/team-vision", "status", "request train"} {
		q.Lacks(q.Say("ana", line), "hush", "team-guest", "speech")
	}
	q.Refuses("ana", "request clusterqueue/team-speech gpu=1", "not listed as an owner")
}

func TestAnIdleQueueKeepsWhatItLends(t *testing.T) {
	q := newQueues(t)
	watchFor(t, q.Rig, 4)
	said := q.Say("ben", "idle clusterqueue/team-speech")
	q.Has(said, "a100.nvidia.com/gpu=1")
	card := q.Say("ben", regexp.MustCompile("request clusterqueue/team-speech[^`]*").FindString(said)+" --preview")
	q.Has(card, "team-vision (from 6 to 5)")
}
