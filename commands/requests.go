package commands

import (
	"context"

	"github.com/quotabot/quotabot/notify"
	"github.com/quotabot/quotabot/storage"
)

func requestsCommand() command {
	usage := notify.Usage{
		Name: "requests", Arguments: "[all]", Summary: "List the open requests",
		More: "With all, it lists the latest 50 in any state.", Examples: []string{"requests", "requests all"},
	}
	return command{Usage: usage, stores: true, run: func(d *Desk, ctx context.Context, call Call) (Reply, error) {
		const most = 50
		all := takeFlag(&call.Words, "all", "--all")
		if len(call.Words) > 0 {
			return Reply{}, misuse(usage, "requests takes no name")
		}
		requests, err := storage.Read(ctx, d.Store, func(tx *storage.Tx) ([]storage.Request, error) {
			if all {
				return tx.RecentRequests(most)
			}
			return tx.OpenRequests()
		})
		if err != nil {
			return Reply{}, err
		}
		views, withheld := d.readable(ctx, call, requests)
		return Reply{Message: notify.Requests(views, all, withheld)}, nil
	}}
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
