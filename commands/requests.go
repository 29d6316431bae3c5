package commands

import (
	"context"
	"math"

	"github.com/quotabot/quotabot/notify"
	"github.com/quotabot/quotabot/storage"
)

func requestsCommand() command {
	usage := notify.Usage{
		Name: "requests", Arguments: "[all]", Summary: "List the open requests",
		More: "With all, it lists the latest 50 that you may see, in any state.", Examples: []string{"requests", "requests all"},
	}
	return command{Usage: usage, stores: true, run: func(d *Desk, ctx context.Context, call Call) (Reply, error) {
		all := takeFlag(&call.Words, "all", "--all")
		if len(call.Words) > 0 {
			return Reply{}, misuse(usage, "requests takes no name")
		}
		if all {
			return d.latestRequests(ctx, call)
		}
		requests, err := storage.Read(ctx, d.Store, (*storage.Tx).OpenRequests)
		if err != nil {
			return Reply{}, err
		}
		views, withheld := d.readable(ctx, call, requests)
		return Reply{Message: notify.Requests(views, false, withheld)}, nil
	}}
}

// latestRequests goes back through the requests until it has enough that the caller may see.
func (d *Desk) latestRequests(ctx context.Context, call Call) (Reply, error) {
	const most, page = 50, 200
	var views []notify.RequestView
	withheld := 0
	before := storage.RequestID(math.MaxInt64)
	for len(views) <= most {
		requests, err := storage.Read(ctx, d.Store, func(tx *storage.Tx) ([]storage.Request, error) { return tx.RequestsBefore(before, page) })
		if err != nil {
			return Reply{}, err
		}
		if len(requests) == 0 {
			break
		}
		before = requests[0].ID
		older, hidden := d.readable(ctx, call, requests)
		views = append(older, views...)
		withheld += hidden
	}
	m := notify.Requests(views[max(len(views)-most, 0):], true, withheld)
	if len(views) > most {
		m = m.Then(notify.OlderLeftOut(most))
	}
	return Reply{Message: m}, nil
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
