package commands

import (
	"context"
	"math"
	"slices"
	"time"

	"github.com/quotabot/quotabot/notify"
	"github.com/quotabot/quotabot/quota"
	"github.com/quotabot/quotabot/storage"
)

// Where one cause hits many scopes, each still has its incident, with its own route, mute and readers. But a destination
// that would get many of them gets one summary, which lists only those that are routed to it.

const (
	// mostExamined is how many of a summary's incidents are looked into for a request.
	mostExamined = 3
	// mostProposals is how many requests the bot makes for incidents that are peers, since each is a card for the reviewers.
	mostProposals = 10
)

// isShortage reports whether a cause lies in the machines that all scopes share.
func isShortage(cause quota.Cause) bool {
	return cause == quota.NoRoomNow || cause == quota.PoolAtMax || cause == quota.StockOut
}

// crowdOf says which incidents count as one trouble with this one, and how many of them make a summary.
func crowdOf(i storage.Incident) (peers storage.Peers, least int) {
	if isShortage(i.Cause) {
		return storage.Peers{Of: i, Within: 24 * time.Hour}, 3
	}
	return storage.Peers{Of: i, Within: time.Hour}, 10
}

// Audience is where an incident is told.
type Audience struct {
	Own       []storage.Destination // those where it has a message of its own
	Summaries []storage.SummaryID   // those that list it
	Begun     []storage.SummaryID   // those of them that are new, and have no message yet
	// Triaged is false for an incident that is only one name in a list, and needs no analysis and no request.
	Triaged bool
}

// AudienceOf settles how each of an incident's destinations is told of it. A muted one gets no new destination.
func (d *Desk) AudienceOf(tx *storage.Tx, incident storage.Incident) (Audience, error) {
	var a Audience
	showing, err := tx.Showing(incident.ID.String())
	if err != nil {
		return a, err
	}
	listings, err := tx.Listings(incident.ID)
	if err != nil {
		return a, err
	}
	muted := !incident.MutedUntil.IsZero()
	for _, destination := range d.IncidentDestinations(incident) {
		listed := slices.ContainsFunc(listings, func(l storage.Listing) bool { return l.Destination == destination })
		if muted || listed || slices.Contains(showing, destination) {
			continue
		}
		told, err := d.queueIsToldOf(tx, incident, destination)
		if err != nil {
			return a, err
		}
		if told {
			continue
		}
		listing, isNew, err := d.list(tx, incident, destination)
		if err != nil {
			return a, err
		}
		listings = append(listings, listing)
		if isNew {
			a.Begun = append(a.Begun, listing.Summary)
		}
	}
	a.Own = showing
	for _, l := range listings {
		if l.Own && !muted {
			a.Own = Union(a.Own, []storage.Destination{l.Destination})
		}
		if l.Summary == 0 {
			continue
		}
		a.Summaries = append(a.Summaries, l.Summary)
		early, err := tx.AmongFirst(mostExamined, l.Summary, incident.ID)
		if err != nil {
			return a, err
		}
		a.Triaged = a.Triaged || early
	}
	// Any one of the jobs that wait in a shortage may be the one that shows how to end it.
	waitsInShortage := !incident.WaitingSince.IsZero() && isShortage(incident.Cause)
	a.Triaged = a.Triaged || len(a.Own) > 0 || len(a.Summaries) == 0 || waitsInShortage
	return a, nil
}

// isQueueing reports whether a cause passes by itself, as other jobs end.
func isQueueing(cause quota.Cause) bool {
	return cause == quota.OverQuota || cause == storage.Unexplained || isShortage(cause)
}

// queueIsToldOf reports whether an incident is more of the waiting in a scope that is meant to queue, and that has a
// message for it already.
func (d *Desk) queueIsToldOf(tx *storage.Tx, incident storage.Incident, destination storage.Destination) (bool, error) {
	if !isQueueing(incident.Cause) || !d.isMeantToQueue(storage.Incident{Topic: incident.Topic}) {
		return false, nil
	}
	causes, err := tx.CausesListed(incident, destination)
	return slices.ContainsFunc(causes, isQueueing), err
}

func (d *Desk) isMeantToQueue(i storage.Incident) bool {
	source, _ := d.Source(i.Source) // one that has left the configuration has no policy
	return source.isMeantToQueue(i)
}

// list gives an incident a message of its own in a destination, or a place in a summary, which may be new.
func (d *Desk) list(tx *storage.Tx, incident storage.Incident, destination storage.Destination) (l storage.Listing, isNew bool, _ error) {
	const sample = 32 // so that an incident costs the same in a storm of any size
	peers, least := crowdOf(incident)
	told, err := tx.PeersListed(peers, destination, sample)
	if err != nil {
		return l, false, err
	}
	// The jobs of a batch of incidents run side by side, so older ones may not be listed yet either.
	older, err := tx.PeersBefore(peers, sample)
	if err != nil {
		return l, false, err
	}
	newer, err := tx.PeersAfter(peers, incident.ID, sample)
	if err != nil {
		return l, false, err
	}
	crowd := slices.Concat(told, d.routedTo(destination, incident.Source, slices.Concat(older, newer)))
	// Peers that an outdated summary lists stay in it, so they do not count towards a new one.
	crowd = slices.DeleteFunc(crowd, func(p storage.Peer) bool {
		return slices.ContainsFunc(told, func(t storage.Peer) bool { return t.ID == p.ID && t.Outdated })
	})
	elsewhere := slices.ContainsFunc(crowd, func(p storage.Peer) bool { return p.Scope != incident.Scope })
	l.Destination = destination
	l.Own = !elsewhere || len(idsOf(crowd))+1 < least
	if l.Own {
		return l, false, tx.AddListing(incident.ID, l)
	}
	for _, p := range crowd {
		l.Summary = max(l.Summary, p.Summary)
	}
	if l.Summary != 0 {
		return l, false, tx.AddListing(incident.ID, l)
	}
	all, err := tx.PeersAfter(peers, 0, math.MaxInt32)
	if err != nil {
		return l, false, err
	}
	members := idsOf(slices.Concat(told, d.routedTo(destination, incident.Source, all)))
	l.Summary, err = tx.BeginSummary(destination, append(members, incident.ID))
	return l, true, err
}

// routedTo keeps the peers whose scope or subject sends them to a destination.
func (d *Desk) routedTo(destination storage.Destination, source storage.SourceName, peers []storage.Peer) []storage.Peer {
	return slices.DeleteFunc(peers, func(p storage.Peer) bool {
		peer := storage.Incident{WaitingSince: p.WaitingSince, Lines: []storage.Line{{Subject: p.Subject}}}
		peer.Source = source
		peer.Scope = p.Scope
		return !slices.Contains(d.IncidentDestinations(peer), destination)
	})
}

func idsOf(peers []storage.Peer) []storage.IncidentID {
	var ids []storage.IncidentID
	for _, p := range peers {
		ids = append(ids, p.ID)
	}
	slices.Sort(ids)
	return slices.Compact(ids)
}

// Restrain drops the new request of a triage if the incident has no scope yet, or if its peers have many already. It
// also does if much the same has been denied while the request was worked out.
func (t *Triage) Restrain(tx *storage.Tx) error {
	if t.step == nil || t.View.Request.ID != 0 {
		return nil
	}
	denial, err := denialOf(tx, t.View.Source, t.View.Request.Revision)
	if err != nil {
		return err
	}
	t.View.Denial = denial
	peers, _ := crowdOf(t.View.Incident)
	made, err := tx.PeersProposedFor(peers)
	if denial != nil || made >= mostProposals || t.View.Owner == storage.Unplaced {
		t.step = nil
		t.View.Request = nil
	}
	return err
}

// SummaryView words a summary as far as that needs no source.
func (d *Desk) SummaryView(s storage.Summary) notify.SummaryView {
	v := notify.SummaryView{Summary: s, MeantToQueue: true}
	for _, i := range v.Unmuted() {
		v.MeantToQueue = v.MeantToQueue && d.isMeantToQueue(i)
		v.Owners = append(v.Owners, d.ownersOf(i)...)
	}
	slices.Sort(v.Owners)
	v.Owners = slices.Compact(v.Owners)
	return v
}

// ExplainSummary adds the analysis of the oldest incident that is open and not muted.
func (d *Desk) ExplainSummary(ctx context.Context, s storage.Summary) notify.SummaryView {
	v := d.SummaryView(s)
	open := v.Unmuted()
	if len(open) == 0 {
		return v
	}
	state, err := d.openWithHistory(ctx, d.sourceOf(storage.Request{Source: open[0].Source}))
	if err != nil {
		v.Trouble = err
		return v
	}
	v.Analysis = state.Assess(open[0]).Analysis
	return v
}
