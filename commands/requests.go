package commands

import (
	"context"
	"math"
	"slices"

	"github.com/quotabot/quotabot/notify"
	"github.com/quotabot/quotabot/storage"
)

func requestsCommand() command {
	usage := notify.Usage{
		Name: "requests", Arguments: "[all] [since=DATE] [scope=NAME]", Summary: "List the open requests, or all of them",
		More: "In place of all, approved or denied lists those decisions. since= and until= take a date or a length such as 30d, " +
			"and scope= a name or a pattern. A chat gets the latest 50 that you may see, and a terminal every one.",
		Examples: []string{"requests", "requests all since=2026-01-01 scope=team-a", "requests approved since=30d"},
	}
	return command{Usage: usage, stores: true, run: func(d *Desk, ctx context.Context, call Call) (Reply, error) {
		filter, err := d.parseRequestFilter(usage, call.Words)
		if err != nil {
			return Reply{}, err
		}
		list, err := d.selectRequests(ctx, call, filter)
		if err != nil {
			return Reply{}, err
		}
		if len(list.Requests) == 0 {
			list.Doubt = d.doubtScopes(ctx, call, filter)
		}
		if call.Export {
			return Reply{Report: list.Report(), Caveats: list.Caveats()}, nil
		}
		return Reply{Message: list.Message()}, nil
	}}
}

// selectRequests goes back through the requests. For a chat, it stops once it has more than one can show.
func (d *Desk) selectRequests(ctx context.Context, call Call, filter requestFilter) (notify.RequestList, error) {
	const page = 200
	list := notify.RequestList{RequestFilter: filter.RequestFilter, Uncut: call.Terminal}
	add := func(older []storage.Request) {
		older = slices.DeleteFunc(older, func(r storage.Request) bool { return !filter.keeps(r) })
		views, withheld := d.readable(ctx, call, older)
		list.Requests = append(views, list.Requests...)
		list.Withheld += withheld
	}
	if filter.Selection == notify.OnlyOpen {
		open, err := storage.Read(ctx, d.Store, (*storage.Tx).OpenRequests)
		add(open)
		return list, err
	}
	before := storage.RequestID(math.MaxInt64)
	for list.Uncut || len(list.Requests) <= notify.MostRequests {
		older, err := storage.Read(ctx, d.Store, func(tx *storage.Tx) ([]storage.Request, error) { return tx.RequestsBefore(before, page) })
		if err != nil || len(older) == 0 {
			return list, err
		}
		before = older[0].ID
		add(older)
	}
	return list, nil
}

// readable keeps the requests that the caller may see here. withheld counts those that they could see in private.
func (d *Desk) readable(ctx context.Context, call Call, requests []storage.Request) (views []notify.RequestView, withheld int) {
	sources := d.newSourceCache()
	viewers := map[storage.SourceName]viewer{}
	for _, r := range requests {
		r = d.identified(r)
		v, known := viewers[r.Source]
		if !known {
			v = d.viewer(d.sourceOf(r), call)
			viewers[r.Source] = v
		}
		if !v.inPrivate().mayRead(r) {
			continue
		}
		if !d.mayShowHere(r, v, call.Place) {
			withheld++
			continue
		}
		views = append(views, notify.RequestView{Request: v.shown(r), Gone: sources.goneOf(ctx, r)})
	}
	return views, withheld
}
