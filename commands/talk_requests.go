package commands

import (
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/quotabot/quotabot/commands/internal/sentence"
	"github.com/quotabot/quotabot/commands/platform"
	"github.com/quotabot/quotabot/notify"
	"github.com/quotabot/quotabot/storage"
)

// aboutRequest answers a question about a request, or shows a change to it.
func (t *turn) aboutRequest(ctx context.Context, m sentence.Meaning) (Reply, error) {
	if strings.HasPrefix(m.ID, "I") {
		return t.takeAs(ctx, "show", m.ID)
	}
	if offered := t.before.Offer; offered != nil && m.Intent == sentence.RequestEnd && m.ID == "" {
		t.offer(*offered)
		return Reply{Message: notify.OfferLasts(sentence.WishOf(offered.Words).Term)}, nil
	}
	if offered := t.before.Offer; offered != nil && m.Intent == sentence.Approvers && m.ID == "" && !t.before.OnRequest {
		f, err := t.find(ctx, t.call, m.Name)
		if err != nil {
			return Reply{}, err
		}
		t.offer(*offered)
		tally := offered.Tally
		if len(tally.Needs) == 0 { // it has had no preview
			tally = f.viewer.source.tally(storage.Request{Requester: t.call.Person, Revision: storage.Revision{Scope: f.Scope()}})
		}
		return Reply{Message: notify.OfferApprovers(tally)}, nil
	}
	candidates, err := t.requestsMeant(ctx, m)
	switch {
	case err != nil:
		return Reply{}, err
	case len(candidates) == 0 && m.Intent == sentence.Cancel && m.Name != "":
		m.Intent, m.Down, m.InAll = sentence.Change, true, true
		return t.aboutAmounts(ctx, m)
	case len(candidates) == 0:
		return t.passOver(notify.NoRequestMeant())
	case len(candidates) > 1:
		return t.ask(whichName, m, notify.WhichRequest(candidates))
	}
	r := candidates[0].Request
	t.talk.turnTo(r)
	switch m.Intent {
	case sentence.Show:
		return t.takeAs(ctx, "show", r.ID.String())
	case sentence.Revise, sentence.Extend, sentence.Undo, sentence.Cancel, sentence.Comment:
		return t.changeTo(ctx, r, m)
	case sentence.Decide:
		return Reply{Message: notify.HowToDecide(candidates[0], t.call.Person, m.Denies)}, nil
	default:
		return Reply{Message: notify.AnswerOn(candidates[0], angleOf[m.Intent])}, nil
	}
}

var angleOf = map[sentence.Intent]notify.Angle{
	sentence.RequestState: notify.ItsState, sentence.RequestEnd: notify.ItsEnd, sentence.Approvers: notify.ItsApprovers,
	sentence.WouldHelp: notify.ItsEffect, sentence.WhyDenied: notify.ItsState,
}

// requestsMeant gives the request that is named or is the thread's. Failing that, it gives those that are likeliest.
func (t *turn) requestsMeant(ctx context.Context, m sentence.Meaning) ([]notify.RequestView, error) {
	id := m.ID
	if id == "" && t.before.Request != 0 && !m.Named && m.Intent != sentence.WhyDenied {
		id = t.before.Request.String()
	}
	if id != "" {
		view, err := t.viewOf(ctx, t.call, id)
		return []notify.RequestView{view}, err
	}
	views, err := t.recentRequests(ctx)
	if err != nil {
		return nil, err
	}
	if m.Named {
		views = t.requestsFor(ctx, views, m.Name)
	}
	own := func(v notify.RequestView) bool { return v.IsRequester(t.call.Person) }
	likeliestFirst := []func(notify.RequestView) bool{
		func(v notify.RequestView) bool {
			return m.Intent == sentence.WhyDenied && own(v) && v.State == storage.Denied
		},
		func(v notify.RequestView) bool { return m.Intent == sentence.Extend && own(v) && v.AwaitsEnd() },
		func(v notify.RequestView) bool {
			return m.Intent == sentence.Undo && own(v) && checkUndoable(v.Request) == nil
		},
		func(v notify.RequestView) bool {
			return m.Intent == sentence.Decide && slices.Contains(v.Deciders(), t.call.Person)
		},
		func(v notify.RequestView) bool { return own(v) && v.State.Open() },
		func(v notify.RequestView) bool { return !m.Mine && slices.Contains(v.Deciders(), t.call.Person) },
		func(v notify.RequestView) bool { return m.Intent != sentence.Cancel && (own(v) || m.Named) },
	}
	for _, isLikely := range likeliestFirst {
		likely := slices.DeleteFunc(slices.Clone(views), func(v notify.RequestView) bool { return !isLikely(v) })
		// Of several that are open, the bot asks. Of those that have ended, the latest is meant.
		if n := len(likely); n > 0 && !likely[n-1].State.Open() {
			return likely[n-1:], nil
		}
		likely = slices.DeleteFunc(likely, func(v notify.RequestView) bool { return !v.State.Open() })
		if len(likely) > 0 {
			return likely, nil
		}
	}
	return nil, nil
}

// recentRequests lists the latest that the person may be shown here, oldest first.
func (t *turn) recentRequests(ctx context.Context) ([]notify.RequestView, error) {
	const lookBack = 200
	requests, err := storage.Read(ctx, t.Store, func(tx *storage.Tx) ([]storage.Request, error) { return tx.RecentRequests(lookBack) })
	views, _ := t.readable(ctx, t.call, requests)
	for i, v := range views {
		views[i] = t.View(v.Request)
	}
	return views, err
}

// requestWith finds the person's own late request, where a question such as "can I use 14 GB yet?" has its amounts.
func (t *turn) requestWith(ctx context.Context, m sentence.Meaning) (notify.RequestView, bool) {
	const late = 7 * 24 * time.Hour
	if !m.Asks || len(m.Amounts) == 0 || m.Down || !t.before.Last.IsEmpty() {
		return notify.RequestView{}, false
	}
	views, _ := t.recentRequests(ctx) // without them, the amounts are tried as new ones
	if m.Named {
		views = t.requestsFor(ctx, views, m.Name)
	}
	for _, v := range slices.Backward(views) {
		isUnsettled := v.State.Open() || v.State == storage.Denied && isRecent(v.Steps[len(v.Steps)-1].At, t.now(), late)
		if v.IsRequester(t.call.Person) && isUnsettled && wishOf(v.Request).Has(m.Wish) {
			return v, true
		}
	}
	return notify.RequestView{}, false
}

func wishOf(r storage.Request) sentence.Wish {
	return sentence.WishOf(platform.Settings(r.Revision.Settings).Words())
}

// requestsFor keeps those that are about the scope of a name.
func (t *turn) requestsFor(ctx context.Context, views []notify.RequestView, name string) []notify.RequestView {
	f, err := t.find(ctx, t.call, name)
	return slices.DeleteFunc(views, func(v notify.RequestView) bool {
		return err != nil || v.Source != f.viewer.source.Name || !slices.Contains(scopesOf(v.Revision), f.Scope())
	})
}

// listRequests makes a lone request the thread's, so that "who asked for it?" can follow.
func (t *turn) listRequests(ctx context.Context) (Reply, error) {
	views, err := t.recentRequests(ctx)
	if err != nil {
		return Reply{}, err
	}
	open := slices.DeleteFunc(views, func(v notify.RequestView) bool { return !v.State.Open() })
	if len(open) == 1 {
		t.talk.turnTo(open[0].Request)
	}
	return t.takeAs(ctx, "requests")
}

// listRecord narrows the past requests to the scope of a name.
func (t *turn) listRecord(ctx context.Context, m sentence.Meaning) (Reply, error) {
	words := append([]string{"requests"}, m.Words...)
	if m.Named {
		scope := m.Name // it may have gone, and still have requests
		if f, err := t.find(ctx, t.call, m.Name); err == nil {
			scope = string(f.Scope())
		}
		words = append(words, "scope="+scope)
	}
	return t.takeAs(ctx, words...)
}

// fixing says whether a request is under way for the thread's subject.
func (t *turn) fixing(ctx context.Context, m sentence.Meaning) (Reply, error) {
	if m.Name == "" {
		return t.listRequests(ctx)
	}
	views, err := t.recentRequests(ctx)
	if err != nil {
		return Reply{}, err
	}
	open := slices.DeleteFunc(t.requestsFor(ctx, views, m.Name), func(v notify.RequestView) bool { return !v.State.Open() })
	if len(open) > 0 {
		t.talk.Request = open[len(open)-1].ID
	}
	return Reply{Message: notify.UnderWay(m.Name, open)}, nil
}

// changeTo shows a change to a request, for a yes.
func (t *turn) changeTo(ctx context.Context, r storage.Request, m sentence.Meaning) (Reply, error) {
	id := r.ID.String()
	applied := checkUndoable(r) == nil
	switch {
	case m.Intent == sentence.Comment:
		return t.offerLine(notify.Line{Words: []string{"comment", id}, Reason: m.Words[0]})
	case m.Intent == sentence.Undo || m.Intent == sentence.Cancel:
		if applied {
			return t.showChange(ctx, []string{"undo", id})
		}
		if err := t.sourceOf(r).mayCancel(t.call.Person, r); err != nil {
			return Reply{}, err
		}
		return t.offerLine(notify.Line{Words: []string{"cancel", id}})
	case m.IsEmpty() && m.Term == "":
		m.Intent, m.Name = sentence.Extend, r.Revision.Subject
		reply, err := t.ask(howMuch, m, notify.HowLong(r.ID))
		t.talk.OnRequest = true
		return reply, err
	case m.IsEmpty() && applied:
		return t.showChange(ctx, []string{"request", id, m.Term})
	}
	m.Name = r.Revision.Subject
	m.Wish = sentence.Revising(t.talk.Last.Wish, m.Wish)
	if r.State == storage.Proposed && t.talk.Last.Has(m.Wish) { // "I'll take the 13", to a counter-offer of 13
		return Reply{Message: notify.HowToDecide(t.View(r), t.call.Person, false)}, nil
	}
	settings, _, err := t.settingsFor(ctx, m)
	if errors.Is(err, errUnclearAmount) {
		return t.passOver(notify.HowMuch(m.Name, false))
	}
	if err != nil {
		return Reply{}, err
	}
	if m.Term != "" {
		settings = append(settings, m.Term)
	}
	if r.State != storage.Proposed && r.State != storage.Failed { // it is too late to revise
		return t.showChange(ctx, slices.Concat([]string{"request", m.Name}, settings))
	}
	reply, err := t.showChange(ctx, slices.Concat([]string{"revise", id}, settings))
	if errors.Is(err, errNoNewValue) {
		return Reply{Message: notify.HowToDecide(t.View(r), t.call.Person, false)}, nil
	}
	return reply, err
}

// offerLine shows a command whose words say all that it does.
func (t *turn) offerLine(line notify.Line) (Reply, error) {
	t.offer(offer{Words: line.Exact()})
	return Reply{Message: notify.Offer(line)}, nil
}

// aboutMute shows the command that would silence the incident which is named, the thread's, or the only one.
func (t *turn) aboutMute(ctx context.Context, m sentence.Meaning) (Reply, error) {
	id := t.before.Incident
	if strings.HasPrefix(m.ID, "I") {
		id = m.ID
	} else if m.Named {
		scopes, _ := t.scopesNamed(ctx, m.Name) // without them, it goes by the incidents
		if len(scopes) > 0 {
			id = m.Name
		}
	}
	open, err := storage.Read(ctx, t.Store, (*storage.Tx).OpenIncidents)
	if readable := t.readableIncidents(t.call, t.Sources, open); id == "" && len(readable) == 1 {
		id = readable[0].ID.String()
	}
	if err != nil || id == "" {
		return Reply{Message: notify.WhichIncident()}, err
	}
	if m.Intent == sentence.Unmute {
		return t.offerLine(notify.Line{Words: []string{"unmute", id}})
	}
	length, hasLength := strings.CutPrefix(m.Term, forKey+"=")
	if !hasLength {
		length = "2h"
	}
	return t.offerLine(notify.Line{Words: []string{"mute", id, length}})
}
