package commands

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/quotabot/quotabot/notify"
	"github.com/quotabot/quotabot/quota"
	"github.com/quotabot/quotabot/quota/gce"
	"github.com/quotabot/quotabot/quota/gce/plan"
	"github.com/quotabot/quotabot/quota/input"
)

func estimateCommand() command {
	usage := notify.Usage{
		Name: "estimate", Arguments: "MACHINES...", Summary: "Work out the Google quota that a planned cluster needs",
		More: "Write COUNT x TYPE, and after it any of gpu=v100:4, disk=200, disk_type=pd-ssd, local_ssd=2, ip=no and spot. Machines joined by + run together; " +
			"those after \"or\" run at another time. base=cloudycluster adds CloudyCluster's base, and \"base\" before some machines makes them yours. " +
			"project= and region= say whose limits. It also takes YAML or a spreadsheet's CSV: pasted in a chat, and as a file or - in a terminal. With --draft it prints the request.",
		Examples: []string{"estimate 20 x n1-standard-8 gpu=v100:4", "estimate 50 x c2-standard-60 spot or 8 x a2-highgpu-4g base=cloudycluster region=us-central1"},
	}
	return command{Usage: usage, run: func(d *Desk, ctx context.Context, call Call) (Reply, error) {
		draft := takeFlag(&call.Words, "--draft", "-draft")
		if len(call.Words) == 0 {
			return Reply{}, misuse(usage, "say which machines")
		} else if len(strings.Join(call.Words, " ")) > LongestText {
			return Reply{}, fmt.Errorf("it is over %d MiB; list each kind of machine once, with its count", LongestText>>20)
		}
		planned, err := plan.Read(call.Words)
		if err != nil {
			return Reply{}, err
		}
		view, err := d.estimate(ctx, planned)
		if err != nil {
			return Reply{}, err
		} else if !draft {
			return Reply{Message: notify.Estimate(view), Report: notify.EstimateReport(view)}, nil
		}
		words := view.Request(false)
		if words == nil {
			return Reply{}, fmt.Errorf("there is nothing to ask for: %s", notify.Plain{}.Line(notify.Estimate(view).Headline()))
		}
		return d.Run(ctx, call.with(append(words, "--draft")...))
	}}
}

// estimateWords keeps a pasted file in one piece. Settings may stand before it, on the command's own line.
func estimateWords(text string) []string {
	line, file, _ := strings.Cut(text, "\n")
	words := Words(line)
	words[0] = "estimate"
	if strings.TrimSpace(file) == "" {
		return words
	} else if slices.ContainsFunc(words[1:], func(w string) bool { return !pair.MatchString(w) && w != "--draft" }) {
		return []string{"estimate", strings.TrimSpace(strings.TrimPrefix(text, strings.Fields(text)[0]))}
	}
	return append(words, file+"\n")
}

// estimate does without limits where it cannot tell whose apply, and says so.
func (d *Desk) estimate(ctx context.Context, planned *plan.Plan) (notify.EstimateView, error) {
	view := notify.EstimateView{Plan: planned}
	var choices []project
	var ids []quota.Scope
	for _, s := range d.Sources {
		if s.Live != nil {
			continue
		}
		platform, err := d.open(ctx, s, false)
		if err != nil && d.Store == nil {
			return view, err
		}
		p, isPools := platform.(pools)
		if view.Unread = cmp.Or(view.Unread, err); !isPools || err != nil {
			continue
		}
		own := p.projects()
		if ids = append(ids, own...); len(own) == 0 && d.Store == nil {
			own = []quota.Scope{cmp.Or(planned.Project, someProject)}
		}
		for _, id := range own {
			if one := (project{pools: p, id: id}); id == planned.Project || planned.Project == "" && (len(one.limits()) > 0 || slices.Contains(p.google.Projects, id)) {
				choices = append(choices, one)
			}
		}
	}
	if len(choices) == 0 && planned.Project != "" && len(ids) > 0 && view.Unread == nil {
		return view, fmt.Errorf("there is no project %q here; %s", planned.Project, input.Hint(string(planned.Project), input.Strings(ids), "there are "+strings.Join(input.Strings(ids), ", ")))
	}
	var types gce.Catalogue
	var lacking []string
	var limits quota.CloudLimits
	for _, choice := range choices {
		view.Projects = append(view.Projects, choice.id)
		if services := choice.pools.source.Services; services != nil && services.Types != nil && types == nil {
			types, lacking = services.Types(ctx, planned.Types())
		}
	}
	if view.Projects = slices.Compact(view.Projects); len(view.Projects) == 1 {
		limits = choices[0].limits()
		choices[0].place(&view, limits, len(d.Sources) > 1)
	}
	if err := planned.Resolve(types); err != nil {
		return view, err
	} else if len(lacking) > 0 {
		return view, fmt.Errorf(`Google offers this project no machine type %q; "gcloud compute machine-types list" has those that it does`, lacking[0]) //nolint:staticcheck // a name
	}
	view.Needs, view.Types = planned.Needs(types, limits), types
	for i, n := range view.Needs {
		if n.Known && !n.Limit.UseKnown {
			view.Needs[i].Limit.Used = max(n.Limit.Used, choices[0].pools.cloud.Quota(view.Project, n.Limit.Metric).HeldIn(n.Limit.Region))
		}
		if n.Known {
			view.Limits = append(view.Limits, n.Limit)
		}
	}
	return view, nil
}

// place settles the project, and the region if the limits leave no choice of it.
func (p project) place(view *notify.EstimateView, limits quota.CloudLimits, qualified bool) {
	view.Project, view.Subject, view.Facts = p.id, string(p.id), p.pools.facts()
	view.CountedAt, view.NoEnvironment, view.UnknownTypes = time.Time{}, false, nil // which are about pools
	if qualified {
		view.Subject = string(p.pools.source.Name) + ":" + view.Subject
	}
	switch view.Regions = regionsOf(limits); {
	case view.Region != "":
	case len(view.Regions) == 1:
		view.Region = view.Regions[0]
	case len(view.Regions) == 0 && p.pools.stateless:
		view.Region = someRegion
	}
}
