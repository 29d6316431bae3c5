package commands

import (
	"context"
	"slices"

	"github.com/quotabot/quotabot/commands/platform"
	"github.com/quotabot/quotabot/notify"
	"github.com/quotabot/quotabot/notify/answer"
	"github.com/quotabot/quotabot/notify/prose"
	"github.com/quotabot/quotabot/storage"
)

func capacityCommand() command {
	usage := notify.Usage{
		Name: "capacity", Arguments: "[SOURCE] [details]", Summary: "Show what is promised, used and free, and the workers needed",
		More: "It tries the waiting jobs, and the raises that are approved but not live, on a copy of the workers, " +
			"and adds workers like the present ones until all fit. It changes nothing.",
		Examples: []string{"capacity", "capacity cluster details"},
	}
	return command{Usage: usage, run: func(d *Desk, ctx context.Context, call Call) (Reply, error) {
		details := takeDetails(&call)
		if len(call.Words) > 1 {
			return Reply{}, misuse(usage, "name one source at most")
		}
		sources, isSource := d.sourcesNamed(call.Words)
		if !isSource {
			return Reply{}, misuse(usage, `workers are shared, so capacity is of a whole source; for one scope, use "status"`)
		}
		list, err := d.capacities(ctx, call, sources)
		if err != nil {
			return Reply{}, err
		}
		if call.Export {
			return Reply{Report: list.Report(), Caveats: list.Caveats()}, nil
		}
		return Reply{Message: capacityMessage(list, call, details)}.atLength(details, "capacity", call), nil
	}}
}

func (d *Desk) capacities(ctx context.Context, call Call, sources []Source) (answer.Capacities, error) {
	read, unread, err := d.readEach(ctx, sources)
	if err != nil {
		return answer.Capacities{}, err
	}
	var open []storage.Request
	if d.Store != nil {
		open, err = storage.Read(ctx, d.Store, (*storage.Tx).OpenRequests)
		if err != nil {
			return answer.Capacities{}, err
		}
	}
	list := answer.Capacities{Unread: unread}
	for _, s := range read {
		capacity := answer.Capacity{NoCount: "This source has no fixed workers, so there are none to count."}
		if planner, plans := s.state.(platform.Planner); plans {
			capacity = planner.Capacity(approvedIn(s.Name, open), d.viewer(s.Source, call).Viewer)
		}
		capacity.Source = s.Name
		capacity.KnowsRaises = d.Store != nil
		list.Sources = append(list.Sources, capacity)
	}
	return list, nil
}

// approvedIn gives the values that a source's open requests will set without any further decision.
func approvedIn(source storage.SourceName, open []storage.Request) (approved []storage.Revision) {
	for _, r := range open {
		if r.Source == source && r.State != storage.Proposed {
			approved = append(approved, r.Revision)
		}
	}
	return approved
}

// capacityMessage puts several sources together as "status" does, with those that have workers to count first.
func capacityMessage(list answer.Capacities, call Call, details bool) prose.Message {
	var counted, others []notify.SourceStatus
	for _, c := range list.Sources {
		part := notify.SourceStatus{Source: c.Source, Message: c.Message(), Stale: c.Stale != ""}
		if c.Shortage != nil {
			counted = append(counted, part)
		} else {
			others = append(others, part)
		}
	}
	for _, u := range list.Unread {
		others = append(others, notify.SourceStatus{Source: u.Source, Message: notify.Failure(u.Cause), Unread: true})
	}
	return severalSources(slices.Concat(counted, others), "capacity", call.Terminal, details)
}
