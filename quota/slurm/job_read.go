package slurm

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"

	"github.com/quotabot/quotabot/quota"
)

// readJobs lets no job's name or comment, which may have line ends in it, keep the others from being read.
func (c *Cluster) readJobs(text string) error {
	j := &Job{}
	seen := map[JobID]bool{}
	for record := range records(text, "JobId") {
		isWhole := false
		for key, value := range fields(record) {
			if isWhole && !followsComment(key) {
				continue
			}
			isWhole = isWhole || key == "Licenses"
			if !c.readJobField(j, key, value) || !j.read(key, value) {
				c.unreadable(JobsPart, key, value)
			}
		}
		if !isWhole {
			if endsRecord(record) { // it was a part of the last job's comment
				j = &Job{}
			}
			continue
		}
		if seen[j.Number] {
			return fmt.Errorf(`%s has job %.20s twice, so two files are joined or a comment looks like a record; save it again with "quotabot snapshot"`,
				JobsPart, j.Number)
		}
		seen[j.Number] = true
		j.ID = j.Number
		switch {
		case strings.ContainsAny(j.tasks, ",-"):
			j.ID = j.Array + JobID("_["+j.tasks+"]")
		case j.Array != "":
			j.ID = j.Array + JobID("_"+j.tasks)
		}
		if j.Submitted.After(c.AsOf) { // the time of a file that does not say when it was made is only a guess
			c.AsOf = j.Submitted
		}
		c.jobs = append(c.jobs, j)
		if j.Waits() && j.plannedOn != "" && !j.Start.IsZero() && j.priority > 0 {
			c.planned = append(c.planned, j)
		}
		j = &Job{}
	}
	if j.Number != "" {
		return cutOff(JobsPart, "job "+string(j.Number))
	}
	return nil
}

// followsComment tells the only keys that count at the end of a record, where a comment may look like any field.
func followsComment(key string) bool {
	return strings.HasPrefix(key, "TresPer") || strings.HasSuffix(key, "PerTres")
}

// endsRecord reports whether a text has the last lines of a job, and the empty one that follows them.
func endsRecord(text string) bool {
	return strings.HasSuffix(strings.TrimRight(text, "\r"), "\n") && strings.Contains(text, "StdIn=")
}

// readJobField is false for a value that it cannot read.
func (c *Cluster) readJobField(j *Job, key, value string) bool {
	switch key {
	case "JobId":
		j.Number = cmp.Or(j.Number, JobID(value))
	case "ArrayJobId":
		j.Array = JobID(value)
	case "ArrayTaskId":
		j.tasks, _, _ = strings.Cut(value, "%")
	case "ArrayTaskThrottle":
		j.throttle, _ = parseAmount(Jobs, value)
	case "HetJobId":
		j.IsHeterogeneous = true
	case "JobName":
		j.Name = value
	case "UserId":
		name, number := nameAndNumber(value)
		j.User = User(name)
		c.uids[j.User] = number
	case "Priority":
		j.priority, _ = strconv.ParseInt(value, 10, 64)
	case "JobState":
		j.State = cmp.Or(j.State, State(value))
		return j.State.Verdict() != quota.Unknown
	case "Reason":
		j.Reason = strings.ReplaceAll(value, "_", " ")
	case "Dependency":
		j.dependency = value
	case "SubmitTime":
		j.Submitted = c.moment(value)
		return !j.Submitted.IsZero()
	case "EligibleTime":
		j.Eligible = c.moment(value)
	case "StartTime":
		j.Start = c.moment(value)
	case "NodeList":
		j.NodeList = value
	case "SchedNodeList":
		j.plannedOn = value
	}
	return true
}

// read is false for a value that it cannot read.
func (r *Request) read(key, value string) (isRead bool) {
	least, most, _ := strings.Cut(value, "-")
	isRead = true
	switch key {
	case "Account":
		r.Account = quota.Scope(value)
	case "QOS":
		r.QOS = value
	case "Partition":
		r.Partition = value
	case "TimeLimit":
		r.Minutes, isRead = ParseMinutes(value)
		isRead = isRead || value == "Partition_Limit"
	case "TimeMin":
		r.leastMinutes, _ = ParseMinutes(value)
	case "NumNodes":
		r.minNodes, isRead = parseAmount(Nodes, least)
		r.maxNodes, _ = parseAmount(Nodes, most)
	case "NumCPUs":
		r.cores, isRead = parseAmount(quota.CPU, least)
	case "NumTasks":
		r.taskCount, _ = parseAmount("", value)
	case "CPUs/Task":
		r.coresPerTask, _ = parseAmount(quota.CPU, value)
	case "NtasksPerN:B:S:C":
		perNode, _, _ := strings.Cut(value, ":")
		r.tasksPerNode, _ = parseAmount("", perNode)
	case "MinCPUsNode":
		r.coresPerNode, isRead = parseAmount(quota.CPU, value)
	case "MinMemoryNode":
		r.memoryPerNode, isRead = parseAmount(quota.Memory, value)
		r.wantsAllMemory = isRead && r.memoryPerNode == 0
	case "MinMemoryCPU":
		r.memoryPerCore, isRead = parseAmount(quota.Memory, value)
	case "TRES", "ReqTRES":
		r.readTRES(value)
	case "OverSubscribe":
		r.Exclusive = value == "NO"
		r.sharesOnlyWithOwn = value == "USER"
	case "MinTmpDiskNode":
		r.tmpDisk, isRead = parseAmount(quota.Memory, value)
	default:
		r.readText(key, value)
	}
	return isRead
}

func (r *Request) readText(key, value string) {
	switch key {
	case "TresPerNode":
		r.gresPerNode = value
	case "TresPerTask":
		r.gresPerTask = value
	case "TresPerJob":
		r.gresPerJob = value
	case "CpusPerTres", "MemPerTres":
		r.followsGPUs = r.followsGPUs || value != ""
	case "Features":
		r.features = value
	case "ReqNodeList":
		r.required = value
	case "ExcNodeList":
		r.excluded = value
	case "Reservation":
		r.reservation = value
	case "Licenses":
		r.licences = value
	}
}

func (r *Request) readTRES(list string) {
	for item := range strings.SplitSeq(list, ",") {
		name, figure, _ := strings.Cut(item, "=")
		amount, _ := parseAmount(resourceOf(name), figure)
		switch {
		case name == "cpu":
			r.askedCores = amount
		case name == "mem":
			r.memory = amount
		case name == "node" && amount < r.minNodes: // the count of nodes is only Slurm's estimate
			r.maxNodes = 0
		}
	}
}
