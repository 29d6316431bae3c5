package storage

import (
	"cmp"
	"slices"
	"time"

	"github.com/quotabot/quotabot/quota"
	"github.com/quotabot/quotabot/quota/secret"
)

// OpenRequests lists those that have not ended, oldest first.
func (tx *Tx) OpenRequests() ([]Request, error) {
	return tx.requests(`state IN ($1, $2, $3, $4)`, Proposed, Approved, Opened, Failed)
}

// UnmergedRequests lists those that are live although their patch has not been merged, oldest first. It leaves out
// those that do not mention the scope, which may be empty.
func (tx *Tx) UnmergedRequests(scope quota.Scope) ([]Request, error) {
	requests, err := tx.requests(`state = $1 AND NOT EXISTS (SELECT 1 FROM steps WHERE steps.request = id AND action = $2)
		AND EXISTS (SELECT 1 FROM revisions v WHERE v.request = id AND v.body LIKE $3)`, Live, Merged, "%"+string(scope)+"%")
	return slices.DeleteFunc(requests, func(r Request) bool { return r.Revision.Patch == nil || r.IsDropped() }), err
}

// FollowedRequests lists those that are open, and those whose merge, effect or end is still to come, oldest first.
func (tx *Tx) FollowedRequests() ([]Request, error) {
	open, err := tx.OpenRequests()
	if err != nil {
		return nil, err
	}
	unmerged, err := tx.UnmergedRequests("")
	if err != nil {
		return nil, err
	}
	unsettled, err := tx.requests(`state = $1 AND EXISTS (SELECT 1 FROM steps WHERE steps.request = id AND caveat = $3)
		AND NOT EXISTS (SELECT 1 FROM steps WHERE steps.request = id AND action = $2)`, Live, Settled, EffectAwaited)
	if err != nil {
		return nil, err
	}
	ending, err := tx.RequestsAwaitingEnd()
	if err != nil {
		return nil, err
	}
	all := slices.Concat(unmerged, unsettled, ending, open)
	slices.SortFunc(all, func(a, b Request) int { return cmp.Compare(a.ID, b.ID) })
	return slices.CompactFunc(all, func(a, b Request) bool { return a.ID == b.ID }), nil
}

// RecentRequests lists the latest ones in any state, oldest first.
func (tx *Tx) RecentRequests(most int) ([]Request, error) {
	return tx.requests(`id IN (SELECT id FROM requests ORDER BY id DESC LIMIT $1)`, most)
}

// RequestsBefore lists the last few before an id, oldest first.
func (tx *Tx) RequestsBefore(id RequestID, most int) ([]Request, error) {
	return tx.requests(`id IN (SELECT id FROM requests WHERE id < $1 ORDER BY id DESC LIMIT $2)`, id, most)
}

// RequestsOn lists what the bot has proposed for any incident on a topic, oldest first.
func (tx *Tx) RequestsOn(topic Topic) ([]Request, error) {
	return tx.requests(`incident IN (SELECT id FROM incidents WHERE `+onTopic+`)`, topic.with()...)
}

// RequestsTurnedDownSince lists those of a source that were denied, and the bot's own that a person cancelled, oldest first.
func (tx *Tx) RequestsTurnedDownSince(source SourceName, since time.Time) ([]Request, error) {
	return tx.requests(`source = $1 AND (state = $2 OR state = $3 AND requester = '' AND incident <> 0)
		AND EXISTS (SELECT 1 FROM steps WHERE steps.request = id AND action = state AND person <> '' AND at >= $4)`,
		source, Denied, Cancelled, since.UnixMilli())
}

// OnceLiveRequests lists the next few after an id that are live, or were closed by a rollback, oldest first.
func (tx *Tx) OnceLiveRequests(after RequestID, most int) ([]Request, error) {
	return tx.requests(`id IN (SELECT r.id FROM requests r JOIN steps s ON s.request = r.id AND s.number = r.steps
		WHERE r.id > $1 AND (r.state = $2 OR r.state = $3 AND s.action = $4) ORDER BY r.id LIMIT $5)`, after, Live, Closed, RolledBack, most)
}

// RequestsWithoutAccounts lists the open ones of format 1 that a person made.
func (tx *Tx) RequestsWithoutAccounts() ([]Request, error) {
	return tx.requests(`accounts = '[]' AND requester <> '' AND state IN ($1, $2, $3, $4)`, Proposed, Approved, Opened, Failed)
}

// CarriedOutRequests lists a source's latest ones that are live or merged, oldest first.
func (tx *Tx) CarriedOutRequests(source SourceName, most int) ([]Request, error) {
	return tx.requests(`id IN (SELECT id FROM requests WHERE source = $1 AND state IN ($2, $3) ORDER BY id DESC LIMIT $4)`, source, Live, MergedOnly, most)
}

// StandingRequests lists a source's latest ones that are open or have been carried out, oldest first.
func (tx *Tx) StandingRequests(source SourceName, most int) ([]Request, error) {
	return tx.requests(`id IN (SELECT id FROM requests WHERE source = $1 AND state NOT IN ($2, $3, $4, $5) ORDER BY id DESC LIMIT $6)`,
		source, Denied, Cancelled, Expired, Closed, most)
}

// RequestsAfter lists the later ones of a request's source that are opened or live, oldest first.
func (tx *Tx) RequestsAfter(r Request) ([]Request, error) {
	return tx.requests(`source = $1 AND id > $2 AND state IN ($3, $4)`, r.Source, r.ID, Opened, Live)
}

func (tx *Tx) requests(where string, args ...any) ([]Request, error) {
	requests, err := collect(tx, func(r *Request) []any {
		return []any{
			&r.ID, &r.Source, &r.Requester, asJSON[[]Account]{&r.Accounts}, asJSON[Place]{&r.Place}, &r.Incident, &r.State,
			moment{&r.RemindedAt}, asJSON[Delivery]{&r.Delivery}, asJSON[Revision]{&r.Revision},
		}
	}, `SELECT id, source, requester, accounts, place, incident, state, reminded_at, delivery, body FROM requests JOIN revisions ON request = id AND number = revision
		WHERE `+where+` ORDER BY id`, args...)
	if err != nil {
		return nil, err
	}
	if len(requests) == 0 {
		return nil, nil
	}
	steps, err := tx.stepsOf(where, args...)
	if err != nil {
		return nil, err
	}
	for i := range requests {
		requests[i].Steps = steps[requests[i].ID]
		maskSecrets(&requests[i])
	}
	return requests, nil
}

// stepsOf reads, in one query, the steps of all the requests that meet a condition.
func (tx *Tx) stepsOf(where string, args ...any) (map[RequestID][]Step, error) {
	type row struct {
		request RequestID
		Step
	}
	rows, err := collect(tx, func(s *row) []any {
		return []any{&s.request, moment{&s.At}, &s.Person, &s.Action, &s.Revision, &s.Caveat, &s.Note}
	}, `SELECT request, at, person, action, revision, caveat, note FROM steps
		WHERE request IN (SELECT id FROM requests WHERE `+where+`) ORDER BY request, number`, args...)
	steps := map[RequestID][]Step{}
	for _, s := range rows {
		steps[s.request] = append(steps[s.request], s.Step)
	}
	return steps, err
}

// maskSecrets is for what people wrote in format 1, which stored it as it came.
func maskSecrets(r *Request) {
	r.Revision.Reason = secret.Mask(r.Revision.Reason)
	r.Revision.Remark = secret.Mask(r.Revision.Remark)
	for i, step := range r.Steps {
		if step.Person != "" {
			r.Steps[i].Note = secret.Mask(step.Note)
		}
	}
}
