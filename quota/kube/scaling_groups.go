package kube

import (
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/quotabot/quotabot/quota"
)

// What the cluster autoscaler says of its node groups.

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
		s = s.failing(said)
	}
	if g.backingOff() {
		s = s.alsoFailing(g.trouble())
	}
	return s
}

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
		} else if count == 1 {
			s = s.alsoFailing(c.lastFailure(g.Name, time.Time{}))
		}
		s.Tried = before.Tried
	case clusterLimit.In(e.Message):
		s = Scaling{State: AtMaximum, OfCluster: true, novel: true}
	case groupLimit.In(e.Message):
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
