package google

import (
	"context"
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"
	"time"

	"cloud.google.com/go/cloudquotas/apiv1/cloudquotaspb"
	"cloud.google.com/go/compute/apiv1/computepb"

	"github.com/quotabot/quotabot/quota"
	"github.com/quotabot/quotabot/quota/provider/gce"
	"github.com/quotabot/quotabot/quota/provider/vm"
)

func quotasOf(quotas []*computepb.Quota) []gce.Quota {
	all := make([]gce.Quota, len(quotas))
	for i, q := range quotas {
		all[i] = gce.Quota{Metric: q.GetMetric(), Limit: q.Limit, Usage: q.GetUsage()}
	}
	return all
}

func (r *Reader) readProject(ctx context.Context, project quota.Scope) (troubles []string) {
	ctx, cancel := context.WithTimeout(ctx, 3*callTimeout)
	defer cancel()
	var limits quota.CloudLimits
	var silent []string
	for region, err := range r.clients.regions.List(ctx, &computepb.ListRegionsRequest{Project: string(project)}, withRetries()).All() {
		if err != nil {
			return []string{fmt.Sprintf("the quotas of %s could not be read (%s)", project, cause(err))}
		}
		if len(region.GetQuotas()) == 0 { // such a reply is a success, with a warning
			silent = append(silent, region.GetName())
		}
		limits = append(limits, gce.LimitsOf(project, quota.Region(region.GetName()), quotasOf(region.GetQuotas()))...)
	}
	whole, err := r.clients.projects.Get(ctx, &computepb.GetProjectRequest{Project: string(project)}, withRetries())
	if err != nil {
		troubles = append(troubles, fmt.Sprintf("the global quotas of %s could not be read (%s)", project, cause(err)))
	} else if len(whole.GetQuotas()) == 0 {
		silent = append(silent, "all regions together")
	}
	if len(silent) > 0 {
		troubles = append(troubles, fmt.Sprintf("it gave no quotas of %s for %.200s", project, strings.Join(silent, ", ")))
	}
	// These limits seldom change, and come without their use.
	if time.Since(r.families[project]) > 10*time.Minute {
		families, err := r.clients.familyLimits(ctx, project)
		limits = append(limits, families...)
		if err != nil {
			troubles = append(troubles, fmt.Sprintf("the limits of %s for each machine family could not be read, which takes the Cloud Quotas API (%s)", project, cause(err)))
		} else {
			r.families[project] = time.Now()
		}
	}
	limits = append(limits, gce.LimitsOf(project, quota.Global, quotasOf(whole.GetQuotas()))...)
	if len(limits) > 0 {
		// Where both APIs have a limit, the one with its use comes last, and stands.
		slices.SortStableFunc(limits, knownUseLast)
		r.limits = r.limits.With(limits)
		r.readAt = time.Now().UTC().Truncate(time.Second)
	}
	return troubles
}

func knownUseLast(a, b quota.CloudLimit) int {
	switch {
	case a.UseKnown == b.UseKnown:
		return 0
	case a.UseKnown:
		return 1
	default:
		return -1
	}
}

// familyLimits reads the regional quotas that Compute Engine's own API lacks.
func (c *clients) familyLimits(ctx context.Context, project quota.Scope) (limits quota.CloudLimits, _ error) {
	request := &cloudquotaspb.ListQuotaInfosRequest{Parent: "projects/" + string(project) + "/locations/global/services/compute.googleapis.com"}
	for info, err := range c.quotas.ListQuotaInfos(ctx, request, withRetries()).All() {
		if err != nil {
			return nil, err
		}
		metric := gce.MetricOfQuota(info.GetQuotaId(), info.GetMetric())
		_, parseErr := gce.ParseMetric(string(metric))
		isForMachines := parseErr == nil || gce.NeedsFamily(metric)
		isRegional := slices.Contains(info.GetDimensions(), "region")
		isRate := info.GetRefreshInterval() != ""
		if !isForMachines || !isRegional || isRate {
			continue
		}
		limits = append(limits, limitsIn(info, quota.CloudLimit{Project: project, Metric: metric, Fixed: info.GetIsFixed(), Reported: true})...)
	}
	return limits, nil
}

// limitsIn takes the first entry that applies, as the most specific come first. One that names no family is for all
// the rest, and one without a value is of zero.
func limitsIn(info *cloudquotaspb.QuotaInfo, like quota.CloudLimit) (limits quota.CloudLimits) {
	seen := map[[2]string]bool{}
	for _, entry := range info.GetDimensionsInfos() {
		dimensions := entry.GetDimensions()
		regions := entry.GetApplicableLocations()
		if dimensions["region"] != "" {
			regions = []string{dimensions["region"]}
		}
		families := []string{dimensions["vm_family"] + dimensions["gpu_family"]}
		if families[0] == "" && gce.NeedsFamily(like.Metric) {
			families = gce.Families(like.Metric)
		}
		for _, region := range regions {
			for _, family := range families {
				l := like
				l.Region = quota.Region(region)
				l.Metric = gce.WithFamily(like.Metric, family)
				l.Value = quota.Amount(entry.GetDetails().GetValue())
				if l.Value < 0 {
					l.Value = quota.MaxAmount
				}
				// L4 has a quota of its own name too, which the default for other families says nothing of.
				applies := len(families) == 1 || strings.Contains(string(l.Metric), ":")
				key := [2]string{region, strings.ToUpper(family)}
				if applies && !seen[key] {
					l.Value = min(l.Value, quota.MaxAmount)
					seen[key] = true
					limits = append(limits, l)
				}
			}
		}
	}
	return limits
}

var plainName = regexp.MustCompile(`^[a-z][a-z0-9-]{0,62}$`)

// shapeOf has no CPUs for a type that no zone offers.
func (c *clients) shapeOf(ctx context.Context, project quota.Scope, name string) (shape vm.Shape, _ error) {
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	request := &computepb.AggregatedListMachineTypesRequest{Project: string(project), Filter: new(`name = "` + name + `"`)}
	for scope, err := range c.types.AggregatedList(ctx, request, withRetries()).All() {
		if err != nil {
			return vm.Shape{}, err
		}
		for _, t := range scope.Value.GetMachineTypes() {
			if t.GetName() != name {
				continue
			}
			shape.CPUs = quota.Amount(t.GetGuestCpus())
			shape.LocalSSDs = quota.Amount(t.GetBundledLocalSsds().GetPartitionCount())
			for _, gpu := range t.GetAccelerators() {
				shape.GPU = vm.GPU{Type: gpu.GetGuestAcceleratorType(), Count: quota.Amount(gpu.GetGuestAcceleratorCount())}
			}
			shape.Regions = append(shape.Regions, gce.RegionOf(path.Base(scope.Key)))
		}
	}
	slices.Sort(shape.Regions)
	shape.Regions = slices.Compact(shape.Regions)
	return shape, nil
}
