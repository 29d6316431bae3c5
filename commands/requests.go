package commands

import (
	"context"
	"slices"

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
		requests = slices.DeleteFunc(requests, func(r storage.Request) bool { return !d.sourceOf(r).maySee(call.Person, d.identified(r)) })
		allowed := len(requests)
		requests = slices.DeleteFunc(requests, func(r storage.Request) bool { return !d.mayShow(d.identified(r), call) })
		return Reply{Message: notify.Requests(requests, all, allowed-len(requests))}, err
	}}
}
