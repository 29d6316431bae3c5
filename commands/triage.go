package commands

import (
	"context"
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
//
// A request's patch may take long. So before it works one out, it gives explained, which may be nil, the view so far.
func (d *Desk) Triage(ctx context.Context, incident storage.Incident, explained func(notify.IncidentView)) (Triage, error) {
	t := Triage{View: notify.IncidentView{Incident: incident, WaiterOf: d.Platforms.Waiter, Owners: d.ownersOf(incident)}}
	t.View.MeantToQueue = d.isMeantToQueue(incident)
	earlier, err := storage.Read(ctx, d.Store, func(tx *storage.Tx) ([]storage.Request, error) { return tx.RequestsOn(incident.Topic) })
	if err != nil {
		return t, err
	}
	if incident.Cause == "" {
		return t, nil
	}
	d.explainExample(&t.View)
	own := requestFor(incident, earlier)
	t.View.Request = own
	resolved := !incident.ResolvedAt.IsZero()
	actedOn := own != nil && !untouched(*own)
	if resolved && (own == nil || actedOn) {
		return t, nil
	}
	state, err := d.openWithHistory(ctx, d.sourceOf(storage.Request{Source: incident.Source}))
	if err != nil {
		t.View.Trouble = err
		return t, nil //nolint:nilerr // the message says so, and still has the count
	}
	a := state.Assess(incident)
	t.View.Analysis = a.Analysis
	t.View.Sums = a.Sums
	t.View.OfJob = a.OfJob
	muted := !incident.MutedUntil.IsZero()
	if muted || actedOn {
		return t, nil
	}
	if explained != nil {
		explained(t.View)
	}
	rev, other, err := d.wanted(ctx, state, incident.Source, a, relatedRequests{own: own, earlier: earlier})
	if other != nil && !other.State.Open() && other.State != storage.Closed {
		t.View.Denial, other = other, nil
	}
	t.View.MeantToQueue = t.View.MeantToQueue && rev == nil
	switch {
	case err != nil && t.View.MeantToQueue: // it is no news that none could be made
	case err != nil:
		t.View.Unproposed = err
	case resolved && rev == nil:
		t.withdraw()
	case resolved: // it would still help
	case own == nil && rev == nil:
		t.View.Request = other
	case own == nil:
		t.propose(incident, *rev)
	case rev != nil && !slices.Equal(rev.Changes, own.Revision.Changes):
		t.revise(*rev)
	}
	return t, nil
}

// requestFor picks the last request that is open, or that was made for this incident and not withdrawn by the bot.
func requestFor(incident storage.Incident, earlier []storage.Request) *storage.Request {
	for _, r := range slices.Backward(earlier) {
		madeForIt := r.Incident == incident.ID && !withdrawn(r)
		if madeForIt || r.State.Open() {
			return &r
		}
	}
	return nil
}

func (t *Triage) propose(incident storage.Incident, rev storage.Revision) {
	rev.Number = 1
	t.View.Request = &storage.Request{Source: incident.Source, Incident: incident.ID, State: storage.Proposed, Revision: rev}
	t.step = &storage.Step{}
}

func (t *Triage) revise(rev storage.Revision) {
	own := t.View.Request
	rev.Number = own.Revision.Number + 1
	own.Revision = rev
	t.step = &storage.Step{Action: storage.Revised, Note: "the facts have changed"}
}

func (t *Triage) withdraw() {
	own := t.View.Request
	// A missing grant is still missing when nobody asks for a machine any more.
	if slices.ContainsFunc(own.Revision.Changes, func(c quota.Change) bool { return c.Kind == quota.CloudQuota }) {
		return
	}
	own.State = storage.Cancelled
	t.step = &storage.Step{Note: "the errors have stopped, and it would no longer help"}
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

// relatedRequests are those that bear on what the bot may propose for an incident.
type relatedRequests struct {
	own     *storage.Request  // nil if the incident has none
	earlier []storage.Request // on the incident's topic
}

// heldByOthers keeps the targets that an open request other than own would change. holder is the last such request.
func (d *Desk) heldByOthers(ctx context.Context, own *storage.Request, targets []string) (held map[string]bool, holder *storage.Request, err error) {
	held = map[string]bool{}
	err = d.Store.View(ctx, func(tx *storage.Tx) error {
		holders, err := tx.Holders(targets)
		if err != nil {
			return err
		}
		var last storage.RequestID
		for _, target := range targets {
			id, isHeld := holders[target]
			if isHeld && (own == nil || id != own.ID) {
				held[target] = true
				last = id
			}
		}
		if last == 0 {
			return nil
		}
		r, err := tx.Request(last)
		holder = &r
		return err
	})
	return held, holder, err
}

// wanted is the revision that the bot would ask for. It is nil if there is nothing to ask for, or if another request,
// which it returns, covers the same or was turned down.
func (d *Desk) wanted(
	ctx context.Context, state platform.State, source storage.SourceName, a platform.Assessment, related relatedRequests,
) (rev *storage.Revision, other *storage.Request, err error) {
	if a.About == nil {
		return nil, nil, nil
	}
	// A part that another request covers is left to that one.
	own := related.own
	var targets []string
	for _, part := range a.Parts {
		targets = append(targets, source.Target(part))
	}
	held, other, err := d.heldByOthers(ctx, own, targets)
	if err != nil {
		return nil, nil, err
	}
	if other != nil && len(held) == len(targets) {
		return nil, other, nil
	}
	covered := map[string]bool{}
	rules := d.sourceOf(storage.Request{Source: source})
	for i, part := range a.Parts {
		if held[targets[i]] || !rules.proposes(storage.Revision{Scope: a.About.Scope(), Changes: []quota.Change{part}}) {
			covered[string(part.Scope)] = true
		}
	}
	if len(a.Parts) > 0 && len(covered) == len(a.Parts) {
		return nil, other, nil
	}
	settings := slices.DeleteFunc(a.Settings, func(s storage.Argument) bool { return covered[s.Key] })
	// This runs at each new count, so the forge is not asked for what is known already.
	if offer, err := a.About.Propose(settings); err == nil {
		outline := storage.Revision{Scope: a.About.Scope(), Changes: offer.Changes}
		if !rules.proposes(outline) {
			return nil, nil, nil
		}
		if own != nil && slices.Equal(offer.Changes, own.Revision.Changes) {
			return &own.Revision, nil, nil
		}
		for i, r := range related.earlier {
			if turnedDown(r, offer.Changes) {
				return nil, &related.earlier[i], nil
			}
		}
		denial, err := storage.Read(ctx, d.Store, func(tx *storage.Tx) (*storage.Request, error) { return denialOf(tx, source, outline) })
		if err != nil || denial != nil {
			return nil, denial, err
		}
	}
	proposal := storage.Request{Source: source}
	if own != nil {
		proposal = *own
	}
	next, err := d.revision(ctx, proposal, state, a.About, wish{values: settings}, "")
	if err != nil {
		return nil, other, err
	}
	_, holder, err := d.heldByOthers(ctx, own, next.Targets(source))
	if err != nil || holder != nil {
		return nil, holder, err
	}
	return &next, nil, nil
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
	cancelledByPerson := r.State == storage.Cancelled && !withdrawn(r)
	refused := r.State == storage.Denied || cancelledByPerson || closed
	return refused && len(quota.Without(changes, r.Revision.Changes)) == 0
}
