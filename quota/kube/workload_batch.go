package kube

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"

	"github.com/quotabot/quotabot/quota"
)

var endingConditions = []batchv1.JobConditionType{batchv1.JobComplete, batchv1.JobSuccessCriteriaMet, batchv1.JobFailed, batchv1.JobFailureTarget}

// jobCondition is nil unless the Job has ended.
func jobCondition(job *batchv1.Job) *batchv1.JobCondition {
	for i, condition := range job.Status.Conditions {
		if condition.Status == corev1.ConditionTrue && slices.Contains(endingConditions, condition.Type) {
			return &job.Status.Conditions[i]
		}
	}
	return nil
}

func (c *Cluster) jobWorkload(job *batchv1.Job) workload {
	w := workload{
		template: &job.Spec.Template,
		pods:     c.podsOf(Job, job),
		wanted:   orOne(job.Spec.Parallelism),
		refusal:  c.refusal(Job, job),
		run:      string(job.UID),
	}
	if job.Spec.Completions != nil {
		w.wanted = min(w.wanted, int(*job.Spec.Completions-job.Status.Succeeded)-countIndexes(job.Status.FailedIndexes))
	} else if job.Status.Succeeded > 0 {
		w.wanted = 0
	}
	ref := Ref{Job, quota.Scope(job.Namespace), job.Name}
	w.created = job.CreationTimestamp.Time
	w.queue = queueOf(job)
	w.doubt = jobDoubt(ref, job)
	w.unseen = job.Status.Active > 0 && len(w.pods) == 0
	condition := jobCondition(job)
	switch {
	case condition != nil:
		w.ending = endOfJob(condition, w.pods)
		if w.ending.How == quota.TimedOut && w.refusal != "" {
			w.ending.Waiting = true
		}
	case job.Spec.Suspend != nil && *job.Spec.Suspend:
		w.hold = Suspended
		w.held = c.suspension(ref, job)
	case orOne(job.Spec.Parallelism) == 0:
		w.hold = ScaledToZero
	case w.wanted <= 0 && len(w.active()) == 0:
		w.ending = &End{How: quota.Completed}
	}
	return w
}

// jobDoubt is nil unless the Job has a controller or a condition that is not known.
func jobDoubt(ref Ref, job *batchv1.Job) *Doubt {
	for _, condition := range job.Status.Conditions {
		known := condition.Type == batchv1.JobSuspended || slices.Contains(endingConditions, condition.Type)
		if !known && (condition.Status == corev1.ConditionTrue || isBadNews(string(condition.Type), string(condition.Status))) {
			return &Doubt{Kind: OddCondition, About: ref, Name: string(condition.Type), Said: cmp.Or(condition.Message, condition.Reason)}
		}
	}
	by := job.Spec.ManagedBy
	if by != nil && *by != batchv1.JobControllerName {
		return &Doubt{Kind: OtherController, About: ref, Name: *by}
	}
	return nil
}

// countIndexes counts a list such as "1,3-5".
func countIndexes(list *string) (n int) {
	if list == nil {
		return 0
	}
	for part := range strings.FieldsFuncSeq(*list, func(r rune) bool { return r == ',' }) {
		from, to, _ := strings.Cut(part, "-")
		first, _ := strconv.Atoi(from)
		last, _ := strconv.Atoi(to)
		n += max(last-first, 0) + 1
	}
	return n
}

// podsAtFirst is how many pods a new Job starts with.
func podsAtFirst(spec batchv1.JobSpec) int {
	count := orOne(spec.Parallelism)
	if spec.Completions != nil {
		count = min(count, int(*spec.Completions))
	}
	return max(count, 1)
}

// cronWorkload is the oldest run whose pod waits, which may be holding back the others. Failing that it is one that
// has no pod, one that runs, or the next.
func (c *Cluster) cronWorkload(cron *batchv1.CronJob) workload {
	runs := oldestFirst(jobs.of(c, cron.Namespace, cron.Name), func(j *batchv1.Job) bool { return ownedBy(j, CronJob, cron) })
	w := workload{
		template: &cron.Spec.JobTemplate.Spec.Template,
		wanted:   podsAtFirst(cron.Spec.JobTemplate.Spec),
		nextRun:  true,
		unseen:   len(cron.Status.Active) > 0 && len(runs) == 0,
		refusal:  c.refusal(CronJob, cron),
		charges:  quota.Amounts{jobCount: 1},
		queue:    cmp.Or(queueOf(&cron.Spec.JobTemplate), queueOf(cron)),
	}
	var waiting, refused, placed []workload
	for _, job := range runs {
		run := c.jobWorkload(job)
		run.ref = Ref{Job, quota.Scope(job.Namespace), job.Name}
		run.runName = job.Name
		run.latest = w.template
		active := run.active()
		switch {
		case run.ending != nil:
			w.pods = run.pods
		case slices.ContainsFunc(active, unplaced):
			waiting = append(waiting, run)
		case len(active) < run.wanted:
			refused = append(refused, run)
		default:
			placed = append(placed, run)
		}
	}
	unfinished := slices.Concat(waiting, refused, placed)
	if len(unfinished) > 0 {
		run := unfinished[0]
		stuckRuns := len(waiting) + len(refused)
		for _, other := range unfinished[1:max(stuckRuns, 1)] {
			run.otherRuns = append(run.otherRuns, other.ref)
			run.otherPods = append(run.otherPods, slices.DeleteFunc(other.active(), func(p *corev1.Pod) bool { return !unplaced(p) })...)
		}
		return run
	}
	if cron.Spec.Suspend != nil && *cron.Spec.Suspend {
		w.hold = Suspended
	}
	return w
}
