package commands

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/quotabot/quotabot/commands/internal/sentence"
	"github.com/quotabot/quotabot/notify"
	"github.com/quotabot/quotabot/notify/prose"
	"github.com/quotabot/quotabot/storage"
)

func showCommand() command {
	usage := notify.Usage{
		Name: "show", Arguments: "ID [details]", Summary: "Show a request with every step, or an incident with its sums",
		More:     `Add "details" to see the sums and the diff of a request.`,
		Examples: []string{"show R1", "show R1 details", "show I1"},
	}
	return command{Usage: usage, stores: true, run: func(d *Desk, ctx context.Context, call Call) (Reply, error) {
		details := takeDetails(&call)
		if len(call.Words) != 1 {
			return Reply{}, misuse(usage, "name one request or incident")
		}
		if sentence.IsRecordID(call.Words[0]) && strings.EqualFold(call.Words[0][:1], "I") {
			return d.showIncident(ctx, call)
		}
		return d.showRequest(ctx, call, details)
	}}
}

func (d *Desk) showRequest(ctx context.Context, call Call, details bool) (Reply, error) {
	view, err := d.viewOf(ctx, call, call.Words[0])
	if err != nil {
		return Reply{}, err
	}
	view.Whole = true
	view.Details = details
	m := notify.Card(view)
	if d.viewer(d.sourceOf(view.Request), call).Reviewer {
		m = m.Then(notify.HowToApply(view.Request))
	}
	return Reply{Message: m, Report: notify.RequestReport(view)}, nil
}

// viewOf reads a request, with as much of it as the caller may be shown here.
func (d *Desk) viewOf(ctx context.Context, call Call, id string) (notify.RequestView, error) {
	r, source, err := d.request(ctx, id)
	if err != nil {
		return notify.RequestView{}, err
	}
	v := d.viewer(source, call)
	if !v.inPrivate().mayRead(r) {
		return notify.RequestView{}, anotherTenants(r.ID)
	}
	if !d.mayShowHere(r, v.askingByID(), call.Place) {
		return notify.RequestView{}, overheard(r.ID)
	}
	view := d.View(v.shown(d.withPresentEvidence(ctx, r)))
	view.Gone = d.goneOf(ctx, r)
	return view, nil
}

// mayShowHere reports whether a request that someone may read may also be shown where they asked for it.
func (d *Desk) mayShowHere(r storage.Request, v viewer, here storage.Place) bool {
	cardIsHere := here.Destination == r.Place.Destination || slices.Contains(d.CardDestinations(r), here.Destination)
	return cardIsHere || v.mayRead(r)
}

func anotherTenants(id fmt.Stringer) error {
	return fmt.Errorf("%s is another tenant's; ask a reviewer about it", id)
}

func overheard(id fmt.Stringer) error {
	return fmt.Errorf("%s is another tenant's, and others read along here; ask in private, or where its alerts go", id)
}

func (d *Desk) showIncident(ctx context.Context, call Call) (Reply, error) {
	incident, err := storage.Read(ctx, d.Store, func(tx *storage.Tx) (storage.Incident, error) {
		return d.findIncident(tx, call, call.Words[0])
	})
	if err != nil {
		return Reply{}, err
	}
	source, err := d.Source(incident.Source)
	if err != nil {
		return Reply{}, err
	}
	v := d.viewer(source, call)
	if !v.inPrivate().mayReadIncident(incident) {
		return Reply{}, anotherTenants(incident.ID)
	}
	if !v.askingByID().mayReadIncident(incident) && !slices.Contains(d.IncidentDestinations(incident), call.Place.Destination) {
		return Reply{}, overheard(incident.ID)
	}
	triage, err := d.Triage(ctx, incident, nil)
	if triage.step != nil { // it is not stored, and so not to be told of
		triage.View.Request = nil
	}
	m := notify.Incident(triage.View).Then(triage.View.Sums)
	return Reply{Message: prose.Message{Blocks: m.Blocks}, Report: notify.IncidentReportOf(incident)}, err
}
