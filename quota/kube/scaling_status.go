package kube

import (
	"regexp"
	"slices"
	"strconv"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/yaml"

	"github.com/quotabot/quotabot/quota/patch"
)

// The cluster autoscaler writes its status to a ConfigMap, and its failures as events about that. Its flags can give the
// ConfigMap any namespace and any name.

const autoscalerStatusName = "cluster-autoscaler-status"

type groupStatus struct {
	Groups nodeGroups `json:"nodeGroups"`
	at     time.Time
}

var (
	statusMark = regexp.MustCompile(`(?m)^(?:autoscalerStatus: |Cluster-autoscaler status at )`)
	statusTime = regexp.MustCompile(`(?m)^(?:time: ["']?|Cluster-autoscaler status at )(\d{4}-\d\d-\d\d \d\d:\d\d:\d\d)(?:\.\d+)? ([+-]\d{4})`)
	// Up to 1.29 the status is text, and has no reason for a failure.
	groupInText = regexp.MustCompile(`(?s)Name:\s+(\S+)\s+Health:[^\n]*? registered=(\d+)[^\n]*cloudProviderTarget=(\d+) \(minSize=\d+, maxSize=(\d+)\).*?ScaleUp:\s+(\w+)`)
)

// isAutoscalerStatus takes a ConfigMap as protobuf. No other is kept, since it may hold anything.
func isAutoscalerStatus(data []byte) bool {
	var config corev1.ConfigMap
	if config.Unmarshal(data) != nil || config.Data["status"] == "" {
		return false
	}
	return config.Name == autoscalerStatusName || statusMark.MatchString(config.Data["status"])
}

func readGroupStatus(text string) (status groupStatus) {
	err := patch.CheckAliases([]byte(text))
	if err == nil {
		err = yaml.Unmarshal([]byte(text), &status)
	}
	if err != nil {
		status.Groups = nil
	}
	for _, m := range groupInText.FindAllStringSubmatch(text, -1) {
		g := nodeGroup{Name: m[1]}
		g.Health.Counts.Registered.Total, _ = strconv.Atoi(m[2])
		g.Health.Target, _ = strconv.Atoi(m[3])
		g.Health.Max, _ = strconv.Atoi(m[4])
		g.ScaleUp.Status = m[5]
		status.Groups = append(status.Groups, g)
	}
	m := statusTime.FindStringSubmatch(text)
	if m != nil {
		status.at, _ = time.Parse(time.DateTime+" -0700", m[1]+" "+m[2])
	}
	return status
}

func (s *space) readGroupStatuses() (statuses []groupStatus) {
	for _, config := range autoscalerStatus.unpackAll(s.objects[autoscalerStatus.kind]) {
		statuses = append(statuses, readGroupStatus(config.Data["status"]))
	}
	return statuses
}

// isScaleUpFailure reports whether an event is one on an autoscaler's status, about a group that did not grow.
func isScaleUpFailure(about Kind, reason string) bool {
	return about == autoscalerStatus.kind && (reason == "ScaleUpFailed" || reason == "FailedToScaleUpGroup")
}

func (s *space) readScaleUpFailures() (failures []*corev1.Event) {
	for _, p := range s.objects[Event] {
		if isScaleUpFailure(Kind(aboutKindPath.In(p.body)), string(reasonPath.In(p.body))) {
			failures = append(failures, events.unpack(p))
		}
	}
	return failures
}

// runningGroups leaves out the status of an autoscaler that has stopped. One that runs writes it every few seconds.
func (s *space) runningGroups(now time.Time) (groups nodeGroups) {
	const oldest = 15 * time.Minute
	if len(s.objects[autoscalerStatus.kind]) == 0 {
		return nil
	}
	for _, status := range s.statuses() {
		if now.Sub(status.at) <= oldest {
			groups = append(groups, status.Groups...)
		}
	}
	return groups
}

// autoscalerSpaces lists where an autoscaler runs. One in kube-system beats all others, since no tenant can have written its status.
func (c *Cluster) autoscalerSpaces() []*space {
	if c.counts[autoscalerStatus.kind] == 0 {
		return nil
	}
	system := c.space(metav1.NamespaceSystem)
	if len(system.runningGroups(c.AsOf)) > 0 {
		return []*space{system}
	}
	return slices.DeleteFunc(slices.Clone(c.spaces), func(s *space) bool { return len(s.runningGroups(c.AsOf)) == 0 })
}

func (c *Cluster) nodeGroups() (groups nodeGroups) {
	for _, s := range c.autoscalerSpaces() {
		groups = append(groups, s.runningGroups(c.AsOf)...)
	}
	return groups
}

// lastFailure is the latest event about a group that did not grow. Without a status, it may be in any namespace.
func (c *Cluster) lastFailure(group string, since time.Time) (said string) {
	spaces := c.autoscalerSpaces()
	if len(spaces) == 0 {
		spaces = c.spaces
	}
	about := regexp.MustCompile(`group ` + regexp.QuoteMeta(group) + `[\s:]`)
	for _, s := range spaces {
		for _, e := range s.scaleUpFailures() {
			if !eventTime(e).Before(since) && about.MatchString(e.Message) {
				said = e.Message
				since = eventTime(e)
			}
		}
	}
	return said
}
