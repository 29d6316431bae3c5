package storage

import (
	"slices"

	"github.com/quotabot/quotabot/quota"
)

// Earlier is one revision of a request, whose patch changes a limit.
type Earlier struct {
	Patch  Patch
	Change quota.Change
	State  State // the request's, now
	// Opened says that this revision's patch went out, and Merged that it was seen in its file.
	Opened, Merged bool
}

// EarlierPatches lists every revision, of any request, with a patch to the same limit as a change.
func (tx *Tx) EarlierPatches(change quota.Change) ([]Earlier, error) {
	type row struct {
		revision       Revision
		state          State
		opened, merged int
	}
	// The patterns only spare the decoding of most other revisions.
	rows, err := collect(tx, func(r *row) []any { return []any{asJSON[Revision]{&r.revision}, &r.state, &r.opened, &r.merged} },
		`SELECT body, state,
			(SELECT COUNT(*) FROM steps WHERE steps.request = id AND steps.revision = revisions.number AND action = $1),
			(SELECT COUNT(*) FROM steps WHERE steps.request = id AND steps.revision = revisions.number AND action = $2)
		FROM revisions JOIN requests ON revisions.request = id WHERE body LIKE $3 AND body LIKE $4`,
		Opened, Merged, "%"+string(change.Scope)+"%", "%"+change.Name+"%")
	if err != nil {
		return nil, err
	}
	var earlier []Earlier
	for _, r := range rows {
		patched := r.revision.Patched()
		i := slices.IndexFunc(patched, func(c quota.Change) bool { return c.Target() == change.Target() })
		if i >= 0 && r.revision.Patch != nil {
			earlier = append(earlier, Earlier{*r.revision.Patch, patched[i], r.state, r.opened > 0, r.merged > 0})
		}
	}
	return earlier, nil
}
