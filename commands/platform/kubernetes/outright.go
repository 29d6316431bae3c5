package kubernetes

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/quotabot/quotabot/commands/platform"
	"github.com/quotabot/quotabot/notify/prose"
	"github.com/quotabot/quotabot/quota"
	"github.com/quotabot/quotabot/quota/input"
	"github.com/quotabot/quotabot/quota/kube"
	"github.com/quotabot/quotabot/storage"
)

// The limits that a request names outright, which go up or down to the value given.

// outright holds those values.
type outright struct {
	lines, caps quota.Amounts
	total       quota.Amount // 0 if it was not given
	quota       string       // the one ResourceQuota that is meant, if it was named
}

var zero = regexp.MustCompile(`^0+ ?(?i:[kmgt]i?b?)?$`)

// outrightIn reads the settings. A quota's line may be 0, which allows nothing.
func (j job) outrightIn(s platform.Settings) (outright, error) {
	keys := j.lines()
	isZero := func(a storage.Argument) bool { return keys[a.Key] != "" && zero.MatchString(a.Value) }
	lines, linesErr := slices.DeleteFunc(slices.Clone(s), isZero).Amounts(keys)
	caps, capsErr := s.Amounts(j.caps())
	total, totalErr := s.Amount(totalKey, quota.Bytes)
	if err := errors.Join(linesErr, capsErr, totalErr); err != nil {
		return outright{}, err
	}
	for _, setting := range s {
		if isZero(setting) {
			lines[keys[setting.Key]] = 0
		}
	}
	name, _ := s.Get(quotaKey)
	return outright{lines: lines, caps: caps, total: total, quota: name}, nil
}

// quotaLines lists the lines of the namespace's quotas, or of the one that is named.
func (j job) quotaLines(name string) ([]kube.QuotaUse, error) {
	all := j.cluster.NamespaceStatus(j.ref.Namespace).Quotas
	if name == "" {
		return all, nil
	}
	names := quotaNames(all)
	if !slices.Contains(names, name) {
		return nil, fmt.Errorf("%s has no ResourceQuota named %q; %s", j.ref.Namespace, name, input.Hint(name, names, `"status" lists those that it has`))
	}
	return slices.DeleteFunc(all, func(q kube.QuotaUse) bool { return q.Quota != name }), nil
}

func quotaNames(lines []kube.QuotaUse) []string {
	var names []string
	for _, q := range lines {
		names = append(names, q.Quota)
	}
	return slices.Compact(names)
}

// outrightChanges sets each limit that was named.
func (j job) outrightChanges(d kube.Diagnosis, o outright) ([]quota.Change, error) {
	present, err := j.quotaLines(o.quota)
	if err != nil {
		return nil, err
	}
	if o.total > 0 {
		for _, r := range j.totalLines(d, present, o.total) {
			if _, isGiven := o.lines[r]; !isGiven {
				o.lines[r] = o.total
			}
		}
	}
	var changes []quota.Change
	for _, r := range o.lines.Resources() {
		more, err := j.setLine(present, r, o.lines[r])
		if err != nil {
			return nil, err
		}
		changes = append(changes, more...)
	}
	for _, r := range o.caps.Resources() {
		more, err := j.setCap(r, o.caps[r])
		if err != nil {
			return nil, err
		}
		changes = append(changes, more...)
	}
	if d.Toolforge {
		return changes, checkForToolforge(changes)
	}
	return changes, nil
}

// totalLines names the lines that "total" sets. Below the highest line on memory it lowers those that are above it, and
// otherwise it raises those that are below. On Toolforge the other one follows.
func (j job) totalLines(d kube.Diagnosis, present []kube.QuotaUse, total quota.Amount) []quota.Resource {
	limits := quota.Amounts{}
	for _, q := range present {
		if q.Resource.Base() == quota.Memory {
			limits[canonical(q.Resource)] = j.tightest(linesOn(present, q.Resource)).Limit
		}
	}
	if len(limits) == 0 {
		return j.firstLines(quota.Memory)
	}
	if _, has := limits["limits.memory"]; has && d.Toolforge {
		return []quota.Resource{"limits.memory"}
	}
	above := slices.DeleteFunc(limits.Resources(), func(r quota.Resource) bool { return limits[r] <= total })
	rest := slices.DeleteFunc(limits.Resources(), func(r quota.Resource) bool { return limits[r] > total })
	makesRoom := len(d.Stated) > 0 && len(rest) > 0 // beside a job's size, a total is meant to let that job in
	if len(above) == 0 || makesRoom {
		return rest
	}
	return above
}

// canonical gives the longer of the two names that Kubernetes has for a line, as requests.cpu for cpu.
func canonical(r quota.Resource) quota.Resource {
	if r == quota.Memory || r == quota.CPU || r == "ephemeral-storage" {
		return "requests." + r
	}
	return r
}

func linesOn(present []kube.QuotaUse, r quota.Resource) []kube.QuotaUse {
	return slices.DeleteFunc(slices.Clone(present), func(q kube.QuotaUse) bool { return canonical(q.Resource) != canonical(r) })
}

// tightest is the lowest of the lines that count every pod, or of all if there is no such line.
func (j job) tightest(lines []kube.QuotaUse) kube.QuotaUse {
	general := slices.DeleteFunc(slices.Clone(lines), j.isScoped)
	if len(general) > 0 {
		lines = general
	}
	return slices.MinFunc(lines, func(a, b kube.QuotaUse) int { return cmp.Compare(a.Limit, b.Limit) })
}

func (j job) isScoped(q kube.QuotaUse) bool { return j.cluster.IsScoped(j.ref.Namespace, q.Quota) }

// setLine gives the namespace a limit. Where several quotas have the line, a raise lifts all that are too low, and a
// lowering needs only the tightest.
func (j job) setLine(present []kube.QuotaUse, r quota.Resource, value quota.Amount) ([]quota.Change, error) {
	lines := linesOn(present, r)
	if len(lines) == 0 {
		return j.firstLimit(present, r, value)
	}
	tightest := j.tightest(lines)
	changed := slices.DeleteFunc(slices.Clone(lines), func(q kube.QuotaUse) bool { return q.Limit >= value })
	isAboveSome := len(changed) > 0
	if value < tightest.Limit {
		changed = []kube.QuotaUse{tightest}
		if isAboveSome || j.isScoped(tightest) && len(lines) > 1 {
			return nil, fmt.Errorf("%s has several quotas on %s, which count different pods; say which one you mean with quota=%s",
				j.ref.Namespace, r, strings.Join(quotaNames(lines), " or quota="))
		}
	}
	var changes []quota.Change
	for _, q := range changed {
		changes = append(changes, quota.Change{Kind: quota.TotalQuota, Scope: j.ref.Namespace, Name: q.Quota, Resource: q.Resource, Old: q.Limit, New: value})
	}
	return changes, nil
}

// setCap sets the most for one container, likewise.
func (j job) setCap(r quota.Resource, value quota.Amount) ([]quota.Change, error) {
	caps := j.cluster.Caps(j.ref.Namespace, r)
	if len(caps) == 0 {
		return nil, fmt.Errorf("there is no LimitRange of %s with a max for %s, and I do not add one; \"status %s\" lists its limits", j.ref.Namespace, r, j.ref.Namespace)
	}
	tightest := slices.MinFunc(caps, func(a, b kube.Cap) int { return cmp.Compare(a.Max, b.Max) })
	var changes []quota.Change
	for _, c := range caps {
		if least := max(c.Min, c.Default); value < least {
			return nil, fmt.Errorf("the LimitRange %s has a %s of %s for %s, and its max may not be below that; ask for that much or more",
				c.LimitRange, prose.Either(c.Default > c.Min, "default", "min"), r.Unit().Literal(least), r)
		}
		if c.Max < value || c == tightest && value < c.Max {
			changes = append(changes, quota.Change{
				Kind: quota.JobCap, Scope: j.ref.Namespace, Name: c.LimitRange, Rule: kube.ContainerMax, Resource: r, Old: c.Max, New: value,
			})
		}
	}
	return changes, nil
}

// checkForToolforge refuses lowerings that its file cannot hold, where one whole number sets both lines of a resource.
func checkForToolforge(changes []quota.Change) error {
	for _, c := range changes {
		if !c.Lowers() || c.Old == quota.NoLimit {
			continue
		}
		step := c.Resource.Unit().Whole()
		if c.Resource == "requests.memory" {
			step /= 2
		}
		if c.New == 0 || c.New%step != 0 {
			return fmt.Errorf("a tool's limits are whole numbers above zero; for %s, write %s", limitKey(c), c.Resource.Unit().Literal(max(c.New, 1).RoundUp(step)))
		}
		for _, other := range changes {
			isTwin := c.Kind == quota.TotalQuota && other.Kind == c.Kind && other != c && other.Resource.Base() == c.Resource.Base()
			if isTwin && !kube.AgreeOnToolforge(c, other) {
				return fmt.Errorf("on Toolforge one number sets both %s and %s; give only one of them", c.Resource, other.Resource)
			}
		}
	}
	return nil
}
