package kube

import (
	"cmp"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/quotabot/quotabot/quota"
)

// Record is an ending as it was seen. It outlives the objects, which may be deleted within seconds.
type Record struct {
	ID   string    `json:"id"`   // the same each time that this ending is seen
	Jobs []Ref     `json:"jobs"` // what ended, and then its owners
	Run  string    `json:"run"`  // the uid of the Job or other owner, which tells apart those of one name
	At   time.Time `json:"at"`   // when it ended, or else when that was seen
	End  End       `json:"end"`
	Pod  []byte    `json:"pod,omitempty"` // what was kept of it, as protobuf
}

type recorder struct {
	now     func() time.Time
	records []Record
	// dropped is when each Job last lost a pod that had no node.
	dropped map[string]time.Time
}

// RecordEndings makes Put and Remove note each ending, until TakeRecords fetches it.
func (c *Cluster) RecordEndings(now func() time.Time) {
	c.recorder = &recorder{now: now, dropped: map[string]time.Time{}}
}

// TakeRecords returns the endings since the last call. One may come more than once.
func (c *Cluster) TakeRecords() []Record {
	if c.recorder == nil {
		return nil
	}
	records := c.recorder.records
	c.recorder.records = nil
	for i, r := range records {
		// Each kind arrives by itself, so an owner may have come since.
		top := topmost(r.Jobs)
		records[i].Jobs = slices.Concat(r.Jobs, c.space(string(top.Namespace)).ownersOf(top)[1:])
	}
	return records
}

func (c *Cluster) record(o Object, removed bool) {
	const most = 200_000 // for a reader that never takes them
	if c.recorder == nil || len(c.recorder.records) >= most {
		return
	}
	var r Record
	var ended bool
	p := o.pod
	switch {
	case p != nil && (p.finished || p.troubled || p.deleting || removed):
		r, ended = c.podRecord(p, removed)
	case o.packed != nil && o.packed.kind == Job:
		r, ended = c.jobRecord(o, removed)
	case o.packed != nil && removed:
		r, ended = c.ownerRecord(o)
	}
	if !ended {
		return
	}
	now := c.recorder.now().UTC().Truncate(time.Second)
	isDeleted := removed || p != nil && p.deleting
	if r.End.At.IsZero() && isDeleted {
		r.End.At = now
	}
	r.At = cmp.Or(r.End.At, now)
	c.recorder.records = append(c.recorder.records, r)
}

// recordLoss notes a Job that went unseen, so that an earlier one of its name is not taken for it.
func (c *Cluster) recordLoss(ref Ref) {
	if c.recorder == nil || ref.Kind != Job {
		return
	}
	job := jobs.get(c, string(ref.Namespace), ref.Name)
	if jobCondition(job) != nil {
		return
	}
	c.recorder.records = append(c.recorder.records, Record{
		ID:   string(job.UID),
		Run:  string(job.UID),
		Jobs: c.space(job.Namespace).ownersOf(ref),
		At:   c.recorder.now().UTC().Truncate(time.Second),
	})
}

// podRecord has the pod's uid as its id, so the first ending counts: a pod that is deleted goes on to fail.
func (c *Cluster) podRecord(p *pod, removed bool) (Record, bool) {
	whole := p.unpack()
	r := Record{ID: string(whole.UID), Run: string(whole.UID), Jobs: c.space(p.namespace).ownersOfPod(p)}
	owner := metav1.GetControllerOf(whole)
	if owner != nil {
		r.Run = string(owner.UID)
	}
	end := endOf(whole)
	if p.node == "" && p.ownerKind == Job {
		const most = 10_000
		if len(c.recorder.dropped) >= most {
			clear(c.recorder.dropped)
		}
		c.recorder.dropped[r.Run] = c.recorder.now()
	}
	if !p.finished && !p.deleting && !removed {
		// It was killed and has been started again, or its eviction may yet be called off.
		r.ID += "/restarted"
		end = outOfMemory(whole)
		if end == nil {
			return r, false
		}
	}
	// An owner replaces its pods all the time, and a Job says itself when it is done.
	wasDeleted := end.How == quota.Deleted || end.How == quota.Failed && p.deleting
	routine := end.How == quota.Completed || wasDeleted
	if routine && len(r.Jobs) > 1 {
		return r, false
	}
	r.End = *end
	r.Pod, _ = whole.Marshal()
	return r, true
}

func (c *Cluster) jobRecord(o Object, removed bool) (Record, bool) {
	job := jobs.unpack(o.packed)
	r := Record{ID: string(job.UID), Run: string(job.UID), End: End{How: quota.Deleted}}
	r.Jobs = c.space(o.namespace).ownersOf(Ref{Job, quota.Scope(o.namespace), job.Name})
	condition := jobCondition(job)
	if condition == nil && !removed {
		return r, false
	}
	if condition != nil {
		r.End = *endOfJob(condition, nil)
	}
	if r.End.How == quota.TimedOut {
		// The controller deletes the pods at about the time when it gives up.
		s := c.editSpace(o.namespace)
		s.settle() // for its index
		justLostWaitingPod := c.recorder.now().Sub(c.recorder.dropped[r.Run]) < time.Minute
		r.End.Waiting = c.jobWorkload(job).ending.Waiting || justLostWaitingPod
	}
	pod, _ := c.admit(o.namespace, &job.Spec.Template)
	r.Pod, _ = pod.Marshal()
	return r, true
}

// ownerRecord is for the deletion of what never ends by itself.
func (c *Cluster) ownerRecord(o Object) (Record, bool) {
	var owner metav1.Object
	var template *corev1.PodTemplateSpec
	switch o.packed.kind {
	case CronJob:
		cron := cronJobs.unpack(o.packed)
		owner = cron
		template = &cron.Spec.JobTemplate.Spec.Template
	case Deployment:
		d := deployments.unpack(o.packed)
		owner = d
		template = &d.Spec.Template
	case StatefulSet:
		set := statefulSets.unpack(o.packed)
		owner = set
		template = &set.Spec.Template
	default:
		return Record{}, false
	}
	r := Record{ID: string(owner.GetUID()), Run: string(owner.GetUID()), End: End{How: quota.Deleted}}
	r.Jobs = []Ref{{o.packed.kind, quota.Scope(o.namespace), owner.GetName()}}
	pod, _ := c.admit(o.namespace, template)
	r.Pod, _ = pod.Marshal()
	return r, true
}

// records are one job's, the latest first.
type records []Record

// mostInformative picks the record that says most of how a run ended. A Job knows its deadline, but says only "failed" of a
// kill or a drain. One that did not fail has outlived whatever befell its pods.
func (rs records) mostInformative(run string) (best Record, found bool) {
	rank := func(r Record) int {
		byPod := r.Jobs[0].Kind == Pod
		switch {
		case r.End.How == "":
			return 0
		case !byPod && r.End.How != quota.Failed:
			return 3
		case byPod && r.End.How != quota.Deleted:
			return 2
		default:
			return 1
		}
	}
	for _, r := range rs {
		if r.Run == run && (!found || rank(r) > rank(best)) {
			best = r
			found = true
		}
	}
	return best, found
}

// final reports whether the job's own end is on record, and not only what befell its pods or runs before that.
func (rs records) final(job Ref) bool {
	return slices.ContainsFunc(rs, func(r Record) bool { return r.Run == rs[0].Run && r.Jobs[0] == job && r.End.How != "" })
}

// latest is how the last run ended. It is nil if that is not known.
func (rs records) latest() *Record {
	if len(rs) == 0 {
		return nil
	}
	r, _ := rs.mostInformative(rs[0].Run)
	if r.End.How != "" {
		return &r
	}
	return nil
}

// largestKill leaves out the kills that came before a run which went well.
func (rs records) largestKill(largest *End) *End {
	for _, r := range rs {
		if r.End.How == quota.Completed {
			break
		}
		if r.End.Limit > 0 && (largest == nil || r.End.Limit > largest.Limit) {
			largest = &r.End
		}
	}
	return largest
}

// asWorkload is a deleted job, as it would be if it were made again. It is false if none of its pods is on record.
func (rs records) asWorkload(ref Ref) (workload, bool) {
	last := rs.latest()
	if last == nil || last.Pod == nil {
		return workload{}, false
	}
	pod := &corev1.Pod{}
	if err := pod.Unmarshal(last.Pod); err != nil {
		return workload{}, false
	}
	pod.Spec.NodeName = ""
	template := &corev1.PodTemplateSpec{ObjectMeta: metav1.ObjectMeta{Labels: pod.Labels}, Spec: pod.Spec}
	w := workload{ref: ref, template: template, wanted: 1, ending: &last.End}
	if ref.Kind == Job || ref.Kind == CronJob {
		w.charges = quota.Amounts{jobCount: 1}
	}
	return w, true
}

// addRecords adds what the records know of a job whose pods may have been deleted.
func (s *situation) addRecords(d *Diagnosis, rs records) {
	if s.ref.Kind != Job && s.ref.Kind != Pod && !d.Deleted { // then a deletion of it was an earlier one's of its name
		rs = slices.DeleteFunc(slices.Clone(rs), func(r Record) bool { return r.Jobs[0] == s.ref })
	}
	last := rs.latest()
	switch {
	case last == nil || s.state == Placed:
		return
	case s.ending != nil && s.ending.How == quota.Completed:
		return
	case s.ending != nil && s.ending.How == quota.Failed:
		r, found := rs.mostInformative(s.run)
		if found && r.Jobs[0].Kind == Pod {
			d.End = &r.End
		}
	case s.ending != nil && s.ending.How == quota.TimedOut:
		r, found := rs.mostInformative(s.run)
		if found && r.End.Waiting {
			d.End = &r.End
		}
	case s.state == NextRun && (d.End == nil || d.End.At.Before(last.At)):
		d.End = &last.End
	case s.state != Over && d.End == nil && last.Run == s.run:
		d.End = &last.End
	}
	d.Killed = rs.largestKill(d.Killed)
}
