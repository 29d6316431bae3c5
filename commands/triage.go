package commands

import (
	"context"
	"errors"
	"slices"

	"github.com/quotabot/quotabot/commands/platform"
	"github.com/quotabot/quotabot/notify"
	"github.com/quotabot/quotabot/quota"
	"github.com/quotabot/quotabot/storage"
)

// Triage explains an incident, and works out what the bot's own request for it should be.
type Triage struct {
	View notify.IncidentView
	step *storage.Step // that View.Request has taken, and that is still to be stored
}

// Commit stores the request that the triage proposed, revised or withdrew, if any, and gives a new one its id.
func (t Triage) Commit(tx *storage.Tx) error {
	if t.step == nil {
		return nil
	}
	return advance(tx, t.View.Request, *t.step)
}

// Triage proposes a request that would help, unless one has been made or turned down. While nobody has acted on it,
// it revises it as errors bring new facts, and withdraws it if it is of no use once they stop.
func (d *Desk) Triage(ctx context.Context, incident storage.Incident) (Triage, error) {
	t := Triage{View: notify.IncidentView{Incident: incident, Owners: d.ownersOf(incident)}}
	var earlier, open []storage.Request
	if err := d.Store.View(ctx, func(tx *storage.Tx) error {
		var errs [2]error
		earlier, errs[0] = tx.RequestsOn(incident.Topic)
		open, errs[1] = tx.OpenRequests()
		return errors.Join(errs[:]...)
	}); err != nil || incident.Cause == "" {
		return t, err
	}
	d.explainExample(&t.View)
	for _, r := range earlier {
		if r.Incident == incident.ID && !withdrawn(r) || r.State.Open() {
			t.View.Request = &r
		}
	}
	own, resolved := t.View.Request, !incident.ResolvedAt.IsZero()
	if resolved && (own == nil || !untouched(*own)) {
		return t, nil
	}
	var p platform.State
	if p, t.View.Trouble = d.open(ctx, d.sourceOf(storage.Request{Source: incident.Source}), true); t.View.Trouble != nil {
		return t, nil //nolint:nilerr // the message says so, and still has the count
	}
	a := p.Assess(incident)
	if t.View.Analysis, t.View.Sums, t.View.OfJob = a.Analysis, a.Sums, a.OfJob; !incident.MutedUntil.IsZero() || own != nil && !untouched(*own) {
		return t, nil
	}
	others := slices.DeleteFunc(open, func(r storage.Request) bool { return own != nil && r.ID == own.ID })
	rev, other, err := d.wanted(ctx, p, incident.Source, a, own, others, earlier)
	switch {
	case err != nil:
		t.View.Unproposed = err
	case resolved:
		// A missing grant is still missing when nobody asks for a machine any more.
		if rev == nil && !slices.ContainsFunc(own.Revision.Changes, func(c quota.Change) bool { return c.Kind == quota.CloudQuota }) {
			own.State, t.step = storage.Cancelled, &storage.Step{Note: "the errors have stopped, and it would no longer help"}
		}
	case own == nil && rev == nil:
		t.View.Request = other
	case own == nil:
		rev.Number = 1
		t.View.Request, t.step = &storage.Request{Source: incident.Source, Incident: incident.ID, State: storage.Proposed, Revision: *rev}, &storage.Step{}
	case rev != nil && !slices.Equal(rev.Changes, own.Revision.Changes):
		rev.Number = own.Revision.Number + 1
		own.Revision, t.step = *rev, &storage.Step{Action: storage.Revised, Note: "the facts have changed"}
	}
	return t, nil
}

// explainExample words an incident's first event, for a message that has no analysis to go by.
func (d *Desk) explainExample(view *notify.IncidentView) {
	findings := d.Platforms.Findings(view.Example)
	if len(findings) > 0 {
		view.Advice = d.Platforms.Explain(findings[0]).Advice
	}
	i := slices.IndexFunc(findings, func(f quota.Finding) bool { return !f.Aside })
	if i < 0 {
		return
	}
	// Regions and zones are lines within the incident.
	wall := findings[i]
	wall.Region = ""
	if wall.Cause == quota.StockOut {
		wall.Detail = ""
	}
	view.Wall = new(d.Platforms.Explain(wall))
}

// wanted is the revision that the bot would ask for. It is nil if there is nothing to ask for, or if another request,
// which it returns, covers the same or was turned down.
func (d *Desk) wanted(ctx context.Context, p platform.State, source storage.SourceName, a platform.Assessment, own *storage.Request, others, earlier []storage.Request) (*storage.Revision, *storage.Request, error) {
	about, s := a.About, a.Settings
	if about == nil {
		return nil, nil, nil
	}
	var other *storage.Request
	held := func(target string) bool {
		i := slices.IndexFunc(others, func(r storage.Request) bool { return slices.Contains(r.Revision.Targets(r.Source), target) })
		if i >= 0 {
			other = &others[i]
		}
		return i >= 0
	}
	// A part that another request covers is left to that one.
	partsLeft := len(a.Parts)
	for _, part := range a.Parts {
		if held(source.Target(part)) {
			s = slices.DeleteFunc(s, func(s storage.Setting) bool { return s.Key == string(part.Scope) })
			partsLeft--
		}
	}
	if other != nil && partsLeft == 0 {
		return nil, other, nil
	}
	// This runs at each new count, so the forge is not asked for what is known already.
	if o, err := about.Propose(s); err == nil {
		if own != nil && slices.Equal(o.Changes, own.Revision.Changes) {
			return &own.Revision, nil, nil
		} else if i := slices.IndexFunc(earlier, func(r storage.Request) bool { return turnedDown(r, o.Changes) }); i >= 0 {
			return nil, &earlier[i], nil
		}
	}
	proposal := storage.Request{Source: source}
	if own != nil {
		proposal = *own
	}
	rev, err := d.revision(ctx, proposal, p, about, s, "")
	if err != nil || slices.ContainsFunc(rev.Targets(source), held) {
		return nil, other, err
	}
	return &rev, nil, nil
}

func untouched(r storage.Request) bool {
	return r.State == storage.Proposed && !slices.ContainsFunc(r.Steps, func(s storage.Step) bool { return s.Person != "" })
}

// withdrawn reports whether the bot has cancelled its own proposal.
func withdrawn(r storage.Request) bool {
	step, cancelled := r.Last(storage.Action(storage.Cancelled))
	return cancelled && step.Person == ""
}

// turnedDown reports whether people have said no to these very changes.
func turnedDown(r storage.Request, changes []quota.Change) bool {
	_, closed := r.Last(storage.Action(storage.Closed)) // one that was carried out first ends by another step
	refused := r.State == storage.Denied || r.State == storage.Cancelled && !withdrawn(r) || closed
	return refused && !slices.ContainsFunc(changes, func(c quota.Change) bool { return !slices.Contains(r.Revision.Changes, c) })
}
