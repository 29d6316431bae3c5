package kube

import (
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/yaml"

	"github.com/quotabot/quotabot/quota"
	"github.com/quotabot/quotabot/quota/patch"
)

// What the cluster autoscaler says of its node groups.

const autoscalerStatusName = "cluster-autoscaler-status"

type nodeGroup struct {
	Name   string `json:"name"`
	Health struct {
		Target int `json:"cloudProviderTarget"`
		Max    int `json:"maxSize"`
		Counts struct {
			Registered struct {
				Total int `json:"total"`
			} `json:"registered"`
		} `json:"nodeCounts"`
	} `json:"health"`
	ScaleUp struct {
		Status  string `json:"status"`
		Backoff struct {
			Code    string `json:"errorCode"`
			Message string `json:"errorMessage"`
		} `json:"backoffInfo"`
	} `json:"scaleUp"`
}

func (g nodeGroup) empty() bool      { return g.Health.Counts.Registered.Total == 0 }
func (g nodeGroup) full() bool       { return g.Health.Target >= g.Health.Max }
func (g nodeGroup) backingOff() bool { return g.ScaleUp.Status == "Backoff" }

func (g nodeGroup) trouble() string {
	return strings.Trim(g.ScaleUp.Backoff.Code+": "+g.ScaleUp.Backoff.Message, ": ")
}

// scaling names the group. On Google its name is a URL.
func (g nodeGroup) scaling(state ScalingState) Scaling {
	return Scaling{State: state, Pool: path.Base(g.Name), Max: quota.Amount(g.Health.Max), novel: g.empty()}
}

// nodeGroups are nil where the status cannot be read.
type nodeGroups []nodeGroup

type groupStatus struct {
	Groups nodeGroups `json:"nodeGroups"`
	at     time.Time
}

var (
	statusTime = regexp.MustCompile(`(?m)^(?:time: ["']?|Cluster-autoscaler status at )(\d{4}-\d\d-\d\d \d\d:\d\d:\d\d)(?:\.\d+)? ([+-]\d{4})`)
	// Up to 1.29 the status is text, and has no reason for a failure.
	groupInText = regexp.MustCompile(`(?s)Name:\s+(\S+)\s+Health:[^\n]*? registered=(\d+)[^\n]*cloudProviderTarget=(\d+) \(minSize=\d+, maxSize=(\d+)\).*?ScaleUp:\s+(\w+)`)
)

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

func (s *space) readGroupStatus() groupStatus {
	config := autoscalerStatus.unpack(s.objects[autoscalerStatus.kind].get(autoscalerStatusName))
	if config != nil {
		return readGroupStatus(config.Data["status"])
	}
	return groupStatus{}
}

// nodeGroups leaves out the status of an autoscaler that has stopped. One that runs writes it every few seconds.
func (c *Cluster) nodeGroups() nodeGroups {
	const oldest = 15 * time.Minute
	s := c.spaces.get(metav1.NamespaceSystem)
	if s != nil && c.AsOf.Sub(s.groups().at) <= oldest {
		return s.groups().Groups
	}
	return nil
}

// pick finds a group of some sort, an empty one before any other, and says how many there are.
func (gs nodeGroups) pick(wanted func(nodeGroup) bool) (picked nodeGroup, count int) {
	for _, g := range gs {
		if !wanted(g) {
			continue
		}
		count++
		if count == 1 || g.empty() && !picked.empty() {
			picked = g
		}
	}
	return picked, count
}

// scaling names a pool only if it is the only one of its sort.
func (gs nodeGroups) scaling(state ScalingState, wanted func(nodeGroup) bool) (Scaling, bool) {
	g, count := gs.pick(wanted)
	s := g.scaling(state)
	if state == Failing {
		s = s.failing(g.trouble())
	}
	if count != 1 {
		s.Pool = ""
		s.Max = 0
	}
	return s, count > 0
}

// outlook is for a pod that the autoscaler has not spoken of.
func (gs nodeGroups) outlook() Scaling {
	s, found := gs.scaling(MayGrow, func(g nodeGroup) bool { return !g.full() && !g.backingOff() })
	if found {
		// An empty pool that is backing off may be the one that suits the job.
		s.novel = s.novel || slices.ContainsFunc(gs, func(g nodeGroup) bool { return g.backingOff() && g.empty() })
		return s
	}
	s, found = gs.scaling(Failing, nodeGroup.backingOff)
	if found {
		return s
	}
	s, found = gs.scaling(AtMaximum, nodeGroup.full)
	if found {
		return s
	}
	return Scaling{}
}

var triggeredGroup = regexp.MustCompile(`\{(\S+) \d+->\d+ \(max: (\d+)\)\}`)

// triggered looks for news of the group since it was asked to grow.
func (c *Cluster) triggered(e *corev1.Event, groups nodeGroups) Scaling {
	s := Scaling{State: Coming, Tried: true}
	m := triggeredGroup.FindStringSubmatch(e.Message)
	if m == nil {
		return s
	}
	most, _ := strconv.Atoi(m[2])
	s.Pool = path.Base(m[1])
	s.Max = quota.Amount(most)
	g, _ := groups.pick(func(g nodeGroup) bool { return g.Name == m[1] })
	said := c.lastFailure(m[1], eventTime(e))
	if said != "" {
		return s.failing(said)
	}
	if g.backingOff() {
		return s.failing(g.trouble())
	}
	return s
}

// lastFailure is the latest event, on the autoscaler's own status, about a group that did not grow.
func (c *Cluster) lastFailure(group string, since time.Time) (said string) {
	about := regexp.MustCompile(`group ` + regexp.QuoteMeta(group) + `[\s:]`)
	for _, e := range c.eventsOf(autoscalerStatus.kind, &metav1.ObjectMeta{Namespace: metav1.NamespaceSystem, Name: autoscalerStatusName}) {
		if !eventTime(e).Before(since) && about.MatchString(e.Message) {
			said = e.Message
		}
	}
	return said
}

var clusterLimit = regexp.MustCompile(`max cluster [\w ,./-]+? limit reached|max total nodes in cluster reached`)

// notTriggered reads a list such as "1 max node group size reached, 2 Insufficient memory", which counts groups.
func (c *Cluster) notTriggered(before Scaling, e *corev1.Event, groups nodeGroups) Scaling {
	s := Scaling{State: CannotServe}
	backoff := strings.Contains(e.Message, "in backoff after failed scale-up")
	switch {
	case backoff && before.failed() && before.Tried:
		return before
	case backoff:
		var known bool
		s, known = groups.scaling(Failing, nodeGroup.backingOff)
		if !known {
			s = Scaling{State: Failing, novel: true}
		}
		g, count := groups.pick(nodeGroup.backingOff)
		if count == 1 && s.Said == "" {
			s = s.failing(c.lastFailure(g.Name, time.Time{}))
		}
		s.Tried = before.Tried
	case clusterLimit.MatchString(e.Message):
		s = Scaling{State: AtMaximum, novel: true}
	case strings.Contains(e.Message, "max node group size reached"), strings.Contains(e.Message, "max limit reached"):
		var known bool
		s, known = groups.scaling(AtMaximum, nodeGroup.full)
		if !known {
			s = Scaling{State: AtMaximum}
		}
		s.Tried = before.Tried
	case strings.Contains(e.Message, "not ready for scale-up"):
		s = Scaling{State: Failing, novel: true}
	}
	if s.Said == "" {
		s.Said = e.Message
	}
	return s
}
