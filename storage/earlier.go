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

// EarlierPatches lists every revision, of any request, with a patch to the same limit as one of some changes. They
// are by the change's Target.
func (tx *Tx) EarlierPatches(changes []quota.Change) (map[string][]Earlier, error) {
	type row struct {
		revision       Revision
		state          State
		opened, merged int
	}
	// The pattern only spares the decoding of most other revisions.
	scope := changes[0].Scope
	if slices.ContainsFunc(changes, func(c quota.Change) bool { return c.Scope != scope }) {
		scope = ""
	}
	rows, err := collect(tx, func(r *row) []any { return []any{asJSON[Revision]{&r.revision}, &r.state, &r.opened, &r.merged} },
		`SELECT body, state,
			(SELECT COUNT(*) FROM steps WHERE steps.request = id AND steps.revision = revisions.number AND action = $1),
			(SELECT COUNT(*) FROM steps WHERE steps.request = id AND steps.revision = revisions.number AND action = $2)
		FROM revisions JOIN requests ON revisions.request = id WHERE body LIKE $3`,
		Opened, Merged, "%"+string(scope)+"%")
	if err != nil {
		return nil, err
	}
	wanted := quota.ByTarget(changes)
	earlier := map[string][]Earlier{}
	for _, r := range rows {
		for _, c := range r.revision.Patched() {
			target := c.Target()
			if _, isWanted := wanted[target]; isWanted && r.revision.Patch != nil {
				earlier[target] = append(earlier[target], Earlier{*r.revision.Patch, c, r.state, r.opened > 0, r.merged > 0})
			}
		}
	}
	return earlier, nil
}
