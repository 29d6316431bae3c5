package commands

import (
	"context"
	"fmt"

	"github.com/quotabot/quotabot/notify"
)

func showCommand() command {
	usage := notify.Usage{Name: "show", Arguments: "ID", Summary: "Show a request, with its diff and every step", Examples: []string{"show R1"}}
	return command{Usage: usage, stores: true, run: func(d *Desk, ctx context.Context, call Call) (Reply, error) {
		if len(call.Words) != 1 {
			return Reply{}, misuse(usage, "name one request")
		}
		r, source, err := d.request(ctx, call.Words[0])
		if err != nil {
			return Reply{}, err
		} else if !source.maySee(call.Person, r) {
			return Reply{}, fmt.Errorf("%s is another tenant's; ask a reviewer about it", r.ID)
		}
		view := d.View(r)
		view.Whole = true
		return Reply{Message: notify.Card(view)}, nil
	}}
}
