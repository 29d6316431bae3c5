package commands

import (
	"context"
	"errors"
	"regexp"
	"strconv"
	"strings"

	"github.com/quotabot/quotabot/notify"
	"github.com/quotabot/quotabot/storage"
)

var approval = regexp.MustCompile(`^(?i)(\S+?)(?:(?:\.|\s+(?:r|rev|revision)?[= ]?)([1-9]\d{0,5}))?$`)

func approveCommand() command {
	usage := notify.Usage{
		Name: "approve", Arguments: "ID [rev=N]", Summary: "Approve a request, accept a counter-offer, or retry one that failed",
		More:     "Only a reviewer may approve, and never their own request. Once a request has been revised, name the revision that you have read.",
		Examples: []string{"approve R2", "approve R3 rev=2"},
	}
	return command{Usage: usage, stores: true, changes: true, run: func(d *Desk, ctx context.Context, call Call) (Reply, error) {
		m := approval.FindStringSubmatch(strings.TrimSuffix(strings.Join(call.Words, " "), "."))
		if m == nil { // with no example, which could be a real request
			return Reply{}, errors.New(`name one request, and at most its revision, as "approve ID" or "approve ID rev=N"; "requests" lists the ids`)
		}
		revision, _ := strconv.Atoi(m[2]) // 0 if none is named
		return d.decide(ctx, call, m[1], func(s Source, r *storage.Request) (storage.Step, error) {
			err := s.mayApprove(call.Person, *r, revision)
			r.State = storage.Approved
			return storage.Step{Person: call.Person}, err
		})
	}}
}
