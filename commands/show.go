package commands

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/quotabot/quotabot/notify"
	"github.com/quotabot/quotabot/storage"
)

func showCommand() command {
	usage := notify.Usage{Name: "show", Arguments: "ID", Summary: "Show a request with every step, or an incident with its sums", Examples: []string{"show R1", "show I1"}}
	return command{Usage: usage, stores: true, run: func(d *Desk, ctx context.Context, call Call) (Reply, error) {
		if len(call.Words) != 1 {
			return Reply{}, misuse(usage, "name one request or incident")
		} else if recordID.MatchString(call.Words[0]) && strings.EqualFold(call.Words[0][:1], "I") {
			return d.showIncident(ctx, call)
		}
		r, source, err := d.request(ctx, call.Words[0])
		switch {
		case err != nil:
			return Reply{}, err
		case !source.maySee(call.Person, r):
			return Reply{}, fmt.Errorf("%s is another tenant's; ask a reviewer about it", r.ID)
		case !d.mayShow(r, call):
			return Reply{}, overheard(r.ID)
		}
		view := d.View(r)
		view.Whole, view.Reviewer = true, d.viewer(source, call).reviewer
		return Reply{Message: notify.Card(view)}, nil
	}}
}

// mayShow reports whether a request may be shown where the call was made.
func (d *Desk) mayShow(r storage.Request, call Call) bool {
	return d.sourceOf(r).heardIn(call).maySee(call.Person, r) || slices.Contains(append(d.CardDestinations(r), r.Place.Destination), call.Place.Destination)
}

func overheard(id fmt.Stringer) error {
	return fmt.Errorf("%s is another tenant's, and others read along here; ask in private, or where its alerts go", id)
}

func (d *Desk) showIncident(ctx context.Context, call Call) (Reply, error) {
	incident, err := storage.Read(ctx, d.Store, func(tx *storage.Tx) (storage.Incident, error) { return findIncident(tx, call.Words[0]) })
	if err != nil {
		return Reply{}, err
	}
	if source, err := d.Source(incident.Source); err != nil {
		return Reply{}, err
	} else if !source.mayMute(call.Person, incident) {
		return Reply{}, fmt.Errorf("%s is another tenant's; ask a reviewer about it", incident.ID)
	} else if !source.heardIn(call).mayMute(call.Person, incident) && !slices.Contains(d.IncidentDestinations(incident), call.Place.Destination) {
		return Reply{}, overheard(incident.ID)
	}
	triage, err := d.Triage(ctx, incident)
	if triage.step != nil { // it is not stored, and so not to be told of
		triage.View.Request = nil
	}
	return Reply{Message: notify.Message{Blocks: notify.Incident(triage.View).Then(triage.View.Sums).Blocks}}, err
}
